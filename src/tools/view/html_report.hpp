// Results as one web page that needs nothing else. The page's own files are in page/.
#pragma once

#include <string>
#include <vector>

#include "core/result.hpp"
#include "tools/view/view.hpp"

namespace chunkproof::view {

/// Needs a view for each result.
std::string html_report(const std::vector<Result>& results, const std::vector<view::View>& views);

}  // namespace chunkproof::view
