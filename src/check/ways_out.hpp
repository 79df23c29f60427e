// Goes on behind errors that options lift, so that one result names all that a proof needs.
#pragma once

#include <functional>

#include "core/options.hpp"
#include "core/result.hpp"

namespace chunkproof::check {

/// If each error of `decide` has a way out, decides again under those options. The result then has the errors of both,
/// and all else of the second.
Result with_ways_out(const CheckOptions& options, const std::function<Result(const CheckOptions&)>& decide);

}  // namespace chunkproof::check
