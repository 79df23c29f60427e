// Carries a family's proof over to a compiled file, by showing that the file does what an instance of the family does.
#pragma once

#include <optional>

#include "core/finding.hpp"
#include "core/options.hpp"
#include "core/result.hpp"
#include "formats/msccl/schedule.hpp"
#include "formats/msccl/task.hpp"
#include "ir/family/family.hpp"

namespace chunkproof::family {

/// Nothing if the steps of `file` are those of `instance`, up to a renumbering of each rank's blocks, one of all
/// channels, a rotation of chunks that leaves `collective` as it is, the places of lone copies, and whatever no step
/// uses. Otherwise the first difference. `layout` must fit both, and `file` must have passed `prepare`.
std::optional<Finding> first_difference(const msccl::Schedule& file, const msccl::Schedule& instance,
                                        Collective collective, const Layout& layout);

/// Nothing if `file` is an instance of the family at `size`. `task` is what `prepare` made of the file.
std::optional<Finding> difference(const Family& family, const Size& size, const msccl::Schedule& file,
                                  const std::optional<msccl::ScheduleTask>& task);

/// Proved if `file` is an instance of the family and `proof`, the family's result, holds for all sizes. Violated
/// if it is no instance, and unknown if only the proof is lacking.
Result match(const Family& family, const Result& proof, const msccl::Schedule& file, const CheckOptions& options);

}  // namespace chunkproof::family
