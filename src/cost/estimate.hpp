// What an MSCCL schedule costs on a topology. A size is the one that minBytes and maxBytes are compared with.
#pragma once

#include <optional>
#include <vector>

#include "cost/cost.hpp"
#include "cost/pricing.hpp"
#include "cost/topology.hpp"
#include "formats/msccl/task.hpp"

namespace chunkproof::cost {

class Estimator {
 public:
  /// Keeps a reference to `schedule`. Of `options`, the runtime sets the tile, and the slots, collective, root and
  /// placement count as in a check. Throws InputError if the topology or the options do not fit the schedule.
  Estimator(const msccl::Schedule& schedule, const Topology& topology, CheckOptions options = {});

  const Subject& subject() const { return subject_; }
  /// What is wrong at every size, such as a send without a receive or without a link.
  const std::vector<Finding>& findings() const { return findings_.all(); }
  /// False if those findings leave nothing to run.
  bool can_run() const { return workload_.has_value(); }

  /// Nothing if the schedule cannot run, or hangs at this size. A size of 0 counts as 1.
  std::optional<Cost> cost(std::uint64_t bytes, Detail detail = Detail::summary) const;

  /// Needs a schedule that can run, and a size at which it hangs.
  Finding explain_hang(std::uint64_t bytes) const;

 private:
  const msccl::Schedule& schedule_;
  Topology topology_;
  CheckOptions options_;
  Subject subject_;
  Findings findings_;
  Goal goal_;
  std::optional<Layout> layout_;
  EventGraph graph_;
  /// Only if the schedule can run.
  std::optional<Workload> workload_;
};

}  // namespace chunkproof::cost
