#include <cstdio>

#include "certificate/certificate_file.hpp"
#include "check/check_files.hpp"
#include "cli/output.hpp"
#include "cli/progress.hpp"
#include "cli/shared_arguments.hpp"
#include "tools/repair/advice.hpp"

namespace chunkproof::cli {
namespace {

struct CheckCall {
  check::FileList files;
  std::optional<std::string> certificate_file;
  CheckOptions options;
  Output output;
};

check::Shard parse_shard(const std::string& text) {
  const std::size_t slash = text.find('/');
  if (slash == std::string::npos)
    throw InputError(fmt::format("{} is not of the form I/N, such as 2/4", in_quotes(text)));
  const std::int64_t count = parse_integer(text.substr(slash + 1), 1, 1'000'000);
  return {static_cast<std::size_t>(parse_integer(text.substr(0, slash), 1, count)), static_cast<std::size_t>(count)};
}

void check_certificate_file(const CheckCall& call) {
  const std::vector<std::string>& paths = call.files.paths;
  if (paths.size() > 1 || is_directory(paths.front()) || call.files.shard.count > 1)
    throw InputError("--emit-certificate takes one file to check");
  if (*call.certificate_file == "-")
    throw InputError("--emit-certificate: standard output holds the report, so name a file");
}

std::vector<Result> run(CheckCall& call) {
  std::vector<certificate::Certificate> certificates;
  if (call.certificate_file) {
    check_certificate_file(call);
    call.files.certificates = &certificates;
  }
  if (call.files.query_directory) {
    if (call.options.engine == Engine::graph) throw InputError("--emit-smt needs the smt engine");
    if (!call.options.engine) call.options.engine = Engine::smt;
  }
  Progress progress;
  call.files.on_progress = [&](std::size_t finished, std::size_t total, const std::string& file,
                               std::string_view stage) {
    progress.set(fmt::format("{} of {} done; {} in {}", finished, total, stage, file));
  };
  call.files.report_file = "/dev/stdout";
  call.files.on_left_out = [](const std::string& directory, const std::vector<std::string>& files) {
    const std::string note = fmt::format("{}: note: left out {}, well-formed but no plan, such as {}", directory,
                                         counted(files.size(), "JSON file"), files.front());
    (void)std::fprintf(stderr, "%s\n", printable(note).c_str());
  };
  call.files.reader = call.output.reader();
  std::vector<Result> results = check_files(call.files, call.options);
  if (call.certificate_file && results.front().verdict == Verdict::proved)
    write_file(*call.certificate_file, certificate::write_certificates(certificates));
  return results;
}

}  // namespace

Command check_command() {
  const auto call = std::make_shared<CheckCall>();
  Command command{.name = "check",
                  .summary = "Prove schedules and plans for every interleaving, or show the run that breaks them",
                  .examples = {"chunkproof check schedules/ring_allreduce_4.xml",
                               "chunkproof check --format json schedules/ring_*.xml",
                               "chunkproof check schedules/plans/put_allgather_2.json",
                               "chunkproof check --format html mutants/deadlock.xml > deadlock.html"},
                  .run = [call] { return print_report(run(*call), call->output, call->options); }};
  command
      .add({"FILE", "PATH", "MSCCL XML schedules, MSCCL++ JSON plans, directories of them, or - for standard input",
            [call](const std::string& path) { call->files.paths.push_back(path); }, Argument::Times::at_least_once})
      .reads = "schedule";
  add_output_arguments(command, call->output);
  add_goal_arguments(command, call->options);
  add_engine_arguments(command, call->options);
  command.add({"--emit-smt", "DIR", "Write each query there as SMT-LIB, with its answer",
               [call](const std::string& directory) { call->files.query_directory = directory; }});
  command
      .add({"--emit-certificate", "OUT", "If the one file is proved, write there what recheck can confirm without Z3",
            [call](const std::string& path) { call->certificate_file = path; }})
      .writes = "certificate";
  call->files.advise = repair::advise;
  command.add({"--no-trials", "", "Try no edits on a violated file, and so blame no step and check no advice",
               [call](const std::string& /*flag*/) {
                 call->files.advise = [](const Program&, const CheckOptions&, Result& result) {
                   repair::withdraw_blame(result);
                 };
               }});
  command.add({"--shard", "I/N", "Check only every N-th file, starting with the I-th",
               [call](const std::string& shard) { call->files.shard = parse_shard(shard); }});
  return command;
}

}  // namespace chunkproof::cli
