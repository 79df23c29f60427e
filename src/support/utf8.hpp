// Text for formats that take only well-formed Unicode.
#pragma once

#include <string>
#include <string_view>

namespace chunkproof::inline support {

/// `text` with `\xNN` for each byte that is not UTF-8, or that belongs to U+FFFE or U+FFFF, which XML forbids.
std::string valid_utf8(std::string_view text);

}  // namespace chunkproof::inline support
