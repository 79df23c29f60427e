#include "formats/msccl/runtime.hpp"

#include <algorithm>

namespace chunkproof::msccl {
namespace {

/// The host plans a Simple message of a Broadcast or Reduce as one step of the FIFO's ring, and any other as four. It
/// goes by the call that selects the file, and so by the file's own `coll`.
std::uint64_t message_bytes(const Schedule& schedule, std::optional<Runtime> runtime) {
  const std::optional<Collective> collective = collective_named(schedule.collective);
  const bool is_one_step = collective == Collective::broadcast || collective == Collective::reduce;
  return schedule.protocol == Protocol::simple && is_one_step ? 512 * kib : tile_bytes(schedule.protocol, runtime);
}

bool never_runs_in_place(const Schedule& schedule, std::optional<Runtime> runtime) {
  return runtime == Runtime::msccl && collective_named(schedule.collective) == Collective::alltoall;
}

}  // namespace

std::uint64_t tile_bytes(Protocol protocol, std::optional<Runtime> runtime) {
  if (protocol == Protocol::simple) return 2 * mib;
  const bool small = runtime.value_or(Runtime::rccl) == Runtime::rccl;
  if (protocol == Protocol::ll) return small ? 16 * kib : 32 * kib;
  return small ? 50'176 : 576'000;
}

SizeRange size_range(const Schedule& schedule, std::optional<std::uint64_t> max_bytes, std::optional<Runtime> runtime) {
  const std::uint64_t least = schedule.min_bytes.value_or(0);
  std::uint64_t most = max_bytes.value_or(schedule.max_bytes.value_or(default_max_bytes));
  if (most == 0) return {least, std::nullopt};
  // MSCCL's range leaves out its upper end.
  if (runtime == Runtime::msccl && !max_bytes) --most;
  return {std::min(least, most), most};
}

Splitting::Splitting(const Schedule& schedule, std::optional<Runtime> runtime)
    : message_bytes_(msccl::message_bytes(schedule, runtime)),
      chunks_(static_cast<std::uint64_t>(std::max(1, schedule.chunks_per_loop))) {}

std::int32_t Splitting::split_at(std::optional<std::uint64_t> bytes) const {
  if (!bytes) return 1;
  const std::uint64_t chunk_bytes = std::max<std::uint64_t>(1, *bytes / chunks_);
  return static_cast<std::int32_t>(std::clamp<std::uint64_t>(message_bytes_ / chunk_bytes, 1, largest_split));
}

std::uint64_t Splitting::first_size_with(std::int32_t split) const {
  if (split >= largest_split) return 0;
  return (message_bytes_ / static_cast<std::uint64_t>(split + 1) + 1) * chunks_;
}

bool has_placement(const Schedule& schedule, std::optional<Runtime> runtime) {
  return schedule.in_place.has_value() || schedule.out_of_place.has_value() || never_runs_in_place(schedule, runtime);
}

std::vector<Placement> allowed_placements(const Schedule& schedule, std::optional<Runtime> runtime) {
  const bool may_be_in_place = schedule.in_place.value_or(!schedule.out_of_place.value_or(true));
  if (!may_be_in_place || never_runs_in_place(schedule, runtime)) return {Placement::out_of_place};
  if (runtime == Runtime::msccl || !schedule.out_of_place.value_or(false)) return {Placement::in_place};
  return {Placement::in_place, Placement::out_of_place};
}

}  // namespace chunkproof::msccl
