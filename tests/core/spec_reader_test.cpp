#include "core/goal.hpp"
#include "harness/assertions.hpp"
#include "harness/binary.hpp"
#include "harness/builder.hpp"
#include "harness/checking.hpp"
#include "harness/samples.hpp"

namespace chunkproof::harness {
namespace {

constexpr const char* clean_spec = R"({
  "spec": 1,
  "ranks": 3,
  "outputs": [{"rank": 1, "chunk": 0, "count": 2, "from": [{"rank": 0, "chunk": 0}]}]
})";

std::string refusal_after(std::string_view from, std::string_view to) {
  return rejection(
      [&] { check(sample("schedules/custom/alltonext.xml"), {.mapping = read_spec(replaced(clean_spec, from, to))}); });
}

TEST_CASE("a spec file gives its sizes and rules") {
  const Mapping mapping = read_spec(sample_text("schedules/custom/alltoallv.spec.json"));
  CHECK(mapping.name == "AllToAllV");
  CHECK(mapping.ranks == 3);
  CHECK(mapping.input_chunks == std::vector{4, 2, 4});
  CHECK(mapping.output_chunks == std::vector{4, 4, 2});
  REQUIRE(mapping.rules.size() == 8);
  const Mapping::Rule& rule = mapping.rules[2];
  CHECK(rule.rank == Rank(0));
  CHECK(rule.chunk == 2);
  CHECK(rule.count == 2);
  CHECK(rule.sources == std::vector{InputChunk{Rank(2), 0}});
}

TEST_CASE("a spec file may have comments, a byte order mark, one size for all ranks and no count") {
  const Mapping mapping =
      read_spec("\xEF\xBB\xBF// why\r\n" +
                replaced(replaced(clean_spec, R"("count": 2)", R"("comment": "")"), "3,", R"(3, "input_chunks": 5,)"));
  CHECK(mapping.input_chunks == std::vector{5, 5, 5});
  CHECK(mapping.output_chunks.empty());
  CHECK(mapping.rules.at(0).count == 1);
}

TEST_CASE("a rule may have no chunks, and the outputs without a rule are counted") {
  const auto subject_with = [](const std::string& count) {
    return check(sample("schedules/custom/alltonext.xml"), {.mapping = read_spec(replaced(clean_spec, ": 2,", count))})
        .subject.value();
  };
  CHECK(subject_with(": 2,").free_outputs.value().first == 4);
  CHECK(subject_with(": 0,").free_outputs.value().first == 6);
}

TEST_CASE("a stated size that the file contradicts is refused") {
  CHECK(refusal_after("3,", R"(3, "output_chunks": 2,)") == "accepted");
  CHECK(refusal_after("3,", R"(3, "input_chunks": 5,)") == Holds{"the specification gives the input 5 chunks"});
  const auto as_allgather_from = [](int inputs) {
    const std::string spec = replaced(clean_spec, R"("count": 2, )", "");
    return rejection([&] {
      check(sample("schedules/ring_allgather_3.xml"),
            {.mapping = read_spec(replaced(spec, "3,", fmt::format(R"(3, "input_chunks": {},)", inputs)))});
    });
  };
  CHECK(as_allgather_from(1) == "accepted");
  CHECK(as_allgather_from(2) == Holds{"room for 1"});
}

TEST_CASE("a specification is replicated with its program") {
  Mapping mapping = read_spec(replaced(clean_spec, R"("count": 2, )", ""));
  replicate(mapping, 2);
  const Result result = check(sample("schedules/custom/alltonext.xml"), {.mapping = mapping});
  CHECK(summary(result) == "proved");
  CHECK(result.subject.value().free_outputs.value().first == 4);
}

TEST_CASE("a file that names no collective is told which one it computes") {
  const std::string ring =
      replaced(sample_text("schedules/ring_allreduce_3.xml"), R"(coll="allreduce")", R"(coll="custom")");
  CHECK(run_binary({"check", "-"}, ring).out == Holds{"as it stands it computes allreduce"});
}

TEST_CASE("a malformed spec file is refused with the place and the cause") {
  CHECK(rejection([] { read_spec(""); }) == "1: the file is empty");
  CHECK(rejection([] { read_spec("[]"); }) == "0: $: must be an object");
  CHECK(rejection([] { read_spec(std::string(100, '[') + std::string(100, ']')); }) == Holds{"nests deeper"});
  CHECK(rejection([] { read_spec(R"({"spec": 1, "ranks": 1, "outputs": []})"); }) == Holds{"$.outputs: is empty"});
  CHECK(refusal_after("3,", "3,,") == Holds{"3: malformed JSON"});
  CHECK(refusal_after(R"("spec": 1,)", "") == Holds{"lacks the format version"});
  CHECK(refusal_after("1,", "2,") == Holds{"is format 2, and this release reads format 1"});
  CHECK(refusal_after(R"("ranks": 3,)", "") == Holds{R"(lacks the key "ranks")"});
  CHECK(refusal_after("3,", R"(3, "ranks": 3,)") == Holds{R"(the key "ranks" twice)"});
  CHECK(refusal_after("count", "cuont") == Holds{R"($.outputs[0]: has the unknown key "cuont")"});
  CHECK(refusal_after(R"({"rank": 0, "chunk": 0})", "") == Holds{"$.outputs[0].from: is empty"});
}

TEST_CASE("a bad number in a spec file is refused with its path") {
  CHECK(refusal_after(R"("rank": 0)", R"("rank": 3)") ==
        "0: $.outputs[0].from[0].rank: must be a whole number from 0 to 2, not 3");
  CHECK(refusal_after(": 2,", ": 1.5,") == Holds{"$.outputs[0].count: must be a whole number"});
  CHECK(refusal_after(": 2,", ": -1,") == Holds{"$.outputs[0].count: must be a whole number"});
  CHECK(refusal_after(": 2,", R"(: "2",)") == Holds{"$.outputs[0].count: must be a number"});
  CHECK(refusal_after("3,", "2000000000,") == Holds{"$.ranks: must be a whole number from 1 to 65536"});
  CHECK(refusal_after("3,", R"(3, "input_chunks": [2, 2],)") == Holds{"must be one number, or a list of 3"});
  CHECK(refusal_after(R"(2, "from": [)", R"(16777216, "from": [{"rank": 1, "chunk": 0}, {"rank": 2, "chunk": 0}, )") ==
        Holds{"passes the limit"});
}

TEST_CASE("a spec that does not fit the schedule is refused") {
  CHECK(refusal_after("3,", "3,") == "accepted");
  CHECK(refusal_after("3,", "4,") == "0: the specification is for 4 ranks, and the schedule has 3");
  CHECK(refusal_after(": 2,", ": 3,") == "0: the specification names o[2] of rank 1, but that buffer has 2 chunks");
  CHECK(refusal_after("[{", R"([{"rank": 1, "chunk": 1, "from": [{"rank": 0, "chunk": 1}]}, {)") ==
        "0: the specification lists o[1] of rank 1 twice");
}

TEST_CASE("a proof against a spec with an empty name is not reported as safety only") {
  const CheckOptions options{.mapping = read_spec(replaced(clean_spec, "3,", R"(3, "name": "",)"))};
  CHECK(check(sample("schedules/custom/alltonext.xml"), options).subject.value().collective == "specification");
}

TEST_CASE("a spec can ask for an input twice") {
  const CheckOptions twice{.mapping = read_spec(R"({"spec": 1, "ranks": 1, "outputs": [
      {"rank": 0, "chunk": 0, "from": [{"rank": 0, "chunk": 0}, {"rank": 0, "chunk": 0}]}]})")};
  CHECK(summary(check(one_rank(1, {local_block({copies(in(0), out(0)), adds(in(0), out(0))})}), twice)) == "proved");
  CHECK(summary(check(one_rank(1, {local_block({copies(in(0), out(0))})}), twice)) == "violated: lost");
}

}  // namespace
}  // namespace chunkproof::harness
