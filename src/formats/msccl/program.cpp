#include "formats/msccl/program.hpp"

#include <algorithm>

#include "formats/msccl/coverage.hpp"
#include "formats/msccl/deadlocks.hpp"
#include "formats/msccl/figures.hpp"
#include "formats/msccl/instance.hpp"
#include "formats/msccl/reader.hpp"
#include "formats/msccl/xml_text.hpp"

namespace chunkproof::msccl {

namespace {

/// A proof needs one case for each placement, with the tightest FIFOs that do not hang.
class Placements : public Task {
 public:
  Placements(const Schedule& schedule, ScheduleTask task, const CheckOptions& options)
      : schedule_(schedule), task_(std::move(task)), options_(options) {}

  void cover(Checker& checker) const override {
    Fifos fifos{slots_for(schedule_, options_), 1};
    for (const Layout& layout : task_.layouts) {
      std::vector<std::size_t> counts_before;
      for (const Finding& finding : checker.findings.all()) counts_before.push_back(finding.occurrences.size());
      fifos = check_placement(layout, fifos, checker);
      if (&layout != task_.layouts.data()) mark_faults_of_one_placement(counts_before, checker.findings);
    }
    checker.require_specification(
        task_, schedule_.collective.empty() ? "a file without coll" : "coll=" + in_quotes(schedule_.collective));
    state_claim(fifos, checker.result);
  }

  void claim(std::span<const Setting> settings, Result& result, Findings& /*findings*/) const override {
    const Fifos asked = fifos_of_largest_call(schedule_, options_);
    const Fifos fifos = settings.front().fifos;
    for (const Layout& layout : task_.layouts) {
      if (std::ranges::count(settings, layout.placement(), &Setting::placement) == 0)
        throw InputError(fmt::format("it has no case for a call {}", placement_names[layout.placement()]));
    }
    if (!std::ranges::all_of(settings, [&](const Setting& setting) { return setting.fifos == fifos; }))
      throw InputError("its cases differ in their FIFOs");
    if (fifos.split > largest_split) throw InputError(fmt::format("no message holds {} chunks", fifos.split));
    const bool is_looser = asked.slots && (!fifos.slots || *fifos.slots > *asked.slots || fifos.split > asked.split);
    if (is_looser && !options_.allowed.contains(Kind::deadlock))
      throw InputError(
          "it is for deeper FIFOs or smaller calls than those asked for; pass the --slots and --max-bytes that it was "
          "made with");
    state_claim(fifos, result);
  }

  std::vector<Setting> settings(Sample /*sample*/) const override {
    std::vector<Setting> settings;
    settings.reserve(task_.layouts.size());
    for (const Layout& layout : task_.layouts)
      settings.push_back({layout.placement(), fifos_of_largest_call(schedule_, options_)});
    return settings;
  }

  std::unique_ptr<Instance> instance(const Setting& setting, Findings& /*findings*/) const override {
    const auto layout = std::ranges::find(task_.layouts, setting.placement, &Layout::placement);
    if (layout == task_.layouts.end() || !setting.chunk_bytes.empty()) return nullptr;
    return std::make_unique<ScheduleInstance>(schedule_, task_, *layout, setting.fifos, options_);
  }

 private:
  /// Gives the FIFOs that it was checked with, which are looser than `fifos` if those hang.
  Fifos check_placement(const Layout& layout, const Fifos& fifos, Checker& checker) const {
    checker.begin("building the event graph");
    const ScheduleInstance placed(schedule_, task_, layout, fifos, options_);
    std::optional<Case> lowered = placed.lower(checker.findings);
    if (lowered->run_with_holds().is_complete()) {
      checker.check(*lowered, checker.findings);
      return fifos;
    }
    ensure(checker.can_hang(*lowered), "a run that cannot end has a cycle");
    if (!lowered->run.is_complete())
      throw Undecided("no run ends, so the allowed deadlock leaves races and sums undecided");
    lowered.reset();
    const Fifos looser = fifos_short_of(checker.findings.all().back(), schedule_, options_);
    ensure(!looser.slots || looser.split > fifos.split, "the calls below the first that hangs have looser FIFOs");
    return check_placement(layout, looser, checker);
  }

  static void mark_faults_of_one_placement(const std::vector<std::size_t>& counts_in_first, Findings& findings) {
    for (std::size_t index = 0; index < findings.all().size(); ++index) {
      Finding& finding = findings.all()[index];
      const bool is_in_both = index < counts_in_first.size() && finding.occurrences.size() > counts_in_first[index];
      finding.needs_placement = finding.placement && finding.kind != Kind::deadlock && !is_in_both;
    }
  }

  void state_claim(const Fifos& fifos, Result& result) const {
    result.assumptions = {"flags order memory", "all blocks are resident",
                          "the operator is associative and commutative", "the runtime itself is right"};
    result.bounds = bounds_of(fifos, schedule_, options_);
    result.covers = coverage_of(schedule_, options_, result.bounds);
    result.needs = needs_of(schedule_);
  }

  const Schedule& schedule_;
  ScheduleTask task_;
  const CheckOptions& options_;
};

}  // namespace

std::vector<std::size_t> ScheduleProgram::block_lengths(Rank rank) const {
  std::vector<std::size_t> lengths;
  for (const Block& block : schedule_.gpus[rank.index()].blocks) lengths.push_back(block.steps.size());
  return lengths;
}

bool ScheduleProgram::names_placement(const CheckOptions& options) const {
  return has_placement(schedule_, options.runtime);
}

Figures ScheduleProgram::figures(const CheckOptions& options) const {
  return figures_of(schedule_, options);
}

std::unique_ptr<Task> ScheduleProgram::prepare(const CheckOptions& options, Subject& subject,
                                               Findings& findings) const {
  std::optional<ScheduleTask> task = msccl::prepare(schedule_, options, subject, findings);
  return task ? std::make_unique<Placements>(schedule_, std::move(*task), options) : nullptr;
}

Format format() {
  return {.extension = ".xml",
          .recognises = [](std::string_view text) { return !is_json_instead(text); },
          .read = [](std::string text) -> std::unique_ptr<Program> {
            return std::make_unique<ScheduleProgram>(read_xml(std::move(text)));
          }};
}

}  // namespace chunkproof::msccl
