#include "equiv/equiv.hpp"

#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/shared_arguments.hpp"
#include "core/verdict.hpp"

namespace chunkproof::cli {
namespace {

struct EquivCall {
  std::vector<std::string> files;
  CheckOptions options;
  Output output;
};

Result run(EquivCall& call) {
  if (call.files.size() < 2) throw InputError("equiv needs two stages or more: BEFORE AFTER [MORE...]");
  Progress progress;
  call.options.on_stage = [&](std::string_view stage) { progress.set(std::string(stage)); };
  Result result = equiv::check_equivalence_of_files(call.files, call.options, call.output.reader());
  hedge_advice(result);
  return result;
}

}  // namespace

Command equiv_command() {
  const auto call = std::make_shared<EquivCall>();
  Command command{.name = "equiv",
                  .summary = "Prove that each stage of a compilation is safe and computes what the one before it does",
                  .examples = {"chunkproof equiv schedules/exchange_allreduce_2.xml schedules/ring_allreduce_2.xml"},
                  .run = [call] { return print_report({run(*call)}, call->output, call->options); }};
  command.add({"STAGE", "PATH", "Two or more schedules or plans, in the order of the passes that made them",
               [call](const std::string& path) { call->files.push_back(path); }, Argument::Times::at_least_once});
  add_output_arguments(command, call->output);
  add_goal_arguments(command, call->options);
  add_engine_arguments(command, call->options);
  return command;
}

}  // namespace chunkproof::cli
