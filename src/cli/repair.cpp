#include "tools/repair/repair.hpp"

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/shared_arguments.hpp"

namespace chunkproof::cli {
namespace {

struct RepairCall {
  std::string file;
  std::string output;
  repair::RepairOptions options;
  ReportFormat format = ReportFormat::text;
};

int run(const RepairCall& call) {
  const repair::Repair repair = with_progress(call.options, [&](const auto& options) {
    return repair_file(call.file, call.output, options, program_reader());
  });
  const std::string report =
      (call.format == ReportFormat::json ? repair::repair_json : repair::repair_text)(call.file, repair);
  deliver(call.output, repair.has_output() ? std::optional(repair.text) : std::nullopt, report);
  return exit_status({repair.result});
}

}  // namespace

void add_repair(CLI::App& app, int& status) {
  const auto call = std::make_shared<RepairCall>();
  CLI::App& command =
      *app.add_subcommand("repair", "Mend a schedule or plan with a few edits, and write it if it is then proved");
  command.footer("Examples:\n  chunkproof repair mutants/race.xml -o repaired.xml");
  add_program_argument(command, call->file);
  add_required_output_argument(command, call->output);
  command.add_flag("--allow-narrowing", call->options.may_narrow,
                   "Make the range of sizes smaller if nothing else mends the file");
  add_format_argument(command, call->format);
  add_rewrite_arguments(command, call->options.check);
  command.callback([call, &status] { status = run(*call); });
}

}  // namespace chunkproof::cli
