// What each collective demands. The engines and the interpreter share this, so comparing them cannot test it.
#include "core/specification.hpp"

#include "harness/assertions.hpp"
#include "harness/builder.hpp"

namespace chunkproof::harness {
namespace {

constexpr Rank chosen_root(1);

Layout two_ranks(const std::string& collective, std::int32_t chunks, Placement placement) {
  const msccl::Schedule schedule = schedule_of(collective, chunks, std::vector<std::vector<msccl::Block>>(2));
  return layout_of(schedule, buffer_sizes(schedule, collective_named(collective), chosen_root), placement);
}

/// The outputs of rank 0, a bar, and those of rank 1.
std::string demands(const std::string& collective, std::int32_t chunks) {
  const Layout layout = two_ranks(collective, chunks, Placement::out_of_place);
  const Specification specification(collective_named(collective).value(), chosen_root, layout);
  std::array<std::vector<std::string>, 2> sums;
  for (const Specification::Output& output : specification.outputs()) {
    sums.at(output.rank.index()).push_back(sum_text(specification.sum(output.goal), layout));
  }
  return join(sums[0], ", ") + " | " + join(sums[1], ", ");
}

TEST_CASE("each collective demands its own sums") {
  CHECK(demands("allreduce", 2) == "in0[0] + in1[0], in0[1] + in1[1] | in0[0] + in1[0], in0[1] + in1[1]");
  CHECK(demands("allgather", 4) == "in0[0], in0[1], in1[0], in1[1] | in0[0], in0[1], in1[0], in1[1]");
  CHECK(demands("reduce_scatter", 4) == "in0[0] + in1[0], in0[1] + in1[1] | in0[2] + in1[2], in0[3] + in1[3]");
  CHECK(demands("alltoall", 4) == "in0[0], in0[1], in1[0], in1[1] | in0[2], in0[3], in1[2], in1[3]");
  CHECK(demands("broadcast", 2) == "in1[0], in1[1] | in1[0], in1[1]");
  CHECK(demands("reduce", 2) == " | in0[0] + in1[0], in0[1] + in1[1]");
  CHECK(demands("gather", 2) == " | in0[0], in0[1], in1[0], in1[1]");
  CHECK(demands("scatter", 2) == "in1[0], in1[1] | in1[2], in1[3]");
}

TEST_CASE("in place, the smaller buffer is the rank's share of the larger") {
  const auto same_cell = [](const char* collective, std::int32_t chunks, Operand one, Operand other) {
    const Layout layout = two_ranks(collective, chunks, Placement::in_place);
    return layout.cell(chosen_root, one) == layout.cell(chosen_root, other);
  };
  CHECK(same_cell("allreduce", 4, in(1), out(1)));
  CHECK(same_cell("allgather", 4, in(1), out(3)));
  CHECK(same_cell("reducescatter", 4, in(3), out(1)));
  CHECK(same_cell("gather", 2, in(1), out(3)));
  CHECK(same_cell("scatter", 2, in(3), out(1)));
  CHECK_FALSE(same_cell("allreduce", 4, in(0), scratch(0)));
}

}  // namespace
}  // namespace chunkproof::harness
