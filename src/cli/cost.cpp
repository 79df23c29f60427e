
#include "cli/output.hpp"
#include "cli/shared_arguments.hpp"
#include "cli/topology_arguments.hpp"
#include "support/files.hpp"
#include "tools/cost/cost_file.hpp"

namespace chunkproof::cli {
namespace {

struct CostCall {
  std::string file;
  std::vector<std::uint64_t> sizes;
  TopologyChoice topology;
  std::optional<std::string> reference;
  std::optional<std::string> timeline;
  CheckOptions options;
  ReportFormat format = ReportFormat::text;
};

int run(const CostCall& call) {
  if (call.timeline && call.sizes.size() > 1) throw InputError("--timeline shows one call, so give --bytes one size");
  const cost::CostReport report =
      cost::cost_files(call.file, call.reference,
                       {program_reader(), call.sizes, call.topology.topology(), call.options,
                        call.timeline ? cost::Detail::timeline : cost::Detail::summary});
  if (call.timeline && !report.file.sizes.empty() && report.file.sizes.front().cost) {
    write_file(*call.timeline, timeline_json(*report.file.sizes.front().cost));
  }
  print((call.format == ReportFormat::json ? cost::cost_json : cost::cost_text)(report));
  return report.exit_status();
}

}  // namespace

Command cost_command() {
  using Text = const std::string&;
  const auto call = std::make_shared<CostCall>();
  Command command{.name = "cost",
                  .summary = "Estimate how long a schedule or plan takes on a topology, to rank it against others",
                  .examples = {"chunkproof cost schedules/ring_allreduce_8.xml --bytes 32KiB,32MiB --topology a100",
                               "chunkproof cost schedules/ring_allreduce_4.xml --bytes 1MiB --alpha 2us "
                               "--bandwidth 100GB/s --reference schedules/allpairs_allreduce_4.xml"},
                  .run = [call] { return run(*call); }};
  add_program_argument(command, call->file);
  command.add({"--bytes", "SIZE[,SIZE...]", "The sizes of the call, as minBytes or min_message_size counts them",
               [call](Text sizes) { call->sizes = parse_size_list(sizes); }, Argument::Times::once});
  add_topology_arguments(command, call->topology);
  command
      .add({"--reference", "FILE", "Another schedule, whose figures and cost are put beside this one's",
            [call](Text path) { call->reference = path; }})
      .reads = "schedule";
  command
      .add({"--timeline", "OUT.json", "Write the simulated call as a trace that Perfetto opens",
            [call](Text path) {
              if (path == "-") throw InputError("standard output holds the report, so name a file");
              call->timeline = path;
            }})
      .writes = "timeline";
  add_format_argument(command, call->format);
  call->options = with_hazards_allowed(call->options);
  add_goal_arguments(command, call->options);
  add_timeout_argument(command, call->options);
  return command;
}

}  // namespace chunkproof::cli
