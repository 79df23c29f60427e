#include "equiv/equiv.hpp"

#include "cli/commands.hpp"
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

void add_equiv(CLI::App& app, int& status) {
  const auto call = std::make_shared<EquivCall>();
  CLI::App& command = *app.add_subcommand(
      "equiv", "Prove that each stage of a compilation is safe and computes what the one before it does");
  command.footer("Examples:\n  chunkproof equiv schedules/exchange_allreduce_2.xml schedules/ring_allreduce_2.xml");
  command.add_option("STAGE", call->files, "Two or more schedules or plans, in the order of the passes that made them")
      ->type_name("PATH")
      ->required();
  add_output_arguments(command, call->output);
  add_goal_arguments(command, call->options);
  add_engine_arguments(command, call->options);
  command.callback([call, &status] { status = print_report({run(*call)}, call->output, call->options); });
}

}  // namespace chunkproof::cli
