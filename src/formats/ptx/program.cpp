#include "formats/ptx/program.hpp"

#include <algorithm>
#include <filesystem>

namespace chunkproof::ptx {

namespace {

/// CUDA, Triton or PTX, given in place of the launch file.
bool is_kernel_code(std::string_view text) {
  const auto has = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
  return !trimmed(text.substr(0, 64)).starts_with('{') &&
         (has(".address_size") || has("__global__") || has("__device__") || has("threadIdx") || has("@triton.jit"));
}

std::unique_ptr<Program> read_program(
    std::string text, const std::string& path) {  // NOLINT(performance-unnecessary-value-param): as Format has it
  if (!is_launch_file(text) && is_kernel_code(text)) {
    throw InputError(
        "this is a kernel's code, which does not say how it is launched: compile it to PTX, name that in a launch "
        "file, and check the launch file; docs/kernels.md shows one");
  }
  return std::make_unique<LaunchProgram>(text, Folder{std::filesystem::path(path).parent_path().string(), read_file});
}

}  // namespace

std::int32_t LaunchProgram::ranks() const {
  return std::ranges::max_element(launch_.hosts, {}, &Host::ranks)->ranks;
}

Format format() {
  return {.extension = ".json",
          .is_something_else = [](std::string_view text) { return !is_launch_file(text); },
          .recognises = [](std::string_view text) { return is_launch_file(text) || is_kernel_code(text); },
          .read = read_program};
}

}  // namespace chunkproof::ptx
