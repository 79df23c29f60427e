#include "cost/topology.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace chunkproof::cost {
namespace {

Route direct_route(Rank from, Rank to, const LinkFigures& figures) {
  return {figures.alpha, {{Link::Kind::direct, from, to, figures.bandwidth}}};
}

Route route_by_ports(Rank from, Link::Kind out, Rank to, Link::Kind in, const LinkFigures& figures) {
  return {figures.alpha, {{out, from, from, figures.bandwidth}, {in, to, to, figures.bandwidth}}};
}

}  // namespace

std::string Link::name() const {
  if (kind == Kind::direct) return fmt::format("rank {} -> rank {}", from, to);
  const std::string_view hub = kind == Kind::to_switch || kind == Kind::from_switch ? "switch" : "network";
  const bool leaves = kind == Kind::to_switch || kind == Kind::to_network;
  return leaves ? fmt::format("rank {} -> {}", from, hub) : fmt::format("{} -> rank {}", hub, to);
}

Topology Topology::with_ranks(std::int32_t count) const {
  const auto refuse = [&](std::string_view what, std::int32_t number) {
    throw InputError(fmt::format("the topology {} {} {}, and the schedule has {}{}", in_quotes(name), what,
                                 counted(static_cast<std::uint64_t>(number), "rank"), count,
                                 preset_for ? "; use --topology " + preset_for(count) : ""));
  };
  const std::int32_t node = ranks_per_node.value_or(count);
  if (ranks && *ranks != count) refuse("has", *ranks);
  if (!network && count > node) refuse("is one node of at most", node);
  if (network && count % node != 0) refuse("has whole nodes of", node);
  Topology fitted = *this;
  fitted.ranks = count;
  fitted.ranks_per_node = std::min(node, count);
  return fitted;
}

std::optional<Route> Topology::route(Rank from, Rank to) const {
  using enum Link::Kind;
  const std::int32_t node = *ranks_per_node;
  if (from.value / node != to.value / node) return route_by_ports(from, to_network, to, from_network, *network);
  if (shape == Shape::switched) return route_by_ports(from, to_switch, to, from_switch, link);
  if (shape == Shape::listed) {
    const auto found = listed_links.find({from.value % node, to.value % node});
    if (found == listed_links.end()) return std::nullopt;
    return direct_route(from, to, found->second);
  }
  const std::int32_t distance = std::abs(from.value - to.value);
  if (shape == Shape::ring && distance != 1 && distance != node - 1) return std::nullopt;
  return direct_route(from, to, link);
}

bool Topology::is_ideal() const {
  const bool has_one_alpha = std::ranges::min(link.alpha.values) == std::ranges::max(link.alpha.values);
  return shape == Shape::full && !network && has_one_alpha && block_bandwidth == unlimited &&
         memory_bandwidth == unlimited && protocols.values == ByProtocol<ProtocolFigures>().values;
}

void Topology::override_links(std::optional<double> alpha, std::optional<double> bandwidth) {
  const auto change = [&](LinkFigures& figures) {
    if (alpha) figures.alpha.values.fill(*alpha);
    if (bandwidth) figures.bandwidth = *bandwidth;
  };
  change(link);
  for (auto& [ends, figures] : listed_links) change(figures);
  if (network) change(*network);
}

}  // namespace chunkproof::cost
