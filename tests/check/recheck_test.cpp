#include "certificate/certificate.hpp"
#include "check/check.hpp"
#include "core/verdict.hpp"
#include "harness/assertions.hpp"
#include "harness/binary.hpp"
#include "harness/builder.hpp"
#include "harness/checking.hpp"
#include "harness/lowered.hpp"
#include "harness/temporary_directory.hpp"

namespace chunkproof::harness {
namespace {

std::vector<certificate::Certificate> stored_certificates(const Program& program, CheckOptions options = {}) {
  std::vector<certificate::Certificate> certificates;
  options.engine = Engine::graph;
  REQUIRE(check::check_program(program, options, &certificates).is_proved_for_some_callers());
  return certificate::read_certificates(certificate::write_certificates(certificates));
}

Result rechecked(const Program& program, const std::vector<certificate::Certificate>& certificates,
                 const CheckOptions& options = {}) {
  return guarded("", [&] { return check::recheck(program, certificates, options); });
}

TEST_CASE("a certificate holds for its schedule, and for no edit that check refutes") {
  std::size_t refused = 0;
  for (const char* name : {"ring_allreduce_3", "allpairs_allreduce_3", "two_step_alltoall_2x2",
                           "hierarchical_allreduce_2x2", "direct_gather_3"}) {
    const msccl::Schedule schedule = sample(fmt::format("schedules/{}.xml", name));
    const auto certificates = stored_certificates(msccl::ScheduleProgram(schedule));
    const CheckOptions options{.root = check(schedule, {}).subject.value().root, .engine = Engine::graph};
    CHECK(rechecked(msccl::ScheduleProgram(schedule), certificates, options).verdict == Verdict::proved);
    for (std::uint64_t seed = 0; seed < 200; ++seed) {
      msccl::Schedule edited = schedule;
      Random random(seed);
      mutate_in_place(edited, random);
      if (check(edited, options).is_proved_for_some_callers()) continue;
      INFO(std::string(name), " seed ", seed);
      CHECK(rechecked(msccl::ScheduleProgram(edited), certificates, options).verdict == Verdict::invalid);
      ++refused;
    }
  }
  CHECK(refused > 800);
}

TEST_CASE("a plan's certificate is refused once an operation is gone or has another index") {
  std::size_t refused = 0;
  for (const char* name : {"put_allgather_2", "packet_allreduce_2", "port_alltoall_2", "group_reducescatter_2"}) {
    const auto program = cli::program_reader().read(sample_text(fmt::format("schedules/plans/{}.json", name)));
    const mscclpp::Plan& plan = dynamic_cast<const mscclpp::PlanProgram&>(*program).plan();
    const auto certificates = stored_certificates(*program);
    const Result own = rechecked(*program, certificates);
    CHECK(own.verdict == Verdict::completed);
    CHECK(own.covers.value().calls.value().are_sampled);
    for_each_op(plan, [&](StepRef ref, const mscclpp::PlanOp& op) {
      std::vector<mscclpp::Plan> edits(op.sources.empty() ? 1 : 2, plan);
      const auto ops_in = [&](mscclpp::Plan& edited) -> auto& {
        return edited.gpus[ref.rank.index()].blocks[ref.block.index()].ops;
      };
      ops_in(edits[0]).erase(ops_in(edits[0]).begin() + ref.step);
      if (edits.size() > 1) ops_in(edits[1])[ref.step].sources.front().first.offset ^= 1;
      for (const mscclpp::Plan& edited : edits) {
        if (check(edited, {.engine = Engine::graph}).is_proved_for_some_callers()) continue;
        CHECK(rechecked(mscclpp::PlanProgram(edited), certificates).verdict == Verdict::invalid);
        ++refused;
      }
    });
  }
  CHECK(refused > 50);
}

TEST_CASE("a certificate covers only the sizes, FIFOs, placements and goal that it was made for") {
  const msccl::ScheduleProgram program(head_to_head(3));
  const auto small = stored_certificates(program, {.max_bytes = 1 << 20});
  CHECK(rechecked(program, small, {.max_bytes = 1 << 20}).bounds.max_bytes == 1 << 20);
  CHECK(rechecked(program, small).reason == Holds{"smaller calls"});
  const auto deep = stored_certificates(program, {.slots = 3});
  CHECK(rechecked(program, deep, {.slots = 3}).bounds.slots == 3);
  CHECK(rechecked(program, deep).reason == Holds{"deeper FIFOs"});
  CHECK(rechecked(program, deep, {.placement = Placement::in_place, .slots = 3}).reason ==
        Holds{"no case for a call in-place"});
  CHECK(rechecked(program, deep, {.collective = Collective::broadcast, .slots = 3}).reason == Holds{", not as "});
}

TEST_CASE("what rests on Z3 is unknown to the certificate checker alone") {
  const msccl::ScheduleProgram racy(sample("mutants/race_harmless.xml"));
  const CheckOptions allowing{.root = Rank(1), .allowed = {Kind::race}};
  CHECK(rechecked(racy, stored_certificates(racy, allowing), allowing).verdict == Verdict::unknown);
  CHECK(rechecked(racy, stored_certificates(racy, allowing)).verdict == Verdict::invalid);
  const auto locked = cli::program_reader().read(sample_text("schedules/plans/lock_reduce_3.json"));
  CHECK(rechecked(*locked, stored_certificates(*locked)).verdict == Verdict::unknown);
}

TEST_CASE("a malformed certificate is refused with its cause") {
  const auto read = [](const std::string& members) {
    return rejection([&] {
      certificate::read_certificates(
          R"({"certificate": 1, "cases": [{"placement": "in-place", "fifos": {"chunks_per_message": 1}, "one_matching": false, "chains": [], )" +
          members + "}]}");
    });
  };
  CHECK(read(R"("order": [0], "links": [0, -1])") == "accepted");
  CHECK(read(R"("order": [0], "links": [0])") == Holds{"must hold 2 numbers"});
  CHECK(read(R"("order": [0, 4294967296], "links": [])") == Holds{"order[1]"});
  CHECK(read(R"("order": ["0"], "links": [])") == Holds{"order[0]"});
  CHECK(rejection([] { certificate::read_certificates(R"({"certificate": 2, "cases": []})"); }) ==
        Holds{"certificate"});
  CHECK(rejection([] { certificate::read_certificates(R"({"certificate": 1, "cases": []})"); }) ==
        Holds{"from 1 to 256"});
}

TEST_CASE("check writes a certificate only for a proof, and recheck reads it") {
  const TemporaryDirectory folder;
  const std::string path = folder.path() + "/proof.cert";
  CHECK(run_binary({"check", "mutants/race.xml", "--emit-certificate", path}).status == 1);
  CHECK(run_binary({"check", "schedules", "--emit-certificate", path}).err == Holds{"takes one file"});
  CHECK(files_below(folder.path(), ".cert").empty());
  CHECK(run_binary({"check", "schedules/ring_allreduce_4.xml", "--emit-certificate", path}).status == 0);
  CHECK(run_binary({"recheck", "schedules/ring_allreduce_4.xml", path}).out ==
        Holds{": proved (certificate checker): allreduce"});
  const Outcome other = run_binary({"recheck", "schedules/ring_allreduce_3.xml", path});
  CHECK(other.status == 2);
  CHECK(other.out == Holds{"invalid: the certificate does not hold for this file"});
}

TEST_CASE("the verdict line names Z3 only where it was asked") {
  CHECK(run_binary({"check", "mutants/race.xml"}).out == Holds{": violated (Z3)\n"});
  CHECK(run_binary({"check", "mutants/unmatched.xml"}).out == Holds{": violated\n"});
  CHECK(run_binary({"check", "mutants/unmatched.xml", "--format", "json"}).results().at(0)["engine"].text() == "smt");
}

TEST_CASE("the whole question gives the verdicts of the sliced ones, and refuses what is too large for it") {
  const CheckOptions whole{.engine = Engine::whole};
  for (const char* path :
       {"schedules/ring_allreduce_3.xml", "mutants/race_harmless.xml", "mutants/lost.xml", "mutants/deadlock.xml",
        "mutants/deadlock_by_size.xml", "schedules/plans/packet_allreduce_2.json", "mutants/plans/race_launch.json"}) {
    const auto program = cli::program_reader().read(sample_text(path));
    const Result result = check(*program, whole);
    CHECK(summary(result) == summary(check(*program, {})));
    CHECK(result.asked_z3);
  }
  const Result wide = check(one_rank(5000, {local_block({copies(in(0), out(0), 5000)})}), whole);
  CHECK(wide.verdict == Verdict::unknown);
  CHECK(wide.reason == Holds{"--engine whole takes at most"});
}

}  // namespace
}  // namespace chunkproof::harness
