#include "equiv/equiv.hpp"

#include <algorithm>
#include <utility>

#include "check/check.hpp"
#include "check/faults.hpp"
#include "core/goal.hpp"
#include "core/verdict.hpp"
#include "equiv/outputs.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::equiv {
namespace {

using Status = Stage::Status;

constexpr std::string_view ends_with_earlier_stage = "an earlier stage is proved no further";

/// A stage in one placement.
struct Placed {
  Outputs outputs;
  /// The placement of the first stage that it descends from, by equality with each stage between.
  std::size_t ancestor = 0;
};

/// A stage that lacks the placement is compared in the one that it has.
const Placed& in_placement(const std::vector<Placed>& stage, Placement placement) {
  const auto same =
      std::ranges::find_if(stage, [&](const Placed& one) { return one.outputs.layout.placement() == placement; });
  return same == stage.end() ? stage.front() : *same;
}

bool meets_its_specification(const obligations::Model& model) {
  return std::ranges::all_of(model.distinct_questions(), [&](const obligations::SumQuestion& question) {
    const auto [goal, value] = question;
    return model.values.flatten(value) == model.specification.sum(goal);
  });
}

void give_up(Result& result, const char* reason) {
  result.verdict = Verdict::unknown;
  result.reason = reason;
  result.assumptions.clear();
  result.bounds = {};
  result.covers.reset();
  result.needs.reset();
}

template <class Number>
std::optional<Number> tighter_limit(std::optional<Number> one, std::optional<Number> other) {
  if (!one || !other) return one ? one : other;
  return std::min(*one, *other);
}

/// A schedule computes the same outside its range, but of a plan nothing is known beyond what its own proof covers.
void keep_within_plan(const Coverage& plan, Coverage& covers) {
  covers.min_bytes = std::max(covers.min_bytes, plan.min_bytes);
  cut_off(covers, plan.max_bytes, ends_with_earlier_stage);
  const Coverage::Calls& earlier = *plan.calls;
  const Coverage::Calls own = covers.calls.value_or(earlier);
  covers.calls = Coverage::Calls{.count = tighter_limit(own.count, earlier.count),
                                 .has_pipelines = own.has_pipelines || earlier.has_pipelines,
                                 .rounds = tighter_limit(own.rounds, earlier.rounds),
                                 .have_one_size = own.have_one_size || earlier.have_one_size,
                                 .divide_evenly = own.divide_evenly || earlier.divide_evenly,
                                 .are_sampled = own.are_sampled || earlier.are_sampled};
}

class Chain {
 public:
  Chain(const std::vector<NamedProgram>& stages, CheckOptions options)
      : stages_(stages), options_(std::move(options)) {}

  /// `opening` is the time of the first stage, which also has to cover all that comes before it.
  Result run(std::optional<TimeLimit>& opening) && {
    std::vector<Stage> stages;
    for (const NamedProgram& stage : stages_) {
      Stage& row = stages.emplace_back(Stage{stage.file});
      const std::optional<Result> refusal = failure_of(stage.file, [&] {
        if (stage.program->ranks() != stages_.front().program->ranks()) {
          throw InputError(fmt::format("it has {} ranks, and {} has {}", stage.program->ranks(), stages_.front().file,
                                       stages_.front().program->ranks()));
        }
        row.figures = stage.program->figures(options_for(stage));
      });
      if (refusal) return *refusal;
    }

    Result result;
    for (index_ = 0; index_ < stages_.size(); ++index_) {
      result = guarded(stages_[index_].file, [&] { return check_stage(); });
      opening.reset();
      if (result.verdict == Verdict::invalid || result.verdict == Verdict::internal_error) return result;
      if (result.verdict == Verdict::proved && index_ > 0 && compared_ == 0) {
        give_up(result, "the first stage leaves every output undefined, so there is nothing to compare");
      }
      stages[index_].status = status_of(result);
      if (result.verdict != Verdict::proved) break;
      carry_over(result);
    }
    result.stages = std::move(stages);
    sum_up(result);
    return result;
  }

 private:
  bool lacks_placement(const NamedProgram& stage) const { return !stage.program->names_placement(options_); }

  CheckOptions options_for(const NamedProgram& stage) const {
    CheckOptions options = options_;
    if (chosen_placement_ && lacks_placement(stage)) options.placement = chosen_placement_;
    if (options.mapping && &stage != stages_.data())
      rescale(*options.mapping, stages_[0].program->chunks(), stage.program->chunks());
    return options;
  }

  Result check_stage() {
    before_ = std::exchange(own_, {});
    return check::check_once(*stages_[index_].program, options_for(stages_[index_]),
                             {[&](const obligations::Model& model, obligations::Obligations& engine,
                                  Findings& findings) { return judge(model, engine, findings); }});
  }

  // The stage before equals its ancestor wherever that is defined, so the ancestor stands in for it. The first stage
  // is held to itself, which has the engine confirm the sums that were read off it.
  Specification judge(const obligations::Model& model, obligations::Obligations& engine, Findings& findings) {
    const Placed* const before = index_ == 0 ? nullptr : &in_placement(before_, model.layout.placement());
    // A plan comes once for each size, and must do the same at all of them.
    const bool is_another_size = !own_.empty() && own_.back().outputs.layout.placement() == model.layout.placement();
    if (!is_another_size)
      own_.push_back({outputs_of(model, trees_), before != nullptr ? before->ancestor : first_.size()});
    const Placed own = is_another_size ? Placed{outputs_of(model, trees_), own_.back().ancestor} : own_.back();
    if (before == nullptr && !is_another_size) first_.push_back(own.outputs);
    Specification wanted = compare_outputs(first_[own.ancestor], model, own.outputs, engine, findings);
    const auto scale = static_cast<std::size_t>(model.layout.cutting().cells_per_chunk());
    const std::size_t compared = (wanted.outputs().size() + scale - 1) / scale;
    compared_ = own_.size() == 1 && !is_another_size ? compared : std::min(compared_, compared);
    if (std::ranges::any_of(findings.all(), is_wrong_sum, &Finding::kind)) return wanted;
    if (before != nullptr)
      note_changed_trees(before->outputs, own.outputs, listed({stages_[index_ - 1].file, stages_[index_].file}),
                         notes_);
    if (!meets_its_specification(model)) {
      check::report_wrong_sums(model, {}, false, engine, findings);
      misses_own_collective_ = true;
    }
    return wanted;
  }

  Status status_of(const Result& result) const {
    if (result.verdict == Verdict::unknown) return Status::undecided;
    if (result.verdict == Verdict::proved) return index_ == 0 ? Status::base : Status::equal;
    const auto is_own_fault = [](const Finding& finding) {
      return finding.severity == Severity::error && !is_wrong_sum(finding.kind);
    };
    return misses_own_collective_ || std::ranges::any_of(result.findings, is_own_fault) ? Status::broken
                                                                                        : Status::different;
  }

  /// Keeps what a proved stage means for the later ones and for the verdict.
  void carry_over(const Result& result) {
    if (!options_.inferred_root) options_.inferred_root = result.subject->root;
    if (lacks_placement(stages_[index_])) chosen_placement_ = result.subject->placements.front();
    if (result.covers && result.covers->calls) covered_by_plans_.push_back(*result.covers);
    bounds_.max_bytes = tighter_limit(bounds_.max_bytes, result.bounds.max_bytes);
    if (result.bounds.slots && bounds_.slots != 0) bounds_.slots = result.bounds.slots;
    if (result.bounds.calls) bounds_.calls = result.bounds.calls;
    bounds_.rounds = tighter_limit(bounds_.rounds, result.bounds.rounds);
    for (const std::string& assumption : result.assumptions) {
      if (std::ranges::count(assumptions_, assumption) == 0) assumptions_.push_back(assumption);
    }
    for (const Finding& finding : result.findings) {
      if (finding.severity != Severity::warning || finding.kind == Kind::runtimes) continue;
      if (is_wrong_sum(finding.kind)) has_allowed_difference_ = true;
      if (index_ + 1 == stages_.size()) continue;
      notes_.add({.kind = finding.kind,
                  .severity = Severity::note,
                  .message = fmt::format("in {}, {}", result.file, finding.message)});
    }
  }

  void sum_up(Result& result) {
    std::erase_if(result.findings, [](const Finding& finding) {
      return finding.kind == Kind::runtimes && finding.severity != Severity::error;
    });
    for (Finding& note : std::move(notes_).take()) result.findings.push_back(std::move(note));
    if (result.verdict == Verdict::violated) {
      result.first_bad_stage = index_;
      if (index_ + 1 < stages_.size()) result.findings.push_back(undecided_note("the later stages were not compared"));
      result.summary = blame(result.stages[index_].status);
    } else if (result.verdict == Verdict::proved && has_allowed_difference_) {
      give_up(result, "the stages differ, which --allow makes a warning and not a proof");
    } else if (result.verdict == Verdict::proved) {
      result.bounds = bounds_;
      if (result.covers) {
        cut_off(*result.covers, bounds_.max_bytes, ends_with_earlier_stage);
        for (const Coverage& plan : covered_by_plans_) keep_within_plan(plan, *result.covers);
        if (result.covers->max_bytes < bounds_.max_bytes) result.bounds.max_bytes.reset();
      }
      result.assumptions = assumptions_;
      result.outputs_compared = compared_;
      result.summary = fmt::format("equal to {} in {}", stages_.size() == 2 ? stages_[0].file : "each earlier stage",
                                   counted(compared_, "output chunk"));
    }
  }

  std::string blame(Status status) const {
    if (index_ == 0 && misses_own_collective_)
      return "the first stage does not compute the collective which it names; --collective none compares the stages "
             "all the same";
    if (index_ == 0) return "the first stage is itself broken, so nothing was compared";
    std::string text = fmt::format("stage {} of {} is the first bad one: ", index_ + 1, stages_.size());
    if (misses_own_collective_)
      return text + "it equals the earlier ones, and that is not the collective which it names";
    return text +
           (status == Status::broken ? "it is broken" : "its outputs differ from those of " + stages_[index_ - 1].file);
  }

  const std::vector<NamedProgram>& stages_;
  CheckOptions options_;
  std::size_t index_ = 0;
  Trees trees_;
  /// One for each placement of a stage.
  std::vector<Outputs> first_;
  std::vector<Placed> before_;
  std::vector<Placed> own_;
  std::size_t compared_ = 0;
  bool has_allowed_difference_ = false;
  bool misses_own_collective_ = false;
  /// Like the root it is chosen once, or a stage could pass by needing the other one.
  std::optional<Placement> chosen_placement_;
  Bounds bounds_;
  std::vector<Coverage> covered_by_plans_;
  std::vector<std::string> assumptions_;
  Findings notes_;
};

Result compare(const std::vector<NamedProgram>& stages, const CheckOptions& options,
               std::optional<TimeLimit>& opening) {
  return check::with_ways_out(options, [&](const CheckOptions& own) { return Chain(stages, own).run(opening); });
}

}  // namespace

Result check_equivalence(const std::vector<NamedProgram>& stages, const CheckOptions& options) {
  std::optional<TimeLimit> opening(std::in_place, options.timeout_seconds);
  return compare(stages, options, opening);
}

Result check_equivalence_of_files(const std::vector<std::string>& files, const CheckOptions& options,
                                  const ProgramReader& reader) {
  std::optional<TimeLimit> opening(std::in_place, options.timeout_seconds);
  std::vector<NamedProgram> stages;
  for (const std::string& file : files) {
    const std::optional<Result> refusal = failure_of(file, [&] {
      stages.push_back({file, reader.load(file)});
      if (stages.back().program->has_threads()) throw InputError("equiv compares schedules and plans, and no kernels");
    });
    if (refusal) return *refusal;
  }
  return compare(stages, options, opening);
}

}  // namespace chunkproof::equiv
