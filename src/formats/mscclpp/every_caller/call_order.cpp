#include "formats/mscclpp/every_caller/call_order.hpp"

#include <algorithm>

#include "formats/mscclpp/lowering.hpp"

namespace chunkproof::mscclpp {
namespace {

constexpr std::size_t ranks_in_a_word = 64;

bool has_rank(const std::vector<std::uint64_t>& ranks, std::size_t rank) {
  return (ranks[rank / ranks_in_a_word] >> (rank % ranks_in_a_word) & 1U) != 0;
}

bool share_a_rank(const std::vector<std::uint64_t>& one, const std::vector<std::uint64_t>& other) {
  return !std::ranges::equal(one, other, [](std::uint64_t left, std::uint64_t right) { return (left & right) == 0; });
}

}  // namespace

/// A set of ranks for each event.
class CallOrder::Reach {
 public:
  Reach(std::size_t events, std::int32_t ranks) : words_((ranks - 1) / ranks_in_a_word + 1), bits_(events * words_) {}

  void add(EventId event, Rank rank) {
    bits_[event.index() * words_ + rank.index() / ranks_in_a_word] |= std::uint64_t{1}
                                                                      << rank.index() % ranks_in_a_word;
  }
  void pass_on(EventId from, EventId to) {
    for (std::size_t word = 0; word < words_; ++word)
      bits_[to.index() * words_ + word] |= bits_[from.index() * words_ + word];
  }
  RankSet of(EventId event) const {
    const std::uint64_t* first = &bits_[event.index() * words_];
    return {first, first + words_};
  }

 private:
  std::size_t words_;
  std::vector<std::uint64_t> bits_;
};

void CallOrder::add(const Execution& execution, const EventGraph& graph, const Linearization& run,
                    std::int64_t chunk_bytes) {
  Reach launches(graph.events.size(), plan_.ranks());
  Reach returns(graph.events.size(), plan_.ranks());
  // Under any matching, a wait follows some signal of its call, and every signal precedes the last wait.
  for (const Counter& counter : graph.counters) {
    if (counter.kind != CounterKind::count) continue;
    for (const Counter::Take& take : counter.takes)
      launches.add(take.pass, graph.step(counter.posts.front().event).rank);
    for (const Counter::Post& post : counter.posts)
      returns.add(post.event, graph.step(counter.takes.front().pass).rank);
  }
  std::vector<EventId> events = run.order();
  std::erase_if(events, [&](EventId event) { return graph.call(event) > 0; });

  Passage passage(plan_.gpus.size());
  for (const EventId event : events) {
    const Operation operation = execution[move_of(event)].operation;
    if (operation == Operation::launch) launches.add(event, graph.step(event).rank);
    for (const Edge& edge : graph.edges.into(event)) launches.pass_on(edge.from, event);
    if (operation != Operation::exit) continue;
    returns.add(event, graph.step(event).rank);
    passage[graph.step(event).rank.index()] = launches.of(event);
  }
  passages_.try_emplace(std::move(passage), chunk_bytes);

  for (auto event = events.rbegin(); event != events.rend(); ++event) {
    for (const Edge& edge : graph.edges.into(*event)) returns.pass_on(*event, edge.from);
    const EventKind kind = graph[*event].kind;
    if ((kind == EventKind::load || kind == EventKind::store) &&
        execution.layout.location(*graph[*event].cell).chunk.buffer == Buffer::scratch)
      add_access(execution, move_of(*event), returns.of(*event), launches.of(*event));
  }
}

void CallOrder::add_access(const Execution& execution, MoveId move, const RankSet& returns, const RankSet& launches) {
  const StepRef step = execution.turn(move).step;
  const CellId cell = *execution[move].cell;
  const Rank owner = execution.layout.location(cell).rank;
  const CellExtent& extent = execution.extents[cell.index()];
  const bool writes = execution[move].operation == Operation::store || execution[move].operation == Operation::stamp;
  for (const Flow& flow : flows_.of(step)) {
    for (const FlowEnd& end : writes ? flow.destinations : flow.sources) {
      const std::int64_t chunk = extent.byte - end.first.offset;
      if (end.rank != owner || end.buffer != Buffer::scratch || end.is_packets != extent.is_packets || chunk < 0 ||
          chunk >= flow.size)
        continue;
      ScratchSpan span = span_of(plan_, step, flow, end);
      span.chunk = chunk;
      scratches_[owner].by_returns[{returns, writes, end.follows_half}].insert(span);
      scratches_[owner].by_launches[{launches, writes, end.follows_half}].insert(span);
    }
  }
}

void CallOrder::add_unordered(const Groups::value_type& earlier, const Groups::value_type& later,
                              std::set<Unordered>& found) const {
  const RankSet& returns = earlier.first.ranks;
  const RankSet& launches = later.first.ranks;
  if ((!earlier.first.writes && !later.first.writes) || share_a_rank(returns, launches)) return;
  if (!earlier.first.follows_half || !later.first.follows_half) {
    // One that follows the half meets one that does not only while it is in the first.
    const std::int32_t call = later.first.follows_half ? 1 : 0;
    found.insert({earlier.second, later.second, call, call + 1});
    return;
  }
  for (const auto& [passage, chunk_bytes] : passages_) {
    bool leads_through = false;
    for (std::size_t rank = 0; rank < passage.size() && !leads_through; ++rank)
      leads_through = has_rank(launches, rank) && share_a_rank(returns, passage[rank]);
    if (!leads_through) found.insert({earlier.second, later.second, 0, 2, chunk_bytes});
  }
}

std::set<CallOrder::Unordered> CallOrder::unordered() const {
  std::set<Unordered> found;
  for (const auto& [owner, scratch] : scratches_) {
    for (const Groups::value_type& earlier : scratch.by_returns) {
      for (const Groups::value_type& later : scratch.by_launches) add_unordered(earlier, later, found);
    }
  }
  return found;
}

}  // namespace chunkproof::mscclpp
