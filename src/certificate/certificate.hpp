// The evidence that a program is right in one setting. Nothing in it is trusted.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "core/trace.hpp"
#include "ir/events.hpp"

namespace chunkproof::certificate {

struct Certificate {
  Setting setting;
  /// Every event once, in an order that the setting allows.
  std::vector<EventId> order;
  /// For the conflicting accesses, and for the posts and takes of counters, where one does not plainly wait for the
  /// other.
  Chains chains;
  /// Runs differ in which post ends which wait, and it speaks only of those that match them as `order` does.
  bool is_for_one_matching = false;
};

/// The certificate does not hold. That says nothing of the program.
class Rejection : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The certificates of one proof as a JSON file.

constexpr std::size_t most_certificate_bytes = std::size_t{512} << 20U;
constexpr std::size_t most_certified_cases = 256;

std::string write_certificates(const std::vector<Certificate>& certificates);

/// Checks the form alone. Throws InputError.
std::vector<Certificate> read_certificates(std::string_view text);

}  // namespace chunkproof::certificate
