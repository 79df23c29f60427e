// A program in its first setting, with all that its case refers to.
#pragma once

#include "harness/checking.hpp"
#include "harness/samples.hpp"

namespace chunkproof::harness {

struct Lowered {
  explicit Lowered(std::shared_ptr<const Program> given, Task::Sample sample = Task::Sample::hardest)
      : program(std::move(given)), task(program->prepare(options, subject, findings)) {
    if (task) instance = task->instance(task->settings(sample).front(), {}, findings);
    if (instance) lowered = instance->lower({}, findings);
  }
  explicit Lowered(msccl::Schedule schedule) : Lowered(program_of(std::move(schedule))) {}
  explicit Lowered(const std::string& path) : Lowered(cli::program_reader().read(sample_text(path))) {}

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
