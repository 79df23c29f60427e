// Results for a CI system's view of tests: a test case for each file, which holds its text report.
#pragma once

#include <string>
#include <vector>

#include "core/result.hpp"

namespace chunkproof::report {

std::string junit_report(const std::vector<Result>& results);

}  // namespace chunkproof::report
