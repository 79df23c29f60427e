// What MSCCL++'s loader needs of a plan's JSON beyond what gives it a meaning. The plan is read all the same, so that
// one report shows these faults together with the others.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "formats/mscclpp/plan.hpp"
#include "support/json_input.hpp"

namespace chunkproof::mscclpp {

class LoaderNeeds {
 public:
  explicit LoaderNeeds(std::vector<PlanRefusal>& refusals, std::optional<Rank> rank = {})
      : refusals_(refusals), rank_(rank) {}

  /// Needs a text that is JSON apart from comments.
  void need_strict_json(std::string_view text);
  /// A list that the loader looks up without asking whether it is there.
  std::vector<JsonInput> list(const JsonInput& object, std::string_view key);
  void need_number(const JsonInput& object, std::string_view key);
  /// Needs a number of at most 2^64.
  void need_64_bits(const JsonInput& number);
  /// A key that may be absent, but not null.
  std::optional<JsonInput> optional(const JsonInput& object, std::string_view key);
  /// The loader reads every key that it knows, whatever the operation, and stores them in one union.
  void check_unused_keys(const JsonInput& entry, const PlanOp& op);

 private:
  void check_operand(const JsonInput& operand, const PlanOp& op);
  void refuse(const JsonInput& object, const std::string& what, std::string advice);

  std::vector<PlanRefusal>& refusals_;
  std::optional<Rank> rank_;
};

}  // namespace chunkproof::mscclpp
