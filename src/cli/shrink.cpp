#include "tools/shrink/shrink.hpp"

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/shared_arguments.hpp"

namespace chunkproof::cli {
namespace {

struct ShrinkCall {
  std::string file;
  std::string output;
  shrink::ShrinkOptions options;
  ReportFormat format = ReportFormat::text;
};

int run(const ShrinkCall& call) {
  const shrink::Shrunk shrunk = with_progress(call.options, [&](const auto& options) {
    return shrink_file(call.file, call.output, options, program_reader());
  });
  deliver(call.output, shrunk.text,
          (call.format == ReportFormat::json ? shrink::shrink_json : shrink::shrink_text)(call.file, shrunk));
  return shrunk.text ? 0 : exit_status({shrunk.result});
}

}  // namespace

void add_shrink(CLI::App& app, int& status) {
  const auto call = std::make_shared<ShrinkCall>();
  CLI::App& command =
      *app.add_subcommand("shrink", "Cut a violated schedule or plan down to a few steps with the same finding");
  command.footer("Examples:\n  chunkproof shrink mutants/race.xml -o small.xml");
  add_program_argument(command, call->file);
  add_required_output_argument(command, call->output);
  command.add_option("--kind", "The kind of error to keep (default: the first that a run shows)")
      ->type_name("KIND")
      ->each(checked([call](Text kind) { call->options.kind = parse_choice(kind, kind_names); }));
  add_format_argument(command, call->format);
  add_goal_arguments(command, call->options.check);
  add_engine_arguments(command, call->options.check);
  command.callback([call, &status] { status = run(*call); });
}

}  // namespace chunkproof::cli
