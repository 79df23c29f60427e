// A schedule as MSCCL XML, spelled so that the runtimes' own reader takes it.
#pragma once

#include <string>

#include "formats/msccl/schedule.hpp"

namespace chunkproof::msccl {

/// An element's attributes, in the order in which they are written.
using Attributes = std::vector<std::pair<std::string_view, std::string>>;
Attributes attributes_of(const Schedule& schedule);
Attributes attributes_of(const Gpu& gpu);
Attributes attributes_of(const Block& block);
Attributes attributes_of(const Step& step, std::size_t position);

std::string write_xml(const Schedule& schedule);

}  // namespace chunkproof::msccl
