#include "tools/optimize/judge.hpp"

#include <algorithm>

#include "check/check.hpp"
#include "formats/msccl/loader_rules.hpp"
#include "formats/msccl/program.hpp"
#include "formats/msccl/reader.hpp"
#include "formats/msccl/task.hpp"
#include "formats/msccl/writer.hpp"
#include "ir/editor.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::optimize {

Judge::Judge(NamedSchedule input, const CheckOptions& options) : input_(std::move(input)), duties_{options} {
  if (!options.allowed.empty() || options.slots) {
    throw InputError("a rewritten schedule is proved with the real FIFOs and with no finding allowed");
  }
  CheckOptions& asked = duties_.front();
  if (!asked.collective && !asked.mapping && !collective_named(input_.schedule.collective)) asked.safety_only = true;
  const msccl::ScheduleProgram program(input_.schedule);
  input_result_ = check::check_program(program, asked);
  input_result_.file = input_.file;
  if (input_result_.verdict != Verdict::proved) return;
  keep_choices(program, *input_result_.subject, asked);
  if (asked.placement || asked.max_bytes || asked.runtime == Runtime::msccl) add_claims_of_file(CheckOptions(asked));
  // A schedule that defines no output is safe, but nothing can be proved equal to it.
  Result itself = compare(input_, Engine::graph);
  itself.stages.clear();
  if (itself.verdict != Verdict::proved) input_result_ = std::move(itself);
}

// Options can narrow a check, but the output's header claims all that the input's does. So whichever of those claims
// were true must stay true.
void Judge::add_claims_of_file(const CheckOptions& options) {
  for (const Placement placement : allowed_placements(input_.schedule, std::nullopt)) {
    CheckOptions claim = options;
    claim.placement = placement;
    claim.engine = Engine::graph;
    claim.strict = false;
    for (const std::optional<std::uint64_t> max_bytes : {std::optional<std::uint64_t>(), options.max_bytes}) {
      claim.max_bytes = max_bytes;
      if (max_bytes == options.max_bytes && std::ranges::count(input_result_.subject->placements, placement) > 0) break;
      if (check::check_program(msccl::ScheduleProgram(input_.schedule), claim).verdict != Verdict::proved) continue;
      duties_.push_back(claim);
      break;
    }
  }
  check_time();
}

std::vector<Layout> Judge::layouts() const {
  std::vector<Layout> layouts;
  for (const CheckOptions& duty : duties_) {
    Subject subject;
    Findings ignored;
    const std::optional<msccl::ScheduleTask> task = prepare(input_.schedule, duty, subject, ignored);
    ensure(task.has_value(), "a proved schedule has a task");
    for (const Layout& layout : task->layouts) {
      if (std::ranges::count(layouts, layout.placement(), &Layout::placement) == 0) layouts.push_back(layout);
    }
  }
  return layouts;
}

CheckOptions Judge::options_for(const msccl::Schedule& candidate) const {
  CheckOptions options = duties_.front();
  if (options.mapping) rescale(*options.mapping, input_.schedule.chunks_per_loop, candidate.chunks_per_loop);
  return options;
}

Result Judge::compare(const NamedSchedule& candidate, std::optional<Engine> engine) const {
  const std::vector<equiv::NamedProgram> stages{
      {input_.file, std::make_shared<msccl::ScheduleProgram>(input_.schedule)},
      {candidate.file, std::make_shared<msccl::ScheduleProgram>(candidate.schedule)}};
  Result result;
  check_time();
  for (auto duty = duties_.rbegin(); duty != duties_.rend(); ++duty) {
    CheckOptions options = *duty;
    options.engine = engine;
    result = check_equivalence(stages, options);
    if (result.verdict != Verdict::proved) break;
  }
  return result;
}

std::optional<std::string> Judge::objection(const msccl::Schedule& candidate) const {
  const Result result = compare({"the candidate", candidate}, Engine::graph);
  if (result.verdict == Verdict::proved) return std::nullopt;
  if (result.verdict == Verdict::internal_error) throw InternalError(result.reason);
  check_time();
  if (result.verdict != Verdict::violated) return result.reason;
  return fmt::format("{}: {}", kind_names[result.findings.front().kind], result.findings.front().message);
}

Result Judge::prove(const std::string& file, const std::string& xml) const {
  Result result = compare({file, msccl::read_xml(xml)}, duties_.front().engine);
  ensure(result.verdict != Verdict::violated, "a candidate that passed is not violated once it is written");
  return result;
}

std::vector<Runtime> runtimes_that_load(const msccl::Schedule& schedule) {
  const msccl::Schedule written = msccl::read_xml(write_xml(schedule));
  std::vector<Runtime> runtimes{Runtime::msccl, Runtime::rccl, Runtime::azure};
  std::erase_if(runtimes, [&](Runtime runtime) { return !refusals(written, runtime).empty(); });
  return runtimes;
}

std::optional<std::string> refusal_by(const std::vector<Runtime>& runtimes, const msccl::Schedule& schedule) {
  for (const Runtime runtime : runtimes) {
    const std::vector<msccl::Refusal> refused = refusals(schedule, runtime);
    if (!refused.empty()) return fmt::format("{} refuses {}", runtime_names[runtime], refused.front().what);
  }
  return std::nullopt;
}

}  // namespace chunkproof::optimize
