// The arguments that say on what machine, and at what sizes, a schedule is costed.
#pragma once

#include <optional>
#include <vector>

#include <CLI/CLI.hpp>

#include "cost/topology.hpp"

namespace chunkproof::cli {

struct TopologyChoice {
  std::optional<cost::Topology> given;
  std::optional<double> alpha;
  std::optional<double> bandwidth;

  /// Ideal links unless a topology was given, with `alpha` and `bandwidth` applied.
  cost::Topology topology() const;
};

/// --topology, --alpha and --bandwidth.
void add_topology_arguments(CLI::App& command, TopologyChoice& choice);

/// Reads "1MiB" or "4KiB,1MiB, 1GiB". Throws InputError.
std::vector<std::uint64_t> parse_size_list(const std::string& text);

}  // namespace chunkproof::cli
