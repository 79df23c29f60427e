// The commands that rest on the cost model: cost, optimize and tune.
#include <filesystem>
#include <optional>
#include <vector>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/shared_arguments.hpp"
#include "cost/presets.hpp"
#include "cost/topology.hpp"
#include "support/byte_size.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/quantities.hpp"
#include "tools/cost/cost_file.hpp"
#include "tools/optimize/optimize.hpp"
#include "tools/optimize/tune.hpp"

namespace chunkproof::cli {
namespace {

struct TopologyChoice {
  std::optional<cost::Topology> given;
  std::optional<double> alpha;
  std::optional<double> bandwidth;

  /// Ideal links unless a topology was given, with `alpha` and `bandwidth` applied.
  cost::Topology topology() const {
    cost::Topology chosen = given.value_or(cost::ideal_links());
    chosen.override_links(alpha, bandwidth);
    if (chosen.source.empty()) return chosen;
    if (alpha) chosen.source += "; alpha set to " + time_text(*alpha);
    if (bandwidth) chosen.source += "; bandwidth set to " + bandwidth_text(*bandwidth);
    return chosen;
  }
};

cost::Topology load_topology(const std::string& word) {
  if (std::optional<cost::Topology> preset = cost::topology_named(word)) return std::move(*preset);
  if (std::error_code ignored; word != "-" && !std::filesystem::exists(word, ignored)) {
    throw InputError(fmt::format("{} is neither a file nor one of {}", in_quotes(word), cost::preset_names.choices()));
  }
  cost::Topology topology = with_file_name(word, [&] { return cost::read_topology(read_file(word)); });
  if (topology.name.empty()) topology.name = word;
  return topology;
}

void add_topology_arguments(CLI::App& command, TopologyChoice& choice) {
  command.add_option("--topology")
      ->description("A JSON file, or " + cost::preset_names.choices() +
                    "; a100-ib:2x4 is 2 nodes of 4 (default: ideal)")
      ->type_name("T")
      ->each(checked([&](Text word) { choice.given = load_topology(word); }));
  command.add_option("--alpha")
      ->description(
          fmt::format("Every link's latency (default: the topology's; {} if ideal)", time_text(cost::default_alpha)))
      ->type_name("TIME")
      ->each(checked([&](Text time) { choice.alpha = parse_time(time); }));
  command.add_option("--bandwidth")
      ->description(fmt::format("Every link's bandwidth (default: the topology's; {} if ideal)",
                                bandwidth_text(cost::default_bandwidth)))
      ->type_name("RATE")
      ->each(checked([&](Text rate) { choice.bandwidth = parse_bandwidth(rate); }));
}

/// Reads "1MiB" or "4KiB,1MiB, 1GiB". Throws InputError.
std::vector<std::uint64_t> parse_size_list(const std::string& text) {
  std::vector<std::uint64_t> sizes;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    const std::string_view item = trimmed(std::string_view(text).substr(start, end - start));
    if (item.empty()) throw InputError(fmt::format("{} lacks a size: write it like 4KiB,1MiB", in_quotes(text)));
    // As in 1,048,576.
    if (start > 0 && item.size() == 3 && item.starts_with('0')) {
      throw InputError(fmt::format("commas separate sizes, so write each size in {} without them", in_quotes(text)));
    }
    sizes.push_back(parse_byte_size(item));
    if (sizes.back() == 0) throw InputError("a call has at least 1 byte, not 0");
    start = end + 1;
  }
  return sizes;
}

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

struct TuneCall {
  std::string file;
  std::string directory = "tuned";
  CheckOptions options;
  TopologyChoice machine;
  ReportFormat format = ReportFormat::text;
};

int run(const TuneCall& call) {
  if (call.directory == "-") throw InputError("--output: there may be several files, so name a directory");
  const cost::Topology topology = call.machine.topology();
  const optimize::Tuning tuning =
      with_progress(optimize::TuneOptions{call.options, optimize::price_on(topology)},
                    [&](const auto& options) { return tune_file(call.file, call.directory, options); });
  std::vector<std::string> others;
  if (!tuning.files.empty()) others = write_tuned_files(tuning.files, call.directory, call.file);
  print((call.format == ReportFormat::json ? optimize::tuning_json : optimize::tuning_text)(tuning, topology.name,
                                                                                            others));
  return exit_status(tuning.results);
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

void add_tune(CLI::App& app, int& status) {
  const auto call = std::make_shared<TuneCall>();
  CLI::App& command = *app.add_subcommand(
      "tune", "Write a proved file for each range of sizes, with its best channel count and protocol");
  command.footer(
      "Examples:\n  chunkproof tune schedules/ring_allreduce_8.xml --topology a100 --runtime msccl -o tuned");
  add_schedule_argument(command, call->file);
  command.add_option("-o,--output", call->directory, "The directory for the files (default: tuned)")->type_name("DIR");
  add_topology_arguments(command, call->machine);
  add_format_argument(command, call->format);
  add_rewrite_arguments(command, call->options);
  command.callback([call, &status] { status = run(*call); });
}

}  // namespace chunkproof::cli
