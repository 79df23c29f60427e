#include "formats/msccl/instance.hpp"

#include "analysis/credits.hpp"
#include "formats/msccl/deadlocks.hpp"
#include "support/lists.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::msccl {

namespace {

ScheduleTask task_of_split(const ScheduleTask& task, const Schedule& split) {
  ScheduleTask made(split, task, task.options);
  Findings none;
  std::optional<Wiring> wiring = wire(split, none);
  ensure(wiring.has_value(), "helper blocks keep every partner of a send, receive or wait");
  made.wiring = std::move(*wiring);
  return made;
}

/// A small file with a huge `cnt` can ask for gigabytes. It gets them only from a user who has set a time limit.
void refuse_unforeseen_work(const Schedule& schedule) {
  constexpr std::int64_t bytes_per_lane = 160;
  constexpr std::int64_t lanes_of_any_file = 5'000'000;
  constexpr std::int64_t lanes_per_step = 256;
  std::int64_t lanes = 0;
  for_each_step(schedule, [&](StepRef /*ref*/, const Step& step) { lanes += step.lanes(); });
  if (seconds_left() || lanes <= lanes_of_any_file + lanes_per_step * static_cast<std::int64_t>(schedule.step_count()))
    return;
  throw Undecided(fmt::format("its steps move {}, which takes about {:.1f} GB; pass --timeout to check it all the same",
                              counted(lanes, "chunk"), static_cast<double>(lanes * bytes_per_lane) / 1e9));
}

/// With RCCL's open sends, and with unbounded FIFOs. It is interpreted in the schedule's own steps, and lowered and
/// proved in those of the split schedule.
class OpenSendInstance : public ScheduleInstance {
 public:
  OpenSendInstance(const ScheduleTask& task, const Layout& layout)
      : ScheduleInstance(task, layout, open_fifos),
        sends_(*task.schedule, layout),
        split_task_(task_of_split(task, sends_.schedule())),
        split_(split_task_, layout, open_fifos) {}

  std::unique_ptr<Replay> replay() const override { return split_.replay(); }
  std::optional<Case> lower(Findings& findings) const override { return split_.lower(findings); }

 private:
  OpenSends sends_;
  ScheduleTask split_task_;
  ScheduleInstance split_;
};

}  // namespace

std::optional<Case> ScheduleInstance::lower(Findings& /*findings*/) const {
  EventGraph graph = msccl::lower(schedule_, task_.wiring, layout_);
  check_time();
  std::vector<Arc> holds = analysis::credit_arcs(graph, fifos_);
  Linearization run(graph, graph.edges);
  std::optional<Linearization> held_run;
  if (!holds.empty()) held_run.emplace(graph, graph.edges, holds);
  return Case{this, std::move(graph), std::move(holds), std::move(run), std::move(held_run)};
}

Finding ScheduleInstance::explain_hang(const Case& lowered,
                                       std::optional<std::span<const EventId>> /*beginning*/) const {
  return first_hang(schedule_, layout_, lowered.graph, lowered.run, task_.options);
}

std::vector<Setting> ScheduleTask::settings(Sample /*sample*/) const {
  const auto fifos = fifos_of_largest_call(*schedule, options);
  return transformed(layouts, [&](const Layout& layout) { return Setting{layout.placement(), fifos}; });
}

std::unique_ptr<Instance> ScheduleTask::instance(const Setting& setting, Findings& /*findings*/) const {
  const auto layout = std::ranges::find(layouts, setting.placement, &Layout::placement);
  if (layout == layouts.end() || !setting.chunk_bytes.empty()) return nullptr;
  refuse_unforeseen_work(*schedule);
  if (!setting.fifos.has_open_sends) return std::make_unique<ScheduleInstance>(*this, *layout, setting.fifos);
  if (!has_only_plain_sends(*schedule)) return nullptr;
  return std::make_unique<OpenSendInstance>(*this, *layout);
}

Fifos fifos_of_largest_call(const Schedule& schedule, const CheckOptions& options) {
  const SizeRange range = size_range(schedule, options.max_bytes, options.runtime);
  return {slots_for(schedule, options), Splitting(schedule, options.runtime).split_at(range.most)};
}

}  // namespace chunkproof::msccl
