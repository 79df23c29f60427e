// Where MSCCL++'s releases differ from its main branch. The unrolling does what each of them does.
#pragma once

#include <cstdint>
#include <vector>

#include "core/findings.hpp"
#include "core/options.hpp"
#include "formats/mscclpp/plan.hpp"

namespace chunkproof::mscclpp {

/// The newest first.
std::vector<Executor> executors_of(const CheckOptions& options);

/// Reports what a release that was asked for cannot load.
void check_releases(const Plan& plan, const CheckOptions& options, Findings& findings);

/// The releases misplace the slices of an operand with fewer aligned units than slices. This is the largest chunk at
/// which that happens, or 0.
std::int64_t largest_missliced_chunk(const Plan& plan, Executor executor);

/// Whether the two run the plan differently at other sizes too.
bool differ_in_order(const Plan& plan, Executor one, Executor other);

/// Says that a fault was found on `executor`, and that the newest one which was asked for does not have it.
void blame_release(Finding& finding, Executor executor, const CheckOptions& options);

// Where the executor does not do what an operation's name suggests. The model follows the executor, and this says so.

/// Adds a line on each quirk that the plan meets to every error that it may explain, or else a note.
void mention_quirks(const Plan& plan, const CheckOptions& options, Findings& findings);

}  // namespace chunkproof::mscclpp
