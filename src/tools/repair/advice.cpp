#include "tools/repair/advice.hpp"

#include <algorithm>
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
constexpr std::size_t work_of_other_goals = 30'000;
constexpr std::size_t work_of_searching = 100'000;
/// A search that can afford fewer is not begun.
constexpr std::size_t fewest_trials = 16;
/// A cure stands out if it is e times as likely as the next.
constexpr double clear_lead = 1;
constexpr std::size_t most_rivals_shown = 4;
constexpr std::size_t most_instructions_shown = 4;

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
        confirming_(editor, editor.case_remedies() == nullptr ? work_of_searching : work_of_confirming) {
    if (editor.case_remedies() != nullptr || confirming_.affords_diagnoses(1)) editor.offer_cures(errors, *this);
  }

  void offer(const Edit& edit) final {
    const auto is_of_same_step = [&](const Edit& cure) { return have_a_step_in_common(cure, edit); };
    if (has_cure() && (edit.likelihood <= cures_.front().likelihood - clear_lead ||
                       cures_.size() == most_rivals_shown || std::ranges::any_of(cures_, is_of_same_step)))
      return;
    if (confirming_.is_spent()) {
      has_unchecked_rival_ = true;
      return;
    }
    confirming_.count_diagnosis();
    const std::unique_ptr<Program> program = editor_.edited({&edit, 1});
    if (program && Diagnosis(*program, options_).health().level == Health::Level::right) cures_.push_back(edit);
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

std::string instructions_text(std::span<const Edit> edits) {
  std::vector<std::string> lines = instructions_of(edits);
  if (lines.size() <= most_instructions_shown) return join(lines, "; then ");
  return fmt::format("{}; then make {}, which `chunkproof repair` writes out", lines.front(),
                     counted(lines.size() - 1, "more edit"));
}

/// One of the edit's steps, brought into the finding if that shows none of them.
ShownStep& show_step_of(const Edit& edit, Finding& finding) {
  const auto shown = std::ranges::find_first_of(finding.steps, edit.steps, {}, &ShownStep::ref, &ShownStep::ref);
  return shown != finding.steps.end() ? *shown : *finding.steps.insert(finding.steps.begin(), edit.steps.front());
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

void blame(const std::vector<Edit>& cures, bool is_clear, Finding& finding) {
  if (!cures.front().completed_ranks.empty()) return show_missing_step(cures.front(), finding);
  if (!is_wrong_sum(finding.kind) || cures.front().steps.empty()) return;
  if (is_clear) {
    show_step_of(cures.front(), finding).first_wrong = true;
    return;
  }
  for (const Edit& cure : cures) {
    finding.details.push_back(
        fmt::format("candidate at line {}: {}", cure.steps.front().line, instructions_text({&cure, 1})));
  }
}

class Adviser {
 public:
  Adviser(const Program& program, const Editor& editor, const CheckOptions& options, Result& result)
      : program_(program), editor_(editor), options_(options), result_(result) {
    options_.on_query = {};
    options_.on_stage = {};
    if (result.subject->collective.empty() && !options.mapping) options_.safety_only = true;
    options_ = options_for_edits(program, options_, result);
    for (const Finding& finding : result.findings) {
      if (is_curable(finding))
        errors_.push_back({.kind = finding.kind, .steps = finding.steps, .occurrences = finding.occurrences});
    }
  }

  void run() && {
    withdraw_blame(result_);
    if (errors_.empty()) return;
    const Cures cures(editor_, options_, errors_);
    // Once a cure is known, few files have another goal, so only small ones are asked.
    const Budget for_goals(editor_, cures.has_cure() ? work_of_other_goals / 8 : work_of_other_goals);
    const bool is_one_slip = cures.has_cure() && cures.all().front().completed_ranks.empty();
    const std::optional<OtherGoal> goal = other_goal(program_, options_, result_, is_one_slip, for_goals);
    std::vector<std::string> fixes;
    if (goal) {
      result_.summary = goal->summary;
      fixes.push_back(goal->advice);
    }
    if (cures.has_cure()) {
      fixes.push_back(instructions_text({cures.all().data(), 1}));
      for_each_error([&](Finding& error) { blame(cures.all(), cures.has_a_clear_best(), error); });
    } else if (!goal || !goal->is_other_collective) {
      search(fixes);
    }
    if (fixes.empty()) return;
    for_each_error([&](Finding& error) {
      error.hint = std::exchange(error.advice, join(fixes, "; or ") + " (checked)");
      error.is_advice_checked = true;
    });
  }

 private:
  void for_each_error(const std::function<void(Finding&)>& visit) {
    for (Finding& finding : result_.findings) {
      if (is_curable(finding)) visit(finding);
    }
  }

  void search(std::vector<std::string>& fixes) {
    const Budget budget(editor_, work_of_searching);
    if (!budget.affords_diagnoses(fewest_trials)) return;
    const std::optional<std::vector<Edit>> edits = search_for_edits(program_, options_, {budget}).edits;
    if (!edits || edits->empty()) return;
    fixes.push_back(instructions_text(*edits));
    // A step is missing if all that it needs besides is waits.
    const auto only_orders = [](const Edit& edit) { return edit.steps.empty(); };
    if (!edits->front().completed_ranks.empty() && std::all_of(edits->begin() + 1, edits->end(), only_orders))
      for_each_error([&](Finding& error) { show_missing_step(edits->front(), error); });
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

void advise(const Program& program, const CheckOptions& options, Result& result) {
  if (options.on_stage) options.on_stage("trying edits");
  Result advised = result;
  withdraw_blame(result);
  // The verdict stands whatever becomes of a trial, so neither a refused nor a failed one may take its place.
  try {
    const std::unique_ptr<Editor> editor = program.editor();
    if (editor && !attempt([&] { Adviser(program, *editor, options, advised).run(); })) result = std::move(advised);
  } catch (const InputError&) {
    return;
  } catch (const InternalError&) {
    return;
  }
}

}  // namespace chunkproof::repair
