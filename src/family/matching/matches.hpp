// Carries a family's proof over to a compiled file.
#pragma once

#include "core/options.hpp"
#include "formats/msccl/task.hpp"
#include "ir/family/family.hpp"

namespace chunkproof::family {

/// Nothing if `file` is an instance of the family at `size`. `task` is what `prepare` made of the file.
std::optional<Finding> difference(const Family& family, const Size& size, const msccl::Schedule& file,
                                  const std::optional<msccl::ScheduleTask>& task);

/// Proved if `file` is an instance of the family and `proof`, the family's result, holds for all sizes. Violated
/// if it is no instance, and unknown if only the proof is lacking.
Result match(const Family& family, const Result& proof, const msccl::Schedule& file, const CheckOptions& options);

}  // namespace chunkproof::family
