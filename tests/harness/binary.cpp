#include "harness/binary.hpp"

#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/samples.hpp"
#include "harness/temporary_directory.hpp"
#include "support/files.hpp"

namespace chunkproof::harness {

Outcome run_binary(Words arguments, const std::string& input, const std::string& directory) {
  // Files, unlike pipes, cannot fill up and stall the child.
  const TemporaryDirectory streams;
  const std::string in = streams.write("in", input);
  const std::string out = streams.write("out", "");
  const std::string err = streams.write("err", "");
  const std::string working_directory = source_path(directory);

  arguments.insert(arguments.begin(), CHUNKPROOF_BINARY);
  std::vector<char*> argv;
  for (std::string& argument : arguments) argv.push_back(argument.data());
  argv.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, in.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, out.c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, err.c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addchdir_np(&actions, working_directory.c_str());
  pid_t child = 0;
  const int error = posix_spawn(&child, CHUNKPROOF_BINARY, &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), CHUNKPROOF_BINARY);

  int status = 0;
  if (waitpid(child, &status, 0) != child) throw std::system_error(errno, std::generic_category(), "waitpid");
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status), read_file(out), read_file(err)};
}

}  // namespace chunkproof::harness
