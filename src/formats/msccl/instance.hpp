// A schedule in one placement, with FIFOs of one depth and packing.
#pragma once

#include "formats/msccl/narrator.hpp"
#include "formats/msccl/open_sends.hpp"
#include "formats/msccl/replay.hpp"
#include "formats/msccl/task.hpp"
#include "ir/case.hpp"

namespace chunkproof::msccl {

class ScheduleInstance : public Instance {
 public:
  /// `layout` is one of the task's.
  ScheduleInstance(const Schedule& schedule, const ScheduleTask& task, const Layout& layout, const Fifos& fifos,
                   const CheckOptions& options)
      : schedule_(schedule),
        task_(task),
        layout_(layout),
        fifos_(fifos),
        options_(options),
        narrator_(schedule, layout) {}

  Setting setting() const override { return {layout_.placement(), fifos_}; }
  const Layout& layout() const override { return layout_; }
  Specification specification() const override { return task_.specification(layout_); }
  const Narrator& narrator() const override { return narrator_; }
  std::unique_ptr<Replay> replay() const override { return replay_of(schedule_, layout_, fifos_); }

  /// Always gives a case, since a graph with fixed edges has a meaning even if it hangs.
  std::optional<Case> lower(Findings& findings) const override;

 private:
  const Schedule& schedule_;
  const ScheduleTask& task_;
  const Layout& layout_;
  Fifos fifos_;
  const CheckOptions& options_;
  ScheduleNarrator narrator_;
};

/// The same with RCCL's open sends, and with unbounded FIFOs. It is worded in the schedule's own steps, and proved
/// in those of `split()`.
class OpenSendInstance : public ScheduleInstance {
 public:
  OpenSendInstance(const Schedule& schedule, const ScheduleTask& task, const Layout& layout,
                   const CheckOptions& options);

  const OpenSends& sends() const { return sends_; }
  const Instance& split() const { return split_; }
  std::unique_ptr<Replay> replay() const override { return split_.replay(); }

 private:
  OpenSends sends_;
  ScheduleTask split_task_;
  ScheduleInstance split_;
};

/// Those of the largest call in the schedule's range.
Fifos fifos_of_largest_call(const Schedule& schedule, const CheckOptions& options);

}  // namespace chunkproof::msccl
