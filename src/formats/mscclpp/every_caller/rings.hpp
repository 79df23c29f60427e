// A pipeline that goes round in a reused scratch computes what it would with room for all rounds, provided that all
// accesses of one round come before any of the round that takes its place. Order that holds between two rounds also
// holds with more rounds between them (see rounds.hpp), so it is tried at short distances first.
#pragma once

#include "formats/mscclpp/every_caller/rounds.hpp"
#include "formats/mscclpp/task.hpp"
#include "obligations/obligations.hpp"

namespace chunkproof::mscclpp {

/// Nothing if no pipeline catches up with itself, or none goes round at all. Otherwise why a round may use a window
/// that an earlier one is not done with, or that overlaps another in part.
std::optional<std::string> doubt_about_rings(const PlanTask& task, const RoundSurvey& survey,
                                             obligations::Obligations& engine);

}  // namespace chunkproof::mscclpp
