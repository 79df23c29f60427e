#include "tools/optimize/tune.hpp"

#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/shared_arguments.hpp"
#include "cli/topology_arguments.hpp"
#include "support/error.hpp"

namespace chunkproof::cli {
namespace {

struct TuneCall {
  std::string file;
  std::string directory = "tuned";
  CheckOptions options;
  TopologyChoice machine;
  ReportFormat format = ReportFormat::text;
};

int run(const TuneCall& call) {
  if (call.directory == "-") throw InputError("--output: there may be several files, so name a directory");
  const cost::Topology topology = call.machine.topology();
  const optimize::Tuning tuning =
      with_progress(optimize::TuneOptions{call.options, optimize::price_on(topology)},
                    [&](const auto& options) { return tune_file(call.file, call.directory, options); });
  std::vector<std::string> others;
  if (!tuning.files.empty()) others = write_tuned_files(tuning.files, call.directory, call.file);
  print((call.format == ReportFormat::json ? optimize::tuning_json : optimize::tuning_text)(tuning, topology.name,
                                                                                            others));
  return exit_status(tuning.results);
}

}  // namespace

void add_tune(CLI::App& app, int& status) {
  const auto call = std::make_shared<TuneCall>();
  CLI::App& command = *app.add_subcommand(
      "tune", "Write a proved file for each range of sizes, with its best channel count and protocol");
  command.footer(
      "Examples:\n  chunkproof tune schedules/ring_allreduce_8.xml --topology a100 --runtime msccl -o tuned");
  add_schedule_argument(command, call->file);
  command.add_option("-o,--output", call->directory, "The directory for the files (default: tuned)")->type_name("DIR");
  add_topology_arguments(command, call->machine);
  add_format_argument(command, call->format);
  add_rewrite_arguments(command, call->options);
  command.callback([call, &status] { status = run(*call); });
}

}  // namespace chunkproof::cli
