// What runtimes make of a family's sizes, which the induction does not see.
#include "family/instantiate.hpp"
#include "family/prove.hpp"
#include "family/syntax/syntax.hpp"
#include "harness/assertions.hpp"
#include "harness/checking.hpp"
#include "harness/samples.hpp"

namespace chunkproof::harness {
namespace {

Result proved(const std::string& text, const CheckOptions& options = {}) {
  return family::prove_all_sizes(family::read_family(text), options, /*search_budget=*/0);
}

std::string family_text(const std::string& name) {
  return sample_text("schedules/families/" + name + ".json");
}

TEST_CASE("a proof says where each runtime stops loading") {
  CHECK(first_of(proved(family_text("ring_allreduce")), Kind::runtimes).message ==
        Holds{"msccl stops loading at n = 129"});
  CHECK(first_of(proved(family_text("star_reduce")), Kind::runtimes).message == Holds{"and yet goes on"});
}

TEST_CASE("a size that only rccl's open sends spoil is found") {
  const std::string text =
      R"({"family": 2, "collective": "broadcast", "inplace": true, "protocol": "LL", "chunks": 1, "scratch": 1, "blocks": [
    {"if": "r == 0", "send": 1, "steps": [
      {"type": "cpy", "src": "i[0]", "dst": "s[0]"},
      {"type": "s", "src": "s[0]"},
      {"if": "n == 47", "type": "re", "src": "i[0]", "dst": "s[0]"}]},
    {"if": "r > 0 and r < n-1", "recv": "r-1", "send": "r+1", "steps": [{"type": "r", "dst": "i[0]"}, {"type": "s", "src": "i[0]"}]},
    {"if": "r == n-1", "recv": "r-1", "steps": [{"type": "r", "dst": "i[0]"}]}]})";
  CHECK(first_of(proved(text), Kind::race).message == Holds{"under LL rccl ends a send without a barrier"});
}

TEST_CASE("a block declares no peer that lacks the other end") {
  const std::string idle =
      R"({"if": "r == 0", "send": 1, "channel": 1, "steps": [{"if": "n < 0", "type": "s", "src": "i[0]"}]}, {"if": "r == 0")";
  const Family family = family::read_family(replaced(family_text("chain_broadcast"), R"({"if": "r == 0")", idle));
  CHECK(summary(check(msccl::read_xml(family::generate_xml(family, 3, std::nullopt)), {.root = Rank(0)})) == "proved");
}

TEST_CASE("a generated file asks msccl for no more scratch than a GPU has to spare") {
  const msccl::Schedule schedule =
      msccl::read_xml(family::generate_xml(family::read_family(family_text("allpairs_allreduce")), 8, std::nullopt));
  CHECK(schedule.max_bytes.value() / schedule.chunks_per_loop * schedule.gpus[0].scratch_chunks <= 1 << 30);
}

TEST_CASE("a loop variable may have any name that the proof uses itself") {
  const std::string text =
      R"({"family": 2, "collective": "broadcast", "inplace": true, "chunks": 1, "scratch": 4, "blocks": [
    {"if": "r == 0", "send": 1, "steps": [{"type": "s", "src": "i[0]"},
      {"for": "NAME", "from": 0, "to": 1, "if": "n >= 4096", "type": "cpy", "src": "i[0]", "dst": "s[2**(NAME+1)]"}]},
    {"if": "r > 0 and r < n-1", "recv": "r-1", "send": "r+1", "steps": [{"type": "rcs", "dst": "i[0]"}]},
    {"if": "r == n-1", "recv": "r-1", "steps": [{"type": "r", "dst": "i[0]"}]}]})";
  for (const char* name : {"turn", "power", "power_0", "power_1"})
    CHECK(proved(replaced_everywhere(text, "NAME", name)).reason == Holds{"stays within its buffers"});
}

}  // namespace
}  // namespace chunkproof::harness
