#include "shrink/shrink.hpp"

#include "harness/assertions.hpp"
#include "harness/samples.hpp"
#include "verify/check.hpp"

namespace chunkproof::harness {
namespace {

Shrunk shrunk_sample(const std::string& path, const ShrinkOptions& options = {}) {
  return shrink_file(source_path(path), "out.xml", options);
}

TEST_CASE("a shrunk schedule has fewer steps and the same kind of error on the same chunk") {
  for (const std::string name : {"race", "unmatched", "size_mismatch", "bad_dependency", "duplicated"}) {
    CAPTURE(name);
    const std::string path = "mutants/" + name + ".xml";
    const Finding before = check(sample(path), {}).findings.front();
    const Shrunk shrunk = shrunk_sample(path);
    REQUIRE(shrunk.xml.has_value());
    const Schedule small = read_xml(shrunk.xml.value_or(""));
    CHECK(small.step_count() < sample(path).step_count());
    CHECK((first_of(check(small, {}), before.kind).location == before.location));
  }
}

TEST_CASE("a kept step says where it comes from") {
  CHECK(shrunk_sample("mutants/race.xml").xml.value_or("") == Holds{"<!-- was rank 1 block 1 step 0, line 20 -->"});
}

TEST_CASE("shrink gives no schedule without an error to keep") {
  CHECK(!shrunk_sample("schedules/ring_allreduce_4.xml").xml);
  CHECK(shrunk_sample("mutants/race.xml", {.kind = Kind::deadlock}).result.reason == Holds{"only race"});
  CHECK(shrunk_sample("mutants/plans/deadlock.json").result.reason == Holds{"MSCCL++ plan"});
}

}  // namespace
}  // namespace chunkproof::harness
