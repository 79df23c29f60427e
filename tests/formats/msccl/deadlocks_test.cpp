// Hangs that depend on the size of a call. With N chunks and a tile of T bytes, a message holds at most m chunks from
// N * (floor(T / (m + 1)) + 1) bytes on.
#include "harness/assertions.hpp"
#include "harness/builder.hpp"
#include "harness/checking.hpp"
#include "harness/samples.hpp"
#include "tools/simulate/simulate.hpp"

namespace chunkproof::harness {
namespace {

msccl::Schedule head_to_head_under(Protocol protocol, std::int32_t count) {
  msccl::Schedule schedule = head_to_head(count);
  schedule.protocol = protocol;
  return schedule;
}

std::uint64_t hangs_from(const msccl::Schedule& schedule, const CheckOptions& options = {}) {
  return first_of(check(schedule, options), Kind::deadlock).from_bytes.value();
}

TEST_CASE("a send that fits the FIFO one chunk at a time is proved for every size") {
  for (const msccl::Schedule& schedule :
       {head_to_head(2), head_to_head_under(Protocol::ll, 8), head_to_head_under(Protocol::ll128, 8)}) {
    const Result result = check(schedule, {.max_bytes = 0});
    CHECK(summary(result) == "proved");
    CHECK_FALSE(result.bounds.any());
  }
}

TEST_CASE("from_bytes is the first size at which a send needs more messages than there are slots") {
  for (const Engine engine : {Engine::smt, Engine::graph}) {
    // Two slots overflow with 3 chunks at m = 1, 5 chunks at m = 2 and 7 chunks at m = 3.
    CHECK(hangs_from(head_to_head(3), {.engine = engine}) == 3 * 1'048'577);
    CHECK(hangs_from(head_to_head(5), {.engine = engine}) == 5 * 699'051);
    CHECK(hangs_from(head_to_head(7), {.engine = engine}) == 7 * 524'289);
  }
}

TEST_CASE("from_bytes follows the protocol's and the runtime's tile") {
  const msccl::Schedule ll = head_to_head_under(Protocol::ll, 9);
  // Only msccl loads these files.
  CHECK(hangs_from(ll) == 9 * 16'385);
  CHECK(hangs_from(ll, {.runtime = Runtime::rccl}) == 9 * 8'193);
  CHECK(hangs_from(ll, {.runtime = Runtime::msccl}) == 9 * 16'385);
  const msccl::Schedule ll128 = head_to_head_under(Protocol::ll128, 9);
  CHECK(hangs_from(ll128, {.runtime = Runtime::rccl}) == 9 * 25'089);
  CHECK(hangs_from(ll128, {.runtime = Runtime::azure}) == 9 * 288'001);
}

TEST_CASE("from_bytes is never below minBytes") {
  msccl::Schedule schedule = head_to_head(3);
  schedule.min_bytes = 6'000'000;
  CHECK(hangs_from(schedule) == 6'000'000);
}

TEST_CASE("a hang at every size has no from_bytes") {
  // No message holds more than 71 chunks, so 143 are always three.
  for (const msccl::Schedule& schedule : {sample("mutants/deadlock.xml"), head_to_head(143)}) {
    const Result result = check(schedule, {.max_bytes = 1});
    CHECK(summary(result) == "violated: deadlock");
    CHECK_FALSE(first_of(result, Kind::deadlock).from_bytes);
  }
}

TEST_CASE("a hang above the range is a note, and bounds the proof") {
  const Result below = check(head_to_head(3), {.max_bytes = 3'145'730});
  CHECK(summary(below) == "proved");
  CHECK(below.bounds.max_bytes == 3'145'730U);
  CHECK(first_of(below, Kind::deadlock).from_bytes == 3'145'731U);
  CHECK(summary(check(head_to_head(3), {.max_bytes = 3'145'731})) == "violated: deadlock");
}

TEST_CASE("the interpreter hangs from the same size on") {
  CHECK(summary(simulate::run_at_random(msccl::ScheduleProgram(head_to_head(3)), {.max_bytes = 3'145'730}, 0)) ==
        "completed");
  CHECK(summary(simulate::run_at_random(msccl::ScheduleProgram(head_to_head(3)), {.max_bytes = 3'145'731}, 0)) ==
        "violated: deadlock");
}

TEST_CASE("no maxBytes means 128 MiB, and 0 means no bound") {
  msccl::Schedule schedule = head_to_head(3);
  schedule.chunks_per_loop = 128;
  schedule.max_bytes.reset();
  const Result by_default = check(schedule, {.safety_only = true});
  CHECK(summary(by_default) == "proved");
  CHECK(by_default.bounds.max_bytes == 134'217'728U);
  schedule.max_bytes = 0;
  CHECK(summary(check(schedule, {.safety_only = true})) == "violated: deadlock");
  CHECK(hangs_from(schedule, {.safety_only = true}) == 128 * 1'048'577);
}

TEST_CASE("msccl's range leaves out maxBytes itself") {
  msccl::Schedule schedule = head_to_head(3);
  schedule.max_bytes = 3'145'731;
  CHECK(summary(check(schedule, {.runtime = Runtime::msccl})) == "proved");
  CHECK(summary(check(schedule, {.runtime = Runtime::azure})) == "violated: deadlock");
}

TEST_CASE("slots replace the protocol's, and deeper FIFOs bound the proof") {
  CHECK(summary(check(head_to_head(2), {.slots = 1})) == "violated: deadlock");
  CHECK(hangs_from(head_to_head(2), {.slots = 1}) == 2 * 1'048'577);
  for (const int slots : {3, 0}) {
    const Result result = check(head_to_head(3), {.slots = slots});
    CHECK(summary(result) == "proved");
    CHECK(result.bounds.slots == slots);
  }
  CHECK(summary(check(sample("mutants/deadlock.xml"), {.slots = 0})) == "violated: deadlock");
}

TEST_CASE("a fused step needs a free slot before it takes its message") {
  const auto pair = [](const std::vector<msccl::Step>& steps) {
    return schedule_of("allreduce", 1, {{block_of(1, 1, steps)}, {block_of(0, 0, steps)}});
  };
  const CheckOptions one_slot{.safety_only = true, .slots = 1};
  CHECK(summary(check(pair({sends(in(0)), receives(out(0)), sends(out(0)), receives(out(0))}), one_slot)) == "proved");
  CHECK(summary(check(pair({sends(in(0)), step_of(StepType::rcs, {}, out(0)), receives(out(0))}), one_slot)) ==
        "violated: deadlock");
}

TEST_CASE("a Broadcast or Reduce packs messages by 512 KiB, but only under Simple") {
  for (const char* collective : {"broadcast", "reduce"}) {
    msccl::Schedule simple = head_to_head(3);
    msccl::Schedule ll = head_to_head_under(Protocol::ll, 9);
    simple.collective = ll.collective = collective;
    for (const Runtime runtime : {Runtime::msccl, Runtime::rccl, Runtime::azure})
      CHECK(hangs_from(simple, {.safety_only = true, .runtime = runtime}) == 3 * 262'145);
    CHECK(hangs_from(ll, {.safety_only = true, .runtime = Runtime::rccl}) == 9 * 8'193);
  }
  // The runtime goes by the file.
  CHECK(hangs_from(head_to_head(3), {.collective = Collective::reduce}) == 3 * 1'048'577);
}

}  // namespace
}  // namespace chunkproof::harness
