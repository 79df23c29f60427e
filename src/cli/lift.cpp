#include "family/lifting/lift.hpp"

#include <algorithm>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/shared_arguments.hpp"
#include "cli/sized_file.hpp"
#include "report/report.hpp"
#include "support/files.hpp"

namespace chunkproof::cli {
namespace {

struct LiftCall {
  std::vector<std::string> files;
  std::string output;
  CheckOptions options;
  ReportFormat format = ReportFormat::text;
};

int run(const LiftCall& call) {
  std::vector<family::lifting::SizedFile> files(call.files.size());
  std::ranges::transform(call.files, files.begin(), sized_file);
  const family::lifting::Lifted lifted = family::lifting::lift(files, call.output, call.options.timeout_seconds);
  deliver(
      call.output, lifted.family,
      call.format == ReportFormat::json ? report::json_report(lifted.results) : report::text_report(lifted.results));
  return exit_status(lifted.results);
}

}  // namespace

void add_lift(CLI::App& app, int& status) {
  const auto call = std::make_shared<LiftCall>();
  CLI::App& command =
      *app.add_subcommand("lift", "Fit a family to the files that one program compiles to at several rank counts");
  command.footer(R"(Examples:
  chunkproof lift schedules/ring_allreduce_?.xml -o ring.json
  chunkproof prove ring.json --matches schedules/ring_allreduce_*.xml)");
  command
      .add_option("FILE", call->files, "Schedules of at least three sizes; FILE@nodes=2,gpus=4 names two parameters")
      ->type_name("PATH")
      ->required();
  add_required_output_argument(command, call->output);
  add_format_argument(command, call->format);
  add_timeout_argument(command, call->options);
  command.callback([call, &status] { status = run(*call); });
}

}  // namespace chunkproof::cli
