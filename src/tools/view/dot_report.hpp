// Results as one Graphviz graph: the wait cycle of a hang, the two accesses of a race, or a reduction tree.
#pragma once

#include <string>
#include <vector>

#include "core/result.hpp"
#include "tools/view/view.hpp"

namespace chunkproof::view {

/// Needs a view for each result.
std::string dot_report(const std::vector<Result>& results, const std::vector<view::View>& views);

}  // namespace chunkproof::view
