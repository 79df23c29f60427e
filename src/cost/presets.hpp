// The topologies that have a name. docs/cost.md gives the source of every figure.
#pragma once

#include <optional>
#include <string_view>

#include "cost/topology.hpp"

namespace chunkproof::cost {

enum class Preset : std::uint8_t { ideal, ring, fully_connected, dgx1, a100, h100, a100_ib, h100_ib, mi300x };
constexpr Names<Preset, 9> preset_names{
    {"ideal", "ring", "fully-connected", "dgx1", "a100", "h100", "a100-ib", "h100-ib", "mi300x"}};

constexpr double default_alpha = 2e-6;
constexpr double default_bandwidth = 100e9;

/// A link of its own for each ordered pair of ranks, and no other cost.
Topology ideal_links(double alpha = default_alpha, double bandwidth = default_bandwidth);

Topology preset_topology(Preset preset);

/// Takes any case, with or without `-` and `_`, and "a100-ib:2x4" for 2 nodes of 4 ranks. Nothing if `spelling` names
/// no preset. Throws InputError if it names one and the rest is wrong.
std::optional<Topology> topology_named(std::string_view spelling);

}  // namespace chunkproof::cost
