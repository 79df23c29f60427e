#include "tools/mutate/mutate.hpp"

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/shared_arguments.hpp"

namespace chunkproof::cli {
namespace {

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

}  // namespace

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

}  // namespace chunkproof::cli
