// Results and errors as text, so that a failed assertion prints what was there.
#pragma once

#include <ostream>
#include <stdexcept>
#include <string>
#include <vector>

#include <doctest/doctest.h>

#include "core/result.hpp"
#include "support/error.hpp"

namespace chunkproof::harness {

/// `CHECK(text == Holds{"part"})`.
struct Holds {
  std::string part;

  friend bool operator==(const std::string& text, const Holds& holds) {
    return text.find(holds.part) != std::string::npos;
  }
  friend std::ostream& operator<<(std::ostream& stream, const Holds& holds) {
    return stream << "..." << holds.part << "...";
  }
};

/// "violated: race, warning lost". Leaves out notes and the warning that no runtime uses the file, and says each thing
/// once.
inline std::string summary(const Result& result) {
  std::vector<std::string> kinds;
  for (const Finding& finding : result.findings) {
    if (finding.severity == Severity::note || (finding.kind == Kind::runtimes && finding.severity == Severity::warning))
      continue;
    const std::string kind =
        (finding.severity == Severity::warning ? "warning " : "") + std::string(kind_names[finding.kind]);
    if (kinds.empty() || kinds.back() != kind) kinds.push_back(kind);
  }
  return std::string(verdict_names[result.verdict]) + (kinds.empty() ? "" : ": " + join(kinds, ", "));
}

inline Finding first_of(const Result& result, Kind kind) {
  for (const Finding& finding : result.findings) {
    if (finding.kind == kind) return finding;
  }
  throw std::logic_error(fmt::format("no {} finding in \"{}\"", kind_names[kind], summary(result)));
}

/// "LINE: cause" of the InputError that `work` throws, or "accepted".
template <class Work>
std::string rejection(Work&& work) {
  try {
    work();
  } catch (const InputError& error) {
    return fmt::format("{}: {}", error.line(), error.what());
  }
  return "accepted";
}

}  // namespace chunkproof::harness
