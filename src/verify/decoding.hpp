// From events back to the schedule's own steps.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "events/event_graph.hpp"
#include "findings/finding.hpp"

namespace chunkproof {

/// `events`, a run's beginning, as actions. A step whose remaining events come in one piece is one action.
Trace trace_of(const Schedule& schedule, const EventGraph& graph, std::span<const EventId> events);

/// A load or store as a single operation.
Action access_action(const EventGraph& graph, EventId access);

/// The chunk that a load or store touches, under the name that its step uses.
Operand accessed_chunk(const Schedule& schedule, const EventGraph& graph, EventId access);

/// What one lane of a step does, such as "adds i[3] to rank 0's chunk, sends to rank 2".
std::string lane_text(const Schedule& schedule, StepRef ref, std::int32_t lane);

/// Cuts `steps` down to what fits a screen, keeping both ends and the surroundings of the first wrong step.
void shorten(std::vector<ShownStep>& steps);

}  // namespace chunkproof
