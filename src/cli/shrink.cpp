#include "tools/shrink/shrink.hpp"

#include "cli/output.hpp"
#include "cli/rewrite_arguments.hpp"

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

Command shrink_command() {
  using Text = const std::string&;
  const auto call = std::make_shared<ShrinkCall>();
  Command command{.name = "shrink",
                  .summary = "Cut a violated schedule or plan down to a few steps with the same finding",
                  .examples = {"chunkproof shrink mutants/race.xml -o small.xml"},
                  .run = [call] { return run(*call); }};
  add_program_argument(command, call->file);
  add_required_output_argument(command, call->output);
  command.add({"--kind", "KIND", "The kind of error to keep (default: the first that a run shows)",
               [call](Text kind) { call->options.kind = parse_choice(kind, kind_names); }});
  add_format_argument(command, call->format);
  add_goal_arguments(command, call->options.check);
  add_engine_arguments(command, call->options.check);
  return command;
}

}  // namespace chunkproof::cli
