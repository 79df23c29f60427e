#include "formats/mscclpp/deployment/argument.hpp"

#include <algorithm>
#include <numeric>

#include "formats/mscclpp/argument.hpp"
#include "formats/mscclpp/deployment/sequences.hpp"
#include "formats/mscclpp/releases.hpp"

namespace chunkproof::mscclpp {
namespace {

/// Each doubt costs a whole check, and a real fault nearly always shows at the first few.
constexpr std::size_t most_sequences = 32;

void add_those_missing(std::vector<std::string>& all, const std::vector<std::string>& more) {
  std::ranges::copy_if(more, std::back_inserter(all),
                       [&](const std::string& sentence) { return std::ranges::count(all, sentence) == 0; });
}

/// The limits of a plan's own range do not bound the set, and stay in its findings.
void join_claim(Claim& all, const Claim& own) {
  add_those_missing(all.assumptions, own.assumptions);
  add_those_missing(all.covers.exclusions, own.covers.exclusions);
  all.bounds = {.calls = std::max(all.bounds.calls, own.bounds.calls),
                .rounds = std::max(all.bounds.rounds, own.bounds.rounds)};
  all.needs = {std::max(all.needs.blocks, own.needs.blocks), std::max(all.needs.channels, own.needs.channels)};
  all.covers.min_bytes = std::min(all.covers.min_bytes, own.covers.min_bytes);
  all.covers.max_bytes = std::max(all.covers.max_bytes, own.covers.max_bytes);
  all.covers.multiple_of = std::lcm(all.covers.multiple_of, own.covers.multiple_of);
  all.covers.calls->has_pipelines = all.covers.calls->has_pipelines || own.covers.calls->has_pipelines;
  all.covers.remark = "each plan within its own range";
  if (!own.covers.safe_graphs) return;
  const Coverage::SafeGraphs before = all.covers.safe_graphs.value_or(Coverage::SafeGraphs());
  all.covers.safe_graphs = {std::max(before.least_calls, own.covers.safe_graphs->least_calls),
                            before.need_even_calls || own.covers.safe_graphs->need_even_calls,
                            before.need_fixed_buffers || own.covers.safe_graphs->need_fixed_buffers};
}

bool has_one_size_for_each_collective(const Sequence& calls) {
  std::map<std::string, std::uint64_t> sizes;
  return std::ranges::all_of(calls, [&](const CallOrder::Call& call) {
    const std::uint64_t bytes = call.task->plan().call_bytes(call.chunk_bytes);
    return sizes.try_emplace(call.task->plan().collective, bytes).first->second == bytes;
  });
}

class SequenceArgument final : public Argument {
 public:
  SequenceArgument(std::vector<Member> members, obligations::Obligations& engine, Findings& findings)
      : members_(std::move(members)), engine_(engine), options_(engine.options), findings_(findings) {}

  std::optional<Setting> next_setting() override {
    while (claims_.size() < members_.size()) {
      if (std::optional<Setting> setting = next_setting_of_member()) return setting;
    }
    if (proved_.size() < members_.size() || has_failed_) return std::nullopt;
    if (!doubts_) doubts_.emplace(proved_, engine_);
    while (tried_.size() < most_sequences) {
      std::optional<SequenceDoubt> doubt = doubts_->next();
      if (!doubt) break;
      doubt_ = std::move(*doubt);
      // Where replays are all that is asked about, a hazard that is allowed would leave nothing proved.
      const bool is_allowed =
          doubt_.launching.is_replayed && !options_.graph_calls && options_.allowed.contains(Kind::caller_contract);
      if (doubt_.launching.is_replayed && has_hazard_) continue;
      if (open_question_.empty() && !is_allowed)
        open_question_ = "it is neither ruled out nor shown that " + doubt_.reason;
      if (!doubt_.calls.empty() && tried_.emplace(doubt_.calls, doubt_.launching).second) return setting_of(doubt_);
    }
    return std::nullopt;
  }

  void take(Outcome outcome) override {
    if (claims_.size() < members_.size()) return within_member([&] { arguments_.back()->take(std::move(outcome)); });
    std::vector<Finding> found = std::move(outcome.found).take();
    std::erase_if(found, [&](const Finding& finding) { return finding.severity != Severity::error; });
    const bool is_replayed = doubt_.launching.is_replayed;
    if (is_replayed) std::erase_if(found, [&](const Finding& finding) { return !is_fault(finding, options_); });
    if (found.empty()) return;
    if (is_replayed) found = {as_hazard(std::move(found))};
    for (Finding& finding : found) explain(finding);
    has_failed_ = has_fault(found, options_);
    if (is_replayed && options_.graph_calls) open_question_ = "an allowed finding leaves the graph without a proof";
    if (is_replayed) return findings_.add(std::move(found.front()));
    findings_.add_news(std::move(found), options_);
  }

  Claim conclude() override {
    Claim claim = claims_.front();
    for (const Claim& own : std::span(claims_).subspan(1)) join_claim(claim, own);
    const std::uint64_t step = claim.covers.multiple_of;
    if (is_set() && claim.covers.min_bytes % step != 0) claim.covers.min_bytes += step - claim.covers.min_bytes % step;
    if (!can_keep_to_one_plan()) claim.covers.safe_graphs.reset();
    claim.open_question = has_failed_ ? "" : open_question_;
    return claim;
  }

 private:
  bool is_set() const { return members_.front().task->is_in_set; }
  Member& member() { return members_[claims_.size()]; }

  /// What cannot be decided of one plan ends only its own argument.
  void within_member(const std::function<void()>& work) {
    if (!is_set()) return work();
    if (std::optional<std::string> reason = attempt(work)) {
      check_time();
      end_member({.covers = {.calls = Coverage::Calls()}, .open_question = std::move(*reason)});
    }
  }

  std::optional<Setting> next_setting_of_member() {
    std::optional<Setting> setting;
    within_member([&] {
      const PlanTask& task = *member().task;
      if (arguments_.size() == claims_.size())
        arguments_.push_back(argument_alone(task, engine_, is_set() ? member().findings : findings_));
      setting = arguments_.back()->next_setting();
      if (!setting) return end_member(arguments_.back()->conclude());
      if (is_set()) setting->plans.assign(setting->chunk_bytes.size(), task.plan().name);
    });
    return setting;
  }

  void end_member(Claim claim) {
    const PlanTask& task = *member().task;
    const bool is_proved =
        claim.open_question.empty() && !has_fault((is_set() ? member().findings : findings_).all(), options_);
    if (is_proved) {
      ensure(arguments_.back()->call_order() != nullptr, "a plan that is proved has the order of its calls");
      proved_.push_back({&task, arguments_.back()->call_order(), arguments_.back()->holds_in_any_graph()});
    }
    if (open_question_.empty() && !claim.open_question.empty())
      open_question_ = (is_set() ? task.plan().name + ": " : "") + claim.open_question;
    file_under_plan(task.plan(), member().file, std::move(member().findings).take(), findings_);
    claims_.push_back(std::move(claim));
    arguments_.resize(claims_.size());
  }

  Setting setting_of(const SequenceDoubt& doubt) const {
    Setting setting{.placement = doubt.calls.front().task->placement, .launching = doubt.launching};
    for (const CallOrder::Call& call : doubt.calls) {
      setting.chunk_bytes.push_back(call.chunk_bytes);
      if (is_set()) setting.plans.push_back(call.task->plan().name);
    }
    return setting;
  }

  Finding as_hazard(std::vector<Finding> found) {
    has_hazard_ = true;
    Finding hazard = replay_hazard(std::move(found));
    const std::int32_t shown = doubt_.launching.graph_calls;
    std::string calls =
        fmt::format("the graph has {}, and call {} begins its next replay", counted(shown, "call"), shown + 1);
    if (options_.graph_calls > shown) calls += fmt::format("; one of {} goes wrong alike", *options_.graph_calls);
    if (!options_.graph_calls) calls = "calls 1 and 2 are replays of two graphs";
    if (doubt_.has_own_scratch) calls = "calls 1 and 2 are one call of the graph in two replays";
    hazard.details.insert(hazard.details.begin(), calls);
    hazard.message = doubt_.reason;
    if (doubt_.has_own_scratch) hazard.way_out = Promise::fixed_buffers;
    return hazard;
  }

  void explain(Finding& finding) const {
    const Sequence& calls = doubt_.calls;
    const auto file_of = [&](const PlanTask& task) { return std::ranges::find(members_, &task, &Member::task)->file; };
    if (std::ranges::count(calls, calls.front().task, &CallOrder::Call::task) < std::ssize(calls)) {
      take_apart(finding, calls, file_of);
    } else {
      for (ShownStep& step : finding.steps) step.file = file_of(*calls.front().task);
    }
    if (finding.counterexample) finding.counterexample->plans = setting_of(doubt_).plans;
    if (finding.kind != Kind::caller_contract) finding.details.insert(finding.details.begin(), doubt_.reason);
    if (finding.kind != Kind::weak_ordering) finding.advice = doubt_.advice;
    if (finding.kind != Kind::weak_ordering && !has_one_size_for_each_collective(calls))
      finding.way_out = Promise::same_size;
    blame_release(finding, doubt_.launching.executor, options_);
  }

  /// Whether calls of one size are of one plan, wherever that has packets.
  bool can_keep_to_one_plan() const {
    const auto is_alone_at_its_sizes = [&](const Member& one) {
      const Plan& plan = one.task->plan();
      return !has_packets(plan) || std::ranges::all_of(members_, [&](const Member& other) {
        return &one == &other ||
               (plan.collective == other.task->plan().collective && !share_a_size(*one.task, *other.task));
      });
    };
    return std::ranges::all_of(members_, is_alone_at_its_sizes);
  }

  std::vector<Member> members_;
  obligations::Obligations& engine_;
  const CheckOptions& options_;
  Findings& findings_;

  /// One for each member that has begun, and one for each that has ended.
  std::vector<std::unique_ptr<PlanArgument>> arguments_;
  std::vector<Claim> claims_;
  std::vector<ProvedPlan> proved_;

  std::optional<SequenceDoubts> doubts_;
  SequenceDoubt doubt_;
  std::set<std::pair<Sequence, Launching>> tried_;
  std::string open_question_;
  bool has_failed_ = false;
  bool has_hazard_ = false;
};

}  // namespace

std::unique_ptr<Argument> argument_for_sequences(std::vector<Member> members, obligations::Obligations& engine,
                                                 Findings& findings) {
  return std::make_unique<SequenceArgument>(std::move(members), engine, findings);
}

void file_under_plan(const Plan& plan, const std::string& file, std::vector<Finding> found, Findings& findings) {
  for (Finding& finding : found) {
    // What plans ask of their callers is mostly the same, and is told once.
    const std::string ending = ": " + finding.message;
    const auto same = std::ranges::find_if(findings.all(), [&](const Finding& other) {
      return finding.kind == Kind::caller_contract && other.kind == finding.kind && other.message.ends_with(ending);
    });
    if (same != findings.all().end()) {
      same->message.insert(same->message.size() - ending.size(), ", " + plan.name);
      continue;
    }
    if (finding.steps.empty() && finding.line != 0)
      finding.details.push_back(fmt::format("at {}:{}", file, finding.line));
    finding.line = 0;
    finding.message = plan.name + ending;
    for (ShownStep& step : finding.steps) step.file = file;
    if (finding.counterexample)
      finding.counterexample->plans.assign(finding.counterexample->chunk_bytes.size(), plan.name);
    findings.add(std::move(finding));
  }
}

}  // namespace chunkproof::mscclpp
