// From plans that are each proved to any sequence of their calls, be it eager or one graph.
//
// Each plan has channels and semaphores of its own, which end each call as they began. Apart from the ids of
// ports (ports.cpp), a call can so harm another only through scratch, and only in these ways:
//
//   1. Plans with reuse_resources have one scratch. Their accesses need an order, and one's plain data must not lie
//      where another polls.
//   2. The flag counts the calls of all plans, and chooses the half. So the call that lies between two in one half can
//      be of any plan, and order less than one of their own.
//   3. A replay repeats the halves. A call can then follow one in the same half: always between graphs, and within one
//      graph if it has an odd number of calls.
//   4. A replay repeats the flags. They are fresh only in the graphs of `graphs_with_fresh_flags`, and harmless only to
//      a plan that holds in any graph.
//
// The first three are questions for call_order.hpp and Z3, one for each pair of plans that have a scratch in common.
// Each step errs on the side of doubt, and names calls at which to look for a fault.
#pragma once

#include <deque>
#include <functional>
#include <optional>

#include "formats/mscclpp/every_caller/call_order.hpp"
#include "obligations/obligations.hpp"

namespace chunkproof::mscclpp {

struct ProvedPlan {
  const PlanTask* task = nullptr;
  CallOrder* order = nullptr;
  bool holds_in_any_graph = false;
};

using Sequence = std::vector<CallOrder::Call>;

/// Whether their ranges overlap.
bool share_a_size(const PlanTask& one, const PlanTask& other);

/// For calls of different plans. Throws Undecided.
std::unique_ptr<Instance> instance_of_mixed_calls(const Sequence& calls, Launching launching);

/// Gives a finding on that instance the steps of the plans themselves. `file_of` says where each plan is.
void take_apart(Finding& finding, const Sequence& calls, const std::function<std::string(const PlanTask&)>& file_of);

struct SequenceDoubt {
  /// What may happen, and what to change if it does.
  std::string reason;
  std::string advice;
  /// Empty if it knows no calls to try.
  Sequence calls;
  Launching launching;
  /// The calls are one call in two replays, and those between use other allocations.
  bool has_own_scratch = false;
};

class SequenceDoubts {
 public:
  SequenceDoubts(std::vector<ProvedPlan> plans, obligations::Obligations& engine);

  /// Those of eager calls come first. If there is none at all, the plans are proved together.
  std::optional<SequenceDoubt> next();

 private:
  void doubt_order(const ProvedPlan& earlier, const ProvedPlan& later);
  void doubt_plain_data(const PlanTask& writer, const PlanTask& poller);
  void doubt_halves(const ProvedPlan& earlier, const ProvedPlan& later);
  void doubt_flags(const PlanTask& task);

  /// Two calls in which the accesses can meet, with each in the second half or not.
  std::optional<Sequence> meeting(const PlanTask& earlier, const PlanTask& later, const CallOrder::Unordered& pair,
                                  bool is_earlier_in_second, bool is_later_in_second);
  /// `wanted`, or the call of its plan that has the size of `other` if callers have promised that.
  static std::optional<CallOrder::Call> beside(const CallOrder::Call& other, CallOrder::Call wanted);
  /// As they are, or as far as the graph that was asked for can have them.
  void add_eager(SequenceDoubt doubt);
  /// `doubt.calls` become a graph's, with the last repeated to fill it, and then the beginning of the next replay.
  void add_graph(SequenceDoubt doubt);

  std::vector<ProvedPlan> plans_;
  obligations::Obligations& engine_;
  const CheckOptions& options_;
  Executor executor_;
  std::deque<std::function<void()>> unasked_;
  std::deque<SequenceDoubt> doubts_;
};

}  // namespace chunkproof::mscclpp
