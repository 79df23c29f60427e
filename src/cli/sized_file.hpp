// A compiled file's name with the values of its family's parameters, as in FILE@n=8 or FILE@nodes=2,gpus=4.
#pragma once

#include "family/lifting/lift.hpp"

namespace chunkproof::cli {

/// Throws InputError if the values do not describe the file.
family::lifting::SizedFile sized_file(const std::string& argument);

}  // namespace chunkproof::cli
