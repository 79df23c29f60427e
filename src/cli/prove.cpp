#include "family/prove.hpp"

#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/shared_arguments.hpp"
#include "cli/sized_file.hpp"
#include "core/limits.hpp"

namespace chunkproof::cli {
namespace {

struct ProveCall {
  family::ProofRequest request;
  CheckOptions options;
  Output output;
};

RankRange parse_sizes(const std::string& text) {
  const std::size_t dots = text.find("..");
  const std::int64_t least = parse_integer(text.substr(0, dots), 1, limits::ranks);
  const std::int64_t most =
      dots == std::string::npos ? least : parse_integer(text.substr(dots + 2), least, limits::ranks);
  return {static_cast<std::int32_t>(least), static_cast<std::int32_t>(most)};
}

std::vector<Result> run(ProveCall& call) {
  Progress progress;
  call.request.on_progress = [&](const std::string& file, std::string_view stage) {
    progress.set(fmt::format("{} in {}", stage, file));
  };
  return prove_files(call.request, call.options);
}

}  // namespace

Command prove_command() {
  using Text = const std::string&;
  const auto call = std::make_shared<ProveCall>();
  Command command{
      .name = "prove",
      .summary = "Prove families of schedules for every rank count, or show a size that breaks them",
      .examples = {"chunkproof prove schedules/families/ring_allreduce.json",
                   "chunkproof prove schedules/families/ring_allreduce.json --sizes 2..64",
                   "chunkproof prove schedules/families/ring_allreduce.json --matches schedules/ring_allreduce_*.xml"},
      .run = [call] { return print_report(run(*call), call->output); }};
  command.add({"FAMILY", "PATH", "Families, or - for standard input",
               [call](Text path) { call->request.families.push_back(path); }, Argument::Times::at_least_once});
  command.add({"--sizes", "A..B", "Check each of these rank counts instead: a sweep, and no proof for others",
               [call](Text sizes) { call->request.sizes = parse_sizes(sizes); }});
  command.add({"--matches", "FILE", "Also show that these schedules are instances of the family",
               [call](Text path) { call->request.matches.push_back(sized_file(path).path); }, Argument::Times::list});
  add_output_arguments(command, call->output);
  add_caller_arguments(command, call->options, Allows::hazards);
  command.add({"--strict", "", "Make warnings fail", [call](Text /*flag*/) { call->options.strict = true; }});
  add_effort_arguments(command, call->options);
  command.add({"--emit-smt", "DIR", "Write each obligation there as SMT-LIB, with its answer",
               [call](Text directory) { call->request.query_directory = directory; }});
  return command;
}

}  // namespace chunkproof::cli
