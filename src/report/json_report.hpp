// Results for programs. Fields may be added to a schema; none is removed or changes its meaning.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/result.hpp"
#include "support/json_writer.hpp"

namespace chunkproof::report {

/// Adds members to the result at an index.
using MoreFields = std::function<void(JsonWriter&, std::size_t index)>;

std::string json_report(const std::vector<Result>& results, const MoreFields& more_fields = {});

/// For reports that say more. Each writes members of the object that is open.
void write_result(JsonWriter& json, const Result& result);
void write_figures(JsonWriter& json, const Figures& figures);
void write_step_fields(JsonWriter& json, StepRef ref);

/// Each writes a whole value.
void write_shown_step(JsonWriter& json, const ShownStep& step);
void write_trace(JsonWriter& json, const Trace& trace);

}  // namespace chunkproof::report
