// No hang where blocks share a counter and a small call sends fewer packets than a large one.
//
// With a shared counter, a wait for a packet can keep a block from taking a post that another needs. A call whose slice
// is empty lacks that wait, and so has matchings that the outline of any_hang.hpp does not. Here each wait for a
// packet is therefore a hold, which may block and orders nothing. That allows every run of every call, and every way
// of being stuck. Some order is then given back: if two operations share a packet at every size, the poller's next
// sync follows all that the sender's last sync does.
#include <optional>
#include <vector>

#include "analysis/counters.hpp"
#include "formats/mscclpp/every_caller/any_hang.hpp"
#include "formats/mscclpp/unrolling/offsets.hpp"
#include "one_sided/lowering.hpp"

namespace chunkproof::mscclpp {
namespace {

/// A stretch of packets in a rank's scratch.
struct Packets {
  Rank owner;
  Amount begin;
  Amount end;
};

/// The packets among an operation's sources, or among its destinations.
std::vector<Packets> packets_of(const PlanInstance& instance, StepRef step, std::vector<FlowEnd> Flow::* side,
                                const Amount& chunk_bytes) {
  const Offsets offsets(instance.plan(), step, chunk_bytes);
  std::vector<Packets> all;
  for (const Flow& flow : instance.task().flows.of(step)) {
    for (const FlowEnd& end : flow.*side) {
      if (end.is_packets) all.push_back({end.rank, offsets.start(end), offsets.start(end) + offsets.length(flow)});
    }
  }
  return all;
}

Condition share_a_packet(const PlanInstance& instance, StepRef sender, StepRef poller, const Amount& chunk_bytes) {
  Condition share = known(false);
  for (const Packets& sent : packets_of(instance, sender, &Flow::destinations, chunk_bytes)) {
    for (const Packets& polled : packets_of(instance, poller, &Flow::sources, chunk_bytes)) {
      if (sent.owner != polled.owner) continue;
      const Amount end = smaller(sent.end, polled.end);
      share = share || (sent.begin < end && polled.begin < end);
    }
  }
  return share;
}

/// Whether the sender has one request, or none, from which the poller's packets can come.
bool has_one_route(const PlanInstance& instance, StepRef sender, Rank poller) {
  const PlanOp& op = instance.plan().op(sender);
  const auto leads_there = [&](const PlanOperand& destination) { return destination.ranks.front() == poller; };
  return !op.is_queued() || std::ranges::count_if(op.destinations, leads_there) == 1;
}

/// The next move of its strand that all threads make together.
Maybe<EventId> next_sync(const Execution& execution, const EventGraph& graph, EventId after) {
  for (EventId event = after; event.index() < graph.events.size() && graph.strand(event) == graph.strand(after);
       ++event.value) {
    if (!execution[move_of(event)].thread_group) return event;
  }
  return {};
}

}  // namespace

AbsentPackets HangSearch::try_absent_packets(SizeQuestions& questions) {
  if (!has_shared_counters_ || !has_packets_) return {};
  const AbstractCall instance = outline(1);
  EventGraph graph = instance.event_graph();
  std::vector<Arc> holds = holds_of(instance.execution());
  AbsentPackets absent;
  Precedence without_packets;
  std::vector<Arc> in_every_call;
  for (EventId event(0); event.index() < graph.events.size(); ++event.value) {
    for (const Edge& edge : graph.edges.into(event)) {
      if (edge.kind != EdgeKind::message) {
        without_packets.add_edge(edge);
        continue;
      }
      holds.push_back({event, edge});
      const StepRef sender = graph.step(edge.from);
      const StepRef poller = graph.step(event);
      const std::optional<std::int64_t> size =
          questions.smallest_size("Is there a size at which two operations share no packet?",
                                  !share_a_packet(instance, sender, poller, questions.chunk_bytes()));
      if (size) absent.sizes.insert(*size);
      const Maybe<EventId> sync = next_sync(instance.execution(), graph, event);
      if (!size && sync && has_fixed_senders_ && has_one_route(instance, sender, poller.rank))
        in_every_call.push_back({*sync, edge});
    }
    without_packets.add_event();
  }
  graph.edges = with_arcs(without_packets, in_every_call);

  Linearization run = analysis::run_with_counters(graph, with_arcs(graph.edges, holds));
  absent.may_hang = !run.is_complete();
  if (absent.may_hang) return absent;
  analysis::settle_counters(graph, run);
  absent.may_hang = engine_.can_hang({&instance, std::move(graph), std::move(holds), std::move(run)});
  return absent;
}

}  // namespace chunkproof::mscclpp
