// The commands that give verdicts on files: check, recheck and equiv.
#include <cstdio>

#include "certificate/certificate.hpp"
#include "check/check.hpp"
#include "check/check_files.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/shared_arguments.hpp"
#include "core/verdict.hpp"
#include "equiv/equiv.hpp"
#include "tools/repair/advice.hpp"

namespace chunkproof::cli {
namespace {

struct CheckCall {
  check::FileList files;
  std::optional<std::string> certificate_file;
  bool skips_trials = false;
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

std::vector<Result> check_with_progress(check::FileList files, const CheckOptions& options) {
  Progress progress;
  files.on_progress = [&](std::size_t finished, std::size_t total, const std::string& file, std::string_view stage) {
    progress.set(fmt::format("{} of {} done; {} in {}", finished, total, stage, file));
  };
  return check_files(files, options);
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
  call.files.advise = repair::advise;
  if (call.skips_trials)
    call.files.advise = [](const Program&, const CheckOptions&, Result& result) { repair::withdraw_blame(result); };
  call.files.report_file = "/dev/stdout";
  call.files.on_left_out = [](const std::string& directory, const std::vector<std::string>& files) {
    const std::string note = fmt::format("{}: note: left out {}, well-formed but no plan, such as {}", directory,
                                         counted(files.size(), "JSON file"), files.front());
    (void)std::fprintf(stderr, "%s\n", printable(note).c_str());
  };
  call.files.reader = call.output.reader();
  std::vector<Result> results = check_with_progress(call.files, call.options);
  if (call.certificate_file && results.front().verdict == Verdict::proved)
    write_file(*call.certificate_file, certificate::write_certificates(certificates));
  return results;
}

struct RecheckCall {
  std::string file;
  std::string certificate;
  CheckOptions options;
  Output output;
};

Result run(RecheckCall& call) {
  if (call.file == "-" && call.certificate == "-") throw InputError("only one of the two files can be standard input");
  return guarded(call.file, [&] {
    const std::unique_ptr<Program> program = call.output.reader().load(call.file);
    const auto certificates =
        with_file_name(call.certificate, [&] { return certificate::read_certificates(read_file(call.certificate)); });
    return check::recheck(*program, certificates, call.options);
  });
}

struct EquivCall {
  std::vector<std::string> files;
  CheckOptions options;
  Output output;
};

Result run(EquivCall& call) {
  if (call.files.size() < 2) throw InputError("equiv needs two stages or more: BEFORE AFTER [MORE...]");
  Progress progress;
  call.options.on_stage = [&](std::string_view stage) { progress.set(std::string(stage)); };
  Result result = equiv::check_equivalence_of_files(call.files, call.options, call.output.reader());
  hedge_advice(result);
  return result;
}

}  // namespace

void add_check(CLI::App& app, int& status) {
  const auto call = std::make_shared<CheckCall>();
  CLI::App& command = *app.add_subcommand(
      "check", "Prove schedules and plans for every interleaving, or show the run that breaks them");
  command.footer(R"(Examples:
  chunkproof check schedules/ring_allreduce_4.xml
  chunkproof check --format json schedules/ring_*.xml
  chunkproof check schedules/plans/put_allgather_2.json
  chunkproof check --format html mutants/deadlock.xml > deadlock.html)");
  command
      .add_option("FILE", call->files.paths,
                  "MSCCL XML schedules, MSCCL++ JSON plans, directories of them, or - for standard input")
      ->type_name("PATH")
      ->required();
  add_output_arguments(command, call->output);
  add_goal_arguments(command, call->options);
  add_engine_arguments(command, call->options);
  command.add_option("--emit-smt", "Write each query there as SMT-LIB, with its answer")
      ->type_name("DIR")
      ->each([call](Text directory) { call->files.query_directory = directory; });
  command
      .add_option("--emit-certificate", "If the one file is proved, write there what recheck can confirm without Z3")
      ->type_name("OUT")
      ->each([call](Text path) { call->certificate_file = path; });
  command.add_flag("--no-trials", call->skips_trials,
                   "Try no edits on a violated file, and so blame no step and check no advice");
  command.add_option("--shard", "Check only every N-th file, starting with the I-th")
      ->type_name("I/N")
      ->each(checked([call](Text shard) { call->files.shard = parse_shard(shard); }));
  command.callback([call, &status] { status = print_report(run(*call), call->output, call->options); });
}

void add_recheck(CLI::App& app, int& status) {
  const auto call = std::make_shared<RecheckCall>();
  CLI::App& command =
      *app.add_subcommand("recheck", "Check a stored certificate with the certificate checker alone, without Z3");
  command.footer(
      "Examples:\n  chunkproof check schedules/ring_allreduce_4.xml --emit-certificate ring.cert && chunkproof recheck "
      "schedules/ring_allreduce_4.xml ring.cert");
  add_program_argument(command, call->file);
  command.add_option("CERTIFICATE", call->certificate, "What check --emit-certificate wrote")
      ->type_name("PATH")
      ->required();
  add_output_arguments(command, call->output);
  add_goal_arguments(command, call->options);
  add_timeout_argument(command, call->options);
  command.callback([call, &status] { status = print_report({run(*call)}, call->output, call->options); });
}

void add_equiv(CLI::App& app, int& status) {
  const auto call = std::make_shared<EquivCall>();
  CLI::App& command = *app.add_subcommand(
      "equiv", "Prove that each stage of a compilation is safe and computes what the one before it does");
  command.footer("Examples:\n  chunkproof equiv schedules/exchange_allreduce_2.xml schedules/ring_allreduce_2.xml");
  command.add_option("STAGE", call->files, "Two or more schedules or plans, in the order of the passes that made them")
      ->type_name("PATH")
      ->required();
  add_output_arguments(command, call->output);
  add_goal_arguments(command, call->options);
  add_engine_arguments(command, call->options);
  command.callback([call, &status] { status = print_report({run(*call)}, call->output, call->options); });
}

}  // namespace chunkproof::cli
