// Any bytes are refused or read as a plan, and checking what is read trips no guard.
#include "formats/mscclpp/program.hpp"
#include "fuzz/target.hpp"
#include "harness/checking.hpp"
#include "report/report.hpp"

void chunkproof::fuzz::plan_fuzzer(std::string_view text) {
  const mscclpp::Plan plan = mscclpp::read_plan(text);
  std::int64_t chunks = 0;
  for (const mscclpp::PlanGpu& gpu : plan.gpus)
    chunks += std::int64_t{gpu.input_chunks} + gpu.output_chunks + gpu.scratch_chunks;
  // Larger plans and calls are legal, and would only slow the search.
  if (chunks > 1000) return;
  const Result result = harness::check(plan, {.max_bytes = 1 << 16, .engine = Engine::graph, .timeout_seconds = 2});
  ensure(!report::text_report({result}).empty() && !report::json_report({result}).empty(), "a result has a report");
}
