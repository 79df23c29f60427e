#include "core/way_out.hpp"
#include "report/report.hpp"
#include "support/byte_size.hpp"
#include "support/text.hpp"

namespace chunkproof::report {
namespace {

std::string covered_calls_text(const Coverage& covers) {
  const std::string least = byte_size_text(covers.min_bytes);
  if (!covers.max_bytes) return covers.min_bytes == 0 ? "calls of any size" : fmt::format("calls from {} on", least);
  const std::uint64_t most = *covers.max_bytes;
  if (most == 0 || most < covers.min_bytes) return "no call";
  // A range that leaves out a round end reads best that way.
  const bool ends_below_round_size = most % kib == kib - 1 && most + 1 != 0;
  const std::string end = ends_below_round_size ? "below " + byte_size_text(most + 1) : byte_size_text(most);
  if (covers.min_bytes > 0) return fmt::format("calls from {} to {}", least, end);
  return fmt::format("calls {}{}", ends_below_round_size ? "" : "up to ", end);
}

}  // namespace

std::string coverage_text(const Result& result) {
  std::vector<std::string> parts;
  if (result.covers) {
    parts.push_back("covers: " + covered_calls_text(*result.covers));
    if (result.covers->multiple_of > 1 && result.covers->max_bytes != 0) {
      const std::uint64_t step = result.covers->multiple_of;
      parts.back() +=
          ", in steps of " + (result.covers->counts_elements ? counted(step, "element") : byte_size_text(step));
    }
    if (!result.covers->remark.empty()) parts.back() += fmt::format(" ({})", result.covers->remark);
  }
  if (result.needs) {
    parts.push_back(fmt::format("needs: {} and {} on a rank", counted(result.needs->blocks, "resident block"),
                                counted(result.needs->channels, "channel")));
  }
  return join(parts, "; ");
}

std::string exclusions_text(const Result& result) {
  if (!result.covers || result.covers->exclusions.empty()) return "";
  return "leaves out: " + join(result.covers->exclusions, "; ");
}

std::string proved_with_text(const Result& result) {
  if (result.proved_with.empty()) return "";
  std::string text = "for some callers; proved with";
  for (const WayOut& way_out : result.proved_with) text += " " + option_text(way_out);
  return text;
}

}  // namespace chunkproof::report
