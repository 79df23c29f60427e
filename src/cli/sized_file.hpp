// A compiled file's name with the values of its family's parameters, as in FILE@n=8 or FILE@nodes=2,gpus=4.
#pragma once

#include <string>

namespace chunkproof::cli {

/// The path alone. Throws InputError if the values do not describe the file.
std::string path_of_sized_file(const std::string& argument, bool takes_several);

}  // namespace chunkproof::cli
