// Any bytes are refused or read as a baseline, and no baseline turns a fault into a proof.
#include "fuzz/target.hpp"
#include "report/baseline.hpp"

void chunkproof::fuzz::baseline_fuzzer(std::string_view text) {
  const report::Baseline baseline = report::read_baseline(text);
  std::vector<Result> results;
  for (const auto& file : baseline) {
    results.push_back({.file = file.first, .verdict = Verdict::violated, .findings = {{.kind = Kind::race}}});
  }
  apply_baseline(baseline, results);
  ensure(std::ranges::count(results, Verdict::proved, &Result::verdict) == 0, "a baseline proves nothing");
}
