// A family at one size, as a file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "ir/family/family.hpp"

namespace chunkproof::family {

/// MSCCL XML for `size`, with `replicas` over the family's own. It checks nothing. Throws InputError for a size
/// that the family lacks, and past a limit.
std::string generate_xml(Family family, const Size& size, std::optional<std::int32_t> replicas = std::nullopt);

}  // namespace chunkproof::family
