#include "formats/msccl/step_graph.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "formats/msccl/wiring.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"

namespace chunkproof::msccl {
namespace {

class StepRunner {
 public:
  StepRunner(const BlockLinks& links, const Schedule& schedule, std::span<const StepRef> blanks)
      : links_(links), schedule_(schedule), blanks_(blanks) {
    states_.reserve(links.blocks().size());
    for (const StepRef block : links.blocks()) {
      ready_.push_back(states_.size());
      states_.push_back({.next = block, .sent = graph_.wires});
      for (const Step& step : schedule.block(block).steps) graph_.wires += step.effects().sends ? step.count : 0;
    }
    for (BlockState& state : states_) {
      if (const std::optional<StepRef> sender = links.sender_of(state.next)) state.received = state_of(*sender).sent;
    }
    graph_.steps.reserve(schedule.step_count());
  }

  std::optional<StepGraph> write() && {
    while (!ready_.empty() || !held_back_.empty()) {
      const bool is_last_resort = ready_.empty();
      std::vector<std::size_t>& blocks = is_last_resort ? held_back_ : ready_;
      const std::size_t block = blocks.back();
      blocks.pop_back();
      advance(block, is_last_resort);
    }
    return graph_.steps.size() == schedule_.step_count() ? std::optional(std::move(graph_)) : std::nullopt;
  }

 private:
  struct BlockState {
    StepRef next;
    std::size_t sent = 0;
    std::size_t received = 0;
    std::int32_t published = -1;
    std::vector<std::size_t> waiters;
  };

  BlockState& state_of(StepRef block) { return states_[links_.number_of(block)]; }

  bool can_run(std::size_t block, const Step& step) {
    const BlockState& state = states_[block];
    if (step.wait) {
      if (step.wait->block.index() >= schedule_.gpus[state.next.rank.index()].blocks.size()) return false;
      BlockState& awaited = state_of({state.next.rank, step.wait->block});
      if (awaited.published < std::max(0, step.wait->step)) {
        awaited.waiters.push_back(block);
        return false;
      }
    }
    if (!step.effects().receives) return true;
    const std::optional<StepRef> sender = links_.sender_of(state.next);
    return sender && state.received + step.count <= state_of(*sender).sent;
  }

  void advance(std::size_t block, bool may_run_blank) {
    BlockState& state = states_[block];
    const std::size_t sent_before = state.sent;
    for (; schedule_.has(state.next) && can_run(block, schedule_.step(state.next)); ++state.next.step) {
      const Step& step = schedule_.step(state.next);
      WholeStep whole = WholeStep{.ref = state.next, .sent = state.sent, .received = state.received}.with(step);
      if (std::ranges::binary_search(blanks_, state.next)) {
        if (!std::exchange(may_run_blank, false)) {
          held_back_.push_back(block);
          break;
        }
        whole.effects = {.receives = whole.effects.receives, .sends = whole.effects.sends};
      }
      graph_.steps.push_back(whole);
      if (whole.effects.sends) state.sent += step.count;
      if (whole.effects.receives) state.received += step.count;
      if (!step.publishes) continue;
      state.published = state.next.step;
      ready_.insert(ready_.end(), state.waiters.begin(), state.waiters.end());
      state.waiters.clear();
    }
    const std::optional<StepRef> receiver = links_.receiver_of(state.next);
    if (receiver && state.sent > sent_before) ready_.push_back(links_.number_of(*receiver));
  }

  const BlockLinks& links_;
  const Schedule& schedule_;
  std::span<const StepRef> blanks_;
  std::vector<BlockState> states_;
  std::vector<std::size_t> ready_;
  std::vector<std::size_t> held_back_;
  StepGraph graph_;
};

}  // namespace

BlockLinks::BlockLinks(const Schedule& schedule) {
  std::map<std::tuple<Rank, Rank, Channel>, StepRef> sending;
  for (const Gpu& gpu : schedule.gpus) {
    first_blocks_.push_back(blocks_.size());
    for (const Block& block : gpu.blocks) {
      blocks_.push_back({gpu.rank, block.id});
      if (block.send_peer) sending[{gpu.rank, *block.send_peer, block.channel}] = blocks_.back();
    }
  }
  receivers_.resize(blocks_.size());
  senders_.resize(blocks_.size());
  for (const StepRef ref : blocks_) {
    const Block& block = schedule.block(ref);
    const auto sender = sending.find({block.receive_peer.value_or(Rank(-1)), ref.rank, block.channel});
    if (sender == sending.end()) continue;
    senders_[number_of(ref)] = sender->second;
    receivers_[number_of(sender->second)] = ref;
  }
}

std::optional<StepGraph> BlockLinks::step_graph_of(const Schedule& variant, std::span<const StepRef> blanks) const {
  std::vector<StepRef> sorted(blanks.begin(), blanks.end());
  std::ranges::sort(sorted);
  return StepRunner(*this, variant, sorted).write();
}

StepGraph step_graph_of(const Schedule& schedule) {
  std::optional<StepGraph> graph = BlockLinks(schedule).step_graph_of(schedule);
  ensure(graph.has_value(), "a schedule that ends does so in whole steps");
  return std::move(*graph);
}

std::vector<std::size_t> step_order(const Schedule& schedule) {
  const StepNumbering number(schedule);
  return transformed(step_graph_of(schedule).steps, [&](const WholeStep& whole) { return number(whole.ref).index(); });
}

std::vector<CellUses::Use> CellUses::add(std::size_t cell, Use use) {
  Cell& state = cells_[cell];
  std::vector<Use> earlier;
  if (state.writer) earlier.push_back({*state.writer, true});
  if (use.writes) {
    for (const std::size_t reader : std::exchange(state.readers, {})) earlier.push_back({reader, false});
    state.writer = use.user;
  } else {
    state.readers.push_back(use.user);
  }
  std::erase_if(earlier, [&](const Use& other) { return other.user == use.user; });
  return earlier;
}

}  // namespace chunkproof::msccl
