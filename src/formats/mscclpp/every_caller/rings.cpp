#include "formats/mscclpp/every_caller/rings.hpp"

#include <algorithm>
#include <map>

#include "formats/mscclpp/every_caller/abstract_call.hpp"

namespace chunkproof::mscclpp {
namespace {

/// All that decides where an access to a reused scratch lies in each round.
struct RingUse {
  std::int32_t first_chunk = 0;
  std::int32_t chunks = 0;
  std::int64_t ring = 0;
  std::int64_t unit_bytes = 0;
  std::int32_t loop_chunks = 0;
  /// It can go round, unsliced and in whole windows.
  bool is_plain_ring = false;
  /// It does go round at some size within the range.
  bool goes_round = false;

  auto operator<=>(const RingUse&) const = default;
};

class RingSurvey {
 public:
  explicit RingSurvey(const PlanTask& task) : most_(task.sizes.most) {
    for_each_flow_end(task.plan(), task.flows,
                      [&](StepRef step, const PlanOp& op, const Flow& flow, const FlowEnd& end) {
                        add(ring_bytes(task.plan(), step.rank), op, flow, end);
                      });
    for (const auto& [owner, uses] : uses_) {
      for (const RingUse& use : uses) {
        const auto starts_elsewhere = [&](const RingUse& other) {
          return other.first_chunk != use.first_chunk || other.ring != use.ring;
        };
        const bool is_crowded = most_ > use.ring && use.first_chunk > 0 && std::ranges::any_of(uses, starts_elsewhere);
        if (use.goes_round || is_crowded) require_room(use, uses);
      }
    }
  }

  bool is_regular = true;
  /// For each pace, the fewest rounds after which a window is used again.
  std::map<PlanOp::Loop::Pace, std::int64_t> periods;

  bool goes_round(const FlowEnd& end) const {
    return end.buffer == Buffer::scratch && end.wraps && wrapping_.contains({end.rank, end.first.offset});
  }

 private:
  void add(std::int64_t ring, const PlanOp& op, const Flow& flow, const FlowEnd& end) {
    const bool is_in_scratch = end.buffer == Buffer::scratch;
    if (flow.size == 0 || (!is_in_scratch && end.first.buffer != Buffer::scratch && !end.wraps)) return;
    const bool has_short_stride = most_ > ring && end.first.offset > 0;
    const bool passes_ring = op.has_window() && std::min(flow.size, op.loop.chunks) * most_ > ring;
    if (!is_in_scratch || end.first.buffer != Buffer::scratch) {
      is_regular = is_regular && !has_short_stride && !passes_ring;
      if (!is_in_scratch) return;
    }
    const bool is_plain_ring = end.wraps && op.slice.count == 1 && ring > 0 && ring % op.loop.unit_bytes == 0;
    const std::int32_t scale = end.is_packets ? 2 : 1;
    uses_[end.rank].insert({scale * end.first.offset, scale * flow.size, ring, op.loop.unit_bytes, op.loop.chunks,
                            is_plain_ring, passes_ring && end.wraps});
    if (!is_plain_ring || !passes_ring) return;
    wrapping_.emplace(end.rank, end.first.offset);
    std::int64_t& period = periods.try_emplace(op.loop.pace(), ring).first->second;
    period = std::min(period, ring / op.loop.unit_bytes);
  }

  /// Once chunks are longer than a ring, they lie closer together than they are long, and all must go round.
  void require_room(const RingUse& use, const std::set<RingUse>& uses) {
    is_regular = is_regular && use.is_plain_ring;
    for (const RingUse& other : uses) {
      const bool overlaps =
          other.first_chunk < use.first_chunk + use.chunks && use.first_chunk < other.first_chunk + other.chunks;
      const bool is_crowded = most_ > std::min(use.ring, other.ring);
      if (overlaps && other != use) is_regular = false;
      if (!overlaps && is_crowded && (other.ring != use.ring || !other.is_plain_ring)) is_regular = false;
    }
  }

  std::int64_t most_;
  std::map<Rank, std::set<RingUse>> uses_;
  std::set<std::pair<Rank, std::int32_t>> wrapping_;
};

/// One byte of each ring, used in the first round and again in the last. Pipelines of other paces may have one round.
Execution first_and_last_round(const PlanTask& task, const RingSurvey& rings, PlanOp::Loop::Pace pace,
                               std::int64_t distance) {
  const bool may_split = may_split_words(task.plan());
  const auto transfers = [&](const Turn& turn) {
    std::vector<Transfer> made;
    for (const Flow& flow : task.flows.of(turn.step)) {
      Transfer& transfer = made.emplace_back(
          Transfer{.bytes = 1, .width = flow.width, .dealing = may_split ? turn.step.step + 1 : 0, .distances = {0}});
      flow.for_each_end([&](const FlowEnd& end, bool is_written) {
        if (!rings.goes_round(end) || task.plan().op(turn.step).loop.pace() != pace || turn.round % distance != 0)
          return;
        std::vector<Address>& side = is_written ? transfer.destinations : transfer.sources;
        side.push_back({end.rank, end.buffer, false, end.first.offset});
      });
    }
    return made;
  };
  const auto rounds = [&](const PlanOp::Loop& loop, std::int32_t /*call*/) {
    return loop.pace() == pace ? distance + 1 : 1;
  };
  return unroll(task.addressing({1}), {rounds, transfers});
}

/// Whether every access of the first round to a cell comes before every access of the last.
bool keeps_rounds_apart(const AbstractCall& call, obligations::Obligations& engine) {
  if (!call.lowered || !engine.find_races(call.lowered->graph, call.lowered->run).races.empty()) return false;
  std::vector<bool> is_taken_over(call.lowered->graph.cell_count);
  return std::ranges::all_of(call.lowered->run.order(), [&](EventId event) {
    if (!call.lowered->graph[event].cell) return true;
    const std::size_t cell = call.lowered->graph[event].cell->index();
    if (call.execution().turn(move_of(event)).round == 0) return !is_taken_over[cell];
    is_taken_over[cell] = true;
    return true;
  });
}

}  // namespace

std::optional<std::string> doubt_about_rings(const PlanTask& task, const RoundSurvey& survey,
                                             obligations::Obligations& engine) {
  if (!task.plan().reuses_scratch) return std::nullopt;
  const RingSurvey rings(task);
  if (!rings.is_regular) return "its accesses do not go round alike in the reused scratch";
  for (const auto& [pace, period] : rings.periods) {
    // No chain of waits spans more rounds, so a longer distance would show no further order.
    const std::int64_t farthest = std::min(period, survey.longest_chain + 1);
    for (std::int64_t distance = 1;; distance = std::min(2 * distance, farthest)) {
      const AbstractCall call(task, first_and_last_round(task, rings, pace, distance));
      if (keeps_rounds_apart(call, engine)) break;
      if (distance == farthest) return "a pipeline may catch up with itself in the reused scratch";
    }
  }
  return std::nullopt;
}

}  // namespace chunkproof::mscclpp
