// Works out a missing step from its place. A blank goes there, and the run then shows what the blank must read and
// write to make the outputs behind it right.
#pragma once

#include "formats/msccl/editing/cures/screening.hpp"

namespace chunkproof::msccl {

struct Hole {
  Insertion place;
  /// The messages that the step must have, and with those its count.
  Step blank;
};

/// How many of the wrong outputs a step in a hole can mend.
enum class Mended : std::uint8_t { none, some, all };

/// Offers the steps that mend all from this hole.
Mended fill_hole(const Screening& screening, const Hole& hole);
/// The same for the two ends of a message.
Mended fill_with_transfer(const Screening& screening, const Insertion& send, const Insertion& receive);
/// Offers one edit with a step for each hole that can mend something, if most can. The holes are in different blocks.
void fill_holes(const Screening& screening, const std::vector<Hole>& holes);

}  // namespace chunkproof::msccl
