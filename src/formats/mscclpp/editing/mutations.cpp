// The faults that a compiler pass can make in a plan.
#include <algorithm>

#include "formats/mscclpp/editing/editor.hpp"

namespace chunkproof::mscclpp {
namespace {

/// Operations that take the same operands.
std::optional<OpType> twin_of(const PlanOp& op) {
  using enum OpType;
  constexpr std::array<std::pair<OpType, OpType>, 9> twins{{{signal, rlxsignal},
                                                            {rlxsignal, signal},
                                                            {wait, rlxwait},
                                                            {rlxwait, wait},
                                                            {sem_release, sem_acquire},
                                                            {pws, put},
                                                            {pwsf, pws},
                                                            {re, copy},
                                                            {barrier, nop}}};
  const auto* const twin = std::ranges::find(twins, op.type, &std::pair<OpType, OpType>::first);
  return twin == twins.end() ? std::nullopt : std::optional(twin->second);
}

/// How many of the ids under `key` the block's entries for one type of channel list.
std::size_t count_listed(const JsonTree& block, const char* table, const char* key, ChannelType type) {
  std::size_t count = 0;
  for (const JsonTree& entry : block.value(table, JsonTree::array())) {
    if (entry.value("channel_type", entry.value("access_channel_type", JsonTree())) == channel_type_names[type])
      count += entry.value(key, JsonTree()).size();
  }
  return count;
}

/// A number in an operation, and how many values it can take; 0 if there is no end to them.
struct Field {
  std::string path;
  std::size_t choices = 0;
};

std::vector<Field> fields_for(Fault fault, const PlanOp& op, const PlanGpu& gpu, const JsonTree& block) {
  std::vector<Field> fields;
  const auto add = [&](std::string path, std::size_t choices) {
    if (choices != 1) fields.push_back({std::move(path), choices});
  };
  for (const auto& [side, operands] : {std::pair("src_buff", &op.sources), std::pair("dst_buff", &op.destinations)}) {
    for (std::size_t entry = 0; moves_data(op.type) && entry < operands->size(); ++entry) {
      if (fault == Fault::offset) add(fmt::format("/{}/{}/index", side, entry), 0);
      if (fault == Fault::count) add(fmt::format("/{}/{}/size", side, entry), 0);
      if (fault == Fault::peer && (*operands)[entry].where == Where::remote) {
        add(fmt::format("/{}/{}/buffer_id", side, entry),
            count_listed(block, "remote_buffer_refs", "remote_buffer_ids", op.channel_type));
      }
    }
  }
  const Fault on_counters = op.code().has(trait::waits) ? Fault::misdirect_wait : Fault::channel;
  for (std::size_t entry = 0; fault == on_counters && !op.defaults_channel && entry < op.channels.size(); ++entry)
    add(fmt::format("/channel_ids/{}", entry), count_listed(block, "channels", "channel_ids", op.channel_type));
  for (std::size_t entry = 0; fault == on_counters && entry < op.semaphores.size(); ++entry)
    add(fmt::format("/semaphore_ids/{}", entry), gpu.semaphores.size());
  return fields;
}

std::string change_field(JsonTree& op, const Field& field, Random& random) {
  JsonTree& value = op[JsonTree::json_pointer(field.path)];
  const auto before = value.get<std::size_t>();
  if (field.choices > 0) {
    value = (before + 1 + random.below(field.choices - 1)) % field.choices;
  } else {
    value = before > (field.path.ends_with("size") ? 1U : 0U) && random.one_in(2) ? before - 1 : before + 1;
  }
  return fmt::format("{} changes from {} to {}", field.path.substr(1), before, value.get<std::size_t>());
}

}  // namespace

std::vector<StepRef> PlanEditor::places_for(Fault fault) const {
  Draft draft = *draft_;
  std::vector<StepRef> places;
  for_each_op(plan_, [&](StepRef step, const PlanOp& op) {
    const std::optional<StepRef> next = next_after(step);
    const bool applies =
        fault == Fault::drop || (fault == Fault::repeat && op.type != OpType::pipeline) ||
        (fault == Fault::swap && next && (op.type != plan_.op(*next).type || moves_data(op.type))) ||
        (fault == Fault::drop_wait && (op.type == OpType::nop || op.type == OpType::barrier)) ||
        (fault == Fault::type && twin_of(op)) ||
        !fields_for(fault, op, plan_.gpus[step.rank.index()], draft.block(step.rank, step.block)).empty();
    if (applies) places.push_back(step);
  });
  return places;
}

Mutation PlanEditor::mutate(Fault fault, StepRef place, Random& random) const {
  const PlanOp& op = plan_.op(place);
  Draft draft = *draft_;
  const Draft::Slot slot = draft.find(id_of(place)).value();
  std::string what;
  if (fault == Fault::drop || fault == Fault::drop_wait) {
    slot.list->erase(slot.index);
    what = "dropped";
  } else if (fault == Fault::repeat) {
    draft.insert({Gap::Side::after, id_of(place)}, std::vector<JsonTree>(1, slot.op()));
    what = "repeated";
  } else if (fault == Fault::swap) {
    slot.op().swap((*slot.list)[slot.index + 1]);
    what = "swapped with the next step";
  } else if (fault == Fault::type) {
    slot.op()["name"] = op_type_names[*twin_of(op)];
    what = fmt::format("its type becomes {}", op_type_names[*twin_of(op)]);
  } else {
    const std::vector<Field> fields =
        fields_for(fault, op, plan_.gpus[place.rank.index()], draft.block(place.rank, place.block));
    what = change_field(slot.op(), random.pick(fields), random);
  }
  return {fault, place, op.line, fmt::format("{} ({}): {}", step_text(place), op.name, what),
          std::move(draft).program()};
}

}  // namespace chunkproof::mscclpp
