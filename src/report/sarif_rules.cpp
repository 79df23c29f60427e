#include <map>

#include "core/result.hpp"
#include "report/report.hpp"

namespace chunkproof::report {
namespace {

std::string_view description_of(std::string_view rule) {
  static const std::map<std::string_view, std::string_view> descriptions{
      {"bad-structure", "A peer, channel, id or count cannot be what the file says."},
      {"out-of-bounds", "A step uses a chunk past the end of its buffer."},
      {"shared-connection", "Two blocks use one end of a connection."},
      {"unmatched", "A send or a receive has no partner."},
      {"size-mismatch", "A send and its receive move different numbers of chunks."},
      {"bad-dependency", "Nothing can satisfy a wait."},
      {"loader-mismatch", "A runtime's loader runs the file differently from how it reads."},
      {"deadlock", "Steps wait for one another in a cycle."},
      {"race", "Two steps use a chunk in no fixed order, and one of them writes it."},
      {"read-before-write", "A step reads a chunk that nothing has written."},
      {"duplicated", "An output counts a contribution more than once."},
      {"lost", "An output lacks a contribution."},
      {"foreign", "An output has a contribution that belongs elsewhere."},
      {"not-an-instance", "The schedule is not an instance of the family."},
      {"runtime-limit", "A runtime refuses the file, or takes it and cannot run it."},
      {"missing-link", "A step sends over a link that the topology lacks."},
      {"input-overwritten", "A call loses input that its caller may expect to keep."},
      {"caller-contract", "The file goes wrong for some callers whom the runtime accepts."},
      {"weak-ordering", "A plan announces data only by a relaxed signal or a packet."},
      {"rank-dependent-sum", "Ranks add the same chunk in different orders, so floating-point results differ."},
      {"changed-tree", "Two stages add the same inputs in different orders, so floating-point results change."},
      {"ignored-text", "A part of the file has no effect."},
      {"runtimes", "Which runtimes would load the file."},
      {"assumed", "What the check took for granted or left open."},
      {"invalid", "The file could not be read, so nothing was checked."},
      {"unknown", "The file was neither proved nor refuted."},
      {"internal-error", "chunkproof's checks on itself failed."}};
  const auto found = descriptions.find(rule);
  return found == descriptions.end() ? rule : found->second;
}

}  // namespace

void write_sarif_rules(JsonWriter& json) {
  std::vector<std::string_view> rules(kind_names.spellings.begin(), kind_names.spellings.end());
  for (const Verdict verdict : {Verdict::invalid, Verdict::unknown, Verdict::internal_error}) {
    rules.push_back(verdict_names[verdict]);
  }
  json.array(rules, [&](std::string_view rule) {
    json.object(
        [&] {
          json.field("id", rule);
          json.key("shortDescription").object([&] { json.field("text", description_of(rule)); });
        },
        one_line);
  });
}

}  // namespace chunkproof::report
