// MSCCL XML to a schedule.
#pragma once

#include <string>

#include "formats/msccl/schedule.hpp"

namespace chunkproof::msccl {

/// Takes whatever has one plain meaning, even where a runtime would not; `oddities` lists those places.
/// Throws InputError for the rest. Ids, peers and offsets are not judged here.
Schedule read_xml(std::string text);

}  // namespace chunkproof::msccl
