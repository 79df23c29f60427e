#include "cli/commands.hpp"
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
  if (call.timeline == "-") throw InputError("--timeline: standard output holds the report, so name a file");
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

void add_cost(CLI::App& app, int& status) {
  const auto call = std::make_shared<CostCall>();
  CLI::App& command = *app.add_subcommand(
      "cost", "Estimate how long a schedule or plan takes on a topology, to rank it against others");
  command.footer(
      "Examples:\n"
      "  chunkproof cost schedules/ring_allreduce_8.xml --bytes 32KiB,32MiB --topology a100\n"
      "  chunkproof cost schedules/ring_allreduce_4.xml --bytes 1MiB --alpha 2us --bandwidth 100GB/s --reference "
      "schedules/allpairs_allreduce_4.xml");
  add_program_argument(command, call->file);
  command.add_option("--bytes", "The sizes of the call, as minBytes or min_message_size counts them")
      ->type_name("SIZE[,SIZE...]")
      ->required()
      ->each(checked([call](Text sizes) { call->sizes = parse_size_list(sizes); }));
  add_topology_arguments(command, call->topology);
  command.add_option("--reference", "Another schedule, whose figures and cost are put beside this one's")
      ->type_name("FILE")
      ->each([call](Text path) { call->reference = path; });
  command.add_option("--timeline", "Write the simulated call as a trace that Perfetto opens")
      ->type_name("OUT.json")
      ->each([call](Text path) { call->timeline = path; });
  add_format_argument(command, call->format);
  call->options = with_hazards_allowed(call->options);
  add_goal_arguments(command, call->options);
  add_timeout_argument(command, call->options);
  command.callback([call, &status] { status = run(*call); });
}

}  // namespace chunkproof::cli
