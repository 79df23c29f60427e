// MSCCL XML as a format.
#pragma once

#include "core/options.hpp"
#include "formats/msccl/schedule.hpp"
#include "ir/format.hpp"

namespace chunkproof::msccl {

class ScheduleProgram : public Program {
 public:
  explicit ScheduleProgram(Schedule schedule) : schedule_(std::move(schedule)) {}

  const Schedule& schedule() const { return schedule_; }

  std::string_view noun() const override { return "schedule"; }
  std::int32_t ranks() const override { return schedule_.ranks; }
  std::int32_t chunks() const override { return schedule_.chunks_per_loop; }
  std::size_t step_count() const override { return schedule_.step_count(); }
  std::vector<std::size_t> block_lengths(Rank rank) const override;
  bool names_placement(const CheckOptions& options) const override;
  Figures figures(const CheckOptions& options) const override;
  std::unique_ptr<Task> prepare(const CheckOptions& options, Subject& subject, Findings& findings) const override;
  std::unique_ptr<Editor> editor() const override;

 private:
  Schedule schedule_;
};

Format format();

// Counts what a pass may have changed.

/// Takes any schedule, however broken.
Figures figures_of(const Schedule& schedule, const CheckOptions& options);

}  // namespace chunkproof::msccl
