// Reads an MSCCL++ execution plan.
#pragma once

#include <string_view>

#include "formats/mscclpp/plan.hpp"

namespace chunkproof::mscclpp {

/// Throws InputError, with the JSON path, for whatever the executor cannot load or would read as something else.
/// An operation of an unknown name is kept as such.
Plan read_plan(std::string_view text);

}  // namespace chunkproof::mscclpp
