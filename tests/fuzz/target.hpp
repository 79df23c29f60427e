#pragma once

#include <algorithm>
#include <string_view>

#include "support/error.hpp"

namespace chunkproof::fuzz {

/// Each may throw InputError; anything else is a failure. The build names the one to run as FUZZ_TARGET.
void baseline_fuzzer(std::string_view text);
void certificate_fuzzer(std::string_view text);
void family_fuzzer(std::string_view text);
void plan_fuzzer(std::string_view text);
void spec_fuzzer(std::string_view text);
void topology_fuzzer(std::string_view text);
void trace_fuzzer(std::string_view text);
void xml_fuzzer(std::string_view text);

}  // namespace chunkproof::fuzz
