#include "harness/assertions.hpp"
#include "harness/binary.hpp"

namespace chunkproof::harness {
namespace {

const std::string ring_of_4 = "schedules/ring_allreduce_4.xml";

std::string said(Words words, int status = 0) {
  words.insert(words.begin(), "why");
  const Outcome outcome = run_binary(words);
  CHECK(outcome.status == status);
  return outcome.out;
}

TEST_CASE("why gives the order of two steps either way round") {
  CHECK(said({ring_of_4, "0:0:0", "2:0:3"}) == Holds{"comes before"});
  CHECK(said({ring_of_4, "2:0:3", "0:0:0"}) == Holds{"comes after"});
  CHECK(said({ring_of_4, "0:0:0", "2:0:0"}) == Holds{"are unordered"});
}

TEST_CASE("why does not take a load to follow the incoming message") {
  CHECK(said({ring_of_4, "0:0:0", "1:0:1"}) == Holds{"ordered only in part"});
}

TEST_CASE("why names the race that check finds") {
  CHECK(said({"mutants/race.xml", "1:0:1", "1:1:0"}) == Holds{"they race on i[0] of rank 1"});
  CHECK(said({"mutants/race.xml", "--chunk", "0:o[0]"}) == Holds{"a race may change that"});
}

TEST_CASE("why holds a chunk to the collective") {
  CHECK(said({ring_of_4, "--chunk", "2:o[3]"}) == Holds{"as the collective asks"});
  CHECK(said({"schedules/plans/put_allgather_2.json", "--chunk", "0:o[1]"}) == Holds{"as the collective asks"});
}

TEST_CASE("why says what exists in place of what was named") {
  CHECK(said({ring_of_4, "9:0:0", "0:0:0"}, 2) == Holds{"it has ranks 0 to 3"});
  CHECK(said({ring_of_4, "0:0", "0:0:0"}, 2) == Holds{"write rank:block:step"});
  CHECK(said({ring_of_4, "--chunk", "0:o[4]"}, 2) == Holds{"it has chunks 0 to 3"});
}

}  // namespace
}  // namespace chunkproof::harness
