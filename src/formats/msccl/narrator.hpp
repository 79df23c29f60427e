// Words and runs for an MSCCL schedule.
#pragma once

#include "formats/msccl/schedule.hpp"
#include "ir/narrator.hpp"

namespace chunkproof::msccl {

class ScheduleNarrator : public Narrator {
 public:
  ScheduleNarrator(const Schedule& schedule, const Layout& layout) : schedule_(schedule), layout_(layout) {}

  ShownStep show(StepRef step, std::string text) const override;
  std::string lane_text(const Action& action) const override;
  Location accessed(const Action& action) const override;
  std::unique_ptr<Interpreter> interpreter(const Counterexample& run) const override;
  bool does_something(const EventGraph& graph, EventId event) const override;
  Action action_of(const EventGraph& graph, EventId event) const override;
  Counterexample run_of(const EventGraph& graph, std::span<const EventId> events) const override;
  std::string group_of(const EventGraph& graph, Conflict race) const override;
  RaceWords word_race(const EventGraph& graph, const Linearization& run, EventId first, EventId second) const override;
  std::string likely_cause(const EventGraph& graph, const SumFault& fault) const override;

 private:
  std::string race_message(const Action& first, const Action& second) const;
  std::string race_advice(const EventGraph& graph, const Linearization& run, EventId first, EventId second) const;

  const Schedule& schedule_;
  const Layout& layout_;
};

}  // namespace chunkproof::msccl
