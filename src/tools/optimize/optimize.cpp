#include "tools/optimize/optimize.hpp"

#include <algorithm>
#include <deque>
#include <functional>
#include <numeric>
#include <span>

#include "core/verdict.hpp"
#include "formats/msccl/xml.hpp"
#include "support/byte_size.hpp"
#include "support/files.hpp"
#include "support/time_limit.hpp"
#include "tools/optimize/judge.hpp"
#include "tools/optimize/passes.hpp"

namespace chunkproof::optimize {
namespace {

constexpr std::int32_t default_instances = 2;
using Proposer = std::vector<DraftEdit> (*)(const Draft&, const Dataflow&);
/// In the order in which they run. Replication follows them.
constexpr std::array<std::pair<Pass, Proposer>, 5> proposers{{{Pass::dead_copies, remove_dead_copies},
                                                              {Pass::fuse, fuse_steps},
                                                              {Pass::merge, merge_steps},
                                                              {Pass::reorder, reorder_steps},
                                                              {Pass::dependencies, remove_implied_waits}}};

/// Each attempt checks and prices the whole schedule, so a pass gets fewer of them on a large one.
std::size_t attempts_for(const msccl::Schedule& schedule) {
  return std::clamp<std::size_t>(100'000 / (schedule.step_count() + 1), 8, 64);
}

/// Steps, then waits, then stores: what breaks a tie in cost.
std::array<std::size_t, 3> bulk_of(const msccl::Schedule& schedule) {
  std::array<std::size_t, 3> bulk{schedule.step_count()};
  for_each_step(schedule, [&](StepRef /*ref*/, const msccl::Step& step) {
    if (step.wait) ++bulk[1];
    if (step.effects().writes_dst) ++bulk[2];
  });
  return bulk;
}

struct Objection {
  /// Only a candidate that is `unfit` may be wrong.
  enum class Cause : std::uint8_t { unfit, slower, pointless };

  std::string reason;
  Cause cause = Cause::unfit;
};

struct Replica {
  msccl::Schedule schedule;
  std::vector<double> seconds;
  std::size_t runtimes = 0;

  double total() const { return std::accumulate(seconds.begin(), seconds.end(), 0.0); }
  bool beats(const Replica& other) const {
    return runtimes == other.runtimes ? is_less(total(), other.total()) : runtimes > other.runtimes;
  }
};

void note_reason(PassOutcome& outcome, const std::string& reason) {
  const auto cause = [](const std::string& text) { return text.substr(0, text.find_first_of(":0123456789")); };
  if (std::ranges::count(outcome.reasons, cause(reason), cause) == 0) outcome.reasons.push_back(reason);
}

class Optimizer {
 public:
  Optimizer(const msccl::Schedule& input, const Judge& judge, const OptimizeOptions& options)
      : judge_(judge),
        options_(options),
        layouts_(judge.layouts()),
        sizes_(options.sizes.empty() ? ends_of(size_range(input, options.check.max_bytes, options.check.runtime))
                                     : options.sizes),
        best_(input),
        seconds_(price(input)),
        runtimes_(runtimes_that_load(input)) {}

  Optimization run(const std::string& output) && {
    if (const std::optional<std::string> reason = hang_in(seconds_)) throw InputError(*reason);
    const std::vector<double> seconds_before = seconds_;
    const std::vector<Runtime> runtimes_before = runtimes_;
    Optimization done;
    for (const auto& [pass, propose] : proposers) {
      if (options_.passes.contains(pass)) done.passes.push_back(run_pass(pass, propose));
    }
    if (options_.instances || options_.passes.contains(Pass::replicate)) done.passes.push_back(replicate());

    announce("proving the result");
    done.xml = write_xml(best_);
    done.result = judge_.prove(output, done.xml);
    if (done.result.verdict != Verdict::proved) return {done.result};
    for (std::size_t index = 0; index < sizes_.size(); ++index) {
      done.costs.push_back({sizes_[index], seconds_before[index], seconds_[index]});
    }
    for (const Runtime runtime : runtimes_before) {
      if (std::ranges::count(runtimes_, runtime) > 0) continue;
      if (const std::optional<std::string> reason = refusal_by({runtime}, best_)) done.lost_runtimes.push_back(*reason);
    }
    return done;
  }

 private:
  void announce(std::string_view stage) const {
    if (options_.check.on_stage) options_.check.on_stage(stage);
  }

  std::vector<double> price(const msccl::Schedule& schedule) const {
    return options_.price(schedule, judge_.options_for(schedule), sizes_);
  }

  /// A proved schedule can still hang at a size outside its range.
  std::optional<std::string> hang_in(const std::vector<double>& seconds) const {
    const auto index = static_cast<std::size_t>(std::ranges::find(seconds, cost::unlimited) - seconds.begin());
    if (index == seconds.size()) return std::nullopt;
    return fmt::format("it hangs at {}, which is outside its range", byte_size_text(sizes_[index]));
  }

  std::optional<std::string> slowdown_in(const std::vector<double>& seconds) const {
    for (std::size_t index = 0; index < sizes_.size(); ++index) {
      if (!is_less(seconds_[index], seconds[index])) continue;
      return fmt::format("slower by {:.3g}% at {}", 100 * (seconds[index] / seconds_[index] - 1),
                         byte_size_text(sizes_[index]));
    }
    return std::nullopt;
  }

  void keep(msccl::Schedule schedule, std::vector<double> seconds) {
    best_ = std::move(schedule);
    seconds_ = std::move(seconds);
    std::erase_if(runtimes_, [&](Runtime runtime) { return refusal_by({runtime}, best_).has_value(); });
  }

  /// One edit can make room for another, so a pass goes on for as long as all that it proposes is kept.
  PassOutcome run_pass(Pass pass, Proposer propose) {
    announce(pass_names[pass]);
    PassOutcome outcome{pass};
    std::size_t attempts = attempts_for(best_);
    for (bool goes_on = true; goes_on && attempts > 0;) {
      const std::size_t kept_before = outcome.kept;
      Draft draft = draft_of(best_);
      const Dataflow flow(draft, layouts_);
      const std::vector<DraftEdit> edits = propose(draft, flow);
      bisect(std::move(draft), edits, attempts, outcome);
      goes_on = outcome.kept > kept_before && outcome.dropped == 0;
    }
    return outcome;
  }

  /// Tries all the edits, then the halves of each part that is refused, the largest parts first.
  void bisect(Draft draft, std::span<const DraftEdit> edits, std::size_t& attempts, PassOutcome& outcome) {
    for (std::deque parts{edits}; !parts.empty(); parts.pop_front()) {
      const std::span<const DraftEdit> part = parts.front();
      Draft edited = draft;
      std::size_t changes = 0;
      for (const DraftEdit& edit : part) changes += edit(edited) ? 1 : 0;
      if (changes == 0) continue;
      --attempts;
      const std::optional<Objection> objection = attempt(schedule_of(edited));
      if (!objection) {
        draft = std::move(edited);
        outcome.kept += changes;
      } else if (part.size() == edits.size() && keep_on_more_channels(edited, *objection, outcome)) {
        outcome.kept += changes;
      } else if (objection->cause != Objection::Cause::pointless && changes > 1 && attempts > parts.size()) {
        parts.push_back(part.first(part.size() / 2));
        parts.push_back(part.subspan(part.size() / 2));
      } else {
        outcome.dropped += changes;
        note_reason(outcome, objection->reason);
      }
    }
  }

  /// If so, spreading would only take channels that the instances need.
  bool instances_make_up_for(const msccl::Schedule& slower) const {
    if (options_.instances.value_or(1) == 1) return false;
    PassOutcome ignored;
    const std::optional<Replica> replica = best_replica(slower, *options_.instances, ignored);
    return replica && !slowdown_in(replica->seconds);
  }

  /// Saves a fusion that is right but slower, with as few channels as make up for that.
  bool keep_on_more_channels(const Draft& edited, const Objection& objection, PassOutcome& outcome) {
    if (outcome.pass != Pass::fuse || objection.cause != Objection::Cause::slower) return false;
    const msccl::Schedule schedule = schedule_of(edited);
    if (instances_make_up_for(schedule)) {
      keep(schedule, price(schedule));
      return true;
    }
    const Draft fused = draft_of(schedule);
    const Dataflow flow(fused, layouts_);
    for (std::int32_t ways = 2; std::optional<msccl::Schedule> spread = spread_relays(fused, flow, ways); ways *= 2) {
      if (spread->step_count() >= best_.step_count() || attempt(std::move(*spread))) continue;
      outcome.remark = fmt::format("spread over {} channels, since on {} the fused steps are {}", *best_.channels,
                                   fused.channel_count(), objection.reason);
      return true;
    }
    return false;
  }

  /// The one that was asked for, or else every runtime that loads the input.
  std::vector<Runtime> runtimes_to_keep() const {
    return options_.check.runtime ? std::vector{*options_.check.runtime} : runtimes_;
  }

  /// What keeps a candidate from taking the input's place, its cost aside.
  std::optional<std::string> unfitness_of(const msccl::Schedule& candidate) const {
    const std::optional<std::string> refusal = refusal_by(runtimes_to_keep(), candidate);
    if (!refusal) return judge_.objection(candidate);
    return runtimes_to_keep().size() > 1 ? *refusal + " (--runtime names the only one to keep)" : *refusal;
  }

  /// Keeps the candidate, or says why not.
  std::optional<Objection> attempt(msccl::Schedule candidate) {
    if (std::optional<std::string> reason = unfitness_of(candidate)) return Objection{*reason};
    std::vector<double> seconds = price(candidate);
    if (const std::optional<std::string> reason = hang_in(seconds)) return Objection{*reason};
    if (const std::optional<std::string> reason = slowdown_in(seconds))
      return Objection{*reason, Objection::Cause::slower};
    const bool is_faster = !std::ranges::equal(seconds, seconds_, std::not_fn(is_less));
    if (!is_faster && bulk_of(candidate) >= bulk_of(best_))
      return Objection{"neither faster nor simpler", Objection::Cause::pointless};
    keep(std::move(candidate), std::move(seconds));
    return std::nullopt;
  }

  /// Of the ways that are proved, the one that the most runtimes load, and then the cheapest.
  std::optional<Replica> best_replica(const msccl::Schedule& schedule, std::int32_t instances,
                                      PassOutcome& outcome) const {
    const Draft draft = draft_of(schedule);
    std::optional<Replica> best;
    for (msccl::Schedule& candidate : replications(draft, Dataflow(draft, layouts_), instances)) {
      std::optional<std::string> reason = unfitness_of(candidate);
      std::vector<double> seconds = reason ? std::vector<double>() : price(candidate);
      if (!reason) reason = hang_in(seconds);
      if (reason) {
        note_reason(outcome, *reason);
        continue;
      }
      const std::size_t runtimes = runtimes_that_load(candidate).size();
      Replica replica{std::move(candidate), std::move(seconds), runtimes};
      if (!best || replica.beats(*best)) best = std::move(replica);
    }
    return best;
  }

  /// Without the very count that was asked for, the output would be of no use to the caller.
  PassOutcome replicate() {
    announce(pass_names[Pass::replicate]);
    PassOutcome outcome{Pass::replicate};
    const std::int32_t instances = options_.instances.value_or(default_instances);
    if (instances == 1) return outcome;
    std::optional<Replica> replica = best_replica(best_, instances, outcome);
    if (!replica && options_.instances) {
      throw InputError(fmt::format("cannot make {} instances: {}", instances, join(outcome.reasons, "; ")));
    }
    if (!replica) return {Pass::replicate, 0, 1, outcome.reasons};
    const std::optional<std::string> slowdown = slowdown_in(replica->seconds);
    keep(std::move(replica->schedule), std::move(replica->seconds));
    return {.pass = Pass::replicate, .kept = 1, .remark = slowdown ? "kept as asked, though " + *slowdown : ""};
  }

  const Judge& judge_;
  const OptimizeOptions& options_;
  std::vector<Layout> layouts_;
  Sizes sizes_;
  /// The last schedule that was kept, its cost at each size, and which of the input's runtimes still load it.
  msccl::Schedule best_;
  std::vector<double> seconds_;
  std::vector<Runtime> runtimes_;
};

}  // namespace

Optimization optimize_file(const std::string& file, const std::string& output, const OptimizeOptions& options) {
  Optimization done;
  const std::optional<Result> failure = failure_of(file, [&] {
    const TimeLimit limit(options.check.timeout_seconds);
    const msccl::Schedule input = msccl::read_xml(read_file(file));
    const Judge judge(file, input, options.check);
    done = judge.input_result().verdict == Verdict::proved ? Optimizer(input, judge, options).run(output)
                                                           : Optimization{judge.input_result()};
  });
  return failure ? Optimization{*failure} : std::move(done);
}

}  // namespace chunkproof::optimize
