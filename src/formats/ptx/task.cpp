// What there is to prove of a launch file: one recorded run for each number of ranks.
#include <algorithm>
#include <deque>

#include "core/standing_assumptions.hpp"
#include "formats/ptx/instance.hpp"
#include "formats/ptx/program.hpp"

namespace chunkproof::ptx {
namespace {

template <class Item>
void add_once(std::vector<Item>& items, const Item& item) {
  if (std::ranges::count(items, item) == 0) items.push_back(item);
}

Coverage::Launches launches_of(const Host& host) {
  Coverage::Launches launches{host.ranks};
  for (const Order* launch : host.launches) add_once(launches.grids, {launch->grid.count(), launch->block.count()});
  for (const Call& call : host.calls) launches.calls.push_back({call.count, call.replay});
  return launches;
}

Claim claim_about(const Launch& launch) {
  const Host& first = launch.hosts.front();
  Claim claim{.assumptions = {standing::fairness, standing::whole_accesses, standing::fences, standing::no_timeout,
                              standing::rounding, "the launch file says what the host does"}};
  if (first.sentinel) claim.assumptions.push_back(fmt::format("payload never equals {:#x}", *first.sentinel));
  if (first.is_fused)
    claim.assumptions.emplace_back(
        "the fused arithmetic is right, since only the inputs that each output depends on are checked");
  if (first.assumes_convergence)
    claim.assumptions.emplace_back("a warp that leaves a barrier stays together up to its first branch");
  for (const Host& host : launch.hosts) {
    claim.covers.launches.push_back(launches_of(host));
    for (const Order* order : host.launches) {
      claim.needs.blocks = std::max(claim.needs.blocks, static_cast<std::size_t>(order->grid.count()));
      if (order->kind == Order::Kind::overlap)
        add_once<std::string>(claim.assumptions,
                              "the caller's work before a call begins only when the call before has ended");
    }
  }
  return claim;
}

/// A run with a doubt proves nothing. The runs that delay what is doubted may then show a fault.
class KernelArgument final : public Argument {
 public:
  KernelArgument(const Launch& launch, const CheckOptions& options, Findings& findings)
      : options_(options), findings_(findings), claim_(claim_about(launch)) {
    for (const Host& host : launch.hosts) unasked_.push_back(setting_of(host));
  }

  std::optional<Setting> next_setting() override {
    if (unasked_.empty() || has_fault_for_all_callers(findings_.all(), options_)) return std::nullopt;
    asked_ = unasked_.front();
    unasked_.pop_front();
    return asked_;
  }

  void take(Outcome outcome) override {
    const bool has_fault = has_fault_for_all_callers(outcome.found.all(), options_);
    if (asked_.kernels.delay && !has_fault) return;
    // Hazards and warnings are joined over all numbers of ranks.
    for (Finding& finding : outcome.found.all()) {
      if (has_fault) finding.ranks = asked_.kernels.ranks;
    }
    findings_.merge(std::move(outcome.found));
    if (has_fault || claim_.open_question.empty()) claim_.open_question = outcome.open_question;
    unasked_.insert(unasked_.begin(), outcome.telling_settings.begin(), outcome.telling_settings.end());
  }

  Claim conclude() override {
    const auto is_other_size = [&](const Setting& setting) { return setting.kernels.ranks != asked_.kernels.ranks; };
    if (claim_.open_question.empty() && std::ranges::any_of(unasked_, is_other_size))
      claim_.open_question = "the further numbers of ranks were not checked";
    return claim_;
  }

 private:
  const CheckOptions& options_;
  Findings& findings_;
  Claim claim_;
  std::deque<Setting> unasked_;
  Setting asked_;
};

class KernelTask final : public Task {
 public:
  KernelTask(const Launch& launch, const CheckOptions& options) : launch_(launch), options_(options) {
    shape = launch.hosts.front().collective;
    if (!options.safety_only) collective = shape;
  }

  std::unique_ptr<Argument> argument(obligations::Obligations& /*engine*/, Findings& findings) const override {
    return std::make_unique<KernelArgument>(launch_, options_, findings);
  }

  /// No certificate speaks of fences or of fused outputs, so those are checked again.
  Claim claim_of(std::span<const Setting> settings, Findings& findings) const override {
    for (const Host& host : launch_.hosts) {
      if (std::ranges::count(settings, setting_of(host).kernels, &Setting::kernels) == 0)
        throw InputError(fmt::format("it has no case for {}", counted(static_cast<std::uint64_t>(host.ranks), "rank")));
      const std::unique_ptr<Instance> run = instance(setting_of(host), findings);
      const std::optional<Case> lowered = run->lower_for_one_run(findings);
      if (lowered && lowered->doubt.empty()) run->report_hazards(*lowered, findings);
    }
    return claim_about(launch_);
  }

  std::vector<Setting> settings(Sample /*sample*/) const override {
    return {setting_of(*std::ranges::max_element(launch_.hosts, {}, &Host::ranks))};
  }

  std::unique_ptr<Instance> instance(const Setting& setting, Findings& /*findings*/) const override {
    const auto host = std::ranges::find(launch_.hosts, setting.kernels.ranks, &Host::ranks);
    const std::optional<Delay> delay = setting.kernels.delay;
    if (host == launch_.hosts.end() || (delay && delay->actor >= host->actor_count)) return nullptr;
    return std::make_unique<KernelInstance>(*host, *launch_.library, collective, delay);
  }

 private:
  const Launch& launch_;
  CheckOptions options_;
};

void check_options(const Host& host, const CheckOptions& options) {
  if (options.mapping)
    throw InputError("--spec does not apply to a launch file, whose \"collective\" says what the outputs must hold");
  if (options.collective && options.collective != host.collective)
    throw InputError(
        "a launch file's \"collective\" also sizes its buffers, so --collective can only repeat it, or be none");
  if (options.placement && options.placement != setting_of(host).placement)
    throw InputError(
        "a launch file's \"input\" and \"output\" say whether a call is in place, and they differ from this option");
  if (options.engine == Engine::whole) throw InputError("--engine whole does not take kernels");
}

void report_too_many_blocks(std::size_t blocks, const CheckOptions& options, Findings& findings) {
  if (!options.resident_blocks || blocks <= static_cast<std::size_t>(*options.resident_blocks)) return;
  findings.add({.kind = Kind::runtime_limit,
                .message = fmt::format("a grid has {}, and only {} are resident; a proof needs all of them to be",
                                       counted(blocks, "block"), *options.resident_blocks),
                .advice = "launch fewer blocks"});
}

}  // namespace

std::unique_ptr<Task> LaunchProgram::prepare(const CheckOptions& options, Subject& subject, Findings& findings) const {
  auto task = std::make_unique<KernelTask>(launch_, options);
  subject = {.collective = task->name(), .is_for_safety_alone = !task->collective};
  if (task->collective && launch_.hosts.front().is_fused) subject.collective += " with a fused step";
  for (const Host& host : launch_.hosts) {
    check_options(host, options);
    subject.ranks = std::max(subject.ranks, host.ranks);
    subject.rank_counts.push_back(host.ranks);
    add_once(subject.placements, setting_of(host).placement);
    if (subject.name.empty() && !host.launches.empty())
      subject.name = demangled(host.launches.front()->kernel->entry->name);
  }
  subject.steps = step_count();
  for (const Host& host : launch_.hosts) {
    if (!host.obstacle.empty()) throw Undecided(host.obstacle);
  }
  report_too_many_blocks(claim_about(launch_).needs.blocks, options, findings);
  return task;
}

}  // namespace chunkproof::ptx
