// What is left of a plan without some of its operations. A post goes with its take, so an operation can lose some of
// its channels and keep others; and a barrier then waits only for the blocks that still come to it.
#include <algorithm>

#include "formats/mscclpp/editing/editor.hpp"
#include "formats/mscclpp/editing/partners.hpp"

namespace chunkproof::mscclpp {
namespace {

class Cut {
 public:
  Cut(const Plan& plan, const Outline& outline, const Selection& selection) : plan_(plan) {
    for (const auto& [step, number] : outline.numbers) {
      if (selection[number].is_pinned) pinned_.insert(step);
      if (selection[number].is_pinned || selection[number].step) kept_.insert(step);
    }
    cut_counters();
    cut_barriers();
    for_each_op(plan, [&](StepRef step, const PlanOp& op) {
      if (op.is_in_loop && kept_.contains(step)) kept_.insert({step.rank, step.block, op.loop.header});
    });
  }

  /// Takes the operations from `step` on, and adds those that stay to `origins`.
  void apply(JsonTree& ops, StepRef& step, std::vector<StepRef>& origins) const {
    JsonTree left = JsonTree::array();
    for (JsonTree& op : ops) {
      const StepRef own = step;
      ++step.step;
      if (kept_.contains(own)) origins.push_back(own);
      if (plan_.op(own).type == OpType::pipeline) apply(op["ops"], step, origins);
      if (!kept_.contains(own)) continue;
      if (const auto size = barrier_sizes_.find(own); size != barrier_sizes_.end())
        op["num_threadblocks"] = size->second;
      for (std::size_t entry = entries_of(own); entry-- > 0;) {
        if (lost_.contains({own, entry})) erase_entry(op, entry);
      }
      left.push_back(std::move(op));
    }
    ops = std::move(left);
  }

 private:
  std::size_t entries_of(StepRef step) const {
    return plan_.op(step).channels.size() + plan_.op(step).semaphores.size();
  }

  static void erase_entry(JsonTree& op, std::size_t entry) {
    for (const char* key : {"channel_ids", "semaphore_ids", "src_buff", "dst_buff"}) {
      if (op.contains(key) && op[key].is_array() && entry < op[key].size()) op[key].erase(entry);
    }
  }

  void cut_counters() {
    std::map<StepRef, bool> keeps_an_entry;
    const auto settle = [&](Use use, bool stays) {
      if (!stays) lost_.insert(use);
      keeps_an_entry[use.step] = keeps_an_entry[use.step] || stays;
    };
    for (const auto& [name, uses] : counter_uses(plan_)) {
      for (std::size_t turn = 0; turn < std::max(uses.posts.size(), uses.takes.size()); ++turn) {
        const Use post = turn < uses.posts.size() ? uses.posts[turn] : uses.takes[turn];
        const Use take = turn < uses.takes.size() ? uses.takes[turn] : post;
        const bool stays = pinned_.contains(post.step) || pinned_.contains(take.step) ||
                           (kept_.contains(post.step) && kept_.contains(take.step));
        settle(post, stays);
        settle(take, stays);
      }
    }
    for (const auto& [step, stays] : keeps_an_entry) {
      kept_.erase(step);
      if (stays) kept_.insert(step);
    }
  }

  void cut_barriers() {
    const auto is_kept = [&](StepRef step) { return kept_.contains(step); };
    for (auto [barrier, blocks] : barrier_uses(plan_)) {
      const std::size_t meetings = blocks.begin()->second.size();
      const auto is_regular = [&, members = std::ssize(blocks)](const auto& block) {
        return block.second.size() == meetings &&
               std::ranges::all_of(block.second, [&](StepRef step) { return plan_.op(step).barrier_size == members; });
      };
      if (!std::ranges::all_of(blocks, is_regular)) continue;
      std::erase_if(blocks, [&](const auto& block) { return std::ranges::none_of(block.second, is_kept); });
      for (std::size_t meeting = 0; meeting < meetings; ++meeting) {
        const bool is_met =
            std::ranges::all_of(blocks, [&](const auto& block) { return is_kept(block.second[meeting]); });
        for (const auto& [id, steps] : blocks) {
          barrier_sizes_[steps[meeting]] = blocks.size();
          if (!is_met && !pinned_.contains(steps[meeting])) kept_.erase(steps[meeting]);
        }
      }
    }
  }

  const Plan& plan_;
  std::set<StepRef> pinned_;
  std::set<StepRef> kept_;
  std::set<Use> lost_;
  std::map<StepRef, std::size_t> barrier_sizes_;
};

/// A rank needs one block.
void drop_empty_blocks(JsonTree& blocks) {
  for (std::size_t index = blocks.size(); index-- > 0 && blocks.size() > 1;) {
    if (blocks[index]["ops"].empty()) blocks.erase(index);
  }
  for (std::size_t index = 0; index < blocks.size(); ++index) blocks[index]["id"] = index;
}

void drop_idle_tables(JsonTree& block) {
  if (!block["ops"].empty()) return;
  block["channels"] = JsonTree::array();
  block.erase("remote_buffer_refs");
}

}  // namespace

Outline PlanEditor::outline() const {
  Outline outline{.collective = collective_names.find(plan_.collective)};
  for_each_op(plan_, [&](StepRef step, const PlanOp& op) {
    const StepNumber number(outline.steps.size());
    outline.numbers.emplace(step, number);
    outline.steps.push_back({.ref = step,
                             .line = op.line,
                             .type = op.type == OpType::unknown ? "unknown" : op.code().name,
                             .destination = op.destinations.empty() ? Operand() : op.destinations.front().first,
                             .stores = moves_data(op.type),
                             .previous = step.step == 0 ? Maybe<StepNumber>() : StepNumber(number.value - 1)});
  });
  const auto link = [&](StepRef waiter, StepRef partner) {
    outline.steps[outline.numbers.at(waiter).index()].partners.push_back(outline.numbers.at(partner));
  };
  for (const auto& [name, uses] : counter_uses(plan_)) {
    for (std::size_t turn = 0; turn < std::min(uses.posts.size(), uses.takes.size()); ++turn)
      link(uses.takes[turn].step, uses.posts[turn].step);
  }
  for (const auto& [barrier, blocks] : barrier_uses(plan_)) {
    // Each waits for the first block's, and that for all others.
    const std::vector<StepRef>& first = blocks.begin()->second;
    for (const auto& [id, steps] : blocks) {
      for (std::size_t meeting = 0; meeting < std::min(steps.size(), first.size()); ++meeting) {
        link(steps[meeting], first[meeting]);
        link(first[meeting], steps[meeting]);
      }
    }
  }
  for (const auto& [poller, senders] : packet_senders(plan_)) {
    for (const StepRef sender : senders) link(poller, sender);
  }
  return outline;
}

Excerpt PlanEditor::excerpt(const Outline& outline, const Selection& selection) const {
  const Cut cut(plan_, outline, selection);
  Draft draft = *draft_;
  std::vector<StepRef> origins;
  for (Rank rank(0); rank.value < plan_.ranks(); ++rank.value) {
    JsonTree& blocks = draft.gpu(rank)["threadblocks"];
    for (BlockId id(0); id.index() < blocks.size(); ++id.value) {
      StepRef step{rank, id, 0};
      cut.apply(blocks[id.index()]["ops"], step, origins);
      if (selection.drops_flags) drop_idle_tables(blocks[id.index()]);
    }
    if (selection.drops_blocks) drop_empty_blocks(blocks);
  }
  std::unique_ptr<PlanProgram> program = std::move(draft).program();
  Excerpt excerpt;
  auto origin = origins.begin();
  for_each_op(program->plan(), [&](StepRef step, const PlanOp& /*op*/) {
    excerpt.origins.emplace(step, outline.numbers.at(*origin++));
  });
  excerpt.program = std::move(program);
  return excerpt;
}

}  // namespace chunkproof::mscclpp
