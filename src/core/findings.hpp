// Collects findings and groups like ones, so that a fault on 700 ranks is explained once.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/finding.hpp"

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

  std::vector<Finding>& all() { return all_; }
  const std::vector<Finding>& all() const { return all_; }
  std::vector<Finding> take() && { return std::move(all_); }

 private:
  std::vector<Finding> all_;
  std::map<Kind, std::map<std::string, std::size_t, std::less<>>> groups_;
};

}  // namespace chunkproof::inline core
