#include "core/trace_reader.hpp"

#include <filesystem>

#include "core/limits.hpp"
#include "support/json_input.hpp"

namespace chunkproof::inline core {
namespace {

std::int32_t read_index(const JsonInput& value) {
  return value.integer(0, std::numeric_limits<std::int32_t>::max());
}

Action read_action(const JsonInput& entry) {
  Action action{{Rank(read_index(entry["rank"])),
                 BlockId(entry["block"].integer(-1, std::numeric_limits<std::int32_t>::max())),
                 read_index(entry["step"])}};
  if (const auto call = entry.find("call")) action.call = read_index(*call);
  if (const auto round = entry.find("round")) action.round = read_index(*round);
  if (const auto operation = entry.find("do"))
    action.part = {operation->choice(operation_names), read_index(entry["lane"])};
  return action;
}

std::int64_t read_chunk_bytes(const JsonInput& bytes) {
  if (bytes.unsigned_integer() - 1 >= limits::chunk_bytes) bytes.reject("is no size that a chunk can have");
  return static_cast<std::int64_t>(bytes.unsigned_integer());
}

Finding read_finding(const JsonInput& entry) {
  Finding finding{.kind = entry["kind"].choice(kind_names), .placement = entry["placement"].choice(placement_names)};
  if (const auto chunk = entry.find("chunk")) {
    finding.location = {Rank(read_index((*chunk)["rank"])),
                        {(*chunk)["buffer"].choice(buffer_names), read_index((*chunk)["index"])}};
  }
  Counterexample& run = finding.counterexample.emplace();
  if (const auto sizes = entry.find("call_chunk_bytes")) {
    for (const JsonInput& bytes : sizes->items()) run.chunk_bytes.push_back(read_chunk_bytes(bytes));
    if (run.chunk_bytes.empty() || std::ssize(run.chunk_bytes) > calls_checked)
      sizes->reject(fmt::format("must list from 1 to {} sizes", calls_checked));
  } else if (const auto bytes = entry.find("chunk_bytes")) {
    run.chunk_bytes.assign(calls_checked, read_chunk_bytes(*bytes));
  } else {
    if (const auto slots = entry["fifos"].find("slots")) run.fifos.slots = slots->integer(1, limits::total_count);
    run.fifos.split = entry["fifos"]["chunks_per_message"].integer(1, limits::count);
  }
  for (const JsonInput& action : entry["trace"].items()) run.trace.push_back(read_action(action));
  return finding;
}

JsonInput result_for(const JsonInput& results, const std::string& file) {
  const std::vector<JsonInput> all = results.items();
  if (all.size() == 1) return all.front();
  for (const JsonInput& result : all) {
    std::error_code missing;
    if (result["file"].text() == file || std::filesystem::equivalent(result["file"].text(), file, missing))
      return result;
  }
  results.reject("holds no result for " + file);
}

}  // namespace

std::vector<Finding> read_traces(std::string_view text, const std::string& file) {
  const JsonInput root = JsonInput::parse(text);
  root.require_format("schema");
  const JsonInput result = result_for(root["results"], file);
  std::vector<Finding> findings;
  for (const JsonInput& entry : result.items_of("findings")) {
    if (entry.find("trace")) findings.push_back(read_finding(entry));
  }
  if (findings.empty()) result.reject("has no finding with a trace to replay");
  return findings;
}

}  // namespace chunkproof::inline core
