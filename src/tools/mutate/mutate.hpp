// One random edit of a schedule, of the kind that a faulty compiler pass makes. It need not break the schedule.
#pragma once

#include <string>

#include "formats/msccl/schedule.hpp"
#include "support/random.hpp"

namespace chunkproof::mutate {

enum class EditKind : std::uint8_t {
  drop,
  repeat,
  swap,
  drop_wait,
  misdirect_wait,
  type,
  offset,
  count,
  peer,
  channel
};
constexpr Names<EditKind, 10> edit_kind_names{
    {"drop", "repeat", "swap", "drop-wait", "misdirect-wait", "type", "offset", "count", "peer", "channel"}};

struct Mutation {
  EditKind kind = EditKind::drop;
  /// In the schedule as it was.
  StepRef step;
  std::uint32_t line = 0;
  std::string description;
};

/// Picks a kind that applies, then a step. Throws InputError if there is no step, or ids do not count up from 0.
Mutation mutate(msccl::Schedule& schedule, Random& random);

}  // namespace chunkproof::mutate
