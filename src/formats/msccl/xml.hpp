// Reads and writes MSCCL XML.
#pragma once

#include <string>

#include "formats/msccl/schedule.hpp"

namespace chunkproof::msccl {

// MSCCL XML to a schedule.

/// Takes whatever has one plain meaning, even where a runtime would not; `oddities` lists those places.
/// Throws InputError for the rest. Ids, peers and offsets are not judged here.
Schedule read_xml(std::string text);

// A schedule as MSCCL XML, spelled so that the runtimes' own reader takes it.

/// An element's attributes, in the order in which they are written.
using Attributes = std::vector<std::pair<std::string_view, std::string>>;
Attributes attributes_of(const Schedule& schedule);
Attributes attributes_of(const Gpu& gpu);
Attributes attributes_of(const Block& block);
Attributes attributes_of(const Step& step, std::size_t position);

std::string write_xml(const Schedule& schedule);

}  // namespace chunkproof::msccl
