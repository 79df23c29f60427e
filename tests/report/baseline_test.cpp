// Baselines, through the built binary.
#include "harness/assertions.hpp"
#include "harness/binary.hpp"
#include "harness/samples.hpp"
#include "harness/temporary_directory.hpp"

namespace chunkproof::harness {
namespace {

/// A project with one schedule, which changes between runs.
struct Project {
  TemporaryDirectory folder;
  std::string baseline = folder.path() + "/baseline.json";

  Outcome run(Words arguments) const {
    arguments.insert(arguments.end(), {"--baseline", baseline});
    return run_binary(arguments);
  }
  Outcome check(const std::string& schedule, Words options = {}) const {
    options.insert(options.begin(), {"check", folder.write("a.xml", schedule)});
    return run(options);
  }
  Outcome accept(const std::string& schedule, Words options = {}) const {
    options.emplace_back("--update-baseline");
    return check(schedule, options);
  }
};

TEST_CASE("a file with only known errors passes and is not proved") {
  const Project project;
  const std::string race = sample_text("mutants/race.xml");
  CHECK(project.accept(race).status == 0);
  const Outcome moved = project.check("\n\n" + race);
  CHECK(moved.status == 0);
  CHECK(moved.out == Holds{"a.xml: violated (Z3): every error is in the baseline"});
  CHECK(moved.out == Holds{"warning[race]: (baselined) on rank 1"});
  CHECK(project.check(race, {"--format", "junit"}).out == Holds{"<skipped "});
  CHECK(project.check(race, {"--format", "sarif"}).out == Holds{R"("suppressions": [{"kind": "external"}])"});
  CHECK(project.check(sample_text("mutants/lost.xml")).status == 1);
  CHECK(project.check("").status == 2);
  CHECK(project.run({"check", "mutants/race.xml"}).status == 1);
}

TEST_CASE("every mutant's errors survive writing and reading, in the same bytes for any order of files") {
  const Project project;
  project.run({"check", "--no-trials", "mutants", "--update-baseline"});
  const std::string written = read_file(project.baseline);
  CHECK_FALSE(project.run({"check", "--no-trials", "./mutants/"}).out == Holds{"error["});
  project.run(
      {"check", source_path("mutants/race.xml"), "mutants/lost.xml", "mutants/deadlock.xml", "--update-baseline"});
  CHECK(read_file(project.baseline) == written);
}

TEST_CASE("a new occurrence in a known group fails") {
  const Project project;
  const std::string ring = sample_text("schedules/ring_allreduce_4.xml");
  const std::string one = replaced(ring, R"(srcoff="0")", R"(srcoff="9")");
  CHECK(project.accept(one).out == Holds{"behind a baselined error, the analysis stopped at out-of-bounds"});
  const Outcome more = project.check(replaced_everywhere(ring, R"(srcoff="0")", R"(srcoff="9")"));
  CHECK(more.status == 1);
  CHECK(more.out == Holds{"not in the baseline: rank "});
}

TEST_CASE("a known deadlock fails once it starts at a smaller size") {
  const Project project;
  const std::string hang = sample_text("mutants/deadlock_by_size.xml");
  const std::string later = replaced(hang, R"(minBytes="0")", R"(minBytes="67108864")");
  project.accept(later);
  const Outcome sooner = project.check(hang);
  CHECK(sooner.status == 1);
  CHECK(sooner.out == Holds{"the baseline has it only from 64 MiB on"});
  project.accept(hang);
  CHECK(project.check(later).status == 0);
}

TEST_CASE("an error without a place is known by its message") {
  const Project project;
  const std::string gather = sample_text("schedules/ring_allgather_3.xml");
  const std::string uneven = replaced(gather, R"(nchunksperloop="3")", R"(nchunksperloop="4")");
  project.accept(uneven);
  CHECK(project.check(uneven).status == 0);
  CHECK(project.check(replaced(gather, R"(nchunksperloop="3")", R"(nchunksperloop="5")")).status == 1);
}

TEST_CASE("a known error does not hide that a file is undecided") {
  const Project project;
  const Outcome outcome = project.accept(sample_text("schedules/custom/alltonext.xml"), {"--runtime", "rccl"});
  CHECK(outcome.status == 3);
  CHECK(outcome.out == Holds{"a.xml: unknown"});
  CHECK(outcome.out == Holds{"(baselined) rccl refuses"});
}

TEST_CASE("a family's known error says that larger sizes are open") {
  const Outcome outcome = Project().run({"prove", "mutants/families/out_of_bounds_at_10.json", "--update-baseline"});
  CHECK(outcome.status == 0);
  CHECK(outcome.out == Holds{"not proved for any n above 10"});
}

TEST_CASE("an update forgets a repaired file and keeps an unreadable one") {
  const Project project;
  project.accept(sample_text("mutants/race.xml"));
  CHECK(project.accept("").status == 2);
  CHECK(read_file(project.baseline) == Holds{"a.xml"});
  project.accept(sample_text("schedules/ring_allreduce_2.xml"));
  CHECK(read_file(project.baseline) == "{\n  \"baseline\": 1,\n  \"files\": []\n}\n");
}

TEST_CASE("a missing or malformed baseline is a wrong call, and is not replaced") {
  const Project project;
  const std::string right = sample_text("schedules/ring_allreduce_2.xml");
  CHECK(project.check(right).status == 2);
  CHECK(project.check(right).err == Holds{"baseline.json: there is no such file"});
  for (const char* text : {"", "{", R"({"baseline": 2, "files": []})",
                           R"({"baseline": 1, "files": [{"file": "a", "findings": [{"kind": "rice"}]}]})"}) {
    project.folder.write("baseline.json", text);
    const Outcome outcome = project.accept(right);
    CHECK(outcome.status == 2);
    CHECK(outcome.err == Holds{"baseline.json"});
    CHECK(read_file(project.baseline) == text);
  }
  CHECK(run_binary({"check", "-", "--update-baseline"}, right).status == 2);
}

}  // namespace
}  // namespace chunkproof::harness
