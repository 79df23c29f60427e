// The formats that the commands read.
#pragma once

#include "formats/msccl/program.hpp"
#include "formats/mscclpp/program.hpp"

namespace chunkproof::cli {

inline ProgramReader program_reader() {
  return {{msccl::format(), mscclpp::format()}};
}

}  // namespace chunkproof::cli
