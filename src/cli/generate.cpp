#include "family/generate.hpp"

#include <ranges>

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/shared_arguments.hpp"
#include "core/limits.hpp"
#include "family/reader.hpp"
#include "support/files.hpp"

namespace chunkproof::cli {
namespace {

struct GenerateCall {
  std::string file;
  std::string output = "-";
  std::vector<std::int32_t> extents;
  std::optional<std::int32_t> replicas;
};

int run(const GenerateCall& call) {
  const std::string xml = with_file_name(call.file, [&] {
    return family::generate_xml(family::read_family(read_file(call.file)), Size(call.extents), call.replicas);
  });
  deliver(call.output, xml, "");
  return 0;
}

}  // namespace

void add_generate(CLI::App& app, int& status) {
  const auto call = std::make_shared<GenerateCall>();
  CLI::App& command = *app.add_subcommand("generate", "Write a family's schedule for one rank count as MSCCL XML");
  command.footer("Examples:\n  chunkproof generate schedules/families/ring_allreduce.json --ranks 8 -o ring_8.xml");
  command.add_option("FAMILY", call->file, "A family, or - for standard input")->type_name("PATH")->required();
  command.add_option("--ranks", "The rank count, or for a family of nodes and GPUs both, such as 2x8")
      ->type_name("N")
      ->required()
      ->each(checked([call](Text ranks) {
        for (const auto part : std::views::split(ranks, 'x')) {
          call->extents.push_back(
              static_cast<std::int32_t>(parse_integer({part.begin(), part.end()}, 1, limits::ranks)));
        }
      }));
  command
      .add_option("--replicas", call->replicas, "Copies on channels and chunks of their own (default: the family's)")
      ->type_name("R")
      ->transform(whole_number(1, limits::replicas));
  add_output_argument(command, call->output);
  command.callback([call, &status] { status = run(*call); });
}

}  // namespace chunkproof::cli
