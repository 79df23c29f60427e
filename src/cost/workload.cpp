#include "cost/workload.hpp"

#include <algorithm>
#include <tuple>

namespace chunkproof {

class Workload::Builder {
 public:
  Builder(Workload& workload, const EventGraph& graph, const Topology& topology, Protocol protocol)
      : workload_(workload),
        graph_(graph),
        topology_(topology),
        protocol_(protocol),
        figures_(topology.protocols[protocol]),
        blocks_(graph.strand_count),
        memories_(static_cast<std::size_t>(*topology.ranks)),
        senders_(memories_.size()) {}

  void add_events(const CellOwner& owner) {
    std::vector<Maybe<Rank>> receivers(graph_.events.size());
    for (const Fifo& fifo : graph_.fifos) {
      for (const Fifo::Passage& chunk : fifo.chunks) receivers[chunk.send.index()] = graph_.step(chunk.receive).rank;
    }
    workload_.flights_.resize(graph_.events.size());
    for (EventId event(0); event.index() < graph_.events.size(); ++event.value) {
      if (graph_[event].kind == EventKind::transfer) add_transfer(event, receivers[event.index()]);
      if (graph_[event].cell) add_access(event, owner);
      add_signals_into(event);
      workload_.use_ends_.push_back(static_cast<std::uint32_t>(workload_.uses_.size()));
    }
  }

 private:
  void add_transfer(EventId event, Maybe<Rank> receiver) {
    use(blocks_[graph_.strand(event).index()], topology_.block_bandwidth * figures_.efficiency);
    if (receiver) cross(event, graph_.step(event).rank, *receiver);
  }

  void add_access(EventId event, const CellOwner& owner) {
    const Rank here = graph_.step(event).rank;
    const Rank there = owner(*graph_[event].cell);
    const bool stores = graph_[event].kind == EventKind::store;
    const auto has_used_block = [&](const Edge& edge) {
      const Event& source = graph_[edge.from];
      return edge.carries_value && (source.kind == EventKind::transfer || (source.cell && owner(*source.cell) != here));
    };
    use(memories_[there.index()], topology_.memory_bandwidth);
    Maybe<ResourceId>& block = blocks_[graph_.strand(event).index()];
    if (there != here) {
      use(block, topology_.block_bandwidth * figures_.efficiency);
      cross(event, stores ? here : there, stores ? there : here);
    } else if (stores && std::ranges::none_of(graph_.edges.into(event), has_used_block)) {
      use(block, topology_.block_bandwidth);
    }
  }

  void add_signals_into(EventId event) {
    for (const Edge& edge : graph_.edges.into(event)) {
      if (edge.kind != EdgeKind::flag) continue;
      const Rank from = graph_.step(edge.from).rank;
      const Rank to = graph_.step(event).rank;
      if (from == to) continue;
      if (const auto found = route(edge.from, from, to))
        workload_.signal_latencies_[{from, to}] = found->alpha[protocol_];
    }
  }

  void cross(EventId event, Rank from, Rank to) {
    const std::optional<Route> found = route(event, from, to);
    if (!found) return;
    workload_.flights_[event.index()] = found->alpha[protocol_];
    use(senders_[from.index()], figures_.send_bandwidth);
    for (const Link& link : found->links) {
      use(links_[{link.kind, link.from, link.to}], link.bandwidth * figures_.efficiency, link);
    }
  }

  std::optional<Route> route(EventId event, Rank from, Rank to) {
    std::optional<Route> found = topology_.route(from, to);
    if (!found) workload_.missing_links_.push_back({event, from, to});
    return found;
  }

  /// Makes the resource at its first use.
  void use(Maybe<ResourceId>& id, double bandwidth, const std::optional<Link>& link = std::nullopt) {
    if (bandwidth == unlimited) return;
    if (!id) {
      id = ResourceId(workload_.resources_.size());
      workload_.resources_.push_back({link});
    }
    Resource& resource = workload_.resources_[id->index()];
    resource.seconds_per_byte += 1 / bandwidth;
    ++resource.uses;
    workload_.uses_.push_back({*id, 1 / bandwidth});
  }

  Workload& workload_;
  const EventGraph& graph_;
  const Topology& topology_;
  Protocol protocol_;
  ProtocolFigures figures_;
  std::vector<Maybe<ResourceId>> blocks_;
  std::vector<Maybe<ResourceId>> memories_;
  std::vector<Maybe<ResourceId>> senders_;
  std::map<std::tuple<Link::Kind, Rank, Rank>, Maybe<ResourceId>> links_;
};

Workload::Workload(const EventGraph& graph, const Topology& topology, Protocol protocol, const CellOwner& owner)
    : launch_(topology.protocols[protocol].launch) {
  Builder(*this, graph, topology, protocol).add_events(owner);
}

double Workload::latency(const EventGraph& graph, const Edge& edge, EventId to) const {
  // A block waits for what it loads, and goes on as soon as what it sends or stores has left.
  const bool awaits_bytes = edge.kind == EdgeKind::message || graph[edge.from].kind == EventKind::load;
  const double for_bytes = awaits_bytes ? flight(edge.from) : 0;
  if (edge.kind != EdgeKind::flag) return for_bytes;
  const auto signal = signal_latencies_.find({graph.step(edge.from).rank, graph.step(to).rank});
  return for_bytes + (signal == signal_latencies_.end() ? 0 : signal->second);
}

}  // namespace chunkproof
