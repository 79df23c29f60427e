// The certificates of one proof as a JSON file.
#pragma once

#include <string>
#include <string_view>

#include "certificate/certificate.hpp"

namespace chunkproof::certificate {

constexpr std::size_t most_certificate_bytes = std::size_t{512} << 20U;
constexpr std::size_t most_certified_cases = 256;

std::string write_certificates(const std::vector<Certificate>& certificates);

/// Checks the form alone. Throws InputError.
std::vector<Certificate> read_certificates(std::string_view text);

}  // namespace chunkproof::certificate
