#include "analysis/values.hpp"

#include "analysis/slices.hpp"
#include "encodings/solver.hpp"
#include "harness/assertions.hpp"
#include "harness/builder.hpp"
#include "harness/lowered.hpp"

namespace chunkproof::harness {
namespace {

msccl::Schedule doubling() {
  return one_rank(2, {local_block({copies(in(0), out(0)), adds(in(1), out(0)), copies(out(0), out(1)),
                                   adds(out(0), out(1)), copies(scratch(0), scratch(1))})});
}

TEST_CASE("a load takes the last store before it, and sums keep their counts") {
  const Lowered one(doubling());
  const Layout& layout = one.instance->layout();
  const analysis::Values values(one.graph(), one.run());
  CHECK(sum_text(values.flatten(values.final_value(layout.cell(Rank(0), out(1)))), layout) == "2*in0[0] + 2*in0[1]");
  CHECK(values.writer(one.event(at(0, 0, 2), EventKind::load)) == Maybe(one.event(at(0, 0, 1), EventKind::store)));
  CHECK_FALSE(is_undefined_read(one.graph(), values, layout, one.event(at(0, 0, 0), EventKind::load)));
  CHECK(is_undefined_read(one.graph(), values, layout, one.event(at(0, 0, 4), EventKind::load)));
}

TEST_CASE("a sum's slice is unsat for its own multiset and for no other") {
  const Lowered one(doubling());
  const analysis::Values values(one.graph(), one.run());
  const CellId first = one.instance->layout().cell(Rank(0), in(0));
  const CellId second = one.instance->layout().cell(Rank(0), in(1));
  const analysis::ValueId found = values.final_value(one.instance->layout().cell(Rank(0), out(1)));
  const auto differs_from = [&](const Sum& sum) {
    return encodings::find_other_sum(sum_slice(values, found, sum), {}).is_sat();
  };
  CHECK_FALSE(differs_from({{first, 2}, {second, 2}}));
  CHECK(differs_from({{first, 2}, {second, 1}}));
  CHECK(differs_from({{first, 2}}));
  CHECK(differs_from({{first, 2}, {second, 2}, {CellId(second.value + 1), 1}}));
}

}  // namespace
}  // namespace chunkproof::harness
