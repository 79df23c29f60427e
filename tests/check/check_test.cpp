#include "harness/assertions.hpp"
#include "harness/builder.hpp"
#include "harness/checking.hpp"
#include "harness/samples.hpp"

namespace chunkproof::harness {
namespace {

/// The summary, on which both engines must agree.
std::string judged(const msccl::Schedule& schedule, CheckOptions options = {}) {
  options.engine = Engine::graph;
  std::string by_graph = summary(check(schedule, options));
  options.engine = Engine::smt;
  CHECK(summary(check(schedule, options)) == by_graph);
  return by_graph;
}

Finding finding_in(const std::string& mutant, Kind kind) {
  return first_of(check(sample("mutants/" + mutant), {}), kind);
}

TEST_CASE("a proof says what it is about and what it assumes") {
  const Result result = check(sample("schedules/ring_allreduce_4.xml"), {});
  CHECK(result.engine == Engine::smt);
  CHECK(result.subject.value().collective == "allreduce");
  CHECK(result.subject.value().ranks == 4);
  CHECK(result.subject.value().steps == 28);
  CHECK(result.assumptions.size() == 4);
  CHECK(check(sample("mutants/race.xml"), {}).assumptions.empty());
}

TEST_CASE("a rooted collective is proved for the root that fits and for no other") {
  for (const auto& [name, root] :
       {std::pair{"chain_broadcast_3", 1}, {"chain_reduce_3", 2}, {"direct_gather_3", 1}, {"direct_scatter_3", 2}}) {
    const msccl::Schedule schedule = sample(fmt::format("schedules/{}.xml", name));
    INFO(schedule.collective);
    CHECK(check(schedule, {}).subject.value().root == Rank(root));
    CHECK(judged(schedule, {.root = Rank(root)}) == "proved");
    CHECK(judged(schedule, {.root = Rank(0)}) == Holds{"violated"});
    CHECK(rejection([&] { check(schedule, {.root = Rank(3)}); }) == "0: --root 3 is not one of the schedule's 3 ranks");
  }
}

TEST_CASE("a wrong Reduce is judged at the rank where its sum ends up") {
  msccl::Schedule schedule = sample("schedules/chain_reduce_3.xml");
  schedule.gpus[2].blocks[0].steps.push_back(adds(out(0), out(0), 2));
  const Result result = check(schedule, {});
  CHECK(result.subject.value().root.value().value == 2);
  CHECK(summary(result) == "violated: duplicated");
}

TEST_CASE("every placement that the file allows is proved") {
  SUBCASE("a missing copy shows only out of place") {
    const msccl::Schedule schedule = sample("mutants/lost_copy_element.xml");
    CHECK(first_of(check(schedule, {}), Kind::lost).placement == Placement::out_of_place);
    CHECK(check(schedule, {.placement = Placement::in_place}).is_proved_for_some_callers());
    // msccl does not read outofplace, so it never makes the call that fails.
    CHECK(check(schedule, {.runtime = Runtime::msccl}).subject.value().placements == std::vector{Placement::in_place});
  }
  SUBCASE("an output that overwrites an unsent input shows only in place") {
    msccl::Schedule schedule = sample("schedules/direct_alltoall_2.xml");
    schedule.in_place = schedule.out_of_place = true;
    schedule.min_bytes = 0;
    schedule.max_bytes = 1 << 20;
    CHECK(first_of(check(schedule, {}), Kind::race).placement == Placement::in_place);
    CHECK(judged(schedule, {.placement = Placement::out_of_place}) == "proved");
  }
}

TEST_CASE("without a specification there is no proof") {
  const msccl::Schedule custom = sample("schedules/custom/alltonext.xml");
  CHECK(judged(custom) == "unknown");
  CHECK(check(custom, {}).reason == Holds{"--spec FILE"});
  CHECK(judged(custom, {.safety_only = true}) == "proved");
  msccl::Schedule racy = sample("mutants/race.xml");
  racy.collective = "custom";
  CHECK(judged(racy) == "violated: race");
}

TEST_CASE("a named collective overrides the file's") {
  msccl::Schedule gather = sample("schedules/direct_gather_3.xml");
  gather.collective = "custom";
  gather.chunks_per_loop = 3;
  CHECK(judged(gather, {.collective = Collective::gather}) == "proved");
  CHECK(judged(sample("schedules/chain_reduce_3.xml"), {.collective = Collective::allreduce}) == "violated: lost");
}

TEST_CASE("a wrong sum names what was expected, what was found and the first wrong step") {
  const Finding finding = finding_in("duplicated.xml", Kind::duplicated);
  CHECK(finding.expected == "in0[0] + in1[0] + in2[0] + in3[0]");
  CHECK(finding.found == "2*in0[0] + in1[0] + in2[0] + in3[0]");
  CHECK(finding.main_line() == sample("mutants/duplicated.xml").step(at(0, 0, 4)).position.line);
  // Ranks 1 and 2 get the wrong sum from rank 0; rank 3 has the right one already.
  CHECK(finding.occurrences.size() == 3);
}

TEST_CASE("a race comes with both accesses and a run for each order") {
  const Finding finding = finding_in("race.xml", Kind::race);
  REQUIRE(finding.steps.size() == 2);
  CHECK(finding.steps[0].ref == at(1, 0, 1));
  CHECK(finding.steps[1].ref == at(1, 1, 0));
  const Counterexample& runs = finding.counterexample.value();
  REQUIRE(runs.trace.size() >= 2);
  REQUIRE(runs.other_trace.size() >= 2);
  CHECK(runs.trace.back().step == at(1, 1, 0));
  CHECK(runs.other_trace.back().step == at(1, 0, 1));
}

TEST_CASE("reaches_output tells harmful races and reads from harmless ones") {
  CHECK(finding_in("race.xml", Kind::race).reaches_output == Reach::yes);
  CHECK(finding_in("race_harmless.xml", Kind::race).reaches_output == Reach::no);
  CHECK(finding_in("read_before_write.xml", Kind::read_before_write).reaches_output == Reach::yes);
  CHECK(finding_in("read_before_write_harmless.xml", Kind::read_before_write).reaches_output == Reach::no);
  const msccl::Block copy = local_block({copies(in(0), out(0))});
  CHECK(first_of(check(one_rank(1, {copy, copy}), {}), Kind::race).reaches_output == Reach::no);
}

TEST_CASE("the chunks of one step race where its ranges partly overlap") {
  const auto shifted_by = [](int offset) {
    return one_rank(4, {local_block({copies(in(0), out(0), 4), copies(out(0), out(offset), 2)})});
  };
  CHECK(judged(shifted_by(0), {.safety_only = true}) == "proved");
  CHECK(judged(shifted_by(1), {.safety_only = true}) == "violated: race");
  CHECK(judged(shifted_by(2), {.safety_only = true}) == "proved");
}

TEST_CASE("a fused step may load its operand before its message arrives") {
  // Rank 1 writes s[0] and then sends; the answer reaches a step that reads s[0].
  msccl::Schedule schedule = schedule_of("custom", 1,
                                         {{block_of(1, 1, {receives(out(0)), sends(out(0))})},
                                          {block_of(0, no_peer, {copies(in(0), scratch(0)), sends(in(0))}),
                                           block_of(no_peer, 0, {step_of(StepType::rrc, scratch(0), out(0))})}});
  CHECK(judged(schedule, {.safety_only = true}) == "violated: race");
  schedule.gpus[1].blocks[1].steps = {receives(out(0)), adds(scratch(0), out(0))};
  CHECK(judged(schedule, {.safety_only = true}) == "proved");
}

TEST_CASE("a wait ends at the first publishing step at or after its target") {
  const auto waiting_for = [](int block, int position) {
    return one_rank(1, {local_block({copies(in(0), scratch(0)), publishing(copies(in(0), scratch(0)))}),
                        local_block({after(block, position, copies(scratch(0), out(0)))})});
  };
  CHECK(judged(waiting_for(0, 0)) == "proved");
  CHECK(judged(waiting_for(0, 1)) == "proved");
  CHECK(judged(waiting_for(0, 2)) == "violated: bad-dependency");
  CHECK(judged(waiting_for(2, 0)) == "violated: bad-dependency");
  CHECK(judged(waiting_for(1, 0)) == "violated: bad-dependency");
  CHECK(judged(one_rank(1, {local_block({publishing(copies(in(0), scratch(0))),
                                         after(0, 0, copies(scratch(0), out(0)))})})) == "proved");
}

TEST_CASE("an unmatched connection says what each side does") {
  CHECK(finding_in("unmatched_channel.xml", Kind::unmatched).message ==
        "rank 1 sends on channel 0, rank 2 listens on channel 1");
}

TEST_CASE("an allowed finding that changes nothing else leaves a proof") {
  CHECK(judged(sample("mutants/race_harmless.xml"), {.root = Rank(1), .allowed = {Kind::race}}) ==
        "proved: warning race");
  CHECK(judged(sample("mutants/read_before_write_harmless.xml"),
               {.root = Rank(2), .allowed = {Kind::read_before_write}}) == "proved: warning read-before-write");
}

TEST_CASE("an allowed finding never hides another") {
  CHECK(judged(sample("mutants/race.xml"), {.allowed = {Kind::race}}) == "violated: duplicated, warning race");
  CHECK(judged(sample("mutants/foreign.xml"), {.allowed = {Kind::lost}}) == "violated: foreign, warning lost");
  CHECK(judged(sample("mutants/read_before_write.xml"), {.allowed = {Kind::read_before_write}}) ==
        "violated: foreign, warning read-before-write");
  msccl::Schedule hangs_and_loses = head_to_head(3);
  hangs_and_loses.step(at(0, 0, 1)).type = StepType::r;
  CHECK(judged(hangs_and_loses, {.allowed = {Kind::deadlock}}) == "violated: lost, warning deadlock");
}

TEST_CASE("what an allowed finding leaves undecided is unknown") {
  for (const auto& [name, kind] : {std::pair{"deadlock", Kind::deadlock},
                                   {"unmatched", Kind::unmatched},
                                   {"size_mismatch", Kind::size_mismatch},
                                   {"shared_connection", Kind::shared_connection},
                                   {"bad_dependency", Kind::bad_dependency},
                                   {"out_of_bounds", Kind::out_of_bounds},
                                   {"bad_structure_peer", Kind::bad_structure}}) {
    CHECK(judged(sample(fmt::format("mutants/{}.xml", name)), {.allowed = {kind}}) ==
          fmt::format("unknown: warning {}", kind_names[kind]));
  }
}

TEST_CASE("strict makes warnings fail, but neither notes nor allowed warnings") {
  const msccl::Schedule warns = sample("mutants/rank_dependent_sum.xml");
  CHECK(judged(warns) == "proved: warning rank-dependent-sum");
  CHECK(judged(warns, {.strict = true}) == "violated: rank-dependent-sum");
  CHECK(judged(warns, {.allowed = {Kind::rank_dependent_sum}, .strict = true}) == "proved: warning rank-dependent-sum");
  CHECK(judged(sample("schedules/ring_allreduce_4.xml"), {.strict = true}) == "proved");
}

TEST_CASE("time that has run out gives unknown") {
  const msccl::Schedule schedule = sample("schedules/ring_allreduce_8.xml");
  CHECK(judged(schedule, {.timeout_seconds = 1e-9}) == "unknown");
  CHECK(check(schedule, {.timeout_seconds = 1e-9}).reason == "time ran out; raise --timeout");
  CHECK(judged(schedule, {.timeout_seconds = 1e9}) == "proved");
}

msccl::Schedule in_place(msccl::Schedule schedule) {
  schedule.in_place = true;
  schedule.out_of_place = false;
  return schedule;
}

TEST_CASE("a copy of a chunk onto itself disturbs no reader") {
  const msccl::Block onto_itself = local_block({copies(in(0), out(0), 2)});
  const msccl::Schedule schedule =
      one_rank(2, {onto_itself, local_block({copies(out(0), scratch(0), 2)}), onto_itself});
  CHECK(judged(in_place(schedule)) == "proved");
  CHECK(judged(schedule) == "violated: race");
  CHECK(judged(one_rank(1, {local_block({copies(in(0), in(0))}), local_block({copies(in(0), out(0))})})) == "proved");
  const msccl::Schedule doubling =
      one_rank(1, {local_block({adds(in(0), out(0))}), local_block({copies(out(0), scratch(0))})});
  CHECK(judged(in_place(doubling), {.safety_only = true}) == "violated: race");
}

TEST_CASE("a copy of a chunk onto itself races with a write, which it can undo") {
  const msccl::Block onto_itself = local_block({copies(out(0), out(0))});
  const msccl::Block sender = block_of(1, no_peer, {sends(in(0))});
  const msccl::Block receiver = block_of(no_peer, 0, {receives(out(0))});
  for (const std::vector<msccl::Block>& blocks :
       {std::vector{onto_itself, receiver}, std::vector{receiver, onto_itself}}) {
    const msccl::Schedule schedule = in_place(schedule_of("broadcast", 1, {{sender}, blocks}));
    CHECK(judged(schedule, {.root = Rank(0)}) == "violated: race");
    CHECK(first_of(check(schedule, {.root = Rank(0)}), Kind::race).reaches_output == Reach::yes);
    CHECK(judged(schedule, {.root = Rank(0), .allowed = {Kind::race}}) == "violated: lost, foreign, warning race");
  }
}

TEST_CASE("a copy of a chunk onto itself neither defines it nor stands in for the write before it") {
  CHECK(judged(one_rank(1, {local_block({copies(out(0), out(0))})}), {.safety_only = true}) ==
        "violated: read-before-write");
  const msccl::Block writer = local_block({copies(in(0), out(0)), copies(out(0), out(0))});
  CHECK(judged(one_rank(1, {writer, local_block({copies(out(0), scratch(0))})})) == "violated: race");
}

TEST_CASE("with the collective set aside, a file that only borrows its name gets plain buffers") {
  const std::vector<msccl::Block> sender{block_of(1, no_peer, {sends(in(1))})};
  const std::vector<msccl::Block> receiver{block_of(no_peer, 0, {receives(out(1))})};
  const CheckOptions none{.safety_only = true};
  SUBCASE("the ranks cannot share its chunks") {
    const msccl::Schedule schedule = schedule_of("allgather", 2, {sender, receiver, {}});
    CHECK(judged(schedule) == "violated: bad-structure");
    CHECK(judged(schedule, none) == "proved");
    const Mapping mapping{.name = "pair", .ranks = 3, .rules = {{Rank(1), 1, 1, {{Rank(0), 1}}}}};
    CHECK(judged(schedule, {.mapping = mapping}) == "proved");
  }
  SUBCASE("it declares and uses more input than a share") {
    msccl::Schedule schedule = schedule_of("allgather", 2, {sender, receiver});
    CHECK(judged(schedule) == "violated: out-of-bounds");
    CHECK(judged(schedule, none) == "proved");
    schedule.gpus[0].input_chunks = 1;
    CHECK(judged(schedule, none) == "violated: out-of-bounds");
  }
}

TEST_CASE("with the collective set aside, a file that fits it keeps the memory that a runtime gives it") {
  // In place, rank 1 has its input in o[1].
  const msccl::Schedule schedule = schedule_of(
      "allgather", 2, {{}, {local_block({copies(in(0), scratch(0))}), local_block({adds(out(1), out(1))})}});
  CHECK(judged(in_place(schedule), {.safety_only = true}) == "violated: race");
}

}  // namespace
}  // namespace chunkproof::harness
