// Whole reports. After a deliberate change, run `chunkproof check NAME.xml > ../tests/report/golden/NAME.txt` in the
// folder of NAME.xml, and read the difference.
#include "harness/assertions.hpp"
#include "harness/binary.hpp"
#include "harness/samples.hpp"

namespace chunkproof::harness {
namespace {

void check_golden(const std::string& folder, const std::string& name) {
  CHECK(run_binary({"check", name + ".xml"}, "", folder).out == sample_text("tests/report/golden/" + name + ".txt"));
}

TEST_CASE("the report of a proof") {
  check_golden("schedules", "ring_allreduce_4");
}

TEST_CASE("the reports of faults") {
  for (const char* name : {"deadlock_by_size", "duplicated", "race", "unmatched_channel"})
    check_golden("mutants", name);
}

TEST_CASE("a report of several files ends with a tally") {
  CHECK(run_binary({"check", "lost.xml", "missing.xml", "rank_dependent_sum.xml", "race.xml"}, "", "mutants").out ==
        Holds{"\n4 files, 1 proved, 2 violated, 1 invalid\n"});
}

TEST_CASE("a long story is cut to one screen and keeps the step at which the value goes wrong") {
  const std::string report = run_binary({"check", "mutants/duplicated_2_to_the_64.xml"}).out;
  CHECK(std::ranges::count(report, '\n') <= 24);
  CHECK(report == Holds{"counts in0[0] 2^64 or more times"});
  CHECK(report == Holds{"adds s[0] to s[0]  = 2*in0[0] + 2*in1[0]"});
}

TEST_CASE("a report says that a copy element is why an output is missing") {
  CHECK(run_binary({"check", "--no-trials", "mutants/lost_copy_element.xml"}).out ==
        Holds{"fix: perhaps write each <copy> element as a cpy step"});
}

TEST_CASE("a report names a placement only for a fault that depends on it") {
  CHECK(run_binary({"check", "mutants/lost_copy_element.xml"}).out == Holds{"when called out-of-place"});
  // This one is as wrong out of place as in place.
  CHECK(run_binary({"check", "mutants/lost.xml"}).out == Holds{"output chunk 0 lacks in1[1]\n"});
}

}  // namespace
}  // namespace chunkproof::harness
