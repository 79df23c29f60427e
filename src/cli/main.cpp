#include <csignal>
#include <cstdio>
#include <map>

#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "core/result.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace chunkproof::cli {
namespace {

constexpr int wrong_call_status = 2;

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
  CLI::App app(
      "Proves GPU collective schedules and plans right in every interleaving, or shows the run that breaks them.",
      "chunkproof");
  app.set_version_flag("--version", "chunkproof " CHUNKPROOF_VERSION);
  app.footer("Exit status: 0 proved, 1 violated, 2 invalid file or call, 3 unknown, 70 internal error.");
  app.require_subcommand(0, 1);
  app.failure_message([](const CLI::App* /*app*/, const CLI::Error& error) {
    return fmt::format("chunkproof: {}; see --help\n", printable(error.what()));
  });
  int status = wrong_call_status;
  for (const auto add : {add_check, add_recheck, add_equiv, add_prove, add_lift, add_generate, add_simulate, add_mutate,
                         add_cost, add_optimize, add_tune, add_repair, add_why, add_shrink}) {
    add(app, status);
  }
  app.parse_complete_callback([&] {
    if (app.get_subcommands().empty()) (void)std::fputs(app.help().c_str(), stderr);
    for (const CLI::App* command : app.get_subcommands()) refuse_to_replace_inputs(*command);
  });
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : wrong_call_status;
  }
  return status;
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
