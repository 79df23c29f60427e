// What `mutate` says of its edit.
#pragma once

#include <string>

#include "tools/mutate/mutate.hpp"

namespace chunkproof::mutate {

std::string mutation_text(const std::string& file, const std::string& output, const Mutation& mutation);
std::string mutation_json(const std::string& file, const std::string& output, const Mutation& mutation);

}  // namespace chunkproof::mutate
