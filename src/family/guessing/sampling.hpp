// What the steps of a family compute, and wait for, at sizes that are known to be right.
#pragma once

#include "family/guessing/labels.hpp"

namespace chunkproof::family {

struct ValueSample {
  std::vector<std::int64_t> variables;
  /// As in ArcGuess. `start` is empty where it does not matter, as in an arc around the whole ring.
  std::vector<std::int64_t> chunk;
  std::vector<std::int64_t> start;
  std::int64_t length = 0;
};

/// The variables of a send and of a receive in one FIFO.
using PairSample = std::pair<std::vector<std::int64_t>, std::vector<std::int64_t>>;

struct MatchSamples {
  std::vector<PairSample> meeting;
  std::vector<PairSample> apart;
};

struct Samples {
  /// For each step site, in ascending order of n.
  struct OfSite {
    std::vector<ValueSample> arcs;
    std::vector<ValueSample> parts;
    std::array<std::vector<ValueSample>, 2> leaves;
  };

  /// As in Guesses. It is set before any sample is added.
  std::optional<Packing> packing;
  std::vector<OfSite> sites;
  /// By the sites of the send and the receive.
  std::map<std::pair<std::size_t, std::size_t>, MatchSamples> matches;
  decltype(Guesses::paths) paths;
  bool lacks_paths = false;
  std::vector<WaitSample> waits;
};

/// Takes every step of a small schedule, and a seeded selection from a large one.
void add_samples(const Sites& sites, const Size& size, Samples& samples);

}  // namespace chunkproof::family
