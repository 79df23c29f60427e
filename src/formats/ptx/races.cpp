// The order of a recording leaves out what a wait knows of "this write or that one". So two accesses that it does not
// order are a race only once a run has both as the next thing to happen.
#include <algorithm>

#include "formats/ptx/narrator.hpp"

namespace chunkproof::ptx {
namespace {

std::string actor_text(const Record& record) {
  if (record.kind != Record::Kind::order) return record.place();
  return record.is_order(Order::Kind::copy) ? "a copy" : "the caller";
}

/// Atomics are meant to meet others, and which comes first may not matter.
bool is_meant_to_meet(const Record& one, const Record& other) {
  return one.instruction != nullptr && other.instruction != nullptr && one.instruction->is_strong() &&
         other.instruction->is_strong() &&
         (one.instruction->opcode == Opcode::atomic || other.instruction->opcode == Opcode::atomic);
}

bool is_caller(const Record& record) {
  return record.kind == Record::Kind::order && !record.is_order(Order::Kind::copy);
}

std::string missing_order(const Host& host, const Record& one, const Record& other) {
  if (is_caller(one) || is_caller(other)) {
    const Record& caller = is_caller(one) ? one : other;
    const Record& thread = is_caller(one) ? other : one;
    const bool comes_too_early = thread.order->call > caller.order->call ||
                                 (thread.order->call == caller.order->call && caller.is_order(Order::Kind::enter));
    return comes_too_early ? "begin the kernel with a barrier among the ranks, since a peer may not have begun the call"
                           : "end the kernel with a barrier among the ranks that each block joins after a "
                             "__syncthreads(), since a peer may have returned";
  }
  if (one.order->call != other.order->call) {
    return "keep a call from memory that a peer's last call still uses: let two buffers of a fixed size take turns, or "
           "end the kernel with a barrier among the ranks";
  }
  if (host.distance(one.actor, other.actor) != Scope::cta) {
    return "let one wait for a flag that is set after the other, with a __syncthreads() before the thread that sets it "
           "and after the one that waits; a block knows only of the blocks that it has waited for";
  }
  const auto warp_of = [&](const Record& record) {
    return (record.actor.value - host.block_of(record.actor).value) / limits::threads_in_warp;
  };
  if (warp_of(one) != warp_of(other)) return "put a __syncthreads() between them";
  std::string advice =
      "put a __syncwarp() or a __syncthreads() between them, since the threads of a warp can drift apart";
  if (!host.assumes_convergence && one.instruction != other.instruction)
    advice +=
        "; if one comes right after a barrier and you count on its warp being together there, add \"assume\": "
        "[\"converged\"]";
  return advice;
}

std::string advice_on(const Host& host, const Record& one, const Record& other) {
  const auto is_replayed = [&](const Record& record) { return host.call(record.order->call).replay > 1; };
  std::vector<std::string> cures;
  if (one.order->is_overlapped || other.order->is_overlapped)
    cures.emplace_back(
        "let the next kernel make its griddepcontrol.wait before it signals a peer or uses this memory, and set "
        "\"overlap\": false if it is launched without programmatic stream serialisation");
  if (is_replayed(one) || is_replayed(other))
    cures.emplace_back(
        "keep tickets and the choice of a buffer in device memory, since each replay of a graph has the arguments that "
        "it was captured with");
  cures.push_back(missing_order(host, one, other));
  return join(cures, "; or else ");
}

class Trial {
 public:
  Trial(const KernelNarrator& narrator, Conflict race) : narrator_(narrator), events_(narrator.events()), race_(race) {}

  /// A run after which both can come next. It is the past of the two, or all that can happen while both are held.
  std::optional<Counterexample> run(const EventGraph& graph, const Linearization& order) const {
    Counterexample past = narrator_.run_of(graph, order.past_of(std::array{race_.earlier, race_.later}, graph.edges));
    if (ends_in_race(past)) return past;
    const auto is_one_of_both = [&](Delay action) {
      return action == delay_of(events_.record_of(race_.earlier)) || action == delay_of(events_.record_of(race_.later));
    };
    Counterexample held = narrator_.run_before(setup_record);
    narrator_.fresh_interpreter()->follow({.is_held = is_one_of_both, .overlaps = true}, &held.trace);
    return ends_in_race(held) ? std::optional(std::move(held)) : std::nullopt;
  }

  /// Says what an output holds that the order changes: the element that is raced for, or else the first.
  void compare_orders(Finding& finding) const {
    const std::unique_ptr<KernelInterpreter> one = finish(finding.counterexample->trace);
    const std::unique_ptr<KernelInterpreter> other = finish(finding.counterexample->other_trace);
    if (!one->machine().has_ended() || !other->machine().has_ended()) {
      const bool is_either = one->machine().has_ended() == other->machine().has_ended();
      finding.details = {fmt::format("in {} the run does not reach its end", is_either ? "either order"
                                                                             : one->machine().has_ended()
                                                                                 ? "the other order"
                                                                                 : "the order below")};
      return;
    }
    const Layout& layout = events_.cells().layout();
    const auto text = [&](const std::optional<Sum>& sum) { return sum ? sum_text(*sum, layout, 4) : "garbage"; };
    const std::optional<GlobalAddress> raced =
        narrator_.host().global(events_.cells().piece_of(*events_[race_.later].cell)->address);
    const std::int64_t element = raced && raced->allocation <= output_allocation
                                     ? raced->offset / narrator_.host().element_bytes(raced->allocation)
                                     : -1;
    std::optional<Location> changed;
    for (Location output{Rank(0), {Buffer::output, 0}}; output.rank.value < layout.ranks(); ++output.rank.value) {
      for (output.chunk.offset = 0; layout.contains(output.rank, output.chunk); ++output.chunk.offset) {
        const CellId cell = layout.cell(output.rank, output.chunk);
        const bool is_same_element = layout.in_chunks(output).chunk.offset == element;
        if (one->sum_in(cell) != other->sum_in(cell) && (!changed || is_same_element)) changed = output;
      }
    }
    if (!changed) return;
    const CellId cell = layout.cell(changed->rank, changed->chunk);
    finding.reaches_output = Reach::yes;
    finding.details = {fmt::format("in the order below, {} of rank {} ends as {}", layout.output_text(*changed),
                                   changed->rank, text(one->sum_in(cell))),
                       "in the other order it ends as " + text(other->sum_in(cell))};
  }

 private:
  bool ends_in_race(Counterexample& run) const {
    const Action first = events_.action_of(race_.earlier);
    const Action second = events_.action_of(race_.later);
    run.other_trace = run.trace;
    run.trace.insert(run.trace.end(), {first, second});
    run.other_trace.insert(run.other_trace.end(), {second, first});
    return replay_race(*narrator_.fresh_interpreter(), run.trace).has_value();
  }

  std::unique_ptr<KernelInterpreter> finish(const Trace& trace) const {
    std::unique_ptr<KernelInterpreter> machine = narrator_.fresh_interpreter();
    // The first access may keep a wait from ending, and the run then goes on without that.
    for (const Action& action : trace) machine->perform(action);
    machine->run(nullptr, nullptr);
    return machine;
  }

  const KernelNarrator& narrator_;
  const Events& events_;
  Conflict race_;
};

}  // namespace

std::string KernelNarrator::group_of(const EventGraph& graph, Conflict race) const {
  const auto name = [&](EventId event) {
    const ShownStep step = show(graph.step(event), "");
    return fmt::format("{} {}:{}", step.type, step.file, step.line);
  };
  return std::min(name(race.earlier), name(race.later)) + " " + std::max(name(race.earlier), name(race.later));
}

Narrator::RaceWords KernelNarrator::word_race(const EventGraph& graph, const Linearization& /*run*/, EventId first,
                                              EventId second) const {
  const auto who = [&](EventId event) {
    const Record& record = events_.record_of(event);
    const StepRef step = graph.step(event);
    std::string name = fmt::format("{}rank {}", is_caller(record) ? "the caller of " : "", step.rank);
    if (step.block != caller_block && graph.step(first).rank == graph.step(second).rank)
      name = fmt::format("thread {} of block {}", step.thread, step.block);
    return fmt::format("{} {} it in call {}", name, graph[event].writes() ? "writes" : "reads", record.order->call + 1);
  };
  return {
      fmt::format("nothing orders two uses of {}: {}, and {}", cell_text(*graph[first].cell), who(first), who(second)),
      advice_on(host(), events_.record_of(first), events_.record_of(second))};
}

Narrator::RaceTrial KernelNarrator::try_race(const EventGraph& graph, const Linearization& run, Conflict race) const {
  const Record& one = events_.record_of(race.earlier);
  const Record& other = events_.record_of(race.later);
  const std::string pair =
      fmt::format("{} and {} use {}", actor_text(one), actor_text(other), cell_text(*graph[race.later].cell));
  if (is_meant_to_meet(one, other)) {
    return {.doubt =
                pair +
                " in an order that may vary from run to run, as at a lock; chunkproof follows atomics only if they "
                "are ordered, or are additions"};
  }
  const Trial trial(*this, race);
  std::optional<Counterexample> runs = trial.run(graph, run);
  if (!runs)
    return {.doubt = pair +
                     ", and neither an order nor a race could be shown; let each wait need one particular write, and "
                     "no thread exit before the barrier that should order its accesses"};

  RaceWords words = word_race(graph, run, race.earlier, race.later);
  const Action first = events_.action_of(race.earlier);
  Finding finding{.message = std::move(words.message),
                  .advice = std::move(words.advice),
                  .steps = {show_lane(first), show_lane(events_.action_of(race.later))},
                  .placement = events_.cells().layout().placement(),
                  .location = accessed(first),
                  .reaches_output = Reach::undecided,
                  .counterexample = std::move(runs)};
  // The race stands, whatever becomes of the runs behind it.
  attempt([&] { trial.compare_orders(finding); });
  return {std::move(finding)};
}

}  // namespace chunkproof::ptx
