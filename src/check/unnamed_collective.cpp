#include "check/check.hpp"
#include "core/verdict.hpp"

namespace chunkproof::check {

void name_its_collective(const Program& program, const CheckOptions& options, Result& result) {
  CheckOptions trial = for_trial(options);
  trial.on_query = {};
  trial.strict = false;
  // They are listed with the strongest first: an AllReduce is also a right Reduce.
  for (const std::string_view name : collective_names.spellings) {
    trial.collective = collective_named(name);
    const Result tried = guarded(result.file, [&] { return check_program(program, trial); });
    if (!tried.is_proved_for_some_callers()) continue;
    std::string computes = fmt::format("; as it stands it computes {}", name);
    if (tried.subject->root) computes += fmt::format(" with root {}", *tried.subject->root);
    if (result.verdict == Verdict::unknown) result.reason += computes;
    for (Finding& finding : result.findings) {
      if (undecided_reason(finding)) finding.message += computes;
    }
    return;
  }
}

}  // namespace chunkproof::check
