#include "report/timeline.hpp"

#include <cmath>
#include <set>

#include "report/json_writer.hpp"

namespace chunkproof {
namespace {

/// A block, or without one its whole rank.
using Track = std::pair<Rank, std::optional<BlockId>>;

/// Viewers count nanoseconds. Rounding both ends first keeps a step from overlapping the next.
double whole_nanoseconds(double seconds) {
  return std::round(seconds * 1e9);
}

void write_track(JsonWriter& json, const Track& track) {
  const std::optional<BlockId> block = track.second;
  json.field("ph", "M");
  json.field("name", block ? "thread_name" : "process_name");
  json.field("pid", track.first);
  json.field("tid", block);
  json.key("args").object(
      [&] { json.field("name", block ? fmt::format("block {}", *block) : fmt::format("rank {}", track.first)); });
}

void write_step(JsonWriter& json, const TimedStep& step, bool is_critical) {
  json.field("ph", "X");
  json.field("name", step.label.name);
  json.field("cat", is_critical ? "critical" : "step");
  json.field("pid", step.ref.rank);
  json.field("tid", step.ref.block);
  json.field("ts", whole_nanoseconds(step.start) / 1e3);
  json.field("dur", (whole_nanoseconds(step.end) - whole_nanoseconds(step.start)) / 1e3);
  json.key("args").object([&] {
    json.field("step", step.ref.step);
    json.field("tile", step.tile);
    if (step.label.line != 0) json.field("line", step.label.line);
  });
}

}  // namespace

std::string timeline_json(const Cost& cost) {
  std::set<Track> named;
  std::set<std::pair<StepRef, std::uint32_t>> critical;
  for (const TimedStep& step : cost.critical_path) critical.emplace(step.ref, step.tile);

  JsonWriter json;
  json.object([&] {
    json.field("displayTimeUnit", "ns");
    json.key("otherData").object([&] {
      json.field("bytes", cost.bytes);
      json.field("seconds", cost.seconds);
      json.field("tiles", cost.tiles);
      json.field("simulated_tiles", cost.simulated_tiles);
      json.field("steps_left_out", cost.steps_left_out);
    });
    json.key("traceEvents").array(cost.timeline, [&](const TimedStep& step) {
      for (const Track& track : {Track(step.ref.rank, std::nullopt), Track(step.ref.rank, step.ref.block)}) {
        if (named.insert(track).second) json.object([&] { write_track(json, track); }, one_line);
      }
      json.object([&] { write_step(json, step, critical.contains({step.ref, step.tile})); }, one_line);
    });
  });
  return std::move(json).take();
}

}  // namespace chunkproof
