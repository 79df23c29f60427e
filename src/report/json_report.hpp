// Results for programs. Fields may be added to a schema; none is removed or changes its meaning.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "findings/result.hpp"

namespace chunkproof {

class JsonWriter;

/// `more_fields`, if given, adds a subcommand's own fields to the result with that index.
std::string json_report(const std::vector<Result>& results,
                        const std::function<void(JsonWriter&, std::size_t)>& more_fields = {});

}  // namespace chunkproof
