#include "formats/ptx/narrator.hpp"

#include <algorithm>
#include <filesystem>

#include "formats/ptx/source_lines.hpp"

namespace chunkproof::ptx {
namespace {

constexpr std::array<std::string_view, setup_step + 1> order_types{"caller", "launch", "launch", "end",
                                                                   "copy",   "caller", "caller", "setup"};

constexpr std::array<std::string_view, setup_step + 1> order_texts{"the caller fills its buffers",
                                                                   "the kernel begins",
                                                                   "the kernel begins early",
                                                                   "the kernel ends",
                                                                   "the stream copies",
                                                                   "the caller takes its output",
                                                                   "the caller uses its buffers for something else",
                                                                   "memory gets its first content"};

}  // namespace

std::unique_ptr<KernelInterpreter> KernelNarrator::fresh_interpreter() const {
  return std::make_unique<KernelInterpreter>(events_.recording(), events_.cells());
}

ShownStep KernelNarrator::show(StepRef step, std::string text) const {
  if (step.block == caller_block)
    return {
        .ref = step, .type = std::string(order_types[static_cast<std::size_t>(step.step)]), .text = std::move(text)};
  const auto [kernel, instruction] = library_.steps().at(step.step);
  const SourcePlace place = place_of(*kernel, *instruction);
  const std::filesystem::path ptx = kernel->module->path;
  if (const std::string inlining = inlining_text(*kernel, *instruction); !inlining.empty())
    text += fmt::format(" ({})", inlining);
  return {.ref = step,
          .line = place.line,
          .type = instruction->opcode == Opcode::unmodelled ? "" : instruction->name,
          .text = std::move(text),
          .file = (place.file.empty() ? ptx : ptx.parent_path() / place.file).lexically_normal().string()};
}

std::string KernelNarrator::cell_text(CellId cell) const {
  const Layout& layout = events_.cells().layout();
  const Location location = layout.location(cell);
  if (location.chunk.buffer == Buffer::scratch)
    return fmt::format("{} of rank {}", layout.text_of(location), location.rank);
  return fmt::format("{} element {}", buffer_words[location.chunk.buffer], layout.in_chunks(location).chunk.offset);
}

std::string KernelNarrator::call_text(std::int32_t call) const {
  const std::int32_t replay = host().call(call).replay;
  return fmt::format("call {}{}", call + 1, replay == 0 ? "" : fmt::format(", replay {} of its graph", replay));
}

std::string KernelNarrator::lane_text(const Action& action) const {
  const bool is_order = action.step.block == caller_block;
  std::string text(is_order ? order_texts[static_cast<std::size_t>(action.step.step)] : "goes on");
  if (is_order && action.step.step == setup_step) return text;
  if (action.part) {
    const bool polls = !is_order && library_.steps().at(action.step.step).instruction->is_poll();
    std::string_view verb = action.part->operation == Operation::claim ? "uses" : "writes";
    if (action.part->operation == Operation::load_src) verb = polls ? "polls" : "reads";
    const CellId cell(action.part->lane);
    // The caller takes an input from its own copy only to write it.
    if (events_.cells().layout().initial_content(cell)) verb = "provides";
    if (action.part->operation == Operation::spoil) verb = "overwrites";
    text = fmt::format("{} {}", verb, cell_text(cell));
  }
  const bool is_after_last = is_order && action.step.step == static_cast<std::int32_t>(Order::Kind::reclaim);
  return fmt::format("{} {} {}", text, is_after_last ? "after" : "in", call_text(action.call));
}

Location KernelNarrator::accessed(const Action& action) const {
  const Layout& layout = events_.cells().layout();
  return layout.in_chunks(layout.location(CellId(action.part->lane)));
}

bool KernelNarrator::does_something(const EventGraph& /*graph*/, EventId event) const {
  const RecordId record = events_[event].record;
  return events_[event].role != Events::Lane::Role::order || events_.first(record) == events_.last(record);
}

Counterexample KernelNarrator::run_before(RecordId end) const {
  const Recording& recording = events_.recording();
  Counterexample run = Counterexample::in(recording.setting());
  for (RecordId id(1); id < end; ++id.value) run.trace.push_back(ptx::action_of(host(), recording[id]));
  return run;
}

// A wait that any of several writes can end has an edge from none of them. The events before it are then no run by
// themselves, and the recording takes their place.
Counterexample KernelNarrator::run_of(const EventGraph& /*graph*/, std::span<const EventId> events) const {
  Counterexample run = Counterexample::in(events_.recording().setting());
  RecordId latest = setup_record;
  for (const EventId event : events) {
    const RecordId id = events_[event].record;
    if (id == setup_record || event != events_.last(id)) continue;
    run.trace.push_back(ptx::action_of(host(), events_.record_of(event)));
    latest = std::max(latest, id);
  }
  const std::unique_ptr<KernelInterpreter> machine = fresh_interpreter();
  if (std::ranges::all_of(run.trace, [&](const Action& action) { return machine->perform(action); })) return run;
  return run_before(RecordId(latest.value + 1));
}

// With a last block, the graph leaves out some of what a thread has done before.
Counterexample KernelNarrator::run_until(const EventGraph& graph, std::span<const EventId> past, EventId next) const {
  return events_.recording().launches_with_last_block.empty() ? run_of(graph, past) : run_before(events_[next].record);
}

std::string KernelNarrator::likely_cause(const EventGraph& /*graph*/, const SumFault& fault) const {
  const Layout& layout = events_.cells().layout();
  const bool is_redirected = host().global(host().calls.front().outputs.front())->allocation != output_allocation;
  if (!fault.last_store && is_redirected &&
      events_.recording().machine->world().memory.written()[output_allocation.index()])
    return "pass the kernel the address that \"output\" gives; in \"args\", the name output still means the allocation";
  if (!fault.last_store)
    return "cover every element: look at a count that the vectors, the threads or the ranks do not divide, and at the "
           "launch file's \"grid\" and \"args\"";
  const auto call_of = [&](CellId input) { return layout.cutting().part_at(layout.location(input).chunk.offset).call; };
  const auto is_of_other_call = [&](const Term& term) {
    return layout.initial_content(term.source) && call_of(term.source) != call_of(fault.expected.front().source);
  };
  if (std::ranges::any_of(fault.found, is_of_other_call))
    return "let each call wait for its own data: a flag or a ticket must differ from that of the last call, also when "
           "a graph replays its arguments";
  return "correct the index, or the bounds of the loop over the ranks, at these lines";
}

std::string KernelNarrator::advice_on_undefined_read() const {
  return "correct the index, or write it first; if the host clears this memory, give its allocation \"fill\": 0";
}

}  // namespace chunkproof::ptx
