#include "report/junit_report.hpp"

#include <map>

#include "report/baseline.hpp"
#include "report/text_report.hpp"
#include "support/utf8.hpp"

namespace chunkproof::report {
namespace {

/// For an attribute or for content. XML has no way to write most control characters, so they become `\xNN`.
std::string escaped(std::string_view text) {
  static const std::map<char, std::string_view> entities{
      {'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}, {'\n', "\n"}};
  std::string xml;
  for (const char character : valid_utf8(text)) {
    const auto entity = entities.find(character);
    xml += entity == entities.end() ? printable({&character, 1}) : std::string(entity->second);
  }
  return xml;
}

std::string attribute(std::string_view text) {
  return escaped(printable(text));
}

/// The element that marks a case which did not pass. A file with no verdict on its schedule is an error and never
/// skipped, since CI systems let skipped cases through.
std::string_view outcome_of(const Result& result) {
  if (result.verdict == Verdict::proved || result.verdict == Verdict::completed) return "";
  if (passes_by_baseline(result)) return "skipped";
  return result.verdict == Verdict::violated ? "failure" : "error";
}

std::string outcome_attributes(const Result& result) {
  const auto attributes = [](std::string_view type, std::string_view message) {
    return fmt::format(R"(type="{}" message="{}")", type, attribute(message));
  };
  for (const Finding& finding : result.findings) {
    if (finding.severity == Severity::error) return attributes(kind_names[finding.kind], finding.message);
  }
  return attributes(verdict_names[result.verdict], result.reason);
}

std::string test_case(const Result& result) {
  const std::string_view outcome = outcome_of(result);
  const std::string text = escaped(text_report({result}));
  const std::string body = outcome.empty()
                               ? fmt::format("<system-out>{}</system-out>", text)
                               : fmt::format("<{0} {1}>{2}</{0}>", outcome, outcome_attributes(result), text);
  return fmt::format("    <testcase classname=\"chunkproof\" name=\"{}\">\n      {}\n    </testcase>\n",
                     attribute(result.file), body);
}

}  // namespace

std::string junit_report(const std::vector<Result>& results) {
  std::map<std::string_view, std::size_t> tally;
  std::string cases;
  for (const Result& result : results) {
    ++tally[outcome_of(result)];
    cases += test_case(result);
  }
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="chunkproof" tests="{}" failures="{}" errors="{}" skipped="{}">
{}  </testsuite>
</testsuites>
)",
                     results.size(), tally["failure"], tally["error"], tally["skipped"], cases);
}

}  // namespace chunkproof::report
