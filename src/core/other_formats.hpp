// Names the files that people take for a schedule or plan, and says how to get one from them.
#pragma once

#include <string_view>

namespace chunkproof::inline core {

/// Throws InputError if the JSON is malformed, or is of a known kind other than a current plan.
void refuse_other_json(std::string_view text);

}  // namespace chunkproof::inline core
