#include "family/lifting/lift.hpp"

#include "cli/output.hpp"
#include "cli/rewrite_arguments.hpp"
#include "cli/sized_file.hpp"
#include "report/report.hpp"
#include "support/files.hpp"

namespace chunkproof::cli {
namespace {

struct LiftCall {
  std::vector<family::lifting::SizedFile> files;
  std::string output;
  CheckOptions options;
  ReportFormat format = ReportFormat::text;
};

int run(const LiftCall& call) {
  const family::lifting::Lifted lifted = family::lifting::lift(call.files, call.output, call.options.timeout_seconds);
  deliver(
      call.output, lifted.family,
      call.format == ReportFormat::json ? report::json_report(lifted.results) : report::text_report(lifted.results));
  return exit_status(lifted.results);
}

}  // namespace

Command lift_command() {
  const auto call = std::make_shared<LiftCall>();
  Command command{.name = "lift",
                  .summary = "Fit a family to the files that one program compiles to at several rank counts",
                  .examples = {"chunkproof lift schedules/ring_allreduce_?.xml -o ring.json",
                               "chunkproof prove ring.json --matches schedules/ring_allreduce_*.xml"},
                  .run = [call] { return run(*call); }};
  command
      .add({"FILE", "PATH", "Schedules of at least three sizes; FILE@nodes=2,gpus=4 names two parameters",
            [call](const std::string& path) { call->files.push_back(sized_file(path)); },
            Argument::Times::at_least_once})
      .reads = "schedule";
  add_required_output_argument(command, call->output, "family");
  add_format_argument(command, call->format);
  add_timeout_argument(command, call->options);
  return command;
}

}  // namespace chunkproof::cli
