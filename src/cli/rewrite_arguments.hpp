// What the subcommands that write a checked schedule share.
#pragma once

#include "cli/progress.hpp"
#include "cli/shared_arguments.hpp"

namespace chunkproof::cli {

inline void add_required_output_argument(Command& command, std::string& output, std::string_view kind = "schedule") {
  command
      .add({"-o,--output", "OUT", "Where to write the result; with -, the report goes to standard error",
            [&](const std::string& path) { output = path; }, Argument::Times::once})
      .writes = kind;
}

/// The arguments of `check` that also fit where what is written must be proved.
inline void add_rewrite_arguments(Command& command, CheckOptions& options) {
  add_goal_arguments(command, options, Allows::hazards);
  add_engine_arguments(command, options);
  // With deeper FIFOs, a rewrite could bring in a hang and still be proved.
  std::erase_if(command.arguments, [](const Argument& argument) { return argument.name == "--slots"; });
}

/// Calls `work(options)`, and shows its stages meanwhile.
template <class Options, class Work>
auto with_progress(Options options, Work&& work) {
  Progress progress;
  options.check.on_stage = [&](std::string_view stage) { progress.set(std::string(stage)); };
  return work(options);
}

}  // namespace chunkproof::cli
