#include "formats/msccl/narrator.hpp"

#include <algorithm>
#include <utility>

#include "formats/msccl/machine.hpp"

namespace chunkproof::msccl {
namespace {

/// Whether the output holds another chunk of a rank in place of the one that it needs.
bool is_displaced(const SumFault& fault, const Layout& layout) {
  const SumDifference wrong = difference(fault.expected, fault.found);
  return !wrong.lost.empty() &&
         std::ranges::any_of(wrong.foreign, [&](CellId cell) { return layout.initial_content(cell).has_value(); });
}

}  // namespace

ShownStep ScheduleNarrator::show(StepRef step, std::string text) const {
  return shown(schedule_, step, std::move(text));
}

std::unique_ptr<Interpreter> ScheduleNarrator::interpreter(const Counterexample& run) const {
  return std::make_unique<Machine>(schedule_, layout_, run.fifos);
}

// A step is over with its last operation, so the joins around its lanes are not actions.
bool ScheduleNarrator::does_something(const EventGraph& graph, EventId event) const {
  return graph[event].kind != EventKind::join || schedule_.step(graph.step(event)).lanes() == 0;
}

Action ScheduleNarrator::action_of(const EventGraph& graph, EventId event) const {
  const Operation load = graph[event].operand == 0 ? Operation::load_src : Operation::load_dst;
  return {graph.step(event), Action::Part{graph[event].writes() ? Operation::store : load, graph[event].lane}};
}

Location ScheduleNarrator::accessed(const Action& action) const {
  const Step& step = schedule_.step(action.step);
  return {action.step.rank, (action.part->operation == Operation::load_src ? step.src : step.dst) + action.part->lane};
}

Counterexample ScheduleNarrator::run_of(const EventGraph& graph, std::span<const EventId> events) const {
  std::vector<std::int32_t> left(graph.origins.size());
  for (EventId event(0); event.index() < graph.events.size(); ++event.value) {
    if (does_something(graph, event)) ++left[graph[event].origin.index()];
  }

  Trace trace;
  std::size_t piece = 0;
  EventId previous;
  for (const EventId id : events) {
    if (!does_something(graph, id)) continue;
    const Event& event = graph[id];
    const StepRef step = graph.step(id);
    // A whole step stands for its lanes in ascending order, which matters where they race with one another.
    if (trace.empty() || trace.back().step != step || id < previous) piece = trace.size();
    previous = id;
    if (--left[event.origin.index()] == 0) {
      trace.resize(piece);
      trace.push_back({step});
    } else if (event.kind == EventKind::transfer) {
      const Effects effects = schedule_.step(step).effects();
      if (effects.receives) trace.push_back({step, Action::Part{Operation::receive, event.lane}});
      if (effects.sends) trace.push_back({step, Action::Part{Operation::send, event.lane}});
    } else {
      trace.push_back(action_of(graph, id));
    }
  }
  return {.trace = std::move(trace)};
}

std::string ScheduleNarrator::lane_text(const Action& action) const {
  const Block& block = schedule_.block(action.step);
  const Step& step = schedule_.step(action.step);
  const Effects effects = step.effects();
  const auto name = [&](Operand operand) {
    return operand_text(operand + action.part->lane) +
           (step.count > 1 ? " of " + operand_text(operand, step.count) : "");
  };
  if (step.lanes() == 0) return "moves nothing";
  if (step.type == StepType::s) return fmt::format("sends {} to rank {}", name(step.src), *block.send_peer);
  if (step.type == StepType::cpy) return fmt::format("copies {} to {}", name(step.src), name(step.dst));
  if (step.type == StepType::re) return fmt::format("adds {} to {}", name(step.src), name(step.dst));
  std::string text = fmt::format("receives from rank {}", *block.receive_peer);
  if (effects.reads_src) text += ", adds " + name(step.src);
  if (effects.writes_dst) text += ", stores in " + name(step.dst);
  if (effects.sends) text += fmt::format(", {} to rank {}", effects.reads_src ? "sends" : "forwards", *block.send_peer);
  return text;
}

std::string ScheduleNarrator::group_of(const EventGraph& graph, Conflict race) const {
  const std::string_view one = step_type_names[schedule_.step(graph.step(race.earlier)).type];
  const std::string_view other = step_type_names[schedule_.step(graph.step(race.later)).type];
  return fmt::format("{} {}", std::min(one, other), std::max(one, other));
}

Narrator::RaceWords ScheduleNarrator::word_race(const EventGraph& graph, const Linearization& run, EventId first,
                                                EventId second) const {
  return {race_message(action_of(graph, first), action_of(graph, second)), race_advice(graph, run, first, second)};
}

std::string ScheduleNarrator::race_message(const Action& first, const Action& second) const {
  const auto verb = [](const Action& access) {
    return access.part->operation == Operation::store ? "writes" : "reads";
  };
  const std::string one = operand_text(accessed(first).chunk);
  const std::string other = operand_text(accessed(second).chunk);
  if (first.step == second.step)
    return fmt::format("{} has src and dst ranges that overlap at {}", step_text(first.step), one);
  std::string text = fmt::format("on rank {}, block {} {} {} and block {} {} {} in no fixed order", first.step.rank,
                                 first.step.block, verb(first), one, second.step.block, verb(second), other);
  return one == other ? text : text + "; in place, these are the same memory";
}

std::string ScheduleNarrator::race_advice(const EventGraph& graph, const Linearization& run, EventId first,
                                          EventId second) const {
  const StepRef publisher = graph.step(first);
  const StepRef waiter = graph.step(second);
  if (publisher == waiter)
    return "a step handles its chunks at once: split it into steps of cnt=\"1\", or go through scratch";
  const std::vector<EventId> past = run.past_of(graph.last_of_step(first), graph.edges);
  if (std::ranges::any_of(past, [&](EventId event) { return graph.step(event) == waiter; })) {
    return "a dependency in this order would close a wait cycle: use separate chunks, or unfuse the step";
  }
  std::string text = fmt::format("give block {} step {} depid=\"{}\" deps=\"{}\"", waiter.block, waiter.step,
                                 publisher.block, publisher.step);
  const std::optional<Wait> wait = schedule_.step(waiter).wait;
  if (wait && wait->block != publisher.block) text += ", on a nop before it since it already waits";
  if (!schedule_.step(publisher).publishes) {
    text += fmt::format(", and block {} step {} hasdep=\"1\"", publisher.block, publisher.step);
  }
  return text;
}

std::string ScheduleNarrator::likely_cause(const EventGraph& graph, const SumFault& fault) const {
  const std::string source = source_text(fault.source, layout_);
  if (!fault.last_store) {
    const bool has_copies = std::ranges::count(schedule_.oddities, Oddity::Effect::copy_element, &Oddity::effect) > 0;
    return has_copies ? "<copy> elements do nothing in any runtime: write each as a cpy step" : "";
  }
  const Step& wrong = schedule_.step(graph.step(*fault.first_wrong));
  const Rank rank = graph.step(*fault.first_wrong).rank;
  const std::int32_t lane = graph[*fault.first_wrong].lane;
  if (fault.stray && wrong.effects().receives && wrong.effects().reads_src && wrong.effects().writes_dst &&
      graph[*fault.stray].cell == layout_.cell(rank, wrong.dst + lane) && wrong.src != wrong.dst) {
    return fmt::format(
        "{} adds the chunk at src, not at dst, and so overwrites {}: point src at {} (MSCCLang puts "
        "the sender's location there)",
        step_type_names[wrong.type], source, operand_text(wrong.dst, wrong.count));
  }
  if (wrong.effects().receives && !wrong.effects().reads_src && !fault.stray &&
      rank == layout_.location(fault.source).rank && fault.expected.size() > 1 &&
      times_in(fault.found, fault.source) == 0) {
    return fmt::format("{} passes on what it receives without adding {}: it may have to be {}",
                       step_type_names[wrong.type], source, wrong.effects().sends ? "rrs or rrcs" : "rrc");
  }
  if (!is_displaced(fault, layout_)) return "";
  const auto forwards = [&](EventId event) { return schedule_.step(graph.step(event)).type == StepType::rcs; };
  if (fault.found.size() == 1 && std::ranges::any_of(fault.shown, forwards)) {
    return "check the offsets; an rcs forwards just what it receives, so if other chunks were to be sent on, unfuse "
           "it (instr_fusion=False)";
  }
  const auto has_other_count = [&](EventId event) { return schedule_.step(graph.step(event)).count != wrong.count; };
  if (std::ranges::any_of(fault.shown, has_other_count)) {
    return "steps of different cnt disagree on which chunk is which, as interleaved replication makes them: use one "
           "cnt, or instances=1";
  }
  return "the chunk index is off: check the offsets and the order of sends and receives; batched replication does "
         "this to a buffer that is divided among ranks";
}

}  // namespace chunkproof::msccl
