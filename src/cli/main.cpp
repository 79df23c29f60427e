#include <algorithm>
#include <csignal>
#include <cstdio>
#include <map>

#include <CLI/CLI.hpp>
#include <unistd.h>

#include "cli/commands.hpp"
#include "core/result.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace chunkproof::cli {
namespace {

struct Command {
  const char* name;
  const char* summary;
  int (*run)(CLI::App& command, const Parse& parse);
};

/// Most people need only the first few.
constexpr std::size_t main_commands = 4;
constexpr std::array<Command, 14> commands{{
    {"check", "Prove schedules, plans and kernels for every interleaving, or show the run that breaks them", run_check},
    {"prove", "Prove families of schedules for every rank count, or show a size that breaks them", run_prove},
    {"equiv", "Prove that each stage of a compilation is safe and computes what the one before it does", run_equiv},
    {"repair", "Mend a schedule or plan with a few edits, and write it if it is then proved", run_repair},
    {"why", "Show what orders two steps, or how a chunk gets its content", run_why},
    {"shrink", "Cut a violated schedule or plan down to a few steps with the same finding", run_shrink},
    {"simulate", "Run a schedule or plan once in the reference interpreter, or replay a counterexample", run_simulate},
    {"lift", "Fit a family to the files that one program compiles to at several rank counts", run_lift},
    {"generate", "Write a family's schedule for one rank count as MSCCL XML", run_generate},
    {"cost", "Estimate how long a schedule or plan takes on a topology, to rank it against others", run_cost},
    {"optimize", "Rewrite a schedule into one that is proved equivalent and costs no more", run_optimize},
    {"tune", "Write a proved file for each range of sizes, with its best channel count and protocol", run_tune},
    {"recheck", "Check a stored certificate with the certificate checker alone, without Z3", run_recheck},
    {"mutate", "Make one random edit to a schedule or plan, as a faulty compiler pass might", run_mutate},
}};

/// The paths that were given to some options, each with the kind of file that it names.
std::multimap<std::string, std::string> paths_in(const CLI::App& command,
                                                 const std::map<std::string, std::string>& kinds) {
  std::multimap<std::string, std::string> paths;
  for (const auto& [name, kind] : kinds) {
    const CLI::Option* const option = command.get_option_no_throw(name);
    if (option == nullptr) continue;
    for (const std::string& path : option->results()) paths.emplace(path, kind);
  }
  return paths;
}

/// An output may replace only an input of its own kind, as when a schedule is repaired in place.
void refuse_to_replace_inputs(const CLI::App& command) {
  const auto inputs = paths_in(command, {{"FILE", "schedule"},
                                         {"--reference", "schedule"},
                                         {"FAMILY", "family"},
                                         {"--spec", "specification"},
                                         {"--file-options", "options"},
                                         {"--topology", "topology"},
                                         {"--baseline", "baseline"}});
  const auto outputs = paths_in(command, {{"--output", command.get_name() == "lift" ? "family" : "schedule"},
                                          {"--emit-certificate", "certificate"},
                                          {"--timeline", "timeline"}});
  for (const auto& [output, written] : outputs) {
    for (const auto& [input, read] : inputs) {
      if (written == read || output == "-") continue;
      // A file to lift may have its parameters after an @.
      if (is_same_file(input, output) || is_same_file(input.substr(0, input.rfind('@')), output))
        throw InputError(
            fmt::format("the {} would overwrite the {} {}; name another file", written, read, in_quotes(output)));
    }
  }
}

int run(int argc, char** argv) {
  CLI::App app("Proves GPU collectives right in every interleaving, or shows the run that breaks them.", "chunkproof");
  app.set_version_flag("--version", "chunkproof " CHUNKPROOF_VERSION);
  app.footer("Exit status: 0 proved, 1 violated, 2 invalid file or call, 3 unknown, 70 internal error.");
  app.require_subcommand(0, 1);
  app.failure_message([](const CLI::App* /*app*/, const CLI::Error& error) {
    return fmt::format("chunkproof: {}; see --help\n", printable(error.what()));
  });
  for (std::size_t index = 0; index < commands.size(); ++index) {
    app.add_subcommand(commands.at(index).name, commands.at(index).summary)
        ->group(index < main_commands ? "Subcommands" : "Further subcommands");
  }
  try {
    const std::vector<std::string_view> words(argv + 1, argv + argc);
    for (const std::string_view word : words) {
      const auto* const named = std::ranges::find(commands, word, &Command::name);
      if (named == commands.end()) continue;
      CLI::App& command = *app.get_subcommand(named->name);
      return named->run(command, [&] {
        app.parse(argc, argv);
        refuse_to_replace_inputs(command);
      });
    }
    app.parse(argc, argv);
    (void)std::fputs(app.help().c_str(), stderr);
    return invalid_status;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : invalid_status;
  }
}

int fail(const char* prefix, const std::exception& error, int status) {
  (void)std::fprintf(stderr, "chunkproof: %s%s\n", prefix, printable(error.what()).c_str());
  return status;
}

/// A thread takes no signal while it writes a file. Another, such as one of Z3's timers, would then end the process in
/// the middle of the write, so it hands the signal to the main thread, which ends the process as soon as it may.
void end_on_main_thread(int number) {
  if (gettid() == getpid()) (void)std::signal(number, SIG_DFL);
  tgkill(getpid(), getpid(), number);
}

}  // namespace
}  // namespace chunkproof::cli

int main(int argc, char** argv) {
  using namespace chunkproof;  // NOLINT(google-build-using-namespace)
  // A write past the limit on a file's size then fails with a message.
  (void)std::signal(SIGXFSZ, SIG_IGN);
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) {
    // One that the caller ignores, as nohup does, stays ignored.
    if (std::signal(number, cli::end_on_main_thread) == SIG_IGN) (void)std::signal(number, SIG_IGN);
  }
  try {
    int status = 0;
    const std::optional<std::string> reason = attempt([&] { status = cli::run(argc, argv); });
    return reason ? cli::fail("unknown: ", Undecided(*reason), unknown_status) : status;
  } catch (const InputError& error) {
    return cli::fail("", error, invalid_status);
  } catch (const std::exception& error) {
    return cli::fail("internal error: ", error, internal_error_status);
  }
}
