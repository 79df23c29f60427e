// Finds a relation between a send's variables and a receive's that holds just where the two meet.
#pragma once

#include "family/guessing/sampling.hpp"

namespace chunkproof::family {

/// The `when` of each MatchGuess: the affine hull of the pairs that meet, over the variables and these further terms.
/// Where that also holds pairs that are apart, it is cut in pieces.
std::vector<std::vector<Comparison>> fit_matches(const MatchSamples& samples, const std::vector<Expression>& send_terms,
                                                 const std::vector<Expression>& receive_terms);

}  // namespace chunkproof::family
