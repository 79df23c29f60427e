#include "verify/decoding.hpp"

#include <algorithm>
#include <utility>

namespace chunkproof {

Action access_action(const EventGraph& graph, EventId access) {
  const Event& event = graph[access];
  const Operation load = event.operand == 0 ? Operation::load_src : Operation::load_dst;
  return {graph.step(access), Action::Part{event.kind == EventKind::store ? Operation::store : load, event.lane}};
}

Operand accessed_chunk(const Schedule& schedule, const EventGraph& graph, EventId access) {
  const Action action = access_action(graph, access);
  const Step& step = schedule.step(action.step);
  return (action.part->operation == Operation::load_src ? step.src : step.dst) + action.part->lane;
}

Trace trace_of(const Schedule& schedule, const EventGraph& graph, std::span<const EventId> events) {
  // A step is over with its last operation, so the joins around its lanes are not actions.
  const auto is_action = [&](EventId event) {
    return graph[event].kind != EventKind::join || schedule.step(graph.step(event)).lanes() == 0;
  };
  std::vector<std::int32_t> left(graph.origins.size());
  for (EventId event(0); event.index() < graph.events.size(); ++event.value) {
    if (is_action(event)) ++left[graph[event].origin.index()];
  }

  Trace trace;
  std::size_t piece = 0;
  EventId previous;
  for (const EventId id : events) {
    if (!is_action(id)) continue;
    const Event& event = graph[id];
    const StepRef step = graph.step(id);
    // A whole step stands for its lanes in ascending order, which matters where they race with one another.
    if (trace.empty() || trace.back().step != step || id < previous) piece = trace.size();
    previous = id;
    if (--left[event.origin.index()] == 0) {
      trace.resize(piece);
      trace.push_back({step});
    } else if (event.kind == EventKind::transfer) {
      const Effects effects = schedule.step(step).effects();
      if (effects.receives) trace.push_back({step, Action::Part{Operation::receive, event.lane}});
      if (effects.sends) trace.push_back({step, Action::Part{Operation::send, event.lane}});
    } else {
      trace.push_back(access_action(graph, id));
    }
  }
  return trace;
}

std::string lane_text(const Schedule& schedule, StepRef ref, std::int32_t lane) {
  const Block& block = schedule.block(ref);
  const Step& step = schedule.step(ref);
  const Effects effects = step.effects();
  const auto name = [&](Operand operand) {
    return operand_text(operand + lane) + (step.count > 1 ? " of " + operand_text(operand, step.count) : "");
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

void shorten(std::vector<ShownStep>& steps) {
  constexpr std::ptrdiff_t most = 9;
  if (std::ssize(steps) <= most) return;
  const auto wrong = std::ranges::find_if(steps, &ShownStep::first_wrong);
  const std::ptrdiff_t focus = wrong == steps.end() ? 4 : wrong - steps.begin();
  std::vector<ShownStep> kept;
  std::uint32_t skipped = 0;
  for (std::ptrdiff_t index = 0; index < std::ssize(steps); ++index) {
    if (index < 2 || index >= std::ssize(steps) - 2 || (index >= focus - 2 && index <= focus + 1)) {
      kept.push_back(std::move(steps[static_cast<std::size_t>(index)]));
      kept.back().skipped_before = std::exchange(skipped, 0);
    } else {
      ++skipped;
    }
  }
  steps = std::move(kept);
}

}  // namespace chunkproof
