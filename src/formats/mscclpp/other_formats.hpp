// Names the files that people take for a schedule or plan, and says how to get one from them.
#pragma once

#include <string_view>

namespace chunkproof {

/// Throws InputError if a text that is meant to be JSON is in UTF-16 or UTF-32.
void refuse_wide_json(std::string_view text);

/// Throws InputError if the JSON is malformed, or is of a known kind other than a current plan.
void refuse_other_json(std::string_view text);

}  // namespace chunkproof
