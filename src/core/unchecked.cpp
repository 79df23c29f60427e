#include "core/verdict.hpp"

namespace chunkproof::inline core {
namespace {

constexpr std::string_view undecided_prefix = "left undecided: ";

}  // namespace

bool stops_analysis(const Finding& finding) {
  switch (finding.kind) {
    case Kind::bad_structure:
    case Kind::out_of_bounds:
    case Kind::shared_connection:
    case Kind::unmatched:
    case Kind::size_mismatch:
    case Kind::bad_dependency:
      return true;
    case Kind::deadlock:
      // One that needs a full FIFO leaves the runs with unbounded FIFOs to look at.
      return finding.counterexample && !finding.counterexample->fifos.slots;
    default:
      return false;
  }
}

std::optional<std::string> unchecked_behind(const Finding& finding) {
  if (finding.kind == Kind::not_an_instance)
    return "the family's proof does not cover this file, so it was not checked";
  if (stops_analysis(finding)) {
    return fmt::format("the analysis stopped at {}, so {} were not checked", kind_names[finding.kind],
                       finding.kind == Kind::deadlock ? "races and sums" : "hangs, races and sums");
  }
  if (finding.kind == Kind::deadlock) return "the search for hangs stopped at the smallest call size that has one";
  if (finding.kind == Kind::race) return "the sums of outputs that a race can change were not checked";
  return std::nullopt;
}

Finding undecided_note(const std::string& reason) {
  return {.kind = Kind::assumed, .severity = Severity::note, .message = std::string(undecided_prefix) + reason};
}

std::optional<std::string> undecided_reason(const Finding& finding) {
  if (finding.kind != Kind::assumed || !finding.message.starts_with(undecided_prefix)) return std::nullopt;
  return finding.message.substr(undecided_prefix.size());
}

}  // namespace chunkproof::inline core
