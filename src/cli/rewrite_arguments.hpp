// What the subcommands that write a checked schedule share.
#pragma once

#include "cli/progress.hpp"
#include "cli/shared_arguments.hpp"

namespace chunkproof::cli {

inline void add_required_output_argument(Command& command, std::string& output) {
  command.add({"-o,--output", "OUT", "Where to write the result; with -, the report goes to standard error",
               [&](const std::string& path) { output = path; }, Argument::Times::once});
}

/// The arguments of `check` that also fit where what is written must be proved.
inline void add_rewrite_arguments(Command& command, CheckOptions& options) {
  add_goal_arguments(command, options);
  add_engine_arguments(command, options);
  // With these two, a rewrite could bring in a fault and still be proved.
  std::erase_if(command.arguments,
                [](const Argument& argument) { return argument.name == "--allow" || argument.name == "--slots"; });
}

/// Calls `work(options)`, and shows its stages meanwhile.
template <class Options, class Work>
auto with_progress(Options options, Work&& work) {
  Progress progress;
  options.check.on_stage = [&](std::string_view stage) { progress.set(std::string(stage)); };
  return work(options);
}

}  // namespace chunkproof::cli
