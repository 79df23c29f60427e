// Options and reports with plans, through the binary.
#include "harness/plan_text.hpp"
#include "harness/samples.hpp"
#include "harness/temporary_directory.hpp"
#include "support/byte_size.hpp"

namespace chunkproof::harness {
namespace {

constexpr const char* unbraked_pipeline = "mutants/plans/race_by_size.json";
constexpr std::uint64_t ring_size = 64 * mib;

JsonInput result_of(Words arguments, const std::string& input = "") {
  arguments.insert(arguments.end(), {"--format", "json"});
  return run_binary(arguments, input).results().at(0);
}

JsonInput first_finding_in(const std::string& mutant) {
  return result_of({"check", "--no-trials", "mutants/plans/" + mutant + ".json"})["findings"].items().at(0);
}

/// Each rank sends its input chunk `from` to the other's output chunk 0.
std::string exchange_of(int from) {
  const std::string ops = ops_json(fmt::format("rlxsignal; rlxwait; nop; put i{} -> peer.o0; nop; signal; wait", from));
  return PlanText{ops, ops, "sendrecv", 2}.json();
}

TEST_CASE("a plan's proof states the calls that it covers, and those that it unrolled") {
  const JsonInput plain = result_of({"check", "schedules/plans/put_allgather_2.json"});
  CHECK(plain["covers"]["calls"].text() == "any");
  CHECK(plain["covers"]["sizes"].text() == "any");
  CHECK(plain["covers"]["min_bytes"].number() == 32);
  CHECK_FALSE(plain["covers"].find("rounds"));
  CHECK(plain["bounds"]["calls"].number() == 3);
  CHECK_FALSE(plain["bounds"].find("rounds"));
  const JsonInput pipeline = result_of({"check", "schedules/plans/pipeline_broadcast_2.json", "--assume", "same-size"});
  CHECK(pipeline["covers"]["rounds"].text() == "any");
  CHECK(pipeline["covers"]["sizes"].text() == "same");
  CHECK(pipeline["bounds"]["rounds"].number() == 1);
  CHECK(pipeline["needs"]["blocks"].number() == 2);
}

TEST_CASE("each promise of the callers ends the faults that need it broken, and no others") {
  const auto status = [](const std::string& mutant, const char* promise) {
    return run_binary({"check", "mutants/plans/" + mutant + ".json", "--executor", "main", "--assume", "eager",
                       "--assume", promise})
        .status;
  };
  for (const char* mutant : {"race_two_sizes", "read_before_write_stale_flag"}) {
    CHECK(status(mutant, "same-size") == 0);
    CHECK(status(mutant, "even-sizes") == 1);
  }
  for (const char* mutant : {"race_uneven_slices", "out_of_bounds_partial_round"}) {
    CHECK(status(mutant, "same-size") == 1);
    CHECK(status(mutant, "even-sizes") == 0);
  }
}

TEST_CASE("a counterexample names the size of each call, and replays only at those") {
  const Words check{"check", "mutants/plans/race_two_sizes.json", "--format", "json"};
  const Words replay{"simulate", "mutants/plans/race_two_sizes.json", "--trace", "-"};
  const std::string stored = run_binary(check).out;
  CHECK(stored == Holds{R"("call_chunk_bytes": [16, 32, 32])"});
  CHECK(run_binary(replay, stored).status == 1);
  CHECK(run_binary(replay, replaced(stored, "[16, 32, 32]", "[16, 16, 16]")).status == 2);
  CHECK(run_binary(replay, replaced(stored, "[16, 32, 32]", "[]")).status == 2);
}

TEST_CASE("the machine's blocks and nodes limit a plan") {
  constexpr const char* plan = "schedules/plans/sliced_packet_allreduce_2.json";
  CHECK(run_binary({"check", plan, "--assume", "eager", "--resident-blocks", "3", "--ranks-per-node", "2"}).status ==
        0);
  CHECK(run_binary({"check", plan, "--resident-blocks", "2"}).out ==
        Holds{"error[runtime-limit]: a rank has 3 blocks"});
  CHECK(run_binary({"check", plan, "--ranks-per-node", "1"}).out == Holds{"lies in another node"});
  CHECK(run_binary({"check", "schedules/plans/port_alltoall_2.json", "--ranks-per-node", "1"}).status == 0);
}

TEST_CASE("a ring without back pressure fails from the first size that wraps") {
  CHECK(first_finding_in("race_by_size")["from_bytes"].unsigned_integer() == ring_size + 16);
  const JsonInput within = result_of({"check", unbraked_pipeline, "--assume", "fixed-buffers", "--assume",
                                      "whole-allocations", "--max-bytes", "64MiB"});
  CHECK(within["verdict"].text() == "proved");
  CHECK(within["bounds"]["max_bytes"].unsigned_integer() == ring_size);
  CHECK(within["covers"]["max_bytes"].unsigned_integer() == ring_size);
  CHECK(run_binary({"check", unbraked_pipeline, "--max-bytes", "65MiB"}).out == Holds{"error[race]"});
}

TEST_CASE("--max-bytes takes the place of max_message_size") {
  const std::string capped = replaced(sample_text(unbraked_pipeline), R"("gpus")",
                                      fmt::format(R"("max_message_size": {}, "gpus")", ring_size));
  CHECK(run_binary({"check", "-"}, capped).out == Holds{"proved with"});
  CHECK(run_binary({"check", "-", "--max-bytes", "0"}, capped).out == Holds{"error[race]"});
}

TEST_CASE("back pressure that is deeper than the ring does not protect it") {
  const std::string deep =
      replaced(sample_text("schedules/plans/pipeline_broadcast_2.json"), R"("init_value": 4)", R"("init_value": 5)");
  const JsonInput finding = result_of({"check", "-"}, deep)["findings"].items().at(0);
  CHECK(finding["kind"].text() == "race");
  CHECK(finding["from_bytes"].unsigned_integer() == ring_size + 16);
}

TEST_CASE("the depths of chained semaphores add up") {
  CHECK(first_finding_in("deadlock_by_size")["from_bytes"].unsigned_integer() == 12 * mib + 16);
}

TEST_CASE("a step of a plan counts a pipeline's body, and has its path and line") {
  const JsonInput put = first_finding_in("race_by_size")["steps"].items().at(0);
  CHECK(put["step"].number() == 4);
  CHECK(put["path"].text() == "$.gpus[0].threadblocks[1].ops[1].ops[2]");
  const std::string text = sample_text(unbraked_pipeline);
  CHECK(put["line"].integer(1, 1000) == 1 + std::ranges::count(text.substr(0, text.find(R"("put")")), '\n'));
}

TEST_CASE("a plan's race says what it is with") {
  CHECK(first_finding_in("race_launch")["message"].text() == Holds{"before the launch of rank 1"});
  CHECK(first_finding_in("race_return")["message"].text() == Holds{"after the return of rank 0"});
  CHECK(first_finding_in("race_next_call")["message"].text() == Holds{"still in use by the previous call"});
  CHECK(first_finding_in("race_double_scratch")["message"].text() == Holds{"in call 3"});
  CHECK(first_finding_in("race_by_matching")["advice"].text() == Holds{"its own channel"});
  CHECK(first_finding_in("race_by_ticket")["advice"].text() == Holds{"its own channel"});
  CHECK_FALSE(first_finding_in("race_missing_nop")["advice"].text() == Holds{"its own channel"});
}

TEST_CASE("a fault that a quirk of the executor causes names it") {
  for (const std::string& file : files_below(source_path("mutants/plans"), ".json")) {
    if (file.find("/quirk_") == std::string::npos) continue;
    CHECK(run_binary({"check", file}).out == Holds{" the executor "});
  }
}

TEST_CASE("a plan that does not say what it computes needs a specification") {
  const TemporaryDirectory folder;
  const std::string spec = folder.write("swap.json", R"({"spec": 1, "ranks": 2, "outputs": [
      {"rank": 0, "chunk": 0, "from": [{"rank": 1, "chunk": 1}]},
      {"rank": 1, "chunk": 0, "from": [{"rank": 0, "chunk": 1}]}]})");
  CHECK(run_binary({"check", "-"}, exchange_of(1)).status == 3);
  CHECK(run_binary({"check", "-", "--collective", "none"}, exchange_of(1)).status == 0);
  CHECK(run_binary({"check", "-", "--spec", spec}, exchange_of(1)).status == 0);
  CHECK(run_binary({"check", "-", "--spec", spec}, exchange_of(0)).out == Holds{"output chunk 0 lacks in1[1]"});
}

TEST_CASE("a plan is proved for the root that fits") {
  const std::string reduce = "schedules/plans/lock_reduce_3.json";
  CHECK(result_of({"check", reduce})["root"].number() == 2);
  CHECK(run_binary({"check", reduce, "--root", "1"}).status == 1);
  CHECK(run_binary({"check", reduce, "--root", "3"}).status == 2);
}

TEST_CASE("a wrong plan, and a simulated one, are judged for the root that fits best") {
  CHECK(result_of({"check", "mutants/plans/lost_by_matching.json"})["root"].number() == 2);
  CHECK(result_of({"simulate", "schedules/plans/lock_reduce_3.json"})["verdict"].text() == "completed");
}

TEST_CASE("an allowed race with the caller is no proof") {
  CHECK(run_binary({"check", "--allow", "race", "mutants/plans/race_launch.json"}).status == 3);
}

TEST_CASE("a proof that --max-bytes keeps within the shared scratch says so") {
  const JsonInput result = result_of({"check", "--max-bytes", "1MiB", "mutants/plans/runtime_limit_scratch.json"});
  CHECK(result["bounds"]["max_bytes"].unsigned_integer() == 1'048'576);
}

TEST_CASE("a plan may gather to a root, or scatter from it") {
  const std::string leaf = R"("input_chunks": 2, "output_chunks": 2)";
  const std::string gather = PlanText{ops_json("rlxwait; nop; put i0 -> peer.o0; nop; signal"),
                                      ops_json("rlxsignal; copy i0 -> o1; wait"), "gather", 2}
                                 .json();
  const std::string scatter =
      PlanText{ops_json("rlxsignal; wait"), ops_json("rlxwait; nop; put i0 -> peer.o0; copy i1 -> o0; nop; signal"),
               "scatter", 2}
          .json();
  for (const std::string& plan : {replaced_everywhere(gather, leaf, R"("input_chunks": 1, "output_chunks": 2)"),
                                  replaced_everywhere(scatter, leaf, R"("input_chunks": 2, "output_chunks": 1)")}) {
    CHECK(run_binary({"check", "-"}, plan).out == Holds{"proved"});
    CHECK(result_of({"check", "-"}, plan)["root"].number() == 1);
  }
}

TEST_CASE("equiv compares plans with plans and with schedules") {
  CHECK(run_binary({"equiv", "schedules/plans/put_allgather_2.json", "schedules/plans/get_allgather_2.json"}).status ==
        0);
  CHECK(
      run_binary({"equiv", "schedules/ring_allreduce_2.xml", "schedules/plans/packet_allreduce_2.json",
                  "schedules/plans/switch_allreduce_2.json", "schedules/exchange_allreduce_2.xml", "--assume", "eager"})
          .status == 0);
  const auto last_status = [](const std::string& before, const std::string& after) {
    return result_of({"equiv", before, after})["stages"].items().at(1)["status"].text();
  };
  CHECK(last_status("schedules/direct_alltoall_2.xml", "schedules/plans/port_alltoall_2.json") == "equal");
  CHECK(last_status("schedules/ring_allreduce_2.xml", "schedules/plans/port_alltoall_2.json") == "different");
  CHECK(last_status("schedules/plans/read_allreduce_2.json", "mutants/plans/duplicated.json") == "different");
  CHECK(last_status("schedules/plans/packet_allreduce_2.json", "mutants/plans/race_next_call.json") == "broken");
}

TEST_CASE("a directory stands for its schedules and plans, and for no other JSON") {
  const TemporaryDirectory folder;
  folder.write("a/plan.json", sample_text("schedules/plans/put_allgather_2.json"));
  folder.write("b.xml", sample_text("schedules/ring_allreduce_2.xml"));
  folder.write("c.json", sample_text("schedules/custom/alltonext.spec.json"));
  folder.write("d.json", sample_text("schedules/families/ring_allreduce.json"));
  const Outcome outcome = run_binary({"check", folder.path(), "--format", "json"});
  Words files;
  for (const JsonInput& result : outcome.results()) files.push_back(result["file"].text().substr(folder.path().size()));
  CHECK(join(files, " ") == "/a/plan.json /b.xml");
  CHECK(outcome.status == 0);
}

}  // namespace
}  // namespace chunkproof::harness
