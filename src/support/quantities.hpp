// Times and bandwidths as people type and read them.
#pragma once

#include <string>
#include <string_view>

namespace chunkproof::inline support {

constexpr double giga = 1e9;

/// Reads "2us", "0.7 µs" or "1e-6s" as seconds. Throws InputError.
double parse_time(std::string_view text);

/// Reads "100GB/s", "93 GiB/s" or "400Gbps" as bytes a second. G is 10^9, as in nccl-tests, and Gi is 2^30. Throws
/// InputError.
double parse_bandwidth(std::string_view text);

/// "12.35 us".
std::string time_text(double seconds);

/// "87.7 GB/s".
std::string bandwidth_text(double bytes_per_second);

}  // namespace chunkproof::inline support
