// Who runs a file: the runtimes that load it, and what their callers can promise.
#pragma once

#include <cstdint>

#include "support/names.hpp"

namespace chunkproof::inline core {

/// The runtimes that load MSCCL XML.
enum class Runtime : std::uint8_t { msccl, rccl, azure };
constexpr Names<Runtime, 3> runtime_names{{"msccl", "rccl", "azure"}};

/// The versions of MSCCL++'s executor, the oldest first. The last is its main branch, which is no release.
enum class Executor : std::uint8_t { release_0_9, release_0_10, main };
constexpr Names<Executor, 3> executor_names{{"0.9", "0.10", "main"}};

/// Something that a plan's callers keep to, though the executor would let them do otherwise.
enum class Promise : std::uint8_t { eager, fixed_buffers, whole_allocations, same_size, even_sizes };
constexpr Names<Promise, 5> promise_names{{"eager", "fixed-buffers", "whole-allocations", "same-size", "even-sizes"}};

}  // namespace chunkproof::inline core
