#include "check/recheck.hpp"

#include "certificate/certificate_file.hpp"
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

Command recheck_command() {
  const auto call = std::make_shared<RecheckCall>();
  Command command{.name = "recheck",
                  .summary = "Check a stored certificate with the certificate checker alone, without Z3",
                  .examples = {"chunkproof check schedules/ring_allreduce_4.xml --emit-certificate ring.cert && "
                               "chunkproof recheck schedules/ring_allreduce_4.xml ring.cert"},
                  .run = [call] { return print_report({run(*call)}, call->output, call->options); }};
  add_program_argument(command, call->file);
  command.add({"CERTIFICATE", "PATH", "What check --emit-certificate wrote",
               [call](const std::string& path) { call->certificate = path; }, Argument::Times::once});
  add_output_arguments(command, call->output);
  add_goal_arguments(command, call->options);
  add_timeout_argument(command, call->options);
  return command;
}

}  // namespace chunkproof::cli
