#include "core/limits.hpp"
#include "core/trace_json.hpp"

namespace chunkproof::inline core {

namespace {

std::int64_t read_chunk_bytes(const JsonInput& bytes) {
  if (bytes.unsigned_integer() - 1 >= limits::chunk_bytes) bytes.reject("is no size that a chunk can have");
  return static_cast<std::int64_t>(bytes.unsigned_integer());
}

}  // namespace

void write_launching(JsonWriter& json, const Launching& launching) {
  if (launching.executor != Executor::main) json.field("executor", executor_names[launching.executor]);
  if (launching.is_replayed) json.field("graph_replay", true);
}

void write_setting(JsonWriter& json, const Setting& setting) {
  json.field("placement", placement_names[setting.placement]);
  if (!setting.chunk_bytes.empty()) {
    json.field("call_chunk_bytes", setting.chunk_bytes);
    return write_launching(json, setting.launching);
  }
  json.key("fifos").object(
      [&] {
        json.field("slots", setting.fifos.slots);
        json.field("chunks_per_message", setting.fifos.split);
        if (setting.fifos.has_open_sends) json.field("open_sends", true);
      },
      one_line);
}

Setting read_setting(const JsonInput& entry) {
  Setting setting{entry["placement"].choice(placement_names)};
  if (const auto sizes = entry.find("call_chunk_bytes")) {
    for (const JsonInput& bytes : sizes->items()) setting.chunk_bytes.push_back(read_chunk_bytes(bytes));
    if (setting.chunk_bytes.empty() || std::ssize(setting.chunk_bytes) > calls_checked)
      sizes->reject(fmt::format("must list from 1 to {} sizes", calls_checked));
  } else if (const auto bytes = entry.find("chunk_bytes")) {
    setting.chunk_bytes.assign(calls_checked, read_chunk_bytes(*bytes));
  } else {
    if (const auto slots = entry["fifos"].find("slots")) setting.fifos.slots = slots->integer(1, limits::total_count);
    setting.fifos.split = entry["fifos"]["chunks_per_message"].integer(1, limits::count);
    if (const auto is_open = entry["fifos"].find("open_sends")) setting.fifos.has_open_sends = is_open->boolean();
  }
  if (const auto executor = entry.find("executor")) setting.launching.executor = executor->choice(executor_names);
  if (const auto is_replayed = entry.find("graph_replay")) setting.launching.is_replayed = is_replayed->boolean();
  return setting;
}

}  // namespace chunkproof::inline core
