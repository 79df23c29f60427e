#include "check/recheck.hpp"

#include "certificate/certificate_file.hpp"
#include "cli/commands.hpp"
#include "cli/output.hpp"
#include "cli/shared_arguments.hpp"
#include "core/verdict.hpp"

namespace chunkproof::cli {

namespace {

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

}  // namespace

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

}  // namespace chunkproof::cli
