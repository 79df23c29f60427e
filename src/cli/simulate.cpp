#include "tools/simulate/simulate.hpp"

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/shared_arguments.hpp"
#include "core/trace_reader.hpp"
#include "core/verdict.hpp"
#include "support/files.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::cli {
namespace {

struct SimulateCall {
  std::string file;
  std::optional<std::uint64_t> seed;
  std::optional<std::string> result_file;
  CheckOptions options;
  Output output;
};

Result run(SimulateCall& call) {
  Result result = guarded(call.file, [&] {
    const TimeLimit limit(call.options.timeout_seconds);
    const std::unique_ptr<Program> program = call.output.reader().load(call.file);
    if (!call.result_file) return simulate::run_at_random(*program, call.options, call.seed.value_or(0));
    return simulate::replay(*program, call.options, with_file_name(*call.result_file, [&] {
      return read_traces(read_file(*call.result_file), call.file);
    }));
  });
  hedge_advice(result);
  return result;
}

}  // namespace

void add_simulate(CLI::App& app, int& status) {
  const auto call = std::make_shared<SimulateCall>();
  CLI::App& command = *app.add_subcommand(
      "simulate", "Run a schedule or plan once in the reference interpreter, or replay a counterexample");
  command.footer(R"(Examples:
  chunkproof simulate schedules/ring_allreduce_4.xml --seed 7
  chunkproof check --format json mutants/race.xml | chunkproof simulate mutants/race.xml --trace -)");
  add_program_argument(command, call->file);
  add_seed_argument(command, call->seed);
  command.add_option("--trace", "Replay the traces in this output of check --format json")
      ->type_name("RESULT")
      ->excludes("--seed")
      ->each([call](Text path) { call->result_file = path; });
  add_output_arguments(command, call->output);
  call->options = with_hazards_allowed(call->options);
  add_goal_arguments(command, call->options);
  add_timeout_argument(command, call->options);
  command.callback([call, &status] { status = print_report({run(*call)}, call->output, call->options); });
}

}  // namespace chunkproof::cli
