#include "tools/shrink/reduction.hpp"

#include <algorithm>
#include <span>

#include "check/check.hpp"
#include "support/lists.hpp"
#include "support/time_limit.hpp"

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

/// Whether the kind is found before any output is looked at.
bool is_about_safety(Kind kind) {
  using enum Kind;
  constexpr std::array kinds{bad_structure,  out_of_bounds,   shared_connection, unmatched, size_mismatch,
                             bad_dependency, loader_mismatch, deadlock,          race,      read_before_write};
  return std::ranges::count(kinds, kind) > 0;
}

/// `steps` and all that they wait for, each after what it waits for unless that closes a cycle.
std::vector<StepNumber> with_past(const Outline& outline, const std::vector<StepNumber>& steps) {
  std::vector<StepNumber> order;
  std::vector<bool> seen(outline.steps.size());
  std::vector<StepNumber> path;
  const auto enter = [&](Maybe<StepNumber> step) {
    if (!step || seen[step->index()]) return false;
    seen[step->index()] = true;
    path.push_back(*step);
    return true;
  };
  for (const StepNumber step : steps) {
    for (enter(step); !path.empty();) {
      const Outline::Entry& entry = outline[path.back()];
      if (enter(entry.previous) || enter(entry.awaited) || enter(entry.sender) ||
          std::ranges::any_of(entry.partners, enter))
        continue;
      order.push_back(path.back());
      path.pop_back();
    }
  }
  return order;
}

class Reducer {
 public:
  Reducer(const Original& original, CheckOptions options)
      : original_(original),
        outline_(original.target.outline()),
        options_(for_trial(std::move(options))),
        best_(original.target.whole()) {
    best_.placement = original.placement;
    // The buffers stay those of the file's collective, even where its outputs are set aside.
    if (!options_.collective && !options_.mapping && !options_.safety_only) options_.collective = outline_.collective;
    options_.safety_only = is_about_safety(original.target.finding().kind);
  }

  Reduction run() && {
    const bool is_finished = !attempt([&] {
      if (accept(best_)) take_out_parts();
      check_time();
    });
    if (is_finished && !noise_)
      throw Undecided("the finding depends on how the file is spelled, so it cannot be shrunk");
    return {original_.editor.excerpt(outline_, best_), tried_, is_finished};
  }

 private:
  using Part = bool Selection::Parts::*;

  void take_out_parts() {
    std::vector<StepNumber> steps;
    for (StepNumber step(0); step.index() < outline_.steps.size(); ++step.value) {
      if (best_[step].is_pinned) steps.push_back(step);
    }
    const std::size_t past = with_past(outline_, steps).size();
    for (StepNumber step(0); step.index() < outline_.steps.size(); ++step.value) steps.push_back(step);
    // What the finding's steps wait for comes first, and taking steps off the end leaves the others undisturbed.
    order_ = with_past(outline_, steps);
    if (is_wrong_sum(original_.target.finding().kind)) take_out_other_chunks();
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
    fewer_ranks.drops_ranks_from = original_.target.first_unnamed_rank();
    accept(std::move(fewer_ranks));
  }

  /// A check explains only the first output that lacks something, so one that is half computed hides the finding.
  /// With all its stores gone it is never written, which is another finding.
  void take_out_other_chunks() {
    for (const bool only_stores : {true, false}) {
      std::map<Operand, std::vector<StepNumber>> by_destination;
      for (const StepNumber step : holders_of(&Selection::Parts::step)) {
        const Outline::Entry& entry = outline_[step];
        if (entry.destination.buffer != Buffer::scratch && (entry.stores || !only_stores))
          by_destination[entry.destination].push_back(step);
      }
      sweep(&Selection::Parts::step, transformed(by_destination, [](const auto& entry) { return entry.second; }));
    }
  }

  bool sizes_depend_on_ranks() const {
    const std::optional<Collective> collective = options_.collective ? options_.collective : outline_.collective;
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
  std::vector<StepNumber> holders_of(Part part) const {
    std::vector<bool> is_left(outline_.steps.size());
    for (const auto& [ref, origin] : original_.editor.excerpt(outline_, best_).origins) is_left[origin.index()] = true;
    std::vector<StepNumber> holders;
    for (const StepNumber step : order_) {
      const Outline::Entry& entry = outline_[step];
      const bool has_part = part == &Selection::Parts::step ||
                            (part == &Selection::Parts::wait ? entry.wait.has_value() : bool{entry.sender});
      const bool is_fixed = best_[step].is_pinned && part != &Selection::Parts::wait;
      if (is_left[step.index()] && has_part && best_[step].*part && !is_fixed) holders.push_back(step);
    }
    return holders;
  }

  bool sweep(Part part) {
    return sweep(part, transformed(holders_of(part), [](StepNumber step) { return std::vector{step}; }));
  }

  /// Goes from the end with a window that doubles when it can be taken out, and halves when not. A long stretch that
  /// is all needed, such as the way of a sum round a ring, is only sampled.
  bool sweep(Part part, std::span<const std::vector<StepNumber>> groups) {
    constexpr std::size_t needed_before_sampling = 32;
    bool has_shrunk = false;
    std::size_t window = groups.size();
    std::size_t needed_in_a_row = 0;
    for (std::size_t end = groups.size(); end > 0;) {
      window = std::min(window, end);
      std::vector<StepNumber> steps;
      for (const auto& group : groups.subspan(end - window, window))
        steps.insert(steps.end(), group.begin(), group.end());
      if (take_out(part, steps)) {
        has_shrunk = true;
        needed_in_a_row = 0;
        end -= window;
        window *= 2;
      } else if (window > 1) {
        window /= 2;
      } else {
        const std::size_t stride = std::min(end, needed_in_a_row < needed_before_sampling ? 1 : needed_in_a_row);
        needed_in_a_row += stride;
        end -= stride;
      }
    }
    return has_shrunk;
  }

  bool take_out(Part part, std::span<const StepNumber> steps) {
    Selection candidate = best_;
    for (const StepNumber step : steps) candidate[step].*part = false;
    return accept(std::move(candidate));
  }

  /// Makes `candidate` the best if it keeps the finding.
  bool accept(Selection candidate) {
    check_time();
    ++tried_;
    const Excerpt excerpt = original_.editor.excerpt(outline_, candidate);
    const std::optional<Result> result = judge(excerpt);
    if (!result || !original_.target.find_in(*result, excerpt)) return false;
    Noise noise = noise_in(*result);
    const auto has_grown = [&](const Noise::value_type& errors) { return errors.second > (*noise_)[errors.first]; };
    if (noise_ && std::ranges::any_of(noise, has_grown)) return false;
    noise_ = std::move(noise);
    best_ = std::move(candidate);
    return true;
  }

  /// Nothing if the caller's options do not fit the excerpt, as a specification for more ranks does not.
  std::optional<Result> judge(const Excerpt& excerpt) const {
    try {
      const std::unique_ptr<Program> reread =
          original_.target.quoted_line() == 0 ? nullptr : original_.reader.read(excerpt_text(original_, excerpt));
      return check::check_program(reread ? *reread : *excerpt.program, options_);
    } catch (const InputError&) {
      return std::nullopt;
    }
  }

  const Original& original_;
  const Outline& outline_;
  CheckOptions options_;
  std::vector<StepNumber> order_;
  Selection best_;
  std::optional<Noise> noise_;
  std::size_t tried_ = 0;
};

}  // namespace

Reduction reduce(const Original& original, const CheckOptions& options) {
  return Reducer(original, options).run();
}

std::string excerpt_text(const Original& original, const Excerpt& excerpt) {
  Annotations annotations{.quoted_line = original.target.quoted_line(), .original = original.text};
  const std::unique_ptr<Editor> editor = excerpt.program->editor();
  for (const Outline::Entry& step : editor->outline().steps) {
    const Outline::Entry& origin = original.target.outline()[excerpt.origins.at(step.ref)];
    const std::string type = origin.type == step.type ? "" : fmt::format(", type {}", origin.type);
    annotations.comments.push_back(fmt::format("was {}, line {}{}", step_text(origin.ref), step.line, type));
  }
  return editor->text(annotations);
}

}  // namespace chunkproof::shrink
