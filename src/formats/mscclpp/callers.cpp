#include "formats/mscclpp/callers.hpp"

#include <algorithm>

#include "formats/mscclpp/narrator.hpp"

namespace chunkproof::mscclpp {
namespace {

/// Whether it reaches a caller's buffer through what the set-up registered, not through a pointer.
bool uses_registered(const PlanOp& op, bool is_local) {
  return op.has_operand([&](const PlanOperand& operand) {
    return !operand.is_scratch() && operand.size > 0 &&
           (operand.where == Where::local ? is_local && op.is_queued() : !is_local);
  });
}

/// The executor sizes a double scratch from the input's allocation, or from max_message_size if that is less.
void warn_of_halves(const Plan& plan, const PlanTask& task, Findings& findings) {
  for_each_flow(plan, task.flows, [&](StepRef step, const PlanOp& op, const Flow& flow) {
    const PlanGpu& gpu = plan.gpus[step.rank.index()];
    const std::uint64_t chunk = (plan.max_bytes - 1) / std::max(1, gpu.input_chunks) + 1;
    const std::uint64_t unit = std::lcm(plan.alignment, word_bytes);
    const bool is_clamp_odd = plan.max_bytes != Plan::unbounded &&
                              chunk % unit * gpu.scratch_chunks * (plan.has_room_for_packets ? 2 : 1) % unit != 0;
    flow.for_each_end([&](const FlowEnd& end, bool /*is_written*/) {
      if (end.buffer != Buffer::scratch || !end.follows_half) return;
      const bool are_unlike = gpu.input_chunks != plan.gpus[end.rank.index()].input_chunks;
      if (!is_clamp_odd && !are_unlike) return;
      findings.add(Kind::caller_contract, "halves", Occurrence::at(step), [&] {
        return Finding{
            .severity = Severity::warning,
            .message = are_unlike ? "callers must pass inputs that fill their allocations, or ranks with different "
                                    "input_chunks disagree on where the second half of the scratch begins"
                                  : "callers must pass allocations below max_message_size, since that does not divide "
                                    "into aligned chunks and would misalign the second half of the scratch",
            .advice = are_unlike ? "keep to that, or give all ranks the same input_chunks"
                                 : fmt::format("keep to that, or set max_message_size to {}",
                                               plan.call_bytes(task.sizes.most)),
            .steps = {shown(plan, step, op_text(op))}};
      });
    });
  });
}

}  // namespace

void warn_of_caller_contracts(const Plan& plan, const PlanTask& task, Findings& findings) {
  if (!plan.reuses_scratch) warn_of_halves(plan, task, findings);
  for_each_flow(plan, task.flows, [&](StepRef step, const PlanOp& op, const Flow& /*flow*/) {
    const auto warn = [&](const char* message, const char* advice) {
      findings.add(Kind::caller_contract, message, Occurrence::at(step), [&] {
        return Finding{.severity = Severity::warning,
                       .message = message,
                       .advice = advice,
                       .steps = {shown(plan, step, op_text(op))}};
      });
    };
    if (uses_registered(op, true)) {
      warn("callers must pass buffers that start their allocations, since a port request counts its source from there",
           "keep to that, or copy the source to scratch and send it from there");
    }
    if (op.type == OpType::get && uses_registered(op, false)) {
      warn("callers must pass buffers that start their allocations, since a get adds the distance to the wrong side",
           "keep to that, or let the peer put the data");
    }
    if (plan.reuses_scratch && (uses_registered(op, true) || uses_registered(op, false))) {
      warn(
          "callers must pass buffers in the same allocations in every call, since with reuse_resources peers and "
          "ports go on using those of the first",
          "keep to that, or turn off reuse_resources");
    }
    if (!plan.reuses_scratch && op.type == OpType::ppkt && op.is_queued()) {
      warn(
          "callers must pass buffers in the same allocations in every call, since a ppkt on a port always reads the "
          "scratch of the executor's first context",
          "keep to that, or use rppkt");
    }
  });
}

std::vector<std::string> assumptions_of(const Plan& plan, const PlanTask& task, const CheckOptions& options) {
  bool has_packets = false;
  bool has_ports = false;
  bool reaches_callers_buffers = false;
  bool uses_halves = false;
  for_each_flow(plan, task.flows, [&](StepRef /*step*/, const PlanOp& op, const Flow& flow) {
    has_packets = has_packets || moves_packets(op.type);
    reaches_callers_buffers = reaches_callers_buffers || uses_registered(op, false);
    flow.for_each_end([&](const FlowEnd& end, bool /*is_written*/) {
      uses_halves = uses_halves || (end.buffer == Buffer::scratch && end.follows_half);
    });
  });
  for (const PlanGpu& gpu : plan.gpus) has_ports = has_ports || gpu.channels.contains(ChannelType::port);

  std::vector<std::string> assumptions{"signals, semaphores and barriers order memory",
                                       "all blocks are resident",
                                       "the operator is associative and commutative",
                                       "the runtime itself is right",
                                       "the plan runs alone, back to back",
                                       "buffers are 16-byte aligned"};
  const auto add_if = [&](bool applies, const char* assumption) {
    if (applies) assumptions.emplace_back(assumption);
  };
  add_if(options.assumes_same_size, "all calls have one size");
  add_if(options.assumes_even_sizes, "sizes divide evenly");
  add_if(reaches_callers_buffers,
         "all ranks' buffers lie at one offset in their allocations, which keeps addresses in 32 bits");
  add_if(uses_halves && !plan.reuses_scratch, "all ranks' allocations are those of one covered call");
  add_if(!plan.reuses_scratch && plan.ranks() > 1, "ranks change allocations together");
  add_if(has_ports && !plan.reuses_scratch, "ports have ids left for each new allocation");
  add_if(has_packets, "the 32-bit packet flag does not wrap");
  return assumptions;
}

}  // namespace chunkproof::mscclpp
