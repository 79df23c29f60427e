// Whether a class of positions is free of races and undefined reads, and leaves the right outputs.
#pragma once

#include <optional>

#include "check/matchings.hpp"
#include "formats/mscclpp/every_caller/abstract_call.hpp"
#include "formats/mscclpp/task.hpp"

namespace chunkproof {

class ClassJudge {
 public:
  ClassJudge(const Plan& plan, const PlanTask& task, const Inquiry& inquiry, MatchingSearch& matchings)
      : plan_(plan), task_(task), inquiry_(inquiry), matchings_(matchings) {}

  /// Needs a call that has a run. Where stages are compared, right is what the first class leaves.
  /// A search over matchings says nothing of other numbers of rounds, so `by_edges_alone` does without one.
  bool is_right(const AbstractCall& call, bool by_edges_alone);

 private:
  bool has_specified_outputs(const Model& model) const;
  bool has_outputs_of_first(const Model& model);

  const Plan& plan_;
  const PlanTask& task_;
  const Inquiry& inquiry_;
  MatchingSearch& matchings_;
  std::optional<std::vector<std::vector<std::pair<Location, std::uint64_t>>>> first_outputs_;
};

}  // namespace chunkproof
