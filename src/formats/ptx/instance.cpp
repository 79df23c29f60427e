#include "formats/ptx/instance.hpp"

#include <algorithm>

#include "formats/ptx/lowering.hpp"
#include "formats/ptx/replay.hpp"

namespace chunkproof::ptx {

std::unique_ptr<Replay> KernelInstance::replay() const {
  return replay_of(events_, collective_.has_value());
}

std::optional<Case> KernelInstance::lower(Findings& findings) const {
  const Machine& machine = *recording_.machine;
  if (machine.stop()) {
    findings.add(explain_stop(narrator_, machine, narrator_.run_before(RecordId(recording_.records.size()))));
    throw Undecided("the run ends at that access, so hangs, races and sums were not checked");
  }
  // What the threads would do after a hang is not known, so one event stands for all of it.
  if (!machine.has_ended()) return Case{.instance = this, .run = Linearization({}, 1), .is_analysable = false};
  return ptx::lower(*this, events_, collective_.has_value());
}

Finding KernelInstance::explain_hang(const Case& /*lowered*/,
                                     std::optional<std::span<const EventId>> /*beginning*/) const {
  std::optional<Finding> hang = explain_early_end(narrator_.run_before(RecordId(recording_.records.size())));
  ensure(hang && hang->kind == Kind::deadlock, "a run that has hung hangs again when it is replayed");
  return std::move(*hang);
}

void KernelInstance::report_hazards(const Case& lowered, Findings& findings) const {
  report_weak_ordering(narrator_, lowered.graph, lowered.run, findings);
  report_overwritten_input(narrator_, findings);
  report_wrong_dependences(findings);
}

void KernelInstance::report_wrong_dependences(Findings& findings) const {
  if (collective_ && recording_.host.is_fused) ptx::report_wrong_dependences(narrator_, findings);
}

std::optional<Finding> KernelInstance::explain_early_end(const Counterexample& run) const {
  const std::unique_ptr<KernelInterpreter> replay = narrator_.fresh_interpreter();
  if (!std::ranges::all_of(run.trace, [&](const Action& action) { return replay->perform(action); }))
    return std::nullopt;
  Counterexample whole = run;
  replay->run(nullptr, &whole.trace);
  if (replay->machine().stop()) return explain_stop(narrator_, replay->machine(), std::move(whole));
  if (replay->machine().has_ended()) return std::nullopt;
  return ptx::explain_hang(narrator_, replay->machine(), std::move(whole));
}

}  // namespace chunkproof::ptx
