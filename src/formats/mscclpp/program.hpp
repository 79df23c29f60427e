// MSCCL++ plans as a format. It takes all JSON, to say what the rest is, and so must be tried last.
#pragma once

#include "formats/mscclpp/plan.hpp"
#include "ir/format.hpp"

namespace chunkproof::mscclpp {

class PlanProgram : public Program {
 public:
  explicit PlanProgram(Plan plan) : plan_(std::move(plan)) {}

  const Plan& plan() const { return plan_; }

  std::string_view noun() const override { return "plan"; }
  std::int32_t ranks() const override { return plan_.ranks(); }
  std::int32_t chunks() const override { return plan_.larger_buffer(); }
  std::size_t step_count() const override { return plan_.op_count(); }
  std::vector<std::size_t> block_lengths(Rank rank) const override;
  bool names_placement(const CheckOptions& options) const override;
  Figures figures(const CheckOptions& options) const override;
  std::unique_ptr<Task> prepare(const CheckOptions& options, Subject& subject, Findings& findings) const override;

 private:
  Plan plan_;
};

Format format();

}  // namespace chunkproof::mscclpp
