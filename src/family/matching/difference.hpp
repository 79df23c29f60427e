// Whether two schedules do the same, whatever their blocks, channels and chunks are called.
#pragma once

#include <optional>

#include "core/finding.hpp"
#include "formats/msccl/schedule.hpp"

namespace chunkproof::family {

/// Nothing if the steps of `file` are those of `instance`, up to a renumbering of each rank's blocks, one of all
/// channels, a rotation of chunks that leaves `collective` as it is, the places of lone copies, and whatever no step
/// uses. Otherwise the first difference. `layout` must fit both, and `file` must have passed `prepare`.
std::optional<Finding> first_difference(const msccl::Schedule& file, const msccl::Schedule& instance,
                                        Collective collective, const Layout& layout);

}  // namespace chunkproof::family
