#include "tools/repair/repair.hpp"

#include <filesystem>

#include "formats/msccl/editing/edits.hpp"
#include "formats/msccl/xml.hpp"
#include "harness/assertions.hpp"
#include "harness/binary.hpp"
#include "harness/builder.hpp"
#include "harness/checking.hpp"
#include "harness/samples.hpp"
#include "harness/temporary_directory.hpp"

namespace chunkproof::harness {
namespace {

repair::Repair repaired(const std::string& text, const repair::RepairOptions& options = {}) {
  return repair_file("in.xml", "out.xml", options, reader_of(text));
}

/// Its edits, once a check of its own has proved the new text.
std::string edits_of(const repair::Repair& repair) {
  if (!repair.result.is_proved_for_some_callers()) return summary(repair.result);
  CHECK(check(msccl::read_xml(repair.text), {}).is_proved_for_some_callers());
  return join(repair.edits, "; ");
}

TEST_CASE("a repair changes only the attributes at fault, however the file is laid out") {
  std::string text = "\xEF\xBB\xBF" + sample_text("mutants/race.xml");
  SUBCASE("as it is") {}
  SUBCASE("with CRLF") {
    text = replaced_everywhere(text, "\n", "\r\n");
  }
  SUBCASE("on one line") {
    text = replaced_everywhere(text, "\n", "");
  }
  SUBCASE("with closing tags and unknown attributes") {
    text = replaced_everywhere(text, "\"/>", "\" note='a > b'></step>");
  }
  const repair::Repair repair = repaired(text);
  CHECK(edits_of(repair) == R"(give rank 1 block 1 step 0 depid="0" deps="1", and give block 0 step 1 hasdep="1")");
  const std::string rank_1 = text.substr(text.find("<gpu id=\"1\""));
  CHECK(repair.text == replaced(text, rank_1,
                                replaced(replaced(rank_1, R"(depid="0" deps="0")", R"(depid="0" deps="1")"),
                                         R"(hasdep="0")", R"(hasdep="1")")));
}

TEST_CASE("a file in UTF-16 is not edited in place") {
  CHECK(repaired(utf16(sample_text("mutants/race.xml"))).result.reason == Holds{"UTF-8"});
}

TEST_CASE("a second wait goes on a nop, and later positions follow") {
  const msccl::Schedule schedule =
      one_rank(2, {local_block({publishing(copies(in(0), scratch(0)))}), local_block({copies(in(1), scratch(1))}),
                   local_block({publishing(after(0, 0, copies(scratch(0), in(0), 2)))}),
                   local_block({after(2, 0, copies(in(0), out(0), 2))})});
  const repair::Repair repair = repaired(write_xml(schedule));
  CHECK(edits_of(repair) == Holds{R"(add a nop with depid="1" deps="0" before rank 0 block 2 step 0)"});
  const msccl::Schedule mended = msccl::read_xml(repair.text);
  CHECK(mended.step(at(0, 2, 0)).type == StepType::nop);
  CHECK(mended.step(at(0, 1, 0)).publishes);
  CHECK(mended.step(at(0, 3, 0)).wait == msccl::Wait{BlockId(2), 1});
  CHECK(repair.text == Holds{R"(<step s="1" type="cpy" srcbuf="s")"});
}

TEST_CASE("a race is ordered the way that gives the right output") {
  for (const bool is_reader_first : {true, false}) {
    std::vector<msccl::Block> blocks{local_block({copies(in(0), scratch(0))}),
                                     local_block({copies(scratch(0), out(0))})};
    if (is_reader_first) std::swap(blocks[0], blocks[1]);
    CHECK(edits_of(repaired(write_xml(one_rank(1, blocks)))) ==
          Holds{is_reader_first ? R"(give rank 0 block 0 step 0 depid="1" deps="0")"
                                : R"(give rank 0 block 1 step 0 depid="0" deps="0")"});
  }
}

TEST_CASE("a schedule that has lost all its waits gets them back") {
  msccl::Schedule schedule = sample("schedules/allpairs_allreduce_3.xml");
  for (msccl::Gpu& gpu : schedule.gpus) {
    for (msccl::Block& block : gpu.blocks) {
      std::erase_if(block.steps, [](const msccl::Step& step) { return step.type == StepType::nop; });
      for (msccl::Step& step : block.steps) step.wait.reset();
    }
  }
  const repair::Repair repair = repaired(write_xml(schedule));
  CHECK(edits_of(repair) == Holds{"depid"});
  CHECK(std::ranges::all_of(repair.edits, [](const std::string& edit) { return edit == Holds{"depid"}; }));
}

TEST_CASE("the same fault on every rank takes one edit on each") {
  msccl::Schedule ring = sample("schedules/ring_allreduce_8.xml");
  for (int rank = 0; rank < ring.ranks; ++rank) ring.step(at(rank, 0, 7)).type = StepType::rcs;
  const repair::Repair repair = repaired(write_xml(ring));
  CHECK(repair.edits.size() == 8);
  CHECK(repair.text == write_xml(sample("schedules/ring_allreduce_8.xml")));
}

TEST_CASE("a hang that depends on size is mended, and the header stays") {
  for (const bool may_narrow : {false, true}) {
    const std::string text = write_xml(head_to_head(3));
    const repair::Repair repair = repaired(text, {.may_narrow = may_narrow});
    CHECK(edits_of(repair) == "swap rank 0 block 0 step 0 with the next step, and renumber s");
    CHECK(repair.text.starts_with(text.substr(0, text.find('\n'))));
  }
}

TEST_CASE("maxBytes is lowered only when that is allowed") {
  // RCCL has no room for another block, and in place neither rank can receive before it has sent.
  msccl::Schedule schedule = schedule_of("alltoall", 6,
                                         {{block_of(1, 1, {sends(in(3), 3), receives(in(3), 3)})},
                                          {block_of(0, 0, {sends(in(0), 3), receives(in(0), 3)})}});
  std::swap(schedule.in_place, schedule.out_of_place);
  for (msccl::Gpu& gpu : schedule.gpus) {
    while (gpu.blocks.size() < 64) gpu.blocks.push_back({BlockId(gpu.blocks.size())});
  }
  const std::string text = write_xml(schedule);
  CHECK(repaired(text, {{.runtime = Runtime::rccl}}).result.summary == Holds{"--allow-narrowing"});
  // Past 1 MiB a chunk, a message holds one chunk, and the third does not fit.
  CHECK(repaired(text, {{.runtime = Runtime::rccl}, true}).text ==
        replaced(text, "134217728", std::to_string(6 * (1024 * 1024 + 1) - 1)));
}

TEST_CASE("splitting the sends off a ring's block unfuses them and keeps it right") {
  const std::string text = sample_text("schedules/ring_allreduce_4.xml");
  msccl::Schedule ring = msccl::read_xml(text);
  const std::array edits{msccl::split_off_sends(at(1, 0, 0), Channel(0))};
  const std::string written = spliced(text, msccl::ScheduleEditor(ring).splices(text, edits));
  REQUIRE(apply_edits(edits, ring));
  CHECK(write_xml(msccl::read_xml(written)) == write_xml(ring));
  CHECK(ring.gpus[1].blocks[1].steps.size() == 6);
  CHECK(ring.gpus[1].scratch_chunks == 2);
  CHECK(summary(check(msccl::read_xml(written), {})) == "proved");
}

TEST_CASE("a block gives up a peer that it only declares") {
  CHECK(edits_of(repaired(sample_text("mutants/shared_connection.xml"))) == R"(give rank 1 block 1 recv="-1")");
}

TEST_CASE("two blocks on one connection part, with their partners") {
  const auto block_for = [](int peer, std::int32_t chunk) {
    return block_of(peer, peer, {sends(in(chunk)), step_of(StepType::rrc, in(chunk), out(chunk))});
  };
  const msccl::Schedule schedule =
      schedule_of("allreduce", 2, {{block_for(1, 0), block_for(1, 1)}, {block_for(0, 0), block_for(0, 1)}});
  CHECK(edits_of(repaired(write_xml(schedule))) == Holds{"to channel 1"});
}

TEST_CASE("no repair writes to the input of an out-of-place call") {
  msccl::Schedule schedule = head_to_head(1);
  schedule.gpus[0].blocks[0].steps = {sends(in(0)), receives(scratch(0)), copies(in(0), out(0))};
  const repair::Repair repair = repaired(write_xml(schedule));
  CHECK(summary(check(msccl::read_xml(repair.text), {})) == "proved");
}

TEST_CASE("every mutant of the four usual kinds is mended by one edit") {
  std::size_t violated = 0;
  for (const char* name : {"allpairs_allreduce_3", "hierarchical_allreduce_2x2", "two_step_alltoall_2x2"}) {
    for (std::uint64_t seed = 0; seed < 60; ++seed) {
      msccl::Schedule schedule = sample(fmt::format("schedules/{}.xml", name));
      Random random(seed);
      const Mutation mutation = mutate_in_place(schedule, random);
      const std::array kinds{Fault::drop_wait, Fault::offset, Fault::type, Fault::channel};
      if (std::ranges::count(kinds, mutation.kind) == 0 ||
          check(schedule, {.engine = Engine::graph}).verdict != Verdict::violated)
        continue;
      CAPTURE(mutation.description);
      CHECK(repaired(write_xml(schedule), {{.engine = Engine::graph}}).edits.size() == 1);
      ++violated;
    }
  }
  CHECK(violated > 40);
}

TEST_CASE("a diff has a line of context, and joins hunks that touch") {
  const std::string text = "a\nb\nc\nd\ne\nf\ng\nh";
  const std::vector<Splice> splices{{2, 3, "B"}, {6, 6, "x\n"}, {14, 15, "H"}};
  CHECK(spliced(text, splices) == "a\nB\nc\nx\nd\ne\nf\ng\nH");
  CHECK(diff_hunks(text, splices) ==
        "@@ -1,4 +1,5 @@\n a\n-b\n+B\n c\n+x\n d\n"
        "@@ -7,2 +8,2 @@\n g\n-h\n\\ No newline at end of file\n+H\n\\ No newline at end of file\n");
}

TEST_CASE("repair writes a proved file or nothing, and leaves its input alone") {
  const TemporaryDirectory folder;
  const std::string output = folder.path() + "/out.xml";
  const auto run = [&](const std::string& text) {
    const std::string input = folder.write("in.xml", text);
    Outcome outcome = run_binary({"repair", input, "-o", output, "--format", "json"});
    CHECK(read_file(input) == text);
    CHECK(std::filesystem::exists(output) == (outcome.status == 0));
    return outcome;
  };
  SUBCASE("a wrong sum") {
    const Outcome outcome = run(sample_text("mutants/duplicated.xml"));
    CHECK(outcome.status == 0);
    CHECK(outcome.results().at(0)["repaired"].boolean());
    CHECK(outcome.results().at(0)["diff"].text() == Holds{"\n+      <step"});
    CHECK(run_binary({"check", output}).status == 0);
  }
  SUBCASE("a right schedule") {
    CHECK_FALSE(run(sample_text("schedules/ring_allreduce_2.xml")).results().at(0)["repaired"].boolean());
    CHECK(read_file(output) == sample_text("schedules/ring_allreduce_2.xml"));
  }
  SUBCASE("a fault that no edit reaches") {
    const Outcome outcome = run(sample_text("mutants/bad_structure_block_id.xml"));
    CHECK(outcome.status == 1);
    CHECK(outcome.results().at(0)["summary"].text() == Holds{"no repair was found within the bound"});
  }
  SUBCASE("no specification") {
    const Outcome outcome = run(replaced(sample_text("mutants/race.xml"), "\"allreduce\"", "\"custom\""));
    CHECK(outcome.results().at(0)["summary"].text() == Holds{"--collective"});
  }
  SUBCASE("no schedule") {
    CHECK(run("<algo").status == 2);
  }
}

}  // namespace
}  // namespace chunkproof::harness
