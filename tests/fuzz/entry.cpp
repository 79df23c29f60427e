#include <cstddef>
#include <cstdint>

#include "fuzz/target.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    chunkproof::fuzz::FUZZ_TARGET({reinterpret_cast<const char*>(data), size});
  } catch (const chunkproof::InputError&) {
    return 0;
  }
  return 0;
}
