// The files of this folder as one text, which the build puts together.
#pragma once

#include <string_view>

namespace chunkproof::view {

/// Has "{{data}}" where the data goes.
std::string_view page_template();

}  // namespace chunkproof::view
