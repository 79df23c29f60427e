// A launch file with the PTX that it names.
#pragma once

#include "formats/ptx/launch/launch.hpp"
#include "programs/format.hpp"

namespace chunkproof::ptx {

class LaunchProgram final : public Program {
 public:
  /// Throws InputError.
  LaunchProgram(std::string_view text, Folder folder) : launch_(read_launch(text, std::move(folder))) {}

  const Launch& launch() const { return launch_; }

  std::string_view noun() const override { return "launch file"; }
  std::int32_t ranks() const override;
  std::int32_t chunks() const override { return static_cast<std::int32_t>(launch_.hosts.front().output_elements); }
  std::size_t step_count() const override { return launch_.library->steps().size(); }
  std::vector<std::size_t> block_lengths(Rank /*rank*/) const override { return {}; }
  bool has_threads() const override { return true; }
  bool names_placement(const CheckOptions& /*options*/) const override { return true; }
  Figures figures(const CheckOptions& /*options*/) const override { return {.steps = step_count()}; }
  /// Throws InputError if the options do not fit the file, and Undecided.
  std::unique_ptr<Task> prepare(const CheckOptions& options, Subject& subject, Findings& findings) const override;

 private:
  Launch launch_;
};

/// It must be asked before the plans, which take any JSON.
Format format();

}  // namespace chunkproof::ptx
