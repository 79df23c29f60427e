// Checks that need one step or block at a time.
#pragma once

#include "core/findings.hpp"
#include "core/layout.hpp"
#include "formats/msccl/schedule.hpp"

namespace chunkproof::msccl {

/// Reports ids, peers and channels that cannot be. False if the schedule then has no meaning to analyse.
bool check_structure(const Schedule& schedule, Findings& findings);

/// Reports used operands past their buffers' real sizes. False if there is one.
bool check_bounds(const Schedule& schedule, const Layout& layout, Findings& findings);

}  // namespace chunkproof::msccl
