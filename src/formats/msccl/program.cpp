#include "formats/msccl/program.hpp"

#include <algorithm>
#include <set>

#include "core/verdict.hpp"
#include "formats/msccl/callers.hpp"
#include "formats/msccl/coverage.hpp"
#include "formats/msccl/deadlocks.hpp"
#include "formats/msccl/figures.hpp"
#include "formats/msccl/instance.hpp"
#include "formats/msccl/loader_rules.hpp"
#include "formats/msccl/reader.hpp"
#include "formats/msccl/xml_text.hpp"

namespace chunkproof::msccl {

namespace {

/// A proof needs one case for each placement, with the tightest FIFOs that do not hang.
class Placements : public Task {
 public:
  Placements(const Schedule& schedule, ScheduleTask task, CheckOptions options)
      : schedule_(schedule), task_(std::move(task)), options_(std::move(options)) {
    options_.runtime = task_.runtimes.tightest();
  }

  void cover(Checker& checker) const override {
    Fifos fifos{slots_for(schedule_, options_), 1};
    for (const Layout& layout : task_.layouts) {
      std::vector<std::size_t> counts_before;
      for (const Finding& finding : checker.findings.all()) counts_before.push_back(finding.occurrences.size());
      fifos = check_placement(layout, fifos, checker);
      if (&layout != task_.layouts.data()) mark_faults_of_one_placement(counts_before, checker.findings);
    }
    blame_runtimes(checker.findings);
    const auto is_right_so_far = [&] {
      return !has_fault(checker.findings.all(), options_) && checker.result.reason.empty();
    };
    for (const Layout& layout : task_.layouts) {
      if (is_right_so_far() && has_open_sends(layout)) check_open_sends(layout, checker);
    }
    const bool is_right_for_its_root = !has_fault_for_all_callers(checker.findings.all(), options_);
    if (!options_.root && is_right_for_its_root) check_other_roots(schedule_, task_, checker.findings);
    checker.require_specification(
        task_, schedule_.collective.empty() ? "a file without coll" : "coll=" + in_quotes(schedule_.collective));
    state_claim(fifos, checker.result);
  }

  void claim(std::span<const Setting> all, Result& result, Findings& findings) const override {
    const Fifos asked = fifos_of_largest_call(schedule_, options_);
    std::vector<Setting> settings;
    std::set<Placement> with_open_sends;
    for (const Setting& setting : all) {
      if (setting.fifos.has_open_sends) {
        with_open_sends.insert(setting.placement);
      } else {
        settings.push_back(setting);
      }
    }
    for (const Layout& layout : task_.layouts) {
      if (std::ranges::count(settings, layout.placement(), &Setting::placement) == 0)
        throw InputError(fmt::format("it has no case for a call {}", placement_names[layout.placement()]));
      if (has_open_sends(layout) && !with_open_sends.contains(layout.placement()))
        result.reason =
            "the certificate leaves out that rccl ends a send without a barrier under LL; emit it anew, or pass the "
            "--runtime that it is for";
    }
    const Fifos fifos = settings.front().fifos;
    if (!std::ranges::all_of(settings, [&](const Setting& setting) { return setting.fifos == fifos; }))
      throw InputError("its cases differ in their FIFOs");
    if (fifos.split > largest_split) throw InputError(fmt::format("no message holds {} chunks", fifos.split));
    const bool is_looser = asked.slots && (!fifos.slots || *fifos.slots > *asked.slots || fifos.split > asked.split);
    if (is_looser && !options_.allowed.contains(Kind::deadlock))
      throw InputError(
          "it is for deeper FIFOs or smaller calls than those asked for; pass the --slots and --max-bytes that it was "
          "made with");
    state_claim(fifos, result);
    if (!options_.root) check_other_roots(schedule_, task_, findings);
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
    if (!setting.fifos.has_open_sends)
      return std::make_unique<ScheduleInstance>(schedule_, task_, *layout, setting.fifos, options_);
    if (!has_only_plain_sends(schedule_)) return nullptr;
    return std::make_unique<OpenSendInstance>(schedule_, task_, *layout, options_);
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

  bool is_used_in(Runtime runtime, Placement placement) const {
    return options_.placement || std::ranges::count(allowed_placements(schedule_, runtime), placement) > 0;
  }

  bool has_open_sends(const Layout& layout) const {
    return schedule_.protocol == Protocol::ll && task_.runtimes.has(Runtime::rccl) &&
           is_used_in(Runtime::rccl, layout.placement()) && has_only_plain_sends(schedule_) &&
           overwrites_sent_chunks(schedule_, layout);
  }

  void check_open_sends(const Layout& layout, Checker& checker) const {
    checker.begin("building the event graph for rccl's sends");
    const OpenSendInstance instance(schedule_, task_, layout, options_);
    Findings found;
    const std::optional<std::string> reason = attempt([&] { checker.check(*instance.split().lower(found), found); });
    for (Finding& finding : std::move(found).take()) {
      const bool is_known = std::ranges::count(checker.findings.all(), finding.kind, &Finding::kind) > 0;
      if (is_known && !is_fault(finding, options_)) continue;
      instance.sends().translate(finding);
      task_.runtimes.offer_way_out(finding, [](Runtime runtime) { return runtime == Runtime::rccl; });
      checker.findings.add(std::move(finding));
    }
    if (reason) throw Undecided(*reason);
  }

  /// Runtimes differ in the placements that they use a file in, and in the sizes at which its FIFOs fill.
  void blame_runtimes(Findings& findings) const {
    for (Finding& finding : findings.all()) {
      if (finding.severity != Severity::error || !finding.counterexample) continue;
      const bool is_by_size = finding.kind == Kind::deadlock && finding.from_bytes;
      task_.runtimes.blame(finding, [&](Runtime runtime) {
        if (finding.needs_placement) return is_used_in(runtime, *finding.placement);
        const std::int32_t split =
            Splitting(schedule_, runtime).split_at(size_range(schedule_, options_.max_bytes, runtime).most);
        return !is_by_size || split <= finding.counterexample->fifos.split;
      });
      const bool is_moved_by_msccl =
          finding.placement == Placement::out_of_place && !options_.placement &&
          std::ranges::count(allowed_placements(schedule_, std::nullopt), Placement::out_of_place) == 0;
      if (is_moved_by_msccl)
        finding.details.emplace_back("msccl runs every alltoall out of place, whatever inplace says");
    }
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
    result.covers = coverage_of(schedule_, task_.runtimes, options_, result.bounds);
    const std::optional<std::uint64_t> last = last_size_of_counted_tiles(schedule_, options_.runtime);
    if (last && last == result.covers->max_bytes && *last < largest_buffer_bytes &&
        !size_range(schedule_, options_.max_bytes, options_.runtime).most)
      result.bounds.max_bytes = last;
    result.needs = needs_of(schedule_);
  }

  const Schedule& schedule_;
  ScheduleTask task_;
  /// Their runtime is the one whose FIFOs fill first.
  CheckOptions options_;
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
