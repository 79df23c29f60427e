// Which edits to try for a plan's errors. They come in tiers, from the least to the most intrusive, and a tier is
// tried only if none before it has helped.
#include <algorithm>
#include <cstdlib>

#include "formats/mscclpp/editing/proposals.hpp"

namespace chunkproof::mscclpp {
namespace {

using enum Gap::Side;

/// So many steps at fault are looked at in one round.
constexpr std::size_t most_suspects = 64;

class Remedies {
 public:
  Remedies(const PlanEditor& editor, const std::vector<Finding>& errors, RemedySink& sink)
      : editor_(editor), plan_(editor.plan()), sink_(sink), propose_(editor, sink) {
    for (const Finding& error : errors) {
      kinds_.insert(error.kind);
      for (const ShownStep& step : error.steps) suspect(step.ref, step.first_wrong);
      for (const Occurrence& where : error.occurrences) {
        for (const auto& step : {where.step, where.other_step}) {
          if (step) suspect(*step, false);
        }
        if (error.kind == Kind::race && where.step && races_.size() < most_suspects)
          races_.emplace_back(*where.step, where.other_step);
      }
    }
  }

  void offer() {
    using Tier = void (Remedies::*)();
    std::vector<Tier> tiers{&Remedies::drop_steps, &Remedies::move_steps};
    if (kinds_.contains(Kind::unmatched)) {
      tiers = {&Remedies::add_partners, &Remedies::drop_steps};
    } else if (kinds_.contains(Kind::deadlock)) {
      tiers = {&Remedies::mend_barriers, &Remedies::move_steps};
    } else if (kinds_.contains(Kind::race)) {
      tiers = {&Remedies::add_nops_nearby, &Remedies::add_nops_elsewhere, &Remedies::wait_for_ports,
               &Remedies::double_scratch,  &Remedies::move_steps,         &Remedies::add_sync};
    }
    // No order mends an output that is wrong in every run, and the slip that spoils it may cause the other errors too.
    const bool is_of_data =
        std::ranges::any_of(kinds_, is_wrong_sum) || kinds_.contains(Kind::out_of_bounds) || lacks_packets();
    send_packets();
    if (is_of_data && !sink_.has_helped()) offer_slips(editor_, suspects_, sink_);
    for (const Tier tier : tiers) {
      if (!sink_.has_helped() && !sink_.is_over()) (this->*tier)();
    }
    if (!is_of_data && !sink_.has_cure() && !kinds_.contains(Kind::unmatched)) offer_slips(editor_, suspects_, sink_);
  }

 private:
  const std::vector<PlanOp>& ops_beside(StepRef step) const {
    return plan_.gpus[step.rank.index()].blocks[step.block.index()].ops;
  }

  bool lacks_packets() const {
    return kinds_.contains(Kind::unmatched) && !suspects_.empty() && moves_packets(plan_.op(suspects_.front()).type);
  }

  void suspect(StepRef step, bool is_likeliest) {
    const bool exists = step.rank.value < plan_.ranks() &&
                        step.block.index() < plan_.gpus[step.rank.index()].blocks.size() && step.step >= 0 &&
                        step.step < std::ssize(ops_beside(step));
    if (exists && suspects_.size() < most_suspects && std::ranges::count(suspects_, step) == 0)
      suspects_.insert(is_likeliest ? suspects_.begin() : suspects_.end(), step);
  }

  /// Every gap of a block, those nearest to `near` first.
  std::vector<Place> gaps_around(StepRef near) const {
    std::vector<Place> gaps;
    for (StepRef step{near.rank, near.block, 0}; step.step < std::ssize(ops_beside(near)); ++step.step) {
      gaps.push_back({before, step});
      if (!editor_.next_after(step)) gaps.push_back({after, step});
    }
    std::ranges::stable_sort(gaps, {}, [&](Place gap) { return std::abs(2 * (gap.step.step - near.step) - 1); });
    return gaps;
  }

  /// Whether the block's threads are not yet in step there.
  bool lacks_nop(Place gap) const {
    const auto syncs = [](const PlanOp& op) { return op.type == OpType::nop || op.type == OpType::barrier; };
    const PlanOp& op = plan_.op(gap.step);
    if (syncs(op) || op.type == OpType::pipeline) return !syncs(op) && gap.side == before && gap.step.step > 0;
    if (gap.side == after) return op.is_in_loop;
    return gap.step.step > 0 && !syncs(ops_beside(gap.step)[static_cast<std::size_t>(gap.step.step - 1)]);
  }

  void add_nops_nearby() {
    for (const StepRef step : suspects_) {
      for (const Place gap : gaps_around(step)) {
        if (lacks_nop(gap)) propose_.add_nops({gap});
      }
    }
  }

  /// The order may pass through a third block, or need a nop at both its ends.
  void add_nops_elsewhere() {
    const auto is_involved = [&](StepRef block) {
      return std::ranges::count(suspects_, block.rank, &StepRef::rank) > 0;
    };
    std::vector<StepRef> relays;
    for_each_op(plan_, [&](StepRef step, const PlanOp& op) {
      if (op.code().has(trait::waits) || moves_packets(op.type)) relays.push_back(step);
    });
    std::ranges::stable_partition(relays, is_involved);
    for (const StepRef relay : relays) {
      const std::optional<StepRef> next = editor_.next_after(relay);
      const Place gap = next ? Place{before, *next} : Place{after, relay};
      if (lacks_nop(gap) && !sink_.has_helped()) propose_.add_nops({gap});
    }
    for_each_order([&](StepRef first, StepRef second) { propose_.add_nops({{after, first}, {before, second}}); });
  }

  void for_each_order(const auto& visit) {
    for (const auto& [one, other] : races_) {
      if (!other || *other == one || sink_.has_helped()) continue;
      visit(one, *other);
      visit(*other, one);
    }
  }

  /// Nops, posts and takes first, and at first only past one neighbour.
  void move_steps() {
    std::set<StepRef> blocks;
    for (const StepRef step : suspects_) blocks.insert({step.rank, step.block, 0});
    for (const std::int32_t distance : {1, 2, 3}) {
      for (StepRef step : blocks) {
        for (; step.step + distance < std::ssize(ops_beside(step)); ++step.step) {
          const StepRef later{step.rank, step.block, step.step + distance};
          if (distance == 1 || !moves_data(plan_.op(later).type)) propose_.move(later, {before, step});
          if (distance > 1 && !moves_data(plan_.op(step).type)) propose_.move(step, {after, later});
        }
      }
      if (sink_.has_helped()) return;
    }
  }

  void wait_for_ports() {
    for (const auto& [one, other] : races_) {
      for (const StepRef step : {one, other.value_or(one)}) {
        const PlanOp& op = plan_.op(step);
        if (!op.is_queued() || sink_.has_helped()) continue;
        if (op.type == OpType::pws) propose_.retype(step, OpType::pwsf);
        propose_.add_flush(step);
      }
    }
  }

  void double_scratch() {
    if (!plan_.alternates_scratch) propose_.double_scratch();
  }

  /// The type of channel that is sure to exist between the two, or else memory.
  ChannelType link_between(Rank one, Rank other) const {
    const auto& buffers = plan_.gpus[one.index()].remote_buffers;
    const auto reaches = [&](ChannelType type) {
      return buffers.contains(type) && std::ranges::count(buffers.at(type), other) > 0;
    };
    return reaches(ChannelType::port) && !reaches(ChannelType::memory) ? ChannelType::port : ChannelType::memory;
  }

  /// Lets `wait` follow the whole of `step`. A port's request is done only once a signal on its own channel is.
  void signal_after(StepRef step, Place wait) {
    const PlanOp& op = plan_.op(step);
    const auto own = std::ranges::find(op.channels, wait.step.rank, &ChannelEnd::peer);
    if (op.is_queued() && own != op.channels.end())
      return propose_.add_signal({after, step}, wait, ChannelType::port, *own);
    propose_.add_signal({after, step}, wait, link_between(step.rank, wait.step.rank));
  }

  /// Outside any pipeline, since the other side runs once.
  Place outside(Gap::Side side, StepRef step) const {
    if (plan_.op(step).is_in_loop) step.step = plan_.op(step).loop.header;
    return {side, step};
  }

  void add_sync() {
    for_each_order([&](StepRef first, StepRef second) {
      if (first.rank == second.rank) {
        if (first.block == second.block) return;
        propose_.add_barrier({after, first}, {before, second});
        propose_.add_barrier(outside(after, first), outside(before, second));
        return;
      }
      signal_after(first, {before, second});
      const ChannelType link = link_between(second.rank, first.rank);
      propose_.add_signal(outside(after, first), outside(before, second), link);
      // The first may belong to the call before.
      propose_.add_signal({block_start, first}, outside(before, second), link);
    });
    for (const auto& [step, other] : races_) {
      if (!other && !sink_.has_helped()) sync_with_callers(step);
    }
  }

  /// For an access that may fall before the launch of the buffer's rank, or after its return.
  void sync_with_callers(StepRef step) {
    for (const auto* operands : {&plan_.op(step).sources, &plan_.op(step).destinations}) {
      for (const PlanOperand& operand : *operands) {
        for (const Rank owner : operand.ranks) {
          if (owner == step.rank || plan_.gpus[owner.index()].blocks.empty()) continue;
          const ChannelType link = link_between(step.rank, owner);
          propose_.add_signal({block_start, {owner}}, outside(before, step), link);
          if (plan_.op(step).is_in_loop) {
            propose_.add_signal(outside(after, step), {block_end, {owner}}, link);
          } else {
            signal_after(step, {block_end, {owner}});
          }
        }
      }
    }
  }

  void add_partners() {
    for (const auto& [counter, uses] : counter_uses(plan_)) {
      if (uses.posts.size() == uses.takes.size() || sink_.has_helped()) continue;
      const bool lacks_post = uses.posts.size() < uses.takes.size();
      const Rank rank = lacks_post ? counter.poster : counter.taker;
      for (StepRef block{rank}; block.block.index() < plan_.gpus[rank.index()].blocks.size(); ++block.block.value) {
        propose_.add_use(counter, lacks_post, {block_start, block});
        for (const Place gap : gaps_around(block)) propose_.add_use(counter, lacks_post, gap);
      }
    }
  }

  void send_packets() {
    if (!lacks_packets()) return;
    const auto is_scratch = [](const PlanOperand& operand) { return operand.is_scratch(); };
    for_each_op(plan_, [&](StepRef step, const PlanOp& op) {
      if ((op.type == OpType::put || op.type == OpType::copy) && std::ranges::all_of(op.destinations, is_scratch))
        propose_.retype(step, op.type == OpType::put ? OpType::ppkt : OpType::cpkt);
    });
  }

  void mend_barriers() {
    for (const auto& [barrier, blocks] : barrier_uses(plan_)) {
      const Rank rank = barrier.first;
      const StepRef use = blocks.begin()->second.front();
      if (std::ranges::count(suspects_, rank, &StepRef::rank) == 0) continue;
      std::size_t most_uses = 0;
      for (const auto& [id, steps] : blocks) most_uses = std::max(most_uses, steps.size());
      const bool lacks_members = std::ssize(blocks) < plan_.op(use).barrier_size;
      for (StepRef block{rank}; block.block.index() < plan_.gpus[rank.index()].blocks.size(); ++block.block.value) {
        const auto own = blocks.find(block.block);
        if (own == blocks.end() ? !lacks_members : own->second.size() == most_uses) continue;
        for (const Place gap : gaps_around(block)) propose_.join_barrier(use, gap);
      }
      std::vector<StepRef> all;
      for (const auto& [id, steps] : blocks) all.insert(all.end(), steps.begin(), steps.end());
      propose_.resize_barrier(all, blocks.size());
    }
  }

  void drop_steps() {
    if (!kinds_.contains(Kind::unmatched) && !kinds_.contains(Kind::duplicated)) return;
    for (const StepRef step : suspects_) propose_.drop(step);
  }

  const PlanEditor& editor_;
  const Plan& plan_;
  RemedySink& sink_;
  Proposals propose_;
  std::set<Kind> kinds_;
  std::vector<StepRef> suspects_;
  /// Without a second step, the race is with a caller.
  std::vector<std::pair<StepRef, std::optional<StepRef>>> races_;
};

}  // namespace

void PlanEditor::offer_cures(const std::vector<Finding>& errors, RemedySink& sink) const {
  if (std::ranges::any_of(errors, is_wrong_sum, &Finding::kind)) remedy({errors}, sink);
}

void PlanEditor::remedy(const Faults& faults, RemedySink& sink) const {
  // No edit takes back what the loader refuses.
  if (plan_.refusals.empty()) Remedies(*this, faults.errors, sink).offer();
}

}  // namespace chunkproof::mscclpp
