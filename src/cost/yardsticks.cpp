// What a cost is measured against: nccl-tests' bandwidths, and a time that no schedule of the collective beats.
//
// The bound looks at single ranks and at whole nodes. Some bytes must enter and leave each, over links of known
// bandwidth, and the last of them then takes a latency to arrive. Each figure is the best of any protocol.
#include <algorithm>
#include <vector>

#include "cost/pricing.hpp"
#include "support/error.hpp"

namespace chunkproof::cost {
namespace {

/// Into and out of a group of ranks.
struct Flow {
  double in = 0;
  double out = 0;
};

double bus_factor(Collective collective, double ranks) {
  if (collective == Collective::broadcast || collective == Collective::reduce) return 1;
  return (collective == Collective::allreduce ? 2 : 1) * (ranks - 1) / ranks;
}

/// What must cross the border of `members` ranks, in buffers.
Flow least_traffic(Collective collective, double members, double ranks, bool holds_root) {
  const double own = members / ranks;
  const double others = 1 - own;
  switch (collective) {
    case Collective::allreduce:
      return {1, 1};
    case Collective::allgather:
      return {others, own};
    case Collective::reducescatter:
      return {own, others};
    case Collective::alltoall:
      return {members * others, members * others};
    case Collective::broadcast:
      return holds_root ? Flow{0, 1} : Flow{1, 0};
    case Collective::reduce:
      return holds_root ? Flow{1, 0} : Flow{0, 1};
    case Collective::gather:
      return holds_root ? Flow{others, 0} : Flow{0, own};
    case Collective::scatter:
      return holds_root ? Flow{0, others} : Flow{own, 0};
  }
  throw InternalError("every collective moves something");
}

/// The bandwidth of all links of each rank.
std::vector<Flow> rank_bandwidths(const Topology& topology) {
  using enum Topology::Shape;
  const std::int32_t node = *topology.ranks_per_node;
  std::int32_t links = topology.shape == listed ? 0 : node - 1;
  if (topology.shape == ring) links = std::min(links, 2);
  if (topology.shape == switched) links = std::min(links, 1);
  const double common = links * topology.link.bandwidth + (*topology.ranks > node ? topology.network->bandwidth : 0);
  std::vector<Flow> bandwidths(static_cast<std::size_t>(*topology.ranks), {common, common});
  for (const auto& [ends, figures] : topology.listed_links) {
    if (std::max(ends.first, ends.second) >= node) continue;
    for (std::int32_t first = 0; first < *topology.ranks; first += node) {
      bandwidths[Rank(first + ends.first).index()].out += figures.bandwidth;
      bandwidths[Rank(first + ends.second).index()].in += figures.bandwidth;
    }
  }
  return bandwidths;
}

/// Seconds for each byte of the buffer, where `bandwidths` belongs to equal groups of consecutive ranks.
double slowest_border(Collective collective, Rank root, std::int32_t ranks, const std::vector<Flow>& bandwidths) {
  if (bandwidths.size() < 2) return 0;
  const std::size_t members = static_cast<std::size_t>(ranks) / bandwidths.size();
  double slowest = 0;
  double all_out = 0;
  for (std::size_t group = 0; group < bandwidths.size(); ++group) {
    const Flow need = least_traffic(collective, static_cast<double>(members), ranks, root.index() / members == group);
    if (need.in > 0) slowest = std::max(slowest, need.in / bandwidths[group].in);
    if (need.out > 0) slowest = std::max(slowest, need.out / bandwidths[group].out);
    all_out += bandwidths[group].out;
  }
  if (collective != Collective::allreduce) return slowest;
  // Among k groups, k - 1 sends come before the first has a chunk's sum, and each other then needs one more.
  return std::max(slowest, 2 * static_cast<double>(bandwidths.size() - 1) / all_out);
}

double least_alpha(const Topology& topology) {
  double least = unlimited;
  const auto consider = [&](const LinkFigures& link) { least = std::min(least, std::ranges::min(link.alpha.values)); };
  if (topology.shape != Topology::Shape::listed) consider(topology.link);
  for (const auto& [ends, figures] : topology.listed_links) consider(figures);
  if (topology.network) consider(*topology.network);
  return least;
}

/// Nothing for one rank, and where the topology cannot carry the collective at all.
std::optional<double> lower_bound(const CollectiveCall& call, const Topology& topology) {
  const std::int32_t ranks = *topology.ranks;
  const std::int32_t node = *topology.ranks_per_node;
  const double node_bandwidth = topology.network ? node * topology.network->bandwidth : 0;
  const std::vector<Flow> node_bandwidths(static_cast<std::size_t>(ranks / node), {node_bandwidth, node_bandwidth});
  const double per_byte = std::max(slowest_border(*call.collective, call.root, ranks, rank_bandwidths(topology)),
                                   slowest_border(*call.collective, call.root, ranks, node_bandwidths));
  if (ranks == 1 || per_byte == unlimited) return std::nullopt;
  const double launch = std::ranges::min(topology.protocols.values, {}, &ProtocolFigures::launch).launch;
  const double efficiency = std::ranges::max(topology.protocols.values, {}, &ProtocolFigures::efficiency).efficiency;
  return launch + least_alpha(topology) + call.buffer_bytes * per_byte / efficiency;
}

}  // namespace

void add_yardsticks(Cost& cost, const CollectiveCall& call, const Topology& topology) {
  if (cost.seconds > 0) cost.algorithm_bandwidth = call.buffer_bytes / cost.seconds;
  if (!call.collective) return;
  if (cost.algorithm_bandwidth) {
    cost.bus_bandwidth = *cost.algorithm_bandwidth * bus_factor(*call.collective, *topology.ranks);
  }
  cost.lower_bound = lower_bound(call, topology);
}

}  // namespace chunkproof::cost
