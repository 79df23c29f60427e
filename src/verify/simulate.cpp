#include "verify/simulate.hpp"

#include <algorithm>
#include <map>

#include "reference/replay.hpp"
#include "support/error.hpp"
#include "verify/decoding.hpp"
#include "verify/task.hpp"
#include "verify/verdict.hpp"

namespace chunkproof {
namespace {

/// Turns what the interpreter sees in one run into findings.
class Observer {
 public:
  Observer(const Schedule& schedule, const Layout& layout, const Counterexample& run, Findings& findings)
      : schedule_(schedule), layout_(layout), run_(run), findings_(findings) {}

  reference::Machine machine() const { return {schedule_, layout_, run_.fifos}; }

  void hang(const std::vector<StepRef>& steps) {
    add(Kind::deadlock, Occurrence::at(steps.front()), [&] {
      Finding finding{.message = fmt::format("the run hangs with {} unfinished", counted(steps.size(), "block"))};
      for (const StepRef step : steps) finding.steps.push_back(shown(schedule_, step, "cannot go on"));
      shorten(finding.steps);
      return finding;
    });
  }

  /// The accesses are the `count` actions of the run that end at `end`.
  void accesses(Kind kind, CellId cell, Trace::const_iterator end, std::ptrdiff_t count) {
    const Location location = layout_.location(cell);
    add(kind, Occurrence::at((end - 1)->step), [&] {
      Finding finding{
          .message = fmt::format(kind == Kind::race ? fmt::runtime("two steps can use {} of rank {} in either order")
                                                    : fmt::runtime("{} of rank {} is read while it is undefined"),
                                 operand_text(location.chunk), location.rank),
          .location = location,
          .reaches_output = Reach::undecided,
          .counterexample = Counterexample{run_.fifos, {run_.trace.begin(), end}}};
      for (auto action = end - count; action != end; ++action) {
        finding.steps.push_back(shown(schedule_, action->step, lane_text(schedule_, action->step, action->part->lane)));
      }
      return finding;
    });
  }

  void wrong_output(Kind kind, Location output, const Sum& expected, const Sum& found) {
    add(kind, Occurrence::at(output), [&] {
      return Finding{.message = fmt::format("rank {}, output chunk {} ends wrong", output.rank, output.chunk.offset),
                     .location = output,
                     .expected = sum_text(expected, layout_),
                     .found = sum_text(found, layout_)};
    });
  }

 private:
  template <class Explain>
  void add(Kind kind, const Occurrence& occurrence, Explain&& explain) {
    findings_.add(kind, "", occurrence, [&] {
      Finding finding = explain();
      finding.placement = layout_.placement();
      if (!finding.counterexample) finding.counterexample = run_;
      return finding;
    });
  }

  const Schedule& schedule_;
  const Layout& layout_;
  const Counterexample& run_;
  Findings& findings_;
};

std::vector<Kind> kinds_of(const SumDifference& wrong) {
  std::vector<Kind> kinds;
  if (!wrong.duplicated.empty()) kinds.push_back(Kind::duplicated);
  if (!wrong.lost.empty()) kinds.push_back(Kind::lost);
  if (!wrong.foreign.empty()) kinds.push_back(Kind::foreign);
  return kinds;
}

void observe_random_run(const Schedule& schedule, const Task& task, const Layout& layout, const Fifos& fifos,
                        Random& random, Findings& findings) {
  Counterexample run{fifos};
  reference::Machine(schedule, layout, fifos).run(&random, &run.trace);
  Observer observer(schedule, layout, run, findings);
  reference::Machine machine = observer.machine();
  for (auto action = run.trace.cbegin(); action != run.trace.cend(); ++action) {
    const std::optional<reference::Access> access = machine.access_of(*action);
    if (access && !access->writes && machine.is_undefined(access->cell)) {
      observer.accesses(Kind::read_before_write, access->cell, action + 1, 1);
    }
    machine.perform(*action);
  }
  if (const std::vector<StepRef> hanging = machine.unfinished(); !hanging.empty()) return observer.hang(hanging);

  const Specification specification = task.specification(layout);
  std::map<std::pair<GoalId, reference::Expression>, bool> is_right;
  for (const Specification::Output& output : specification.outputs()) {
    const reference::Expression content = machine.content(output.cell(layout));
    bool& known_right = is_right[{output.goal, content}];
    if (known_right) continue;
    const Sum expected = specification.sum(output.goal);
    const Sum found = machine.expand(content);
    known_right = expected == found;
    for (const Kind kind : kinds_of(difference(expected, found)))
      observer.wrong_output(kind, output.location(), expected, found);
  }
}

bool observe_stored_run(const Schedule& schedule, const Task& task, const Layout& layout, const Finding& stored,
                        Findings& findings) {
  const Trace& trace = stored.counterexample->trace;
  Observer observer(schedule, layout, *stored.counterexample, findings);
  if (stored.kind == Kind::deadlock) {
    const auto hanging = reference::replay_hang(observer.machine(), trace);
    if (hanging) observer.hang(*hanging);
    return hanging.has_value();
  }
  if (stored.kind == Kind::race || stored.kind == Kind::read_before_write) {
    const bool is_race = stored.kind == Kind::race;
    const auto cell = (is_race ? reference::replay_race : reference::replay_undefined_read)(observer.machine(), trace);
    if (cell) observer.accesses(stored.kind, *cell, trace.end(), is_race ? 2 : 1);
    return cell.has_value();
  }
  const std::optional<Location> output = stored.location;
  if (!output || output->rank.value >= layout.ranks() || !layout.contains(output->rank, output->chunk)) return false;
  const CellId cell = layout.cell(output->rank, output->chunk);
  const std::optional<Sum> expected = task.specification(layout).sum_for(cell, layout);
  const std::optional<Sum> found = reference::replay_output(observer.machine(), trace, cell);
  if (!expected || !found || std::ranges::count(kinds_of(difference(*expected, *found)), stored.kind) == 0)
    return false;
  observer.wrong_output(stored.kind, *output, *expected, *found);
  return true;
}

template <class Run>
Result interpret(const Schedule& schedule, const CheckOptions& options, Run&& run) {
  Result result{.engine = Engine::interpreter};
  Findings findings;
  if (const std::optional<Task> task = prepare(schedule, options, result.subject.emplace(), findings)) {
    run(*task, findings);
  } else {
    result.reason = "an allowed finding leaves the schedule without a meaning to run";
  }
  conclude(result, std::move(findings), options, Verdict::completed);
  return result;
}

}  // namespace

Result simulate(const Schedule& schedule, const CheckOptions& options, std::uint64_t seed) {
  const SizeRange range = size_range(schedule, options.max_bytes, options.runtime);
  const Fifos fifos{slots_for(schedule, options), Splitting(schedule, options.runtime).split_at(range.most)};
  Random random(seed);
  return interpret(schedule, options, [&](const Task& task, Findings& findings) {
    for (const Layout& layout : task.layouts) observe_random_run(schedule, task, layout, fifos, random, findings);
  });
}

Result replay(const Schedule& schedule, const CheckOptions& options, const std::vector<Finding>& stored) {
  return interpret(schedule, options, [&](const Task& task, Findings& findings) {
    for (const Finding& finding : stored) {
      const auto layout = std::ranges::find(task.layouts, *finding.placement, &Layout::placement);
      if (layout != task.layouts.end() && observe_stored_run(schedule, task, *layout, finding, findings)) continue;
      throw InputError(
          fmt::format("the stored {} trace does not lead to that fault here: the schedule has changed, or "
                      "the options differ from those of the check",
                      kind_names[finding.kind]));
    }
  });
}

}  // namespace chunkproof
