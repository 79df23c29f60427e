#include "formats/plan_loader_needs.hpp"

#include <nlohmann/json.hpp>

namespace chunkproof {

void LoaderNeeds::refuse(const JsonInput& object, const std::string& what, std::string advice) {
  refusals_.push_back({fmt::format("{} {}", object.path(), what), std::move(advice), object.line(), rank_});
}

void LoaderNeeds::need_strict_json(std::string_view text) {
  if (text.find('/') == std::string_view::npos || nlohmann::json::accept(text)) return;
  refusals_.push_back({"the file has comments, which MSCCL++'s loader does not parse",
                       "remove them, or keep them under a key such as \"comment\", which it ignores"});
}

std::vector<JsonInput> LoaderNeeds::list(const JsonInput& object, std::string_view key) {
  if (!object.contains(key)) {
    refuse(object, fmt::format("lacks the key \"{}\", without which MSCCL++'s loader crashes", key),
           fmt::format("add \"{}\": []", key));
  }
  return object.items_of(key);
}

void LoaderNeeds::need_number(const JsonInput& object, std::string_view key) {
  if (const std::optional<JsonInput> value = object.find(key)) return static_cast<void>(value->number());
  refuse(object, fmt::format("lacks the key \"{}\", without which MSCCL++'s loader crashes", key),
         fmt::format("add \"{}\" with any number: the executor does not use it", key));
}

std::optional<JsonInput> LoaderNeeds::optional(const JsonInput& object, std::string_view key) {
  std::optional<JsonInput> value = object.find(key);
  if (!value && object.contains(key))
    refuse(object, fmt::format("has null for \"{}\", which MSCCL++'s loader refuses", key), "leave the key out");
  return value;
}

void LoaderNeeds::check_shared_fields(const JsonInput& entry, const PlanOp& op) {
  using enum OpType;
  const bool names_channels = op.is_queued() || (op.type >= signal && op.type <= flush);
  const bool is_semaphore = op.type == sem_acquire || op.type == sem_release;
  // The loader writes them in this order.
  const std::array<std::pair<std::string_view, bool>, 4> overwrites{
      {{"barrier_id", names_channels},
       {"num_threadblocks", names_channels && entry.items_of("channel_ids").size() > 4},
       {"semaphore_ids", !is_semaphore && op.type != nop && op.type != pipeline},
       {"iter_context", op.type != nop && op.type != pipeline}}};
  for (const auto& [key, does_harm] : overwrites) {
    if (does_harm && entry.contains(key)) {
      refuse(entry, fmt::format("has \"{}\", which MSCCL++'s loader stores over the fields of a {}", key, op.name),
             "leave the key out");
    }
  }
}

}  // namespace chunkproof
