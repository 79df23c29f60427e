// The passes. Each only proposes; whether an edit is right is for the judge to say.
#pragma once

#include <functional>
#include <vector>

#include "tools/optimize/dataflow.hpp"

namespace chunkproof::optimize {

/// Any of a pass's edits may be left out, so each looks at the draft as it then is, and says whether it changed it.
/// It refers to the pass's Dataflow.
using DraftEdit = std::function<bool(Draft&)>;

/// Removes copies, reductions and transfers whose result nobody needs.
std::vector<DraftEdit> remove_dead_copies(const Draft& draft, const Dataflow& flow);

/// Makes one step of a receive and the send that passes its data on.
std::vector<DraftEdit> fuse_steps(const Draft& draft, const Dataflow& flow);

/// Makes one step of two neighbours that move neighbouring chunks.
std::vector<DraftEdit> merge_steps(const Draft& draft, const Dataflow& flow);

/// Moves a step ahead of independent ones that have less work behind them.
std::vector<DraftEdit> reorder_steps(const Draft& draft, const Dataflow& flow);

/// Removes the waits that other waits, messages and the order of steps imply.
std::vector<DraftEdit> remove_implied_waits(const Draft& draft, const Dataflow& flow);

/// All those edits at once. Needs a schedule in which every send, receive and wait has its partner.
msccl::Schedule without_implied_waits(const msccl::Schedule& schedule);

/// Deals the relays of each channel, which are sends with the fused steps that carry them on, out over `ways` channels.
/// Nothing if half as many ways would do the same, or if that takes more channels than every runtime has.
std::optional<msccl::Schedule> spread_relays(const Draft& draft, const Dataflow& flow, std::int32_t ways);

/// Cuts steps until any two that touch a chunk touch the same run of chunks. Nothing if they already do.
std::optional<Draft> align_steps(const Draft& draft, const Dataflow& flow);

/// The ways to cut each chunk into `instances` that have blocks and channels of their own: with aligned steps and
/// independent instances, and, if that cuts steps, with whole steps and waits between instances. Throws InputError past
/// the limits on size.
std::vector<msccl::Schedule> replications(const Draft& draft, const Dataflow& flow, std::int32_t instances);

}  // namespace chunkproof::optimize
