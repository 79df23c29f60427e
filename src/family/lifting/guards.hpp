// Finds a short guard that tells two sets of points apart.
#pragma once

#include "family/lifting/values.hpp"

namespace chunkproof::family::lifting {

/// The text of a guard that holds at each of `inside` and none of `outside`, and is empty if `outside` is. It may
/// compare the variables, simple terms of them and `hints`. Its constants are small, so that it cannot list the sizes.
std::optional<std::string> fit_guard(const std::vector<Values>& inside, const std::vector<Values>& outside,
                                     const Scope& scope, const std::vector<Expression>& hints);

}  // namespace chunkproof::family::lifting
