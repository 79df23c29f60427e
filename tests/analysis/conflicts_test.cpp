#include "analysis/conflicts.hpp"

#include "harness/assertions.hpp"
#include "harness/builder.hpp"
#include "harness/lowered.hpp"

namespace chunkproof::harness {
namespace {

/// Each pair as "block.step>block.step", in order.
std::string conflicts_in(std::vector<msccl::Block> blocks) {
  const Lowered one(one_rank(2, std::move(blocks)));
  std::set<std::string> pairs;
  for (const auto& [earlier, later] : analysis::conflicts_along(one.graph(), one.run())) {
    const StepRef from = one.graph().step(earlier);
    const StepRef to = one.graph().step(later);
    pairs.insert(fmt::format("{}.{}>{}.{}", from.block, from.step, to.block, to.step));
  }
  return join({pairs.begin(), pairs.end()}, " ");
}

TEST_CASE("a read pairs with the last write, and a write with that and every read since") {
  CHECK(conflicts_in({local_block({copies(in(0), scratch(0)), copies(scratch(0), out(0)), copies(scratch(0), out(1)),
                                   copies(in(1), scratch(0)), copies(in(0), scratch(0))})}) ==
        "0.0>0.1 0.0>0.2 0.0>0.3 0.1>0.3 0.2>0.3 0.3>0.4");
}

TEST_CASE("reads do not conflict, and a copy onto itself is a read") {
  CHECK(conflicts_in({local_block({copies(in(0), out(0))}), local_block({copies(in(0), out(1))})}).empty());
  CHECK(conflicts_in({local_block({copies(in(0), in(0))}), local_block({copies(in(0), out(1))})}).empty());
  CHECK(conflicts_in({local_block({copies(in(1), in(0))}), local_block({copies(in(0), out(1))})}) == "0.0>1.0");
}

}  // namespace
}  // namespace chunkproof::harness
