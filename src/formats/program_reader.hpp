// Reads a file of either format.
#pragma once

#include <string>

#include "plan/program.hpp"

namespace chunkproof {

/// Goes by the content, since standard input has no name: a plan opens with a brace. Throws InputError.
Program read_program(std::string text);

}  // namespace chunkproof
