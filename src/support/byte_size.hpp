// Message sizes as people type and read them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace chunkproof::inline support {

constexpr std::uint64_t kib = 1024;
constexpr std::uint64_t mib = 1024 * kib;
constexpr std::uint64_t gib = 1024 * mib;

/// Reads "4096", "1MiB" or "1.5 GiB". K, M and G alone are binary, as in nccl-tests. MB and its kin are refused,
/// since people mean either 10^6 or 2^20 by them. Throws InputError.
std::uint64_t parse_byte_size(std::string_view text);

/// "4096 B" becomes "4 KiB"; a size that is no whole unit keeps its exact count.
std::string byte_size_text(std::uint64_t bytes);

}  // namespace chunkproof::inline support
