// Arguments that several subcommands take. Each writes into a value that must outlive the command.
#pragma once

#include "cli/command.hpp"
#include "core/options.hpp"

namespace chunkproof::cli {

/// What --allow takes. A command that builds on a proof cannot do with less than right order and sums.
enum class Allows : std::uint8_t { any_kind, hazards };

/// What the schedule must compute, and in which calls.
void add_goal_arguments(Command& command, CheckOptions& options, Allows allows = Allows::any_kind);
/// For which callers and runtimes. A part of the above.
void add_caller_arguments(Command& command, CheckOptions& options, Allows allows);

/// How it is decided.
void add_engine_arguments(Command& command, CheckOptions& options);

/// How long it may take, and on how many threads. A part of the above.
void add_effort_arguments(Command& command, CheckOptions& options);

void add_timeout_argument(Command& command, CheckOptions& options);

void add_schedule_argument(Command& command, std::string& file);
/// The same, where a plan will do too.
void add_program_argument(Command& command, std::string& file);
void add_output_argument(Command& command, std::string& file);
void add_seed_argument(Command& command, std::optional<std::uint64_t>& seed);

/// Reads a file that an option names, so that an error names that file and not the schedule.
template <class Parse>
auto with_file_name(const std::string& path, Parse&& parse) {
  try {
    return parse();
  } catch (const InputError& error) {
    throw InputError(
        fmt::format("{}{}: {}", path, error.line() == 0 ? "" : fmt::format(":{}", error.line()), error.what()));
  }
}

}  // namespace chunkproof::cli
