#include "tools/optimize/optimize.hpp"

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/shared_arguments.hpp"
#include "cli/topology_arguments.hpp"

namespace chunkproof::cli {
namespace {

constexpr std::int64_t most_instances = 128;

struct OptimizeCall {
  std::string file;
  std::string output;
  optimize::OptimizeOptions options;
  TopologyChoice machine;
  ReportFormat format = ReportFormat::text;
};

std::set<optimize::Pass> parse_passes(std::string_view text) {
  std::set<optimize::Pass> passes;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    passes.insert(parse_choice(std::string(trimmed(text.substr(start, end - start))), optimize::pass_names));
    start = end + 1;
  }
  return passes;
}

int run(OptimizeCall& call) {
  const cost::Topology topology = call.machine.topology();
  call.options.price = optimize::price_on(topology);
  const optimize::Optimization done =
      with_progress(call.options, [&](const auto& options) { return optimize_file(call.file, call.output, options); });
  const std::string report = (call.format == ReportFormat::json ? optimize::optimization_json
                                                                : optimize::optimization_text)(done, topology.name);
  deliver(call.output, done.result.verdict == Verdict::proved ? std::optional(done.xml) : std::nullopt, report);
  return exit_status({done.result});
}

}  // namespace

void add_optimize(CLI::App& app, int& status) {
  const auto call = std::make_shared<OptimizeCall>();
  CLI::App& command =
      *app.add_subcommand("optimize", "Rewrite a schedule into one that is proved equivalent and costs no more");
  command.footer(R"(Examples:
  chunkproof optimize schedules/exchange_allreduce_2.xml -o faster.xml
  chunkproof optimize schedules/ring_allreduce_8.xml -o ring_x4.xml --instances 4)");
  add_schedule_argument(command, call->file);
  add_required_output_argument(command, call->output);
  command.add_option("--passes")
      ->description(optimize::pass_names.choices() + " (default: all but replicate)")
      ->type_name("A,B,...")
      ->each(checked([call](Text names) { call->options.passes = parse_passes(names); }));
  command
      .add_option("--instances", call->options.instances,
                  "Replicate over N times the channels, whatever that costs, or fail (default: 2 if replicating)")
      ->type_name("N")
      ->transform(whole_number(1, most_instances));
  command.add_option("--bytes", "The calls that must not get slower (default: both ends of the file's range)")
      ->type_name("SIZE,...")
      ->each(checked([call](Text sizes) { call->options.sizes = parse_size_list(sizes); }));
  add_topology_arguments(command, call->machine);
  add_format_argument(command, call->format);
  add_rewrite_arguments(command, call->options.check);
  command.callback([call, &status] { status = run(*call); });
}

}  // namespace chunkproof::cli
