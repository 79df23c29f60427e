// The commands that make, show and mend faults: simulate, mutate, why, shrink and repair.
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/shared_arguments.hpp"
#include "core/trace_json.hpp"
#include "core/verdict.hpp"
#include "support/files.hpp"
#include "support/time_limit.hpp"
#include "tools/mutate/mutate.hpp"
#include "tools/repair/repair.hpp"
#include "tools/shrink/shrink.hpp"
#include "tools/simulate/simulate.hpp"
#include "tools/why/why.hpp"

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

struct MutateCall {
  std::string file;
  std::string output = "-";
  std::optional<std::uint64_t> seed;
  ReportFormat format = ReportFormat::text;
};

int run(const MutateCall& call) {
  Random random(call.seed.value_or(0));
  const Mutation mutation =
      with_file_name(call.file, [&] { return mutate::mutate(*program_reader().load(call.file), random); });
  const std::string text = mutation.mutant->editor()->text({});
  if (call.output == "-") {
    print(text);
    return 0;
  }
  write_file(call.output, text);
  print((call.format == ReportFormat::json ? mutate::mutation_json : mutate::mutation_text)(call.file, call.output,
                                                                                            mutation));
  return 0;
}

struct WhyCall {
  std::string file;
  why::WhyQuestion question;
  CheckOptions options;
  ReportFormat format = ReportFormat::text;
};

int run(const WhyCall& call) {
  const why::Answer answer = answer_for_file(program_reader(), call.file, call.question, call.options);
  print((call.format == ReportFormat::json ? why::why_json : why::why_text)(call.file, answer));
  return answer.obstacle ? exit_status({*answer.obstacle}) : 0;
}

struct ShrinkCall {
  std::string file;
  std::string output;
  shrink::ShrinkOptions options;
  ReportFormat format = ReportFormat::text;
};

int run(const ShrinkCall& call) {
  const shrink::Shrunk shrunk = with_progress(call.options, [&](const auto& options) {
    return shrink_file(call.file, call.output, options, program_reader());
  });
  deliver(call.output, shrunk.text,
          (call.format == ReportFormat::json ? shrink::shrink_json : shrink::shrink_text)(call.file, shrunk));
  return shrunk.text ? 0 : exit_status({shrunk.result});
}

struct RepairCall {
  std::string file;
  std::string output;
  repair::RepairOptions options;
  ReportFormat format = ReportFormat::text;
};

int run(const RepairCall& call) {
  const repair::Repair repair = with_progress(call.options, [&](const auto& options) {
    return repair_file(call.file, call.output, options, program_reader());
  });
  const std::string report =
      (call.format == ReportFormat::json ? repair::repair_json : repair::repair_text)(call.file, repair);
  deliver(call.output, repair.has_output() ? std::optional(repair.text) : std::nullopt, report);
  return exit_status({repair.result});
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

void add_mutate(CLI::App& app, int& status) {
  const auto call = std::make_shared<MutateCall>();
  CLI::App& command =
      *app.add_subcommand("mutate", "Make one random edit to a schedule or plan, as a faulty compiler pass might");
  command.footer("Examples:\n  chunkproof mutate schedules/ring_allreduce_4.xml --seed 7 -o mutant.xml");
  add_program_argument(command, call->file);
  add_seed_argument(command, call->seed);
  add_output_argument(command, call->output);
  add_format_argument(command, call->format);
  command.callback([call, &status] { status = run(*call); });
}

void add_why(CLI::App& app, int& status) {
  const auto call = std::make_shared<WhyCall>();
  CLI::App& command = *app.add_subcommand("why", "Show what orders two steps, or how a chunk gets its content");
  command.footer(R"(Examples:
  chunkproof why schedules/ring_allreduce_4.xml 0:0:0 2:0:3
  chunkproof why schedules/ring_allreduce_4.xml --chunk '2:o[3]')");
  add_program_argument(command, call->file);
  const auto take_step = [call](Text step) { call->question.steps.push_back(step); };
  command.add_option("A", "A step, as rank:block:step")->type_name("STEP")->each(take_step);
  command.add_option("B", "Another step")->type_name("STEP")->each(take_step);
  command.add_option("--chunk", "A chunk, such as 2:o[3], in place of the steps")
      ->type_name("CHUNK")
      ->each([call](Text chunk) { call->question.chunk = chunk; });
  add_format_argument(command, call->format);
  call->options = with_hazards_allowed(call->options);
  add_goal_arguments(command, call->options);
  add_timeout_argument(command, call->options);
  command.callback([call, &status] { status = run(*call); });
}

void add_shrink(CLI::App& app, int& status) {
  const auto call = std::make_shared<ShrinkCall>();
  CLI::App& command =
      *app.add_subcommand("shrink", "Cut a violated schedule or plan down to a few steps with the same finding");
  command.footer("Examples:\n  chunkproof shrink mutants/race.xml -o small.xml");
  add_program_argument(command, call->file);
  add_required_output_argument(command, call->output);
  command.add_option("--kind", "The kind of error to keep (default: the first that a run shows)")
      ->type_name("KIND")
      ->each(checked([call](Text kind) { call->options.kind = parse_choice(kind, kind_names); }));
  add_format_argument(command, call->format);
  add_goal_arguments(command, call->options.check);
  add_engine_arguments(command, call->options.check);
  command.callback([call, &status] { status = run(*call); });
}

void add_repair(CLI::App& app, int& status) {
  const auto call = std::make_shared<RepairCall>();
  CLI::App& command =
      *app.add_subcommand("repair", "Mend a schedule or plan with a few edits, and write it if it is then proved");
  command.footer("Examples:\n  chunkproof repair mutants/race.xml -o repaired.xml");
  add_program_argument(command, call->file);
  add_required_output_argument(command, call->output);
  command.add_flag("--allow-narrowing", call->options.may_narrow,
                   "Make the range of sizes smaller if nothing else mends the file");
  add_format_argument(command, call->format);
  add_rewrite_arguments(command, call->options.check);
  command.callback([call, &status] { status = run(*call); });
}

}  // namespace chunkproof::cli
