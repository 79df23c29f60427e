#include <algorithm>
#include <map>

#include "formats/mscclpp/releases.hpp"
#include "formats/mscclpp/unrolling/flows.hpp"

namespace chunkproof::mscclpp {
namespace {

bool is_overlaid(const Plan& plan, const PlanOperand& operand) {
  const PlanGpu& gpu = plan.gpus.front();
  return plan.in_place && is_smaller_buffer({gpu.input_chunks, gpu.output_chunks}, operand.first.buffer);
}

std::vector<std::string_view> quirks_of(const Plan& plan, const PlanOp& op, const CheckOptions& options) {
  using enum OpType;
  std::vector<std::string_view> quirks;
  const auto add_if = [&](bool applies, std::string_view quirk) {
    if (applies) quirks.push_back(quirk);
  };
  const auto offset_of = [](const PlanOperand& operand) { return operand.first.offset; };
  const auto lies_elsewhere = [&](const PlanOperand& source) {
    return source.first.buffer != op.sources.front().first.buffer;
  };
  const auto is_scratch = &PlanOperand::is_scratch;
  const bool lands_on_own_share = op.has_operand(
      [&](const PlanOperand& operand) { return operand.where != Where::local && is_overlaid(plan, operand); });
  const bool is_put = op.code().has(trait::in_pairs) && op.code().has(trait::ports);
  const bool may_wrap = op.is_in_loop && plan.reuses_scratch;
  add_if(op.type == get && !std::ranges::equal(op.sources, op.destinations, {}, offset_of, offset_of),
         "swaps the offsets of a get: it reads the peer at the destination's index and writes at the source's");
  add_if(op.type == get && may_wrap && !std::ranges::equal(op.sources, op.destinations, {}, is_scratch, is_scratch),
         "swaps the offsets of a get, so that the side which is not in scratch wraps around");
  add_if(op.type == pwsf && op.is_queued() && options.executors.contains(Executor::release_0_9),
         "of release 0.9 does not flush in a pwsf");
  add_if(op.type == flush && op.destinations.empty(), "does nothing for a flush without dst_buff; use pwsf");
  add_if(
      op.is_queued() && std::ranges::any_of(op.sources, [&](const auto& source) { return is_overlaid(plan, source); }),
      "reads a port request's source from the start of the larger in-place buffer, not from the rank's share");
  add_if(is_put && !op.is_queued() && std::ranges::any_of(op.sources, lies_elsewhere),
         "reads every source of a memory put from the first source's buffer");
  add_if(is_put && op.code().has(trait::signals) && !op.is_queued(),
         "sends no signal for a pws or pwsf on a memory channel");
  add_if(
      (op.type == re || op.type == res) && may_wrap &&
          std::ranges::any_of(op.sources.begin() + 1, op.sources.end(), is_scratch),
      "decides by the destinations, not the sources, whether the later sources of a re or res wrap around in scratch");
  add_if(plan.alternates_scratch && moves_data(op.type) && op.stays_in_first_half(),
         "uses the first half of a double scratch in every call for plain data that is remote, multicast or sent by a "
         "port");
  add_if(op.type == get && lands_on_own_share,
         "adds the rank's in-place share to where a get writes, and not to where it reads");
  add_if(op.type != get && lands_on_own_share,
         "takes a peer's smaller in-place buffer to lie at the accessing rank's own share");
  return quirks;
}

}  // namespace

void mention_quirks(const Plan& plan, const CheckOptions& options, Findings& findings) {
  std::map<std::string_view, StepRef> first_with;
  for_each_op(plan, [&](StepRef ref, const PlanOp& op) {
    for (const std::string_view quirk : quirks_of(plan, op, options)) first_with.try_emplace(quirk, ref);
  });
  for (const auto& [quirk, ref] : first_with) {
    const std::string text = fmt::format("at {}, the executor {}", plan.path_of(ref), quirk);
    bool is_mentioned = false;
    for (Finding& finding : findings.all()) {
      if (finding.severity != Severity::error || finding.kind == Kind::runtime_limit ||
          finding.kind == Kind::bad_structure || finding.kind == Kind::loader_mismatch || is_hazard(finding.kind))
        continue;
      finding.details.push_back(text);
      is_mentioned = true;
    }
    if (!is_mentioned)
      findings.add({.kind = Kind::assumed, .severity = Severity::note, .message = text, .line = plan.op(ref).line});
  }
}

}  // namespace chunkproof::mscclpp
