#include "cli/topology_arguments.hpp"

#include <filesystem>

#include "cli/shared_arguments.hpp"
#include "cost/presets.hpp"
#include "cost/topology.hpp"
#include "support/byte_size.hpp"
#include "support/files.hpp"
#include "support/quantities.hpp"

namespace chunkproof::cli {
namespace {

cost::Topology load_topology(const std::string& word) {
  if (std::optional<cost::Topology> preset = cost::topology_named(word)) return std::move(*preset);
  if (std::error_code ignored; word != "-" && !std::filesystem::exists(word, ignored)) {
    throw InputError(fmt::format("{} is neither a file nor one of {}", in_quotes(word), cost::preset_names.choices()));
  }
  cost::Topology topology = with_file_name(word, [&] { return cost::read_topology(read_file(word)); });
  if (topology.name.empty()) topology.name = word;
  return topology;
}

}  // namespace

cost::Topology TopologyChoice::topology() const {
  cost::Topology chosen = given.value_or(cost::ideal_links());
  chosen.override_links(alpha, bandwidth);
  if (chosen.source.empty()) return chosen;
  if (alpha) chosen.source += "; alpha set to " + time_text(*alpha);
  if (bandwidth) chosen.source += "; bandwidth set to " + bandwidth_text(*bandwidth);
  return chosen;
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

}  // namespace chunkproof::cli
