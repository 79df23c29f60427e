#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/shared_arguments.hpp"
#include "cli/sized_file.hpp"
#include "core/limits.hpp"
#include "family/prove_files.hpp"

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
  for (std::string& match : call.request.matches) match = sized_file(match).path;
  Progress progress;
  call.request.on_progress = [&](const std::string& file, std::string_view stage) {
    progress.set(fmt::format("{} in {}", stage, file));
  };
  return prove_files(call.request, call.options);
}

}  // namespace

void add_prove(CLI::App& app, int& status) {
  const auto call = std::make_shared<ProveCall>();
  CLI::App& command =
      *app.add_subcommand("prove", "Prove families of schedules for every rank count, or show a size that breaks them");
  command.footer(R"(Examples:
  chunkproof prove schedules/families/ring_allreduce.json
  chunkproof prove schedules/families/ring_allreduce.json --sizes 2..64
  chunkproof prove schedules/families/ring_allreduce.json --matches schedules/ring_allreduce_*.xml)");
  command.add_option("FAMILY", call->request.families, "Families, or - for standard input")
      ->type_name("PATH")
      ->required();
  command.add_option("--sizes", "Check each of these rank counts instead: a sweep, and no proof for others")
      ->type_name("A..B")
      ->each(checked([call](Text sizes) { call->request.sizes = parse_sizes(sizes); }));
  command.add_option("--matches", call->request.matches, "Also show that these schedules are instances of the family")
      ->type_name("FILE");
  add_output_arguments(command, call->output);
  add_caller_arguments(command, call->options, Allows::hazards);
  command.add_flag("--strict", call->options.strict, "Make warnings fail");
  add_effort_arguments(command, call->options);
  command.add_option("--emit-smt", "Write each obligation there as SMT-LIB, with its answer")
      ->type_name("DIR")
      ->each([call](Text directory) { call->request.query_directory = directory; });
  command.callback([call, &status] { status = print_report(run(*call), call->output); });
}

}  // namespace chunkproof::cli
