// Any bytes are refused or read as traces, and no trace shows a fault in a right schedule.
#include "core/trace_json.hpp"
#include "formats/msccl/program.hpp"
#include "formats/msccl/xml.hpp"
#include "fuzz/target.hpp"
#include "support/files.hpp"
#include "tools/simulate/simulate.hpp"

void chunkproof::fuzz::trace_fuzzer(std::string_view text) {
  static const msccl::ScheduleProgram ring(
      msccl::read_xml(read_file(CHUNKPROOF_SOURCE_DIR "/schedules/ring_allreduce_4.xml")));
  const std::vector<Finding> stored = read_traces(text, "ring.xml");
  // With one slot this ring does hang.
  const auto has_one_slot = [](const Finding& finding) { return finding.counterexample->fifos.slots == 1; };
  const Verdict verdict = simulate::replay(ring, {}, stored).verdict;
  ensure(verdict != Verdict::violated || std::ranges::any_of(stored, has_one_slot), "no trace breaks a right schedule");
}
