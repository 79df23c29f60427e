// Where many waits are missing, no single one mends a sum, so trying them one by one cannot tell which way a race
// should go. One run that leaves every output right tells that for all races at once.
#pragma once

#include "tools/repair/diagnosis.hpp"

namespace chunkproof::repair {

/// Waits that order every race as such a run does; none if Z3 finds no run within a fixed effort. Needs the level
/// `data`. Some of them may imply others.
std::vector<Edit> waits_of_a_right_run(const Diagnosis& diagnosis);

}  // namespace chunkproof::repair
