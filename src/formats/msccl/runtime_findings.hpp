// What a user should know about how the file was read, and which runtimes would load it.
#pragma once

#include "core/findings.hpp"
#include "core/options.hpp"
#include "formats/msccl/runtime.hpp"

namespace chunkproof::msccl {

/// Notes what the reader passed over and what had to be assumed.
void note_what_was_skipped(const Schedule& schedule, const CheckOptions& options, Findings& findings);

/// With a runtime, an error for each of its rules that the file breaks; without, one note on all three.
void report_runtime_refusals(const Schedule& schedule, std::optional<Runtime> runtime, Findings& findings);

}  // namespace chunkproof::msccl
