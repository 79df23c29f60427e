#include <ranges>

#include "cli/output.hpp"
#include "cli/shared_arguments.hpp"
#include "core/limits.hpp"
#include "family/instantiate.hpp"
#include "family/syntax/syntax.hpp"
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
  call.output == "-" ? print(xml) : write_file(call.output, xml);
  return 0;
}

}  // namespace

Command generate_command() {
  using Text = const std::string&;
  const auto call = std::make_shared<GenerateCall>();
  Command command{.name = "generate",
                  .summary = "Write a family's schedule for one rank count as MSCCL XML",
                  .examples = {"chunkproof generate schedules/families/ring_allreduce.json --ranks 8 -o ring_8.xml"},
                  .run = [call] { return run(*call); }};
  command
      .add({"FAMILY", "PATH", "A family, or - for standard input", [call](Text path) { call->file = path; },
            Argument::Times::once})
      .reads = "family";
  command.add({"--ranks", "N", "The rank count, or for a family of nodes and GPUs both, such as 2x8",
               [call](Text ranks) {
                 for (const auto part : std::views::split(ranks, 'x')) {
                   call->extents.push_back(static_cast<std::int32_t>(
                       parse_integer(std::string(part.begin(), part.end()), 1, limits::ranks)));
                 }
               },
               Argument::Times::once});
  command.add(
      {"--replicas", "R", "Copies on channels and chunks of their own (default: the family's)",
       [call](Text count) { call->replicas = static_cast<std::int32_t>(parse_integer(count, 1, limits::replicas)); }});
  add_output_argument(command, call->output);
  return command;
}

}  // namespace chunkproof::cli
