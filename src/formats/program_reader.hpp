// Reads a file of either format.
#pragma once

#include <functional>
#include <string>

#include "formats/program.hpp"

namespace chunkproof {

/// Goes by the content, since standard input has no name: a plan opens with a brace. Throws InputError.
Program read_program(std::string text);

/// Reads the file at a path, for callers that keep its text.
using ProgramLoader = std::function<Program(const std::string& path)>;

/// The usual one; "-" is standard input.
Program load_program(const std::string& path);

}  // namespace chunkproof
