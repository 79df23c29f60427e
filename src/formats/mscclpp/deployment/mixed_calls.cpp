// Back-to-back calls of different plans.
//
// They are unrolled as calls of one plan, whose blocks hold the operations of all, one plan after another. Each call
// runs only its own. The plans are each proved, so what matters is the scratch, and no sums are checked.
#include <algorithm>

#include "formats/mscclpp/deployment/sequences.hpp"
#include "formats/mscclpp/instance.hpp"
#include "support/lists.hpp"

namespace chunkproof::mscclpp {
namespace {

/// Where the operations and the scratch of each plan lie in the one that holds them all.
class Joining {
 public:
  explicit Joining(Sequence calls) : calls_(std::move(calls)) {
    for (const CallOrder::Call& call : calls_) {
      if (std::ranges::count(tasks_, call.task) == 0) tasks_.push_back(call.task);
    }
  }

  const PlanTask& task_of(std::int32_t call) const { return *calls_[static_cast<std::size_t>(call)].task; }

  /// The plan of a joined step, and its step there.
  std::pair<const PlanTask*, StepRef> origin_of(StepRef step) const {
    for (const PlanTask* task : tasks_) {
      const std::vector<PlanBlock>& blocks = task->plan().gpus[step.rank.index()].blocks;
      const auto length =
          static_cast<std::int32_t>(step.block.index() < blocks.size() ? blocks[step.block.index()].ops.size() : 0);
      if (step.block == caller_block || step.step < length) return {task, step};
      step.step -= length;
    }
    throw InternalError("a joined step belongs to a plan");
  }

  /// A scratch of its own lies far from all others.
  std::int64_t scratch_start(const PlanTask& task, bool is_packets) const {
    constexpr std::int64_t apart = std::int64_t{1} << 44;
    const std::int64_t place = task.plan().reuses_scratch ? 0 : 1 + (std::ranges::find(tasks_, &task) - tasks_.begin());
    return place * apart / (is_packets ? 2 : 1);
  }

  Plan plan() const {
    Plan joined{.gpus = std::vector<PlanGpu>(tasks_.front()->plan().gpus.size())};
    for (std::size_t rank = 0; rank < joined.gpus.size(); ++rank) {
      for (std::size_t at = 0; at < tasks_.size(); ++at)
        append(tasks_[at]->plan().gpus[rank], static_cast<std::int32_t>(at), joined.gpus[rank]);
    }
    return joined;
  }

  /// Out of place. A call in place has its one buffer in the input.
  std::vector<BufferSizes> buffers() const {
    std::vector<BufferSizes> all(tasks_.front()->buffers.size());
    for (const PlanTask* task : tasks_) {
      for (std::size_t rank = 0; rank < all.size(); ++rank) {
        all[rank].input = std::max({all[rank].input, task->buffers[rank].input, task->buffers[rank].output});
        all[rank].output = std::max(all[rank].output, task->buffers[rank].output);
      }
    }
    return all;
  }

 private:
  /// Channels and semaphores stay apart.
  static void append(const PlanGpu& gpu, std::int32_t number, PlanGpu& joined) {
    constexpr std::int32_t ordinals_of_a_plan = 1 << 24;
    joined.blocks.resize(std::max(joined.blocks.size(), gpu.blocks.size()));
    for (std::size_t block = 0; block < gpu.blocks.size(); ++block) {
      for (PlanOp op : gpu.blocks[block].ops) {
        for (ChannelEnd& channel : op.channels) channel.ordinal += number * ordinals_of_a_plan;
        for (SemaphoreId& semaphore : op.semaphores)
          semaphore = SemaphoreId(semaphore.index() + joined.semaphores.size());
        joined.blocks[block].ops.push_back(std::move(op));
      }
    }
    joined.semaphores.insert(joined.semaphores.end(), gpu.semaphores.begin(), gpu.semaphores.end());
  }

  Sequence calls_;
  std::vector<const PlanTask*> tasks_;
};

Execution unroll_joined(const Joining& joining, const PlanTask& joined, const CallSizes& sizes, Launching launching) {
  const auto transfers = [&](const Turn& turn) {
    const auto [task, step] = joining.origin_of(turn.step);
    Addressing own{task->plan(), task->flows, task->buffers, task->placement, sizes, launching};
    std::vector<Transfer> made = own.transfers_of({step, turn.call, turn.round});
    ensure(own.faults.empty(), "a plan that is proved stays in bounds");
    for (Transfer& transfer : made) {
      for (std::vector<Address>* side : {&transfer.sources, &transfer.destinations}) {
        for (Address& address : *side) {
          if (address.buffer == Buffer::scratch) address.byte += joining.scratch_start(*task, address.is_packets);
          if (address.buffer == Buffer::output && task->placement == Placement::in_place)
            address.buffer = Buffer::input;
        }
      }
    }
    return made;
  };
  const Unrolling unrolling{
      .rounds = [&](const PlanOp::Loop& loop, std::int32_t call) { return rounds_of(loop, sizes[call]).value; },
      .transfers = transfers,
      .has_only_stale_flags = false,
      .is_in_call = [&](StepRef step,
                        std::int32_t call) { return joining.origin_of(step).first == &joining.task_of(call); },
      .scratch_chunk_at =
          [joining, sizes](Address address, std::int32_t call) {
            const PlanTask& task = joining.task_of(call);
            address.byte -= joining.scratch_start(task, address.is_packets);
            return scratch_chunk_at(task.plan(), address, task.placement, sizes, call);
          }};
  return unroll({joined.plan(), joined.flows, joined.buffers, Placement::out_of_place, sizes, launching}, unrolling);
}

struct JoinedPlan {
  explicit JoinedPlan(const Sequence& calls)
      : joining(calls), joined_plan(joining.plan()), joined_task(joined_plan, for_safety) {
    joined_task.buffers = joining.buffers();
  }

  CheckOptions for_safety{.safety_only = true};
  Joining joining;
  Plan joined_plan;
  PlanTask joined_task;
};

/// An instance that owns its plan.
class MixedCalls final : public PlanInstance {
 public:
  MixedCalls(std::unique_ptr<JoinedPlan> plan, const CallSizes& sizes, Launching launching)
      : PlanInstance(plan->joined_task, unroll_joined(plan->joining, plan->joined_task, sizes, launching)),
        plan_(std::move(plan)) {}

 private:
  std::unique_ptr<JoinedPlan> plan_;
};

}  // namespace

std::unique_ptr<Instance> instance_of_mixed_calls(const Sequence& calls, Launching launching) {
  const CallSizes sizes = transformed(calls, &CallOrder::Call::chunk_bytes);
  return std::make_unique<MixedCalls>(std::make_unique<JoinedPlan>(calls), sizes, launching);
}

void take_apart(Finding& finding, const Sequence& calls, const std::function<std::string(const PlanTask&)>& file_of) {
  const Joining joining(calls);
  const auto own_step = [&](StepRef step) { return joining.origin_of(step).second; };
  for (ShownStep& step : finding.steps) {
    const auto [task, ref] = joining.origin_of(step.ref);
    if (ref.block == caller_block) continue;
    step.ref = ref;
    step.path = task->plan().path_of(ref);
    step.file = file_of(*task);
  }
  for (Occurrence& occurrence : finding.occurrences) {
    if (occurrence.step) occurrence.step = own_step(*occurrence.step);
    if (occurrence.other_step) occurrence.other_step = own_step(*occurrence.other_step);
  }
  // The joined plan has no output for a call in place.
  if (finding.reaches_output == Reach::no) finding.reaches_output = Reach::undecided;
  if (!finding.counterexample) return;
  for (Trace* trace : {&finding.counterexample->trace, &finding.counterexample->other_trace}) {
    for (Action& action : *trace) action.step = own_step(action.step);
  }
}

}  // namespace chunkproof::mscclpp
