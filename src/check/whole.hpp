// --engine whole: the definition of a right schedule, put to Z3 as it stands. Every event has a time, and nothing is
// sliced. Both questions throw Undecided past their limits.
#pragma once

#include "check/model.hpp"
#include "ir/case.hpp"
#include "ir/query_log.hpp"

namespace chunkproof::check {

bool whole_has_cycle(const Case& lowered, QueryLog& queries);

/// Whether some interleaving reverses two conflicting accesses or leaves a wrong output. Needs a fixed matching.
bool whole_can_go_wrong(const Model& model, QueryLog& queries);

}  // namespace chunkproof::check
