#include "formats/mscclpp/editing/proposals.hpp"

#include "formats/mscclpp/narrator.hpp"
#include "support/lists.hpp"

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

}  // namespace

void Proposals::offer(Change change, const std::vector<StepRef>& changed) {
  if (sink_.is_over()) return;
  Edit edit{.change = std::move(change), .likelihood = likelihood};
  for (const StepRef step : changed) edit.steps.push_back(shown(plan_, step, op_text(plan_.op(step))));
  sink_.offer(edit);
}

void Proposals::add_each(const std::vector<Place>& places, const std::function<JsonTree(const Draft&)>& op) {
  const std::vector<Gap> gaps = transformed(places, [&](Place place) { return gap_of(place); });
  offer([=](Draft& draft) {
    const std::vector<JsonTree> ops(1, op(draft));
    return std::ranges::all_of(gaps, [&](Gap gap) { return draft.insert(gap, ops); });
  });
}

void Proposals::add_nops(const std::vector<Place>& places) {
  add_each(places, [](const Draft& /*draft*/) { return new_nop(); });
}

void Proposals::add_barrier(Place one, Place other) {
  add_each({one, other}, [=](const Draft& draft) { return new_barrier(draft.unused_barrier(one.step.rank), 2); });
}

void Proposals::join_barrier(StepRef use, Place place) {
  add_each({place}, [id = plan_.op(use).barrier.value, blocks = plan_.op(use).barrier_size](const Draft& /*draft*/) {
    return new_barrier(id, blocks);
  });
}

void Proposals::resize_barrier(const std::vector<StepRef>& uses, std::size_t blocks) {
  const std::vector<StepId> ids = transformed(uses, [&](StepRef use) { return editor_.id_of(use); });
  offer([=](Draft& draft) {
    return std::ranges::all_of(ids, [&](StepId id) { return draft.set(id, "/num_threadblocks", blocks); });
  });
}

void Proposals::add_flush(StepRef step) {
  offer([id = editor_.id_of(step)](Draft& draft) {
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
  offer([=, post = gap_of(signal), take = gap_of(wait)](Draft& draft) {
    const Rank poster = signal.step.rank;
    const Rank taker = wait.step.rank;
    const CounterName counter{type, poster, taker, channel ? channel->ordinal : draft.connect(poster, taker, type)};
    return insert_use(draft, counter, true, post) && insert_use(draft, counter, false, take);
  });
}

void Proposals::add_use(const CounterName& counter, bool posts, Place place) {
  offer([=, gap = gap_of(place)](Draft& draft) { return insert_use(draft, counter, posts, gap); });
}

void Proposals::double_scratch() {
  offer([](Draft& draft) {
    draft.root()["use_double_scratch_buffer"] = true;
    draft.said.emplace_back("set use_double_scratch_buffer to true");
    return true;
  });
}

void Proposals::move(StepRef step, Place place) {
  // Past another operation on data, it can read or leave something else.
  std::vector<StepRef> changed;
  for (StepRef passed = std::min(step, place.step); passed <= std::max(step, place.step); ++passed.step) {
    if (passed != step && moves_data(plan_.op(step).type) && moves_data(plan_.op(passed).type))
      changed = {step, passed};
  }
  offer([id = editor_.id_of(step), gap = gap_of(place)](Draft& draft) { return draft.move(id, gap); }, changed);
}

void Proposals::swap_places(StepRef one, StepRef other) {
  offer([first = editor_.id_of(one),
         second = editor_.id_of(other)](Draft& draft) { return draft.swap_places(first, second); },
        {one, other});
}

void Proposals::drop(StepRef step) {
  offer([id = editor_.id_of(step)](Draft& draft) { return draft.drop(id); },
        std::vector(moves_data(plan_.op(step).type) ? 1 : 0, step));
}

void Proposals::retype(StepRef step, OpType type) {
  offer([=, id = editor_.id_of(step)](Draft& draft) { return draft.set(id, "/name", opcode(type).name); },
        std::vector(moves_packets(type) ? 1 : 0, step));
}

void Proposals::exchange(StepRef one, StepRef other, const std::vector<std::string>& paths) {
  const auto change = [=, first = editor_.id_of(one), second = editor_.id_of(other)](Draft& draft) {
    if (!draft.find(first) || !draft.find(second)) return false;
    return std::ranges::all_of(paths, [&](const std::string& path) {
      const JsonTree own = draft.find(first)->op().value(JsonTree::json_pointer(path), JsonTree());
      const JsonTree theirs = draft.find(second)->op().value(JsonTree::json_pointer(path), JsonTree());
      return own != theirs && own.type() == theirs.type() && draft.set(first, path, theirs) &&
             draft.set(second, path, own);
    });
  };
  offer(change, {one, other});
}

void Proposals::set(StepRef step, const std::string& path, const JsonTree& value) {
  offer([=, id = editor_.id_of(step)](Draft& draft) { return draft.set(id, path, value); }, {step});
}

}  // namespace chunkproof::mscclpp
