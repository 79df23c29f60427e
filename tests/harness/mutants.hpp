// Mutants of the schedules that tests build.
#pragma once

#include "formats/msccl/program.hpp"
#include "tools/mutate/mutate.hpp"

namespace chunkproof::harness {

inline Mutation mutate_in_place(msccl::Schedule& schedule, Random& random) {
  Mutation mutation = mutate::mutate(msccl::ScheduleProgram(schedule), random);
  schedule = dynamic_cast<const msccl::ScheduleProgram&>(*mutation.mutant).schedule();
  return mutation;
}

}  // namespace chunkproof::harness
