#include <algorithm>
#include <csignal>
#include <cstdio>

#include <CLI/CLI.hpp>

#include "cli/command.hpp"
#include "core/result.hpp"
#include "support/files.hpp"

namespace chunkproof::cli {
namespace {

constexpr int wrong_call_status = 2;

/// A path as it was given to an argument.
struct GivenPath {
  const Argument* argument = nullptr;
  std::string path;
};

void refuse_to_replace_inputs(const std::vector<GivenPath>& paths) {
  for (const auto& [writer, output] : paths) {
    for (const auto& [reader, input] : paths) {
      if (writer->writes.empty() || reader->reads.empty() || writer->writes == reader->reads) continue;
      // A file to lift may have its parameters after an @.
      if (output != "-" && (is_same_file(input, output) || is_same_file(input.substr(0, input.rfind('@')), output)))
        throw InputError(fmt::format("the {} would overwrite the {} {}; name another file", writer->writes,
                                     reader->reads, in_quotes(output)));
    }
  }
}

void declare(CLI::App& app, const Argument& argument, std::vector<GivenPath>& paths) {
  const auto take_each = [&argument, &paths](const CLI::results_t& values) {
    for (const std::string& value : values) {
      if (!argument.reads.empty() || !argument.writes.empty()) paths.push_back({&argument, value});
    }
    try {
      std::ranges::for_each(values, argument.take);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}", argument.name.substr(argument.name.find(',') + 1), error.what()));
    }
    return true;
  };
  if (argument.value.empty()) {
    app.add_flag_callback(argument.name, [take_each] { take_each({""}); }, argument.help);
    return;
  }
  using enum Argument::Times;
  CLI::Option* const option = app.add_option(argument.name, take_each, argument.help)->type_name(argument.value);
  option->required(argument.times == once || argument.times == at_least_once);
  if (argument.times == any || argument.times == list) option->take_all();
  if (argument.times == at_least_once || argument.times == list) option->expected(1, -1)->allow_extra_args();
}

int run(int argc, char** argv) {
  const std::vector<Command> commands{check_command(), recheck_command(),  equiv_command(),    prove_command(),
                                      lift_command(),  generate_command(), simulate_command(), mutate_command(),
                                      cost_command(),  optimize_command(), tune_command(),     repair_command(),
                                      why_command(),   shrink_command()};
  CLI::App app(
      "Proves GPU collective schedules and plans right in every interleaving, or shows the run that breaks them.",
      "chunkproof");
  app.set_version_flag("--version", "chunkproof " CHUNKPROOF_VERSION);
  app.footer("Exit status: 0 proved, 1 violated, 2 invalid file or call, 3 unknown, 70 internal error.");
  app.require_subcommand(0, 1);
  app.failure_message([](const CLI::App* /*app*/, const CLI::Error& error) {
    return fmt::format("chunkproof: {}; see --help\n", printable(error.what()));
  });
  std::vector<GivenPath> paths;
  for (const Command& command : commands) {
    CLI::App& subcommand = *app.add_subcommand(command.name, command.summary);
    subcommand.footer("Examples:\n  " + join(command.examples, "\n  "));
    // Declaring the arguments of all commands takes longer than a small check.
    subcommand.preparse_callback([&](std::size_t /*words*/) {
      for (const Argument& argument : command.arguments) declare(subcommand, argument, paths);
    });
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : wrong_call_status;
  }
  refuse_to_replace_inputs(paths);
  for (const Command& command : commands) {
    if (app.got_subcommand(command.name)) return command.run();
  }
  (void)std::fputs(app.help().c_str(), stderr);
  return wrong_call_status;
}

int fail(const char* prefix, const std::exception& error, int status) {
  (void)std::fprintf(stderr, "chunkproof: %s%s\n", prefix, printable(error.what()).c_str());
  return status;
}

}  // namespace
}  // namespace chunkproof::cli

int main(int argc, char** argv) {
  using namespace chunkproof;  // NOLINT(google-build-using-namespace)
  // A write past the limit on a file's size then fails with a message.
  (void)std::signal(SIGXFSZ, SIG_IGN);
  try {
    return cli::run(argc, argv);
  } catch (const InputError& error) {
    return cli::fail("", error, cli::wrong_call_status);
  } catch (const std::exception& error) {
    return cli::fail("internal error: ", error, internal_error_status);
  }
}
