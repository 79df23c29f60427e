// Any bytes are refused or read. What is read survives writing, and checking it trips no guard.
#include "formats/msccl/xml.hpp"
#include "fuzz/target.hpp"
#include "harness/checking.hpp"
#include "report/report.hpp"

void chunkproof::fuzz::xml_fuzzer(std::string_view text) {
  const msccl::Schedule schedule = msccl::read_xml(std::string(text));
  std::int64_t size = std::int64_t{schedule.ranks} * (std::abs(schedule.chunks_per_loop) + 50);
  for (const msccl::Gpu& gpu : schedule.gpus) size += gpu.scratch_chunks;
  // Larger ones are legal, and would only slow the search.
  if (size > 5000) return;
  const std::string written = write_xml(schedule);
  try {
    ensure(write_xml(msccl::read_xml(written)) == written, "writing what was read changes nothing");
  } catch (const InputError& error) {
    throw InternalError(error.what());
  }
  const Result result = harness::check(schedule, {.engine = Engine::graph});
  ensure(!report::text_report({result}).empty() && !report::json_report({result}).empty(), "a result has a report");
}
