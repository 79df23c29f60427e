// What `optimize` and `tune` did. `topology` names what the costs are for.
#pragma once

#include <string>
#include <vector>

#include "tools/optimize/optimize.hpp"
#include "tools/optimize/tune.hpp"

namespace chunkproof::optimize {

std::string optimization_text(const Optimization& optimization, const std::string& topology);
std::string optimization_json(const Optimization& optimization, const std::string& topology);

/// `others` are the schedules that the directory already held.
std::string tuning_text(const Tuning& tuning, const std::string& topology, const std::vector<std::string>& others);
std::string tuning_json(const Tuning& tuning, const std::string& topology, const std::vector<std::string>& others);

}  // namespace chunkproof::optimize
