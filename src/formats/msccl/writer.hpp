// A schedule as MSCCL XML, spelled so that the runtimes' own reader takes it.
#pragma once

#include <string>

#include "formats/msccl/schedule.hpp"

namespace chunkproof::msccl {

std::string write_xml(const Schedule& schedule);

}  // namespace chunkproof::msccl
