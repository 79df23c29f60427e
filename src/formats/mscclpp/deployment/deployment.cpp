#include "formats/mscclpp/deployment/deployment.hpp"

#include <algorithm>

#include "formats/mscclpp/deployment/sequences.hpp"

namespace chunkproof::mscclpp {
namespace {

using Programs = std::vector<std::pair<std::string, std::unique_ptr<Program>>>;

class DeploymentTask final : public Task {
 public:
  DeploymentTask(std::vector<PlanTask> tasks, std::vector<Member> members, const CheckOptions& options)
      : tasks_(std::move(tasks)), members_(std::move(members)) {
    for (std::size_t at = 0; at < tasks_.size(); ++at) members_[at].task = &tasks_[at];
    check_port_ids(members_, options);
  }

  std::unique_ptr<Argument> argument(obligations::Obligations& engine, Findings& findings) const override {
    return argument_for_sequences(members_, engine, findings);
  }

  Claim claim_of(std::span<const Setting> /*settings*/, Findings& /*findings*/) const override {
    throw InputError("a set of plans has no certificate");
  }

  std::vector<Setting> settings(Sample /*sample*/) const override { return {}; }

  std::unique_ptr<Instance> instance(const Setting& setting, Findings& findings) const override {
    Sequence calls;
    for (const std::string& name : setting.plans) {
      const auto task = std::ranges::find(tasks_, name, [](const PlanTask& own) { return own.plan().name; });
      calls.push_back({&*task, setting.chunk_bytes[calls.size()]});
    }
    if (std::ranges::count(setting.plans, setting.plans.front()) == std::ssize(calls))
      return calls.front().task->instance(setting, findings);
    return instance_of_mixed_calls(calls, setting.launching);
  }

 private:
  std::vector<PlanTask> tasks_;
  std::vector<Member> members_;
};

class Deployment final : public Program {
 public:
  explicit Deployment(Programs programs) : programs_(std::move(programs)) {}

  std::string_view noun() const override { return "set of plans"; }
  std::int32_t ranks() const override { return plan(0).ranks(); }
  std::int32_t chunks() const override { return plan(0).larger_buffer(); }
  std::size_t step_count() const override {
    std::size_t steps = 0;
    for (const auto& [file, program] : programs_) steps += program->step_count();
    return steps;
  }
  std::vector<std::size_t> block_lengths(Rank /*rank*/) const override { return {}; }
  bool names_placement(const CheckOptions& /*options*/) const override { return true; }
  Figures figures(const CheckOptions& /*options*/) const override { return {.steps = step_count()}; }

  std::unique_ptr<Task> prepare(const CheckOptions& options, Subject& subject, Findings& findings) const override {
    subject = {.name = plan(0).name, .ranks = ranks(), .steps = step_count()};
    for (std::size_t at = 0; at < programs_.size(); ++at)
      subject.plans.emplace_back(plan(at).name, programs_[at].first);
    refuse_shared_names(findings);

    std::vector<PlanTask> tasks;
    std::vector<Member> members;
    std::optional<std::string> obstacle;
    for (std::size_t at = 0; at < programs_.size(); ++at) {
      Member& member = members.emplace_back(Member{.file = programs_[at].first});
      const std::optional<std::string> reason =
          attempt([&] { tasks.push_back(task_of(at, options, member.findings)); });
      if (reason && !obstacle) obstacle = fmt::format("{}: {}", plan(at).name, *reason);
    }
    if (obstacle) {
      for (std::size_t at = 0; at < members.size(); ++at)
        file_under_plan(plan(at), members[at].file, std::move(members[at].findings).take(), findings);
      throw Undecided(*obstacle);
    }
    name_goals(tasks, options, subject);
    report_ranges(tasks, findings);
    return std::make_unique<DeploymentTask>(std::move(tasks), std::move(members), options);
  }

 private:
  const Plan& plan(std::size_t at) const { return dynamic_cast<const PlanProgram&>(*programs_[at].second).plan(); }

  void refuse_shared_names(Findings& findings) const {
    std::map<std::string, std::string> files;
    for (std::size_t at = 0; at < programs_.size(); ++at) {
      const auto [first, is_new] = files.try_emplace(plan(at).name, programs_[at].first);
      if (is_new) continue;
      findings.add({.kind = Kind::bad_structure,
                    .message = fmt::format("{} and {} both have the name {}, under which the executor keeps a plan's "
                                           "set-up, so a call of one can run the other",
                                           first->second, programs_[at].first, in_quotes(plan(at).name)),
                    .advice = "give each plan a name of its own"});
    }
    if (files.size() < programs_.size()) throw Undecided("plans that share a name cannot be told apart");
  }

  PlanTask task_of(std::size_t at, const CheckOptions& options, Findings& findings) const {
    Subject own;
    std::optional<PlanTask> task = mscclpp::prepare(plan(at), options, own, findings);
    if (!task) throw Undecided("a finding leaves it without a meaning to check");
    task->is_in_set = true;
    return std::move(*task);
  }

  static void name_goals(const std::vector<PlanTask>& tasks, const CheckOptions& options, Subject& subject) {
    std::vector<std::string> names;
    for (const PlanTask& task : tasks) {
      if (task.name().empty() && !options.safety_only) {
        throw Undecided(
            fmt::format("{}: the collective {} does not say what the outputs must hold; prove that plan alone "
                        "with --spec, and the set with --collective none",
                        task.plan().name, in_quotes(task.plan().collective)));
      }
      if (std::ranges::count(names, task.name()) == 0) names.push_back(task.name());
      if (std::ranges::count(subject.placements, task.placement) == 0) subject.placements.push_back(task.placement);
    }
    subject.collective = listed(names);
  }

  Programs programs_;
};

}  // namespace

std::unique_ptr<Program> deployment_of(Programs programs) {
  for (const auto& [file, program] : programs) {
    if (dynamic_cast<const PlanProgram*>(program.get()) == nullptr)
      throw InputError(fmt::format("--together takes MSCCL++ plans, and {} is a {}", file, program->noun()));
    if (const auto& [first_file, first] = programs.front(); program->ranks() != first->ranks()) {
      throw InputError(fmt::format("{} has {} and {} has {}; the plans of one executor have the same number",
                                   first_file, counted(static_cast<std::uint64_t>(first->ranks()), "rank"), file,
                                   program->ranks()));
    }
  }
  return std::make_unique<Deployment>(std::move(programs));
}

}  // namespace chunkproof::mscclpp
