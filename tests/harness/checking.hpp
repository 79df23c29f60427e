// The library's entry points for the values that tests build.
#pragma once

#include "check/check.hpp"
#include "cli/formats.hpp"
#include "equiv/equiv.hpp"
#include "tools/mutate/mutate.hpp"

namespace chunkproof::harness {

/// For tests of a plan's order and sums: the callers promise all that its buffers and packets can need.
inline CheckOptions for_careful_callers(CheckOptions options = {}) {
  options.executors = {Executor::main};
  options.promises.insert({Promise::eager, Promise::fixed_buffers, Promise::whole_allocations});
  return options;
}

inline Result check(const Program& program, const CheckOptions& options) {
  return check::check_program(program, options);
}

inline Result check(const msccl::Schedule& schedule, const CheckOptions& options) {
  return check(msccl::ScheduleProgram(schedule), options);
}

inline Result check(const mscclpp::Plan& plan, const CheckOptions& options) {
  return check(mscclpp::PlanProgram(plan), options);
}

inline Result check_text(std::string text, const CheckOptions& options) {
  return check(*cli::program_reader().read(std::move(text)), options);
}

/// Finds `text` under every path.
inline ProgramReader reader_of(const std::string& text) {
  return {cli::program_reader().formats, [text](const std::string& /*path*/) { return text; }};
}

inline std::shared_ptr<const Program> program_of(msccl::Schedule schedule) {
  return std::make_shared<msccl::ScheduleProgram>(std::move(schedule));
}

inline Result equiv_of(const std::vector<msccl::Schedule>& schedules, const CheckOptions& options = {}) {
  std::vector<equiv::NamedProgram> stages;
  stages.reserve(schedules.size());
  for (const msccl::Schedule& schedule : schedules)
    stages.push_back({fmt::format("stage{}", stages.size()), program_of(schedule)});
  return check_equivalence(stages, options);
}

inline Mutation mutate_in_place(msccl::Schedule& schedule, Random& random) {
  Mutation mutation = mutate::mutate(msccl::ScheduleProgram(schedule), random);
  schedule = dynamic_cast<const msccl::ScheduleProgram&>(*mutation.mutant).schedule();
  return mutation;
}

}  // namespace chunkproof::harness
