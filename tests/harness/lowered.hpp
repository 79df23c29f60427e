// A program in a given setting or else its last, with all that its case refers to.
#pragma once

#include "harness/checking.hpp"
#include "harness/samples.hpp"

namespace chunkproof::harness {

struct Lowered {
  explicit Lowered(std::shared_ptr<const Program> given, const std::optional<Setting>& setting = {})
      : program(std::move(given)), task(program->prepare(options, subject, findings)) {
    if (task) instance = task->instance(setting.value_or(task->settings(Task::Sample::hardest).back()), findings);
    if (instance) lowered = instance->lower_for_one_run(findings);
  }
  explicit Lowered(msccl::Schedule schedule) : Lowered(program_of(std::move(schedule))) {}
  explicit Lowered(const std::string& path, const std::optional<Setting>& setting = {})
      : Lowered(cli::program_reader().read(sample_text(path)), setting) {}

  const EventGraph& graph() const { return lowered.value().graph; }
  const Linearization& run() const { return lowered.value().run; }

  /// The step's first event of that kind.
  EventId event(StepRef step, EventKind kind) const {
    EventId id(0);
    while (graph().events.at(id.index()).kind != kind || graph().step(id) != step) ++id.value;
    return id;
  }

  CheckOptions options;
  Subject subject;
  Findings findings;
  std::shared_ptr<const Program> program;
  std::unique_ptr<Task> task;
  std::unique_ptr<Instance> instance;
  std::optional<Case> lowered;
};

}  // namespace chunkproof::harness
