// The reports of results, and the parts of them that the tools' own reports share.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/result.hpp"
#include "core/stage.hpp"
#include "support/json_writer.hpp"

namespace chunkproof::report {

/// How a text shows the standing assumptions. Those of one file or option are always listed.
enum class Assumptions : std::uint8_t { in_short, in_full };

/// For a person at a terminal: the verdict first, then only the steps that matter, then what to change.
std::string text_report(const std::vector<Result>& results, Assumptions detail = Assumptions::in_short);

/// "covers: calls up to 1 MiB; needs: 8 resident blocks and 2 channels on a rank". Empty if the result has neither.
std::string coverage_text(const Result& result);
/// "at n = 3" for a family, and "at 3 ranks" for a launch file.
std::string ranks_text(const Result& result, std::int32_t ranks);

/// A line for each step. Of more than `most`, the middle ones are only counted.
std::string step_table(const std::string& file, const std::vector<ShownStep>& steps, std::size_t most = SIZE_MAX);

/// The lines of a table with a column for each stage.
std::vector<std::string> stage_table(const std::vector<Stage>& stages);

/// The lines of a table whose first column is flush left and the others flush right. Needs rows of one length.
std::vector<std::string> aligned_rows(const std::vector<std::vector<std::string>>& rows);

/// Adds members to the result at an index.
using MoreFields = std::function<void(JsonWriter&, std::size_t index)>;

/// For programs. Fields may be added to a schema; none is removed or changes its meaning.
std::string json_report(const std::vector<Result>& results, const MoreFields& more_fields = {});

/// For reports that say more. Each writes members of the object that is open.
void write_result(JsonWriter& json, const Result& result);
void write_figures(JsonWriter& json, const Figures& figures);
void write_step_fields(JsonWriter& json, StepRef ref);
void write_chunk_fields(JsonWriter& json, Operand chunk);

/// Each writes a whole value.
void write_shown_step(JsonWriter& json, const ShownStep& step);
void write_trace(JsonWriter& json, const Trace& trace);

/// For a CI system's view of tests: a test case for each file, which holds its text report.
std::string junit_report(const std::vector<Result>& results);

/// A code flow has at most this many actions of a trace: the last ones, which lead to the fault.
constexpr std::size_t most_actions_in_a_flow = 200;

/// For code scanning and editors, as SARIF 2.1.0. `version` is the program's.
std::string sarif_report(const std::vector<Result>& results, std::string_view version);

}  // namespace chunkproof::report
