// What a user should know about how the file was read.
#pragma once

#include "core/findings.hpp"

namespace chunkproof::msccl {

/// Notes what the reader passed over and what had to be assumed.
void note_what_was_skipped(const Schedule& schedule, Findings& findings);

}  // namespace chunkproof::msccl
