// The call sizes that a proof covers, set against those at which a runtime selects the file.
#pragma once

#include "core/options.hpp"

namespace chunkproof {

/// The file's range, or the one that --max-bytes puts in its place, cut off where `bounds` has a hang.
Coverage coverage_of(const Schedule& schedule, const CheckOptions& options, const Bounds& bounds);

/// Ends `covers` at `max_bytes` if it reaches further. `why` then replaces its remark.
void cut_off(Coverage& covers, std::optional<std::uint64_t> max_bytes, std::string_view why);

}  // namespace chunkproof
