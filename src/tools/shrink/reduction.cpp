#include "tools/shrink/reduction.hpp"

#include <algorithm>
#include <span>

#include "check/check.hpp"
#include "formats/msccl/program.hpp"
#include "formats/msccl/reader.hpp"

namespace chunkproof::shrink {
namespace {

/// How often each kind of error occurs. Outputs that are no longer computed do not count.
using Noise = std::map<Kind, std::size_t>;

Noise noise_in(const Result& result) {
  Noise noise;
  for (const Finding& finding : result.findings) {
    if (finding.severity != Severity::error || finding.kind == Kind::lost || finding.kind == Kind::foreign) continue;
    noise[finding.kind] += std::max<std::size_t>(1, finding.occurrences.size());
  }
  return noise;
}

class Reducer {
 public:
  Reducer(const Outline& outline, const Target& target, const Quotation& quotation, CheckOptions options,
          const Deadline& deadline)
      : outline_(outline),
        target_(target),
        quotation_(quotation),
        options_(std::move(options)),
        deadline_(deadline),
        best_(target.whole()) {
    options_.engine = Engine::graph;
    options_.on_stage = {};
    // The buffers stay those of the file's collective, even where its outputs are set aside.
    if (!options_.collective && !options_.mapping && !options_.safety_only)
      options_.collective = collective_named(outline.schedule().collective);
    options_.safety_only = target.finding().kind < Kind::duplicated;
  }

  Reduction run() && {
    if (!accept(best_)) throw Undecided("the finding depends on how the file is spelled, so it cannot be shrunk");
    bool is_finished = true;
    try {
      take_out_parts();
    } catch (const Undecided&) {
      is_finished = false;
    }
    return {excerpt_of(outline_, best_), tried_, is_finished};
  }

 private:
  using Part = bool Selection::Parts::*;

  void take_out_parts() {
    std::vector<msccl::StepIndex> steps;
    for (msccl::StepIndex step(0); step.index() < outline_.size(); ++step.value) {
      if (best_[step].is_pinned) steps.push_back(step);
    }
    const std::size_t past = outline_.with_past(steps).size();
    for (msccl::StepIndex step(0); step.index() < outline_.size(); ++step.value) steps.push_back(step);
    // What the finding's steps wait for comes first, and taking steps off the end leaves the others undisturbed.
    order_ = outline_.with_past(steps);
    take_out(&Selection::Parts::step, std::span(order_).subspan(past));

    for (bool has_shrunk = true; has_shrunk;) {
      has_shrunk = switch_on(&Selection::drops_blocks);
      for (const Part part : {&Selection::Parts::step, &Selection::Parts::message, &Selection::Parts::wait}) {
        has_shrunk = sweep(part) || has_shrunk;
      }
      has_shrunk = switch_on(&Selection::drops_flags) || has_shrunk;
    }
    if (sizes_depend_on_ranks()) return;
    Selection fewer_ranks = best_;
    fewer_ranks.drops_ranks_from = target_.first_unnamed_rank();
    accept(std::move(fewer_ranks));
  }

  bool sizes_depend_on_ranks() const {
    const std::optional<Collective> collective =
        options_.collective ? options_.collective : collective_named(outline_.schedule().collective);
    return collective && collective != Collective::allreduce && collective != Collective::reduce &&
           collective != Collective::broadcast;
  }

  bool switch_on(bool Selection::* option) {
    if (best_.*option) return false;
    Selection candidate = best_;
    candidate.*option = true;
    return accept(std::move(candidate));
  }

  /// The steps that still have `part` to lose.
  std::vector<msccl::StepIndex> holders_of(Part part) const {
    std::vector<bool> is_left(outline_.size());
    for (const auto& [ref, origin] : excerpt_of(outline_, best_).origins) is_left[origin.index()] = true;
    std::vector<msccl::StepIndex> holders;
    for (const msccl::StepIndex step : order_) {
      const Outline::Entry& entry = outline_[step];
      const bool has_part = part == &Selection::Parts::step ||
                            (part == &Selection::Parts::wait ? entry.step->wait.has_value() : bool{entry.sender});
      const bool is_fixed = best_[step].is_pinned && part != &Selection::Parts::wait;
      if (is_left[step.index()] && has_part && best_[step].*part && !is_fixed) holders.push_back(step);
    }
    return holders;
  }

  /// Goes from the end with a window that doubles when it can be taken out, and halves when not.
  bool sweep(Part part) {
    const std::vector<msccl::StepIndex> holders = holders_of(part);
    bool has_shrunk = false;
    std::size_t window = holders.size();
    for (std::size_t end = holders.size(); end > 0;) {
      window = std::min(window, end);
      if (take_out(part, std::span(holders).subspan(end - window, window))) {
        has_shrunk = true;
        end -= window;
        window *= 2;
      } else if (window > 1) {
        window /= 2;
      } else {
        --end;
      }
    }
    return has_shrunk;
  }

  bool take_out(Part part, std::span<const msccl::StepIndex> steps) {
    Selection candidate = best_;
    for (const msccl::StepIndex step : steps) candidate[step].*part = false;
    return accept(std::move(candidate));
  }

  /// Makes `candidate` the best if it keeps the finding.
  bool accept(Selection candidate) {
    deadline_.check();
    ++tried_;
    const Excerpt excerpt = excerpt_of(outline_, candidate);
    const std::optional<Result> result = judge(excerpt);
    if (!result || !target_.find_in(*result, excerpt)) return false;
    Noise noise = noise_in(*result);
    const auto has_grown = [&](const Noise::value_type& errors) { return errors.second > (*noise_)[errors.first]; };
    if (noise_ && std::ranges::any_of(noise, has_grown)) return false;
    noise_ = std::move(noise);
    best_ = std::move(candidate);
    return true;
  }

  /// Nothing if the caller's options do not fit the excerpt, as a specification for more ranks does not.
  std::optional<Result> judge(const Excerpt& excerpt) {
    options_.timeout_seconds = deadline_.seconds_left();
    try {
      if (quotation_.line == 0) return check::check_program(msccl::ScheduleProgram(excerpt.schedule), options_);
      return check::check_program(msccl::ScheduleProgram(msccl::read_xml(excerpt_text(outline_, excerpt, quotation_))),
                                  options_);
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  const Outline& outline_;
  const Target& target_;
  const Quotation& quotation_;
  CheckOptions options_;
  const Deadline& deadline_;
  std::vector<msccl::StepIndex> order_;
  Selection best_;
  std::optional<Noise> noise_;
  std::size_t tried_ = 0;
};

}  // namespace

Reduction reduce(const Outline& outline, const Target& target, const Quotation& quotation, const CheckOptions& options,
                 const Deadline& deadline) {
  return Reducer(outline, target, quotation, options, deadline).run();
}

}  // namespace chunkproof::shrink
