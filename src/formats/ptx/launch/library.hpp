// The PTX files that a launch file names, and the kernels that it takes from them.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "formats/ptx/syntax/kernel.hpp"
#include "support/json_input.hpp"

namespace chunkproof::ptx {

/// Where the files that a launch file names are found.
struct Folder {
  /// Empty for the working directory.
  std::string path;
  /// Throws InputError.
  std::function<std::string(const std::string& path)> text_of;
};

class Library {
 public:
  struct Step {
    const Kernel* kernel = nullptr;
    const Instruction* instruction = nullptr;
  };

  explicit Library(Folder folder) : folder_(std::move(folder)) {}

  /// `pattern` is an entry's name, or parts of it with * between them. Throws InputError, which names one of the two
  /// fields or a line of the PTX.
  const Kernel& kernel(const std::string& file, const JsonInput& file_field, const std::string& pattern,
                       const JsonInput& kernel_field);

  /// An instruction's step is its line in the PTX, unless another instruction has taken that number.
  const std::map<std::int32_t, Step>& steps() const { return steps_; }

 private:
  const Module& module_at(const std::string& path, const JsonInput& field);
  void number_steps(Kernel& kernel);

  Folder folder_;
  std::map<std::string, Module> modules_;
  std::map<const Function*, Kernel> kernels_;
  std::map<std::int32_t, Step> steps_;
};

/// The name as C++ has it, if it is a mangled one.
std::string demangled(const std::string& name);

}  // namespace chunkproof::ptx
