#include "formats/mscclpp/editing/proposals.hpp"

#include "formats/mscclpp/narrator.hpp"

namespace chunkproof::mscclpp {
namespace {

JsonTree new_nop() {
  return {{"name", "nop"}};
}

JsonTree new_barrier(std::int32_t id, std::int32_t blocks) {
  return {{"name", "barrier"}, {"barrier_id", id}, {"num_threadblocks", blocks}};
}

/// A post follows a nop and a take precedes one, so that they order whole operations.
bool insert_use(Draft& draft, const CounterName& counter, bool posts, Gap gap) {
  JsonTree op;
  if (counter.type == ChannelType::none) {
    op = {{"name", posts ? "sem_release" : "sem_acquire"}, {"semaphore_ids", JsonTree::array({counter.number})}};
  } else {
    const std::size_t id = draft.channel_id(gap.step.rank, gap.block, counter.type,
                                            {posts ? counter.taker : counter.poster, counter.number});
    op = {{"name", posts ? "signal" : "wait"},
          {"channel_ids", JsonTree::array({id})},
          {"channel_type", channel_type_names[counter.type]}};
  }
  std::vector<JsonTree> ops;
  ops.push_back(std::move(op));
  if (gap.side != (posts ? Gap::Side::block_start : Gap::Side::block_end))
    ops.insert(posts ? ops.begin() : ops.end(), new_nop());
  return draft.insert(gap, std::move(ops));
}

bool insert_one(Draft& draft, Gap gap, const JsonTree& op) {
  return draft.insert(gap, std::vector<JsonTree>(1, op));
}

}  // namespace

void Proposals::offer(std::string text, Change change, std::optional<StepRef> changed) {
  if (sink_.is_over() || !offered_.insert(text).second) return;
  Edit edit{std::move(text), std::move(change)};
  if (changed) edit.steps = {shown(plan_, *changed, op_text(plan_.op(*changed)))};
  sink_.offer(edit);
}

std::string Proposals::name_of(StepRef step) const {
  return fmt::format("{} ({})", step_text(step), plan_.op(step).code().name);
}

std::string Proposals::name_of(Place place) const {
  using enum Gap::Side;
  if (place.side == before || place.side == after)
    return fmt::format("{} {}", place.side == before ? "before" : "after", name_of(place.step));
  return fmt::format("at the {} of rank {} block {}", place.side == block_start ? "start" : "end", place.step.rank,
                     place.step.block);
}

void Proposals::add_nop(Place place) {
  offer("add a nop " + name_of(place),
        [gap = gap_of(place)](Draft& draft) { return insert_one(draft, gap, new_nop()); });
}

void Proposals::add_nops(Place one, Place other) {
  offer(fmt::format("add a nop {}, and one {}", name_of(one), name_of(other)),
        [first = gap_of(one), second = gap_of(other)](Draft& draft) {
          return insert_one(draft, first, new_nop()) && insert_one(draft, second, new_nop());
        });
}

void Proposals::add_barrier(Place one, Place other) {
  offer(fmt::format("add a barrier {} and {}", name_of(one), name_of(other)),
        [first = gap_of(one), second = gap_of(other)](Draft& draft) {
          const JsonTree barrier = new_barrier(draft.unused_barrier(first.step.rank), 2);
          return insert_one(draft, first, barrier) && insert_one(draft, second, barrier);
        });
}

void Proposals::join_barrier(StepRef use, Place place) {
  const PlanOp& op = plan_.op(use);
  offer(fmt::format("add barrier {} {}", op.barrier, name_of(place)),
        [gap = gap_of(place), barrier = new_barrier(op.barrier.value, op.barrier_size)](Draft& draft) {
          return insert_one(draft, gap, barrier);
        });
}

void Proposals::resize_barrier(const std::vector<StepRef>& uses, std::size_t blocks) {
  std::vector<StepId> ids;
  ids.reserve(uses.size());
  for (const StepRef use : uses) ids.push_back(editor_.id_of(use));
  offer(fmt::format("set num_threadblocks of barrier {} of rank {} to {}", plan_.op(uses.front()).barrier,
                    uses.front().rank, blocks),
        [=](Draft& draft) {
          for (const StepId id : ids) {
            if (const std::optional<Draft::Slot> slot = draft.find(id)) slot->op()["num_threadblocks"] = blocks;
          }
          return true;
        });
}

void Proposals::add_flush(StepRef step) {
  offer(fmt::format("add a flush and a nop after {}", name_of(step)), [id = editor_.id_of(step)](Draft& draft) {
    const std::optional<Draft::Slot> request = draft.find(id);
    if (!request) return false;
    // The executor flushes one channel for each destination that the flush lists.
    JsonTree flush = {{"name", "flush"}};
    for (const char* key : {"dst_buff", "channel_ids", "channel_type"}) {
      if (request->op().contains(key)) flush[key] = request->op()[key];
    }
    return draft.insert({Gap::Side::after, id}, {flush, new_nop()});
  });
}

void Proposals::add_signal(Place signal, Place wait, ChannelType type, std::optional<ChannelEnd> channel) {
  offer(fmt::format("add a signal {} and its wait {}, on {} {} channel", name_of(signal), name_of(wait),
                    channel ? "that" : "a new", channel_type_names[type]),
        [=, post = gap_of(signal), take = gap_of(wait)](Draft& draft) {
          const Rank poster = signal.step.rank;
          const Rank taker = wait.step.rank;
          const CounterName counter{type, poster, taker,
                                    channel ? channel->ordinal : draft.connect(poster, taker, type)};
          return insert_use(draft, counter, true, post) && insert_use(draft, counter, false, take);
        });
}

void Proposals::add_use(const CounterName& counter, bool posts, Place place) {
  const std::string what =
      counter.type == ChannelType::none
          ? fmt::format("{} of semaphore {}", posts ? "a release" : "an acquire", counter.number)
          : fmt::format("a {} rank {} on {} channel {}", posts ? "signal to" : "wait for",
                        posts ? counter.taker : counter.poster, channel_type_names[counter.type], counter.number);
  offer(fmt::format("add {} {}", what, name_of(place)),
        [=, gap = gap_of(place)](Draft& draft) { return insert_use(draft, counter, posts, gap); });
}

void Proposals::double_scratch() {
  offer("set use_double_scratch_buffer", [](Draft& draft) {
    draft.root()["use_double_scratch_buffer"] = true;
    return true;
  });
}

void Proposals::move(StepRef step, Place place) {
  offer(fmt::format("move {} to {}", name_of(step), name_of(place)),
        [id = editor_.id_of(step), gap = gap_of(place)](Draft& draft) { return draft.move(id, gap); });
}

void Proposals::drop(StepRef step) {
  offer(
      "drop " + name_of(step),
      [id = editor_.id_of(step)](Draft& draft) {
        const std::optional<Draft::Slot> slot = draft.find(id);
        if (slot) slot->list->erase(slot->index);
        return slot.has_value();
      },
      step);
}

Change Proposals::setting(StepRef step, const std::string& path, const JsonTree& value) const {
  return [=, id = editor_.id_of(step)](Draft& draft) {
    const std::optional<Draft::Slot> slot = draft.find(id);
    if (slot) slot->op()[JsonTree::json_pointer(path)] = value;
    return slot.has_value();
  };
}

void Proposals::retype(StepRef step, OpType type) {
  const std::string name(opcode(type).name);
  offer(fmt::format("make {} a {}", name_of(step), name), setting(step, "/name", name), step);
}

void Proposals::set(StepRef step, const std::string& path, const JsonTree& value) {
  offer(fmt::format("set {} of {} to {}", path.substr(1), name_of(step), value.dump()), setting(step, path, value),
        step);
}

}  // namespace chunkproof::mscclpp
