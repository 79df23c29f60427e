#include "tools/optimize/tune.hpp"

#include "cli/output.hpp"
#include "cli/rewrite_arguments.hpp"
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

Command tune_command() {
  const auto call = std::make_shared<TuneCall>();
  Command command{
      .name = "tune",
      .summary = "Write a proved file for each range of sizes, with its best channel count and protocol",
      .examples = {"chunkproof tune schedules/ring_allreduce_8.xml --topology a100 --runtime msccl -o tuned"},
      .run = [call] { return run(*call); }};
  add_schedule_argument(command, call->file);
  command.add({"-o,--output", "DIR", "The directory for the files (default: tuned)", [call](const std::string& path) {
                 if (path == "-") throw InputError("there may be several files, so name a directory");
                 call->directory = path;
               }});
  add_topology_arguments(command, call->machine);
  add_format_argument(command, call->format);
  add_rewrite_arguments(command, call->options);
  return command;
}

}  // namespace chunkproof::cli
