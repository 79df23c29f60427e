// The edits that a repair is made of. An edit finds its steps by their source positions, so it still applies after
// others have moved them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "formats/msccl/schedule.hpp"

namespace chunkproof::repair {

struct Edit {
  /// In the numbers of the schedule that it was made for.
  std::string text;
  /// False if a step that it names is gone.
  std::function<bool(msccl::Schedule&)> apply;
};

/// Gives a step the type, operands, count and hasdep of `changed`.
Edit rewrite_step(const msccl::Schedule& schedule, StepRef ref, const msccl::Step& changed);

/// Makes `waiter` wait for `awaited`, which is in another block of its rank: itself if it can, or else by a nop.
Edit add_wait(const msccl::Schedule& schedule, StepRef waiter, StepRef awaited);

/// The wait of a nop directly before the step moves into it, as the loaders need. A nop itself is removed.
Edit drop_wait(const msccl::Schedule& schedule, StepRef ref);

Edit swap_with_next(const msccl::Schedule& schedule, StepRef ref);
Edit change_channel(const std::vector<StepRef>& blocks, Channel channel);

/// Moves a block's sends to a new block on `channel`, unfusing them where needed. Each still follows all that came
/// before it, but later steps no longer follow the sends.
Edit split_off_sends(StepRef block, Channel channel);

Edit lower_max_bytes(std::uint64_t max_bytes);

}  // namespace chunkproof::repair
