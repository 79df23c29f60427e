#include "formats/msccl/narrator.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "formats/msccl/machine.hpp"
#include "formats/msccl/open_sends.hpp"

namespace chunkproof::msccl {
namespace {

/// Whether the output holds another chunk of a rank in place of the one that it needs.
bool is_displaced(const SumFault& fault, const Layout& layout) {
  const SumDifference wrong = difference(fault.expected, fault.found);
  return !wrong.lost.empty() &&
         std::ranges::any_of(wrong.foreign, [&](CellId cell) { return layout.initial_content(cell).has_value(); });
}

/// Whether each block has a twin with the same peers and types, as replication leaves them.
bool looks_replicated(const Gpu& gpu) {
  std::map<std::tuple<std::optional<Rank>, std::optional<Rank>, std::vector<StepType>>, std::set<Channel>> twins;
  for (const Block& block : gpu.blocks) {
    std::vector<StepType> types;
    std::ranges::transform(block.steps, std::back_inserter(types), &Step::type);
    twins[{block.send_peer, block.receive_peer, std::move(types)}].insert(block.channel);
  }
  return std::ranges::all_of(twins, [](const auto& twin) { return twin.second.size() > 1; });
}

}  // namespace

ShownStep ScheduleNarrator::show(StepRef step, std::string text) const {
  return shown(schedule_, step, std::move(text));
}

std::unique_ptr<Interpreter> ScheduleNarrator::interpreter(const Counterexample& run) const {
  if (run.fifos.has_open_sends) return OpenSends::interpreter(schedule_, layout_);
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
    return "split it into steps of cnt=\"1\", or go through scratch: a step handles its chunks at once";
  const std::vector<EventId> past = run.past_of(graph.last_of_step(first), graph.edges);
  if (std::ranges::any_of(past, [&](EventId event) { return graph.step(event) == waiter; })) {
    return "use separate chunks, or unfuse the step: a dependency in this order would close a wait cycle";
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
    const bool lacks_a_copy = layout_.placement() == Placement::out_of_place && fault.expected.size() == 1 &&
                              layout_.location(fault.source).rank == layout_.location(fault.found.front().source).rank;
    return has_copies && lacks_a_copy ? "write each <copy> element as a cpy step: they do nothing in any runtime" : "";
  }
  const Step& wrong = schedule_.step(graph.step(*fault.first_wrong));
  const Rank rank = graph.step(*fault.first_wrong).rank;
  const std::int32_t lane = graph[*fault.first_wrong].lane;
  if (fault.stray && wrong.effects().receives && wrong.effects().reads_src && wrong.effects().writes_dst &&
      graph[*fault.stray].cell == layout_.cell(rank, wrong.dst + lane) && wrong.src != wrong.dst) {
    return fmt::format("point the src of {} at {}: {} adds the chunk at src, not at dst, and so overwrites {}",
                       step_text(graph.step(*fault.first_wrong)), operand_text(wrong.dst, wrong.count),
                       step_type_names[wrong.type], source);
  }
  if (wrong.effects().receives && !wrong.effects().reads_src && !fault.stray &&
      rank == layout_.location(fault.source).rank && fault.expected.size() > 1 &&
      times_in(fault.found, fault.source) == 0) {
    return fmt::format("make {} an {}: it passes on what it receives without adding {}",
                       step_text(graph.step(*fault.first_wrong)), wrong.effects().sends ? "rrs or rrcs" : "rrc",
                       source);
  }
  if (!is_displaced(fault, layout_)) return "";
  const auto forwards = [&](EventId event) { return schedule_.step(graph.step(event)).type == StepType::rcs; };
  if (fault.found.size() == 1 && std::ranges::any_of(fault.shown, forwards)) {
    return "correct the offsets, or unfuse an rcs that was to send on other chunks than it receives "
           "(instr_fusion=False)";
  }
  constexpr const char* correct = "correct the offsets of these steps, or the order of their sends and receives";
  if (!looks_replicated(schedule_.gpus[rank.index()])) return correct;
  const auto has_other_count = [&](EventId event) { return schedule_.step(graph.step(event)).count != wrong.count; };
  if (std::ranges::any_of(fault.shown, has_other_count))
    return "use one cnt, or instances=1: interleaved replication has steps of different cnt disagree on their chunks";
  return fmt::format("{}; or use instances=1, since batched replication shifts a buffer that ranks share", correct);
}

}  // namespace chunkproof::msccl
