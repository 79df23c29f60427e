#include "core/trace_json.hpp"
#include "support/files.hpp"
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

Finding read_finding(const JsonInput& entry) {
  const Setting setting = read_setting(entry);
  Finding finding{.kind = entry["kind"].choice(kind_names), .placement = setting.placement};
  if (const auto chunk = entry.find("chunk")) {
    finding.location = {Rank(read_index((*chunk)["rank"])),
                        {(*chunk)["buffer"].choice(buffer_names), read_index((*chunk)["index"])}};
  }
  Counterexample& run = finding.counterexample.emplace(Counterexample::in(setting));
  for (const JsonInput& action : entry["trace"].items()) run.trace.push_back(read_action(action));
  return finding;
}

JsonInput result_for(const JsonInput& results, const std::string& file) {
  const std::vector<JsonInput> all = results.items();
  if (all.size() == 1) return all.front();
  for (const JsonInput& result : all) {
    if (result["file"].text() == file || is_same_file(std::string(result["file"].text()), file)) return result;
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
