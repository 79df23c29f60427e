// The arguments of `check` that also fit a subcommand which writes proved schedules.
#pragma once

#include "cli/shared_arguments.hpp"

namespace chunkproof::cli {

inline void add_rewrite_arguments(Command& command, CheckOptions& options) {
  add_goal_arguments(command, options);
  add_engine_arguments(command, options);
  // With these two, a rewrite could bring in a fault and still be proved.
  std::erase_if(command.arguments,
                [](const Argument& argument) { return argument.name == "--allow" || argument.name == "--slots"; });
}

}  // namespace chunkproof::cli
