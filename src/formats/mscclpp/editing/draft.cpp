#include "formats/mscclpp/editing/draft.hpp"

#include <algorithm>

#include "support/lists.hpp"

namespace chunkproof::mscclpp {
namespace {

/// Each operation carries its serial and its line under this key, which the reader ignores.
constexpr const char* origin_key = "\x01";

/// Calls `visit(StepRef, list, index)` on each operation, in the order of `for_each_op`.
void for_each_slot(auto& root, const auto& visit) {
  Rank rank(0);
  for (auto& gpu : root["gpus"]) {
    BlockId id(0);
    for (auto& block : gpu["threadblocks"]) {
      tick();
      std::int32_t step = 0;
      auto& ops = block["ops"];
      for (std::size_t index = 0; index < ops.size(); ++index) {
        visit(StepRef{rank, id, step++}, ops, index);
        if (ops[index]["name"] != "pipeline") continue;
        auto& body = ops[index]["ops"];
        for (std::size_t inner = 0; inner < body.size(); ++inner) visit(StepRef{rank, id, step++}, body, inner);
      }
      ++id.value;
    }
    ++rank.value;
  }
}

/// What the entries for one type of channel list under `key`, taken together.
std::vector<std::int32_t> listed_for(const JsonTree& entries, ChannelType type, const char* key) {
  std::vector<std::int32_t> all;
  for (const JsonTree& entry : entries) {
    if (entry["channel_type"] == channel_type_names[type]) all.insert(all.end(), entry[key].begin(), entry[key].end());
  }
  return all;
}

std::string name_of(const Draft::Slot& slot) {
  return fmt::format("{} ({})", step_text(slot.step), slot.op()["name"].get<std::string>());
}

std::string place_of(Gap gap, const Draft::Slot& slot) {
  using enum Gap::Side;
  if (gap.side == before || gap.side == after) return (gap.side == before ? "before " : "after ") + name_of(slot);
  return fmt::format("at the {} of rank {} block {}", gap.side == block_start ? "start" : "end", gap.step.rank,
                     gap.block);
}

void append_lines(std::string& text, const JsonTree& value, const std::string& margin) {
  if (!value.is_object()) {
    text += json_line(value);
    return;
  }
  constexpr std::array lists{"gpus", "threadblocks", "ops"};
  const std::string inner = margin + "  ";
  const char* comma = "";
  text += '{';
  for (const auto& member : value.items()) {
    text += fmt::format("{}{}: ", std::exchange(comma, ", "), JsonTree(member.key()).dump());
    const JsonTree& part = member.value();
    if (std::ranges::count(lists, member.key()) == 0 || !part.is_array() || part.empty()) {
      text += json_line(part);
      continue;
    }
    for (const JsonTree& item : part) {
      text.append(&item == &part.front() ? "[\n" : ",\n").append(inner);
      append_lines(text, item, inner);
    }
    text += ']';
  }
  text += '}';
}

}  // namespace

Draft::Draft(std::string_view text, const Plan& plan) : root_(JsonTree::parse(text, nullptr, true, true)) {
  for_each_slot(root_, [&](StepRef ref, JsonTree& list, std::size_t index) {
    list[index][origin_key] = {serials_++, plan.op(ref).line};
  });
}

std::map<StepRef, StepId> Draft::ids() const {
  std::map<StepRef, StepId> ids;
  for_each_slot(root_, [&](StepRef ref, const JsonTree& list, std::size_t index) {
    ids.emplace_hint(ids.end(), ref, StepId{ref.rank, list[index][origin_key][0]});
  });
  return ids;
}

std::optional<Draft::Slot> Draft::find(StepId step) {
  std::optional<Slot> found;
  for_each_slot(root_, [&](StepRef ref, JsonTree& list, std::size_t index) {
    if (ref.rank == step.rank && list[index][origin_key][0] == step.serial) found = {&list, index, ref};
  });
  return found;
}

bool Draft::insert(Gap gap, std::vector<JsonTree> ops) {
  using enum Gap::Side;
  std::optional<Slot> slot =
      gap.side == before || gap.side == after ? find(gap.step) : Slot{&block(gap.step.rank, gap.block)["ops"]};
  if (!slot) return false;
  const JsonTree line = slot->list->empty() ? JsonTree(0) : slot->op()[origin_key][1];
  const auto words = transformed(ops, [](const JsonTree& op) { return op["name"] == "nop" ? "a nop" : json_line(op); });
  said.push_back(fmt::format("add {} {}", listed(words), place_of(gap, *slot)));
  if (gap.side == after) ++slot->index;
  if (gap.side == block_end) slot->index = slot->list->size();
  for (JsonTree& op : ops) {
    op[origin_key] = {serials_++, line};
    slot->list->insert(slot->position(), std::move(op));
    ++slot->index;
  }
  return true;
}

bool Draft::move(StepId step, Gap gap) {
  const std::optional<Slot> from = find(step);
  const std::optional<Slot> beside = find(gap.step);
  if (!from || !beside) return false;
  said.push_back(fmt::format("move {} to {}", name_of(*from), place_of(gap, *beside)));
  JsonTree op = std::move(from->op());
  from->list->erase(from->index);
  std::optional<Slot> to = find(gap.step);
  if (!to) return false;
  if (gap.side == Gap::Side::after) ++to->index;
  to->list->insert(to->position(), std::move(op));
  return true;
}

bool Draft::swap_places(StepId one, StepId other) {
  const std::optional<Slot> first = find(one);
  const std::optional<Slot> second = find(other);
  if (!first || !second) return false;
  said.push_back(fmt::format("swap {} with {}", name_of(*first), name_of(*second)));
  first->op().swap(second->op());
  return true;
}

bool Draft::drop(StepId step) {
  const std::optional<Slot> slot = find(step);
  if (!slot) return false;
  said.push_back("drop " + name_of(*slot));
  slot->list->erase(slot->index);
  return true;
}

bool Draft::set(StepId step, const std::string& path, const JsonTree& value) {
  const std::optional<Slot> slot = find(step);
  if (!slot) return false;
  said.push_back(path == "/name" ? fmt::format("make {} a {}", name_of(*slot), value.get<std::string>())
                                 : fmt::format("set {} of {} to {}", path.substr(1), name_of(*slot), json_line(value)));
  slot->op()[JsonTree::json_pointer(path)] = value;
  return true;
}

void Draft::append(JsonTree& entries, const std::string& path, ChannelType type, const char* key, std::int64_t value) {
  for (std::size_t entry = entries.size(); entry-- > 0;) {
    if (entries[entry]["channel_type"] != channel_type_names[type]) continue;
    entries[entry][key].push_back(value);
    return said.push_back(fmt::format("append {} to {}[{}].{}", value, path, entry, key));
  }
  entries.push_back({{"channel_type", channel_type_names[type]}, {key, JsonTree::array({value})}});
  said.push_back(fmt::format("append {} to {}", json_line(entries.back()), path));
}

std::int32_t Draft::unused_barrier(Rank rank) const {
  std::set<JsonTree> used;
  for_each_slot(root_, [&](StepRef ref, const JsonTree& list, std::size_t index) {
    if (ref.rank == rank && list[index]["name"] == "barrier") used.insert(list[index]["barrier_id"]);
  });
  std::int32_t id = 0;
  while (used.contains(id)) ++id;
  return id;
}

std::vector<std::int32_t> Draft::peers(Rank rank, ChannelType type) {
  return listed_for(gpu(rank)["channels"], type, "connected_to");
}

std::size_t Draft::channel_id(Rank rank, BlockId id, ChannelType type, ChannelEnd end) {
  const std::vector<std::int32_t> of_rank = peers(rank, type);
  std::int32_t channel = 0;
  for (; channel < std::ssize(of_rank); ++channel) {
    if (of_rank[static_cast<std::size_t>(channel)] == end.peer.value && end.ordinal-- == 0) break;
  }
  JsonTree& entries = block(rank, id)["channels"];
  const std::vector<std::int32_t> of_block = listed_for(entries, type, "channel_ids");
  const auto found = std::ranges::find(of_block, channel);
  if (found == of_block.end())
    append(entries, fmt::format("$.gpus[{}].threadblocks[{}].channels", rank, id), type, "channel_ids", channel);
  return static_cast<std::size_t>(found - of_block.begin());
}

std::int32_t Draft::connect(Rank one, Rank other, ChannelType type) {
  const auto ordinal = static_cast<std::int32_t>(std::ranges::count(peers(one, type), other.value));
  for (const auto& [rank, peer] : {std::pair(one, other), std::pair(other, one)})
    append(gpu(rank)["channels"], fmt::format("$.gpus[{}].channels", rank), type, "connected_to", peer.value);
  return ordinal;
}

JsonTree Draft::content() const {
  JsonTree bare = root_;
  for_each_slot(bare, [](StepRef /*ref*/, JsonTree& list, std::size_t index) { list[index].erase(origin_key); });
  return bare;
}

std::unique_ptr<PlanProgram> Draft::program() && {
  Plan plan = read_plan(root_.dump());
  for_each_slot(root_, [&](StepRef ref, JsonTree& list, std::size_t index) {
    plan.gpus[ref.rank.index()].blocks[ref.block.index()].ops[static_cast<std::size_t>(ref.step)].line =
        list[index][origin_key][1];
  });
  return std::make_unique<PlanProgram>(std::move(plan), std::make_shared<const Draft>(std::move(*this)));
}

std::string plan_text(const JsonTree& content) {
  std::string text;
  append_lines(text, content, "");
  return text + '\n';
}

}  // namespace chunkproof::mscclpp
