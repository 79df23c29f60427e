// What a file's outputs must hold, once the file and the caller's options are put together.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/options.hpp"
#include "core/specification.hpp"

namespace chunkproof::inline core {

struct Goal {
  /// With neither this nor a mapping, only safety can be checked.
  std::optional<Collective> collective;
  const Mapping* mapping = nullptr;
  Rank root;
  /// The collective sizes and overlays the buffers even where it does not say what they must hold.
  std::optional<Collective> shape;

  Specification specification(const Layout& layout) const;
  /// Empty for safety alone.
  std::string name() const;
};

/// Leaves the root to the caller. Throws InputError if the options do not fit so many ranks.
Goal goal_of(std::string_view collective_in_file, std::int32_t ranks, const CheckOptions& options);

/// Replaces the sizes that the mapping states.
void take_sizes_from(const Mapping& mapping, std::vector<BufferSizes>& sizes);

/// Throws InputError unless the largest size that the mapping states for this buffer, if it states any, lies from
/// `least` to `most`. `in_file` is what the file says of it.
void require_stated_size(const Mapping& mapping, Buffer buffer, std::int32_t least, std::int32_t most,
                         const std::string& in_file);

/// The output chunks that the mapping leaves free, and all of them.
std::pair<std::int64_t, std::int64_t> free_outputs(const Mapping& mapping, const std::vector<BufferSizes>& sizes);

/// Replication cuts each chunk into `instances` consecutive ones, whichever instance then moves each. Throws InputError
/// past the limit on chunks.
void replicate(Mapping& mapping, std::int32_t instances);

/// A specification counts in the chunks of one program. To a version of that with `chunks` in place of `own_chunks`,
/// it tells only how large the buffers are.
void rescale(Mapping& mapping, std::int32_t own_chunks, std::int32_t chunks);

// The JSON that `--spec` names.

/// Throws InputError.
Mapping read_spec(std::string_view text);

}  // namespace chunkproof::inline core
