#include "tools/repair/advice.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "tools/repair/diagnosis.hpp"
#include "tools/repair/other_goals.hpp"
#include "tools/repair/search.hpp"
#include "tools/repair/standing.hpp"

namespace chunkproof::repair {
namespace {

/// What each part may spend, in the units of Editor::weight. A large schedule gets only the first two, in proportion to
/// its size.
constexpr std::size_t work_of_screening = 40'000;
constexpr std::size_t work_of_confirming = 30'000;
/// Where no dry run screens the guesses first.
constexpr std::size_t work_of_confirming_by_checks = 1'500'000;
constexpr std::size_t work_of_other_goals = 30'000;
constexpr std::size_t work_of_searching = 100'000;
/// A small plan can be dear to check, so the work that the trials really do is bounded too. It is some seconds' worth.
constexpr std::size_t most_ticks = 60'000'000;
constexpr std::size_t most_ticks_per_step = 400;
/// A search that can afford fewer is not begun.
constexpr std::size_t fewest_trials = 16;
/// A cure stands out if it is e times as likely as the next.
constexpr double clear_lead = 1;
constexpr std::size_t most_rivals_shown = 4;
constexpr std::size_t most_instructions_shown = 64;

bool have_a_step_in_common(const Edit& one, const Edit& other) {
  return std::ranges::find_first_of(one.steps, other.steps, {}, &ShownStep::ref, &ShownStep::ref) != one.steps.end();
}

/// The likeliest cure, and those of other steps that are about as likely.
class Cures : public RemedySink {
 public:
  Cures(const Editor& editor, const CheckOptions& options, const std::vector<Finding>& errors)
      : editor_(editor),
        options_(options),
        screening_(editor, std::max(work_of_screening, editor.weight())),
        confirming_(editor, editor.shows_all_in_one_run() ? work_of_confirming : work_of_confirming_by_checks) {
    if (editor.shows_all_in_one_run() || confirming_.affords_diagnoses(1)) editor.offer_cures(errors, *this);
  }

  void offer(const Edit& edit) final {
    const auto is_of_same_step = [&](const Edit& cure) { return have_a_step_in_common(cure, edit); };
    if (!can_judge(edit, options_)) return;
    if (has_cure() && (edit.likelihood <= cures_.front().likelihood - clear_lead ||
                       cures_.size() == most_rivals_shown || std::ranges::any_of(cures_, is_of_same_step)))
      return;
    if (confirming_.is_spent()) {
      has_unchecked_rival_ = true;
      return;
    }
    if (is_cure(editor_, {&edit, 1}, options_, confirming_)) cures_.push_back(edit);
  }

  void count_dry_runs(std::size_t runs) final { screening_.count_dry_runs(runs); }
  bool is_over() const final { return screening_.is_spent() || has_unchecked_rival_; }
  bool has_helped() const final { return has_cure(); }
  bool has_cure() const final { return !cures_.empty(); }
  const CheckOptions& options() const final { return options_; }

  const std::vector<Edit>& all() const { return cures_; }
  bool has_a_clear_best() const { return cures_.size() == 1 && !has_unchecked_rival_; }

 private:
  const Editor& editor_;
  const CheckOptions& options_;
  Budget screening_;
  Budget confirming_;
  std::vector<Edit> cures_;
  bool has_unchecked_rival_ = false;
};

/// Under --strict a warning is an error too, but no search looks at it.
bool is_curable(const Finding& finding) {
  return finding.severity == Severity::error && finding.kind < Kind::input_overwritten;
}

std::string instructions_text(const Editor& editor, std::span<const Edit> edits) {
  Instructions lines;
  editor.edited(edits, lines);
  if (lines.size() <= most_instructions_shown) return join(lines, "; then ");
  return fmt::format("{}; then make {}, which `chunkproof repair` writes out", lines.front(),
                     counted(lines.size() - 1, "more edit"));
}

/// One of the edit's steps. If the finding shows none of them, it goes before the first step that is known to come
/// later, so that it follows whatever feeds it.
ShownStep& show_step_of(const Edit& edit, Finding& finding) {
  const auto shown = std::ranges::find_first_of(finding.steps, edit.steps, {}, &ShownStep::ref, &ShownStep::ref);
  if (shown != finding.steps.end()) return *shown;

  // The counterexample has only the steps that the output depends on.
  std::map<StepRef, std::size_t> ends;
  if (finding.counterexample) {
    const Trace& trace = finding.counterexample->trace;
    for (std::size_t time = 0; time < trace.size(); ++time) ends[trace[time].step] = time;
  }
  const StepRef own = edit.steps.front().ref;
  const auto comes_later = [&](StepRef other) {
    if (other.rank == own.rank && other.block == own.block) return other.step > own.step;
    return ends.contains(own) && ends.contains(other) && ends.at(other) > ends.at(own);
  };
  return *finding.steps.insert(std::ranges::find_if(finding.steps, comes_later, &ShownStep::ref), edit.steps.front());
}

void show_missing_step(const Edit& edit, Finding& finding) {
  const std::set<Rank> ranks(edit.completed_ranks.begin(), edit.completed_ranks.end());
  finding.details.push_back(ranks.size() == 1 ? fmt::format("rank {} lacks a step", *ranks.begin())
                            : ranks.size() == 2
                                ? fmt::format("ranks {} and {} each lack a step", *ranks.begin(), *ranks.rbegin())
                                : fmt::format("{} ranks each lack a step", ranks.size()));
  // The steps of a cycle or a race stand in a fixed relation.
  if (is_wrong_sum(finding.kind) || finding.kind == Kind::unmatched)
    finding.steps.insert(finding.steps.begin(), edit.steps.front());
}

void blame(const Editor& editor, const std::vector<Edit>& cures, bool is_clear, Finding& finding) {
  if (!cures.front().completed_ranks.empty()) return show_missing_step(cures.front(), finding);
  if (!is_wrong_sum(finding.kind) || cures.front().steps.empty()) return;
  if (is_clear) {
    show_step_of(cures.front(), finding).first_wrong = true;
    return;
  }
  for (const Edit& cure : cures) {
    finding.details.push_back(
        fmt::format("candidate at line {}: {}", cure.steps.front().line, instructions_text(editor, {&cure, 1})));
  }
}

class Adviser {
 public:
  Adviser(const Program& program, const Editor& editor, const CheckOptions& options, Result& result)
      : program_(program), editor_(editor), options_(options), result_(result) {
    options_.on_query = {};
    options_.on_stage = {};
    // Only this thread's work is counted.
    options_.jobs = 1;
    if (result.subject->collective.empty() && !options.mapping) options_.safety_only = true;
    options_ = with_range_kept(program, options_for_edits(program, options_, result));
    for (const Finding& finding : result.findings) {
      if (is_curable(finding))
        errors_.push_back({.kind = finding.kind, .steps = finding.steps, .occurrences = finding.occurrences});
    }
  }

  /// Gives the edits that the advice names. It counts as cut short only if there is no checked advice.
  Search run() && {
    withdraw_blame(result_);
    if (errors_.empty()) return {};
    const Cures cures(editor_, options_, errors_);
    Search found;
    if (cures.has_cure()) {
      found.edits = {cures.all().front()};
      for_each_error([&](Finding& error) { blame(editor_, cures.all(), cures.has_a_clear_best(), error); });
    }
    // A file with one slip was meant as it is declared. Once any cure is known, only small files are asked.
    std::optional<OtherGoal> goal;
    if (!cures.has_cure() || !found.edits.front().completed_ranks.empty())
      goal = other_goal(program_, options_, result_, {editor_, work_of_other_goals / (cures.has_cure() ? 8 : 1)});
    if (!cures.has_cure() && (!goal || !goal->is_other_collective)) found = search();

    std::vector<std::string> fixes;
    if (!found.edits.empty()) fixes.push_back(instructions_text(editor_, found.edits));
    if (goal) {
      result_.summary = goal->summary;
      fixes.push_back(goal->advice);
    }
    if (fixes.empty()) return found;
    for_each_error([&](Finding& error) {
      error.hint = std::exchange(error.advice, join(fixes, "; or ") + " (checked)");
      error.is_advice_checked = true;
    });
    return {found.edits};
  }

 private:
  void for_each_error(const std::function<void(Finding&)>& visit) {
    for (Finding& finding : result_.findings) {
      if (is_curable(finding)) visit(finding);
    }
  }

  Search search() {
    const Budget budget(editor_, editor_.shows_all_in_one_run() ? work_of_searching : work_of_confirming_by_checks);
    if (!budget.affords_diagnoses(fewest_trials)) return {.is_cut_short = true};
    Search found = search_for_edits(program_, options_, {budget});
    const std::vector<Edit>& edits = found.edits;
    // A step is missing if all that it needs besides is waits.
    const auto only_orders = [](const Edit& edit) { return edit.steps.empty(); };
    if (!edits.empty() && !edits.front().completed_ranks.empty() &&
        std::all_of(edits.begin() + 1, edits.end(), only_orders))
      for_each_error([&](Finding& error) { show_missing_step(edits.front(), error); });
    return found;
  }

  const Program& program_;
  const Editor& editor_;
  CheckOptions options_;
  Result& result_;
  std::vector<Finding> errors_;
};

}  // namespace

void withdraw_blame(Result& result) {
  for (Finding& finding : result.findings) {
    for (ShownStep& step : finding.steps) step.first_wrong = false;
  }
}

void advise(const Program& program, const TextOf& text, const CheckOptions& options, Result& result) {
  if (options.on_stage) options.on_stage("trying edits");
  Result advised = result;
  withdraw_blame(result);
  const std::unique_ptr<Editor> editor = program.editor();
  if (!editor) return;
  Search found;
  // The verdict stands whatever becomes of a trial, so neither a refused nor a failed one may take its place.
  try {
    const std::optional<std::string> reason = attempt([&] {
      const WorkLimit limit(most_ticks + most_ticks_per_step * program.step_count());
      found = Adviser(program, *editor, options, advised).run();
    });
    if (!reason) result = std::move(advised);
    if (reason || found.is_cut_short) {
      result.findings.push_back(
          {.kind = Kind::assumed,
           .severity = Severity::note,
           .message = "the trials of edits were cut short; `chunkproof repair` searches further"});
    }
    if (found.edits.empty()) return;
    // This fails for a text that cannot be edited in place, whose advice then has only its words.
    const std::vector<Splice> splices = editor->splices(text(), found.edits);
    for (Finding& finding : result.findings) {
      if (finding.is_advice_checked) finding.edits = splices;
    }
  } catch (const InputError&) {
    return;
  } catch (const InternalError&) {
    return;
  }
}

}  // namespace chunkproof::repair
