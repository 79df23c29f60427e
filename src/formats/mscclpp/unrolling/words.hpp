// The executor moves whole words and checks nothing, so an offset or length that splits one moves the wrong bytes.
#pragma once

#include <string_view>

#include "formats/mscclpp/unrolling/offsets.hpp"

namespace chunkproof::mscclpp {

/// False if every offset and length, at every size, is a multiple of the largest word.
bool may_split_words(const Plan& plan);

Condition splits_words(const PlanOp& op, const Flow& flow, const Offsets& offsets);

/// What an operation needs, to follow its name.
std::string_view word_rule_text(const PlanOp& op);

}  // namespace chunkproof::mscclpp
