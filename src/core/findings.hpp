// Collects findings and groups like ones, so that a fault on 700 ranks is explained once.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/finding.hpp"
#include "core/options.hpp"

namespace chunkproof::inline core {

class Findings {
 public:
  /// Counts an occurrence under `kind` and `cause`. Only the first of its group calls `explain()` for a Finding.
  template <class Explain>
  void add(Kind kind, std::string_view cause, const Occurrence& occurrence, Explain&& explain) {
    auto& groups = groups_[kind];
    auto group = groups.find(cause);
    if (group == groups.end()) {
      all_.push_back(explain());
      all_.back().kind = kind;
      group = groups.emplace(cause, all_.size() - 1).first;
    }
    all_[group->second].occurrences.push_back(occurrence);
  }

  /// Adds a finding that is already whole.
  void add(Finding finding) { all_.push_back(std::move(finding)); }

  /// Takes over the findings of another setting, and joins like ones.
  void merge(Findings other) {
    std::map<std::size_t, std::string> causes;
    for (const auto& [kind, groups] : other.groups_) {
      for (const auto& [cause, index] : groups) causes[index] = cause;
    }
    for (std::size_t index = 0; index < other.all_.size(); ++index) {
      Finding& finding = other.all_[index];
      if (!causes.contains(index)) {
        add(std::move(finding));
        continue;
      }
      const Kind kind = finding.kind;
      for (const Occurrence& occurrence : std::exchange(finding.occurrences, {}))
        add(kind, causes[index], occurrence, [&] { return finding; });
    }
  }

  /// Takes over all faults, and the other findings of a kind that is new. Further settings repeat those of the first.
  void add_news(std::vector<Finding> found, const CheckOptions& options) {
    std::erase_if(found, [&](const Finding& finding) {
      return !is_fault(finding, options) && std::ranges::count(all_, finding.kind, &Finding::kind) > 0;
    });
    std::ranges::move(found, std::back_inserter(all_));
  }

  std::vector<Finding>& all() { return all_; }
  const std::vector<Finding>& all() const { return all_; }
  std::vector<Finding> take() && { return std::move(all_); }

 private:
  std::vector<Finding> all_;
  std::map<Kind, std::map<std::string, std::size_t, std::less<>>> groups_;
};

}  // namespace chunkproof::inline core
