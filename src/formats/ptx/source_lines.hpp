// From an instruction back to the lines that its author wrote.
#pragma once

#include <cstdint>
#include <string>

#include "formats/ptx/syntax/kernel.hpp"

namespace chunkproof::ptx {

struct SourcePlace {
  /// As the PTX names it. Empty for the PTX itself, where that has no line information.
  std::string file;
  std::uint32_t line = 0;
};

/// The innermost line in the kernel's own file, since those of headers serve many places.
SourcePlace place_of(const Kernel& kernel, const Instruction& instruction);

/// The other lines that lead to the instruction, as in "in flags.cuh:12, from ring.cu:40". Empty if there are none.
std::string inlining_text(const Kernel& kernel, const Instruction& instruction);

/// "ring.cu:17 (line 230 of the PTX)".
std::string place_text(const Kernel& kernel, const Instruction& instruction);

}  // namespace chunkproof::ptx
