#include "cli/shared_arguments.hpp"

#include "core/goal.hpp"
#include "core/limits.hpp"
#include "core/spec_reader.hpp"
#include "support/byte_size.hpp"
#include "support/files.hpp"
#include "support/parallel.hpp"

namespace chunkproof::cli {
namespace {

constexpr std::string_view hazards = "caller-contract, weak-ordering or input-overwritten";

void refuse_second_goal(const CheckOptions& options) {
  if (options.collective || options.mapping || options.safety_only)
    throw InputError("give --collective or --spec, not both");
}

void take_collective(const std::string& name, CheckOptions& options) {
  refuse_second_goal(options);
  options.safety_only = lower_case(name) == "none";
  options.collective = collective_named(name);
  if (!options.collective && !options.safety_only) {
    throw InputError(fmt::format("{} is not one of none, {}", in_quotes(name), collective_names.choices()));
  }
}

std::optional<Engine> parse_engine(const std::string& name) {
  enum class Choice : std::uint8_t { automatic, smt, graph, whole };
  const Choice choice = parse_choice(name, Names<Choice, 4>{{"auto", "smt", "graph", "whole"}});
  return choice == Choice::automatic ? std::nullopt : engine_names.find(lower_case(name));
}

}  // namespace

void add_caller_arguments(Command& command, CheckOptions& options, Allows allows) {
  using Text = const std::string&;
  command.add(
      {"--assume", "WHAT", "For plans: what the callers promise, of " + promise_names.choices() + "; repeatable",
       [&](Text promise) { options.promises.insert(parse_choice(promise, promise_names)); }, Argument::Times::any});
  command.add(
      {"--executor", "V", "For plans: MSCCL++'s " + executor_names.choices() + "; repeatable (default: 0.10 and main)",
       [&](Text version) { options.executors.insert(parse_choice(version, executor_names)); }, Argument::Times::any});
  command.add({"--runtime", "NAME", "For XML: " + runtime_names.choices() + " (default: each that loads the file)",
               [&](Text name) { options.runtime = parse_choice(name, runtime_names); }});
  const auto allow = [&options, allows](Text name) {
    const Kind kind = parse_choice(name, kind_names);
    if (allows == Allows::hazards && !is_hazard(kind))
      throw InputError(
          fmt::format("this command must prove that there is no {}; it allows only {}", kind_names[kind], hazards));
    options.allowed.insert(kind);
  };
  command.add(
      {"--allow", "KIND",
       fmt::format("Make {} a warning; repeatable", allows == Allows::hazards ? hazards : "one kind of finding"), allow,
       Argument::Times::any});
}

void add_goal_arguments(Command& command, CheckOptions& options, Allows allows) {
  using Text = const std::string&;
  command.add({"--collective", "NAME",
               collective_names.choices() + ", over what the file says; none checks safety alone",
               [&](Text name) { take_collective(name, options); }});
  command
      .add({"--spec", "FILE", "Any mapping of inputs to outputs, in JSON",
            [&](Text path) {
              refuse_second_goal(options);
              options.mapping = with_file_name(path, [&] { return read_spec(read_file(path)); });
            }})
      .reads = "specification";
  command.add({"--spec-instances", "N",
               "The specification counts the chunks of a program that was then replicated N times", [&](Text count) {
                 if (!options.mapping) throw InputError("it needs --spec");
                 replicate(*options.mapping, static_cast<std::int32_t>(parse_integer(count, 1, limits::replicas)));
               }});
  command.add({"--root", "R", "The only root that callers pass (default: for a plan the one that fits, for XML any)",
               [&](Text rank) { options.root = Rank(parse_integer(rank, 0, limits::ranks - 1)); }});
  command.add({"--placement", "P",
               placement_names.choices() + " (default: each that the file allows, else the one that fits)",
               [&](Text name) { options.placement = parse_choice(name, placement_names); }});
  command.add({"--max-bytes", "SIZE",
               "The largest call, such as 1MiB; 0 is unbounded (default: the file's maxBytes or max_message_size)",
               [&](Text size) { options.max_bytes = parse_byte_size(size); }});
  command.add({"--resident-blocks", "N", "The most blocks that one GPU runs at once", [&](Text count) {
                 options.resident_blocks = static_cast<std::int32_t>(parse_integer(count, 1, limits::count));
               }});
  command.add({"--ranks-per-node", "N", "For plans: memory and switch channels must stay within a node of N ranks",
               [&](Text count) {
                 options.ranks_per_node = static_cast<std::int32_t>(parse_integer(count, 1, limits::ranks));
               }});
  command.add(
      {"--slots", "N", "For XML: messages that a FIFO holds, or unbounded (default: the protocol's)", [&](Text slots) {
         options.slots = slots == "unbounded" ? 0 : static_cast<std::int32_t>(parse_integer(slots, 1, limits::count));
       }});
  add_caller_arguments(command, options, allows);
  command.add(
      {"--strict", "", "Make warnings fail, except allowed ones", [&](Text /*flag*/) { options.strict = true; }});
}

void add_engine_arguments(Command& command, CheckOptions& options) {
  using Text = const std::string&;
  command.add({"--engine", "NAME",
               "auto, smt, graph, or for small files whole (default: auto, which is smt, or graph for much work)",
               [&](Text name) { options.engine = parse_engine(name); }});
  add_effort_arguments(command, options);
}

void add_effort_arguments(Command& command, CheckOptions& options) {
  using Text = const std::string&;
  options.jobs = available_cores();
  add_timeout_argument(command, options);
  command.add({"-j,--jobs", "N", "Threads (default: one for each core)",
               [&](Text jobs) { options.jobs = static_cast<unsigned>(parse_integer(jobs, 1, 1024)); }});
}

void add_timeout_argument(Command& command, CheckOptions& options) {
  command.add({"--timeout", "SECONDS", "Answer unknown for a file that takes longer",
               [&](const std::string& seconds) { options.timeout_seconds = parse_positive(seconds); }});
}

void add_schedule_argument(Command& command, std::string& file) {
  command
      .add({"FILE", "PATH", "A schedule, or - for standard input", [&](const std::string& path) { file = path; },
            Argument::Times::once})
      .reads = "schedule";
}

void add_program_argument(Command& command, std::string& file) {
  add_schedule_argument(command, file);
  command.arguments.back().help = "A schedule or plan, or - for standard input";
}

void add_output_argument(Command& command, std::string& file) {
  command
      .add({"-o,--output", "OUT", "Where to write the schedule (default: standard output)",
            [&](const std::string& path) { file = path; }})
      .writes = "schedule";
}

void add_seed_argument(Command& command, std::optional<std::uint64_t>& seed) {
  command.add({"--seed", "S", "The same seed makes the same choices (default: 0)", [&](const std::string& number) {
                 seed = parse_integer(number, 0, std::numeric_limits<std::int64_t>::max());
               }});
}

}  // namespace chunkproof::cli
