// An excerpt as XML that says where each step comes from.
#pragma once

#include <string>
#include <string_view>

#include "formats/msccl/editing/excerpt.hpp"

namespace chunkproof::shrink {

/// The tags on one line of the original file, for a fault that lies in how they are spelled.
struct Quotation {
  std::string_view text;
  /// 0 quotes nothing.
  std::uint32_t line = 0;
};

std::string excerpt_text(const Outline& outline, const Excerpt& excerpt, const Quotation& quotation);

}  // namespace chunkproof::shrink
