// The edits that may mend a plan, each worded and offered once.
#pragma once

#include "formats/mscclpp/editing/editor.hpp"
#include "formats/mscclpp/editing/partners.hpp"

namespace chunkproof::mscclpp {

/// A gap in the numbers of the plan as it is.
struct Place {
  Gap::Side side = Gap::Side::before;
  /// Only its block counts for the start and the end of that.
  StepRef step;
};

class Proposals {
 public:
  Proposals(const PlanEditor& editor, RemedySink& sink) : editor_(editor), plan_(editor.plan()), sink_(sink) {}

  void add_nop(Place place);
  void add_nops(Place one, Place other);
  /// A new barrier for two blocks of a rank.
  void add_barrier(Place one, Place other);
  /// One more use of the barrier that `use` is.
  void join_barrier(StepRef use, Place place);
  void resize_barrier(const std::vector<StepRef>& uses, std::size_t blocks);
  /// Waits until a port has served the requests of `step`.
  void add_flush(StepRef step);
  /// A signal and its wait, on `channel` of the signalling rank or else on a new one.
  void add_signal(Place signal, Place wait, ChannelType type, std::optional<ChannelEnd> channel = {});
  /// A post or a take that lacks its partner.
  void add_use(const CounterName& counter, bool posts, Place place);
  void double_scratch();

  void move(StepRef step, Place place);
  void drop(StepRef step);
  void retype(StepRef step, OpType type);
  /// `path` is a JSON pointer into the operation.
  void set(StepRef step, const std::string& path, const JsonTree& value);

 private:
  /// `changed` is the step that then computes something else.
  void offer(std::string text, Change change, std::optional<StepRef> changed = {});
  Change setting(StepRef step, const std::string& path, const JsonTree& value) const;
  Gap gap_of(Place place) const { return {place.side, editor_.id_of(place.step), place.step.block}; }
  std::string name_of(StepRef step) const;
  std::string name_of(Place place) const;

  const PlanEditor& editor_;
  const Plan& plan_;
  RemedySink& sink_;
  std::set<std::string> offered_;
};

}  // namespace chunkproof::mscclpp
