#include "formats/msccl/editing/cures/screening.hpp"

#include <algorithm>
#include <ranges>

#include "formats/msccl/task.hpp"

namespace chunkproof::msccl {
namespace {

/// A run on numbers needs 32 bytes for each unit.
constexpr std::size_t heaviest_screened = 8'000'000;
/// The places for a missing step that are tried before the dearer changes of existing steps, and those tried in all.
constexpr std::size_t likeliest_places = 8;
constexpr std::size_t most_places = 400;

/// The buffers and the goal do not depend on the steps, so they can be had where those do not fit together.
std::optional<ScheduleTask> task_without_steps(const Schedule& schedule, const CheckOptions& options,
                                               Subject& subject) {
  Schedule bare = schedule;
  for (Gpu& gpu : bare.gpus) {
    for (Block& block : gpu.blocks) block.steps.clear();
  }
  Findings ignored;
  return prepare(bare, options, subject, ignored);
}

void screen_all(const Screening& screening, bool adds_no_step) {
  if (const std::map<StepRef, Shortfall> blocks = shortfalls(screening); !blocks.empty())
    return cure_shortfalls(screening, blocks);
  std::optional<StepGraph> graph = screening.step_graph_of(screening.schedule);
  std::optional<Evidence> wrong_run;
  if (graph) {
    const Marks* const marks = screening.wrong_placement(*graph);
    if (marks == nullptr) return;
    screening.sink.count_dry_runs(Screening::cost_of_rewind);
    cure_one_step(screening, wrong_run.emplace(*marks, std::move(*graph)));
    if (adds_no_step) return cure_repeated_slip(screening, *wrong_run);
  }
  const Evidence* const evidence = wrong_run ? &*wrong_run : nullptr;
  // A new step can also cover up for a wrong one, so it goes first only where a block looks cut.
  const auto is_short = [&](StepRef block) { return is_shorter_than_fellows(screening.schedule, block); };
  const std::size_t early = std::ranges::any_of(screening.links.blocks(), is_short) ? likeliest_places : 0;
  if (early > 0) {
    cure_missing_local_step(screening, evidence, 0, early);
    cure_missing_transfer(screening, evidence, 0, early);
  }
  if (wrong_run) {
    cure_exchanged_operands(screening, *wrong_run);
    cure_repeated_slip(screening, *wrong_run);
  }
  for (const auto& [first, last] :
       {std::pair(early, 4 * likeliest_places), std::pair(4 * likeliest_places, most_places)}) {
    cure_missing_local_step(screening, evidence, first, last);
    cure_missing_transfer(screening, evidence, first, last);
  }
}

/// Where no run ends, no root has been chosen, so each is tried.
void for_each_root(const Schedule& schedule, RemedySink& sink, const std::function<void(const Screening&)>& screen) {
  if (sink.options().safety_only || ScheduleEditor(schedule).weight() > heaviest_screened) return;
  CheckOptions options = sink.options();
  for (Rank root(0); root.value < schedule.ranks && !sink.is_over() && !sink.has_cure(); ++root.value) {
    options.root = sink.options().root.value_or(root);
    Subject subject;
    const std::optional<ScheduleTask> task = task_without_steps(schedule, options, subject);
    if (!task) return;
    const BlockLinks links(schedule);
    Screening screening{schedule, links, {}, sink};
    for (const Layout& layout : task->layouts) screening.placements.emplace_back(layout, task->specification(layout));
    sink.count_dry_runs(1);
    screen(screening);
    if (!subject.root || sink.options().root) return;
  }
}

}  // namespace

Evidence::Evidence(const Marks& wrong, StepGraph run) : marks(wrong), graph(std::move(run)) {
  for (Rewind rewind(marks, graph); rewind.step_back();) {
    if (!rewind.is_implicated()) continue;
    implicated.push_back(rewind.turn());
    suspects[rewind.whole().ref] = rewind.is_in_vain();
  }
}

std::optional<StepGraph> Screening::step_graph_of(const Schedule& variant, std::span<const StepRef> blanks) const {
  sink.count_dry_runs(cost_of_step_graph);
  return links.step_graph_of(variant, blanks);
}

const Marks* Screening::wrong_placement(const StepGraph& graph) const {
  for (const Marks& marks : std::views::reverse(placements)) {
    sink.count_dry_runs(1);
    if (marks.error_of(graph) != 0) return &marks;
  }
  return nullptr;
}

bool Screening::is_right(const Schedule& variant) const {
  const std::optional<StepGraph> graph = step_graph_of(variant);
  return graph && wrong_placement(*graph) == nullptr;
}

bool Screening::admits(Rank rank, const Step& step, const Step& changed) const {
  const Layout& layout = placements.back().layout;
  const auto fits = [&](Operand Step::* side) {
    return layout.contains(rank, changed.*side, changed.count) &&
           is_declared(schedule.gpus[rank.index()], changed.*side, step.*side);
  };
  const auto writes_input = [](const Step& one) { return one.effects().writes_dst && one.dst.buffer == Buffer::input; };
  if (writes_input(changed) && !writes_input(step) && layout.placement() == Placement::out_of_place) return false;
  return (!changed.effects().reads_src || fits(&Step::src)) && (!changed.effects().writes_dst || fits(&Step::dst));
}

void Screening::offer_rivals(std::vector<Edit> cures) const {
  constexpr std::size_t most_rivals = 24;
  constexpr std::int32_t most_fellow_ranks = 8;
  constexpr std::size_t cost_of_regularity = 10;
  cures.resize(std::min(cures.size(), most_rivals));
  std::set<Rank> ranks;
  for (Rank rank(0); rank.value < std::min(schedule.ranks, most_fellow_ranks); ++rank.value) ranks.insert(rank);
  for (const Edit& cure : cures) ranks.insert(cure.steps.front().ref.rank);
  for (std::size_t index = 0; cures.size() > 1 && index < cures.size(); ++index) {
    Schedule variant = schedule;
    apply_edits({&cures[index], 1}, variant);
    cures[index].likelihood += regularity(variant, links, ranks);
    sink.count_dry_runs(1 + cost_of_regularity * ranks.size() / schedule.gpus.size());
  }
  std::ranges::stable_sort(cures, std::greater(), &Edit::likelihood);
  for (const Edit& cure : cures) sink.offer(cure);
}

std::size_t ScheduleEditor::weight() const {
  constexpr std::size_t cells_per_lane = 8;
  std::size_t lanes = 0;
  std::size_t cells = 0;
  for_each_step(schedule_, [&](StepRef /*ref*/, const Step& step) { lanes += std::max(1, step.lanes()); });
  for (const Gpu& gpu : schedule_.gpus) cells += std::size_t{2} * schedule_.chunks_per_loop + gpu.scratch_chunks;
  return lanes + cells / cells_per_lane;
}

void ScheduleEditor::offer_cures(const std::vector<Finding>& errors, RemedySink& sink) const {
  const bool has_only_races =
      !errors.empty() && std::ranges::count(errors, Kind::race, &Finding::kind) == std::ssize(errors);
  offer_whole_cures(schedule_, has_only_races, sink);
}

void offer_whole_cures(const Schedule& schedule, bool adds_no_step, RemedySink& sink) {
  for_each_root(schedule, sink, [&](const Screening& screening) { screen_all(screening, adds_no_step); });
}

void offer_partial_cures(const Schedule& schedule, const Faults& faults, RemedySink& sink) {
  std::set<StepRef> suspects(faults.undefined_readers.begin(), faults.undefined_readers.end());
  for (const auto& [one, other] : faults.races) suspects.insert({one, other});
  for_each_root(schedule, sink, [&](const Screening& screening) {
    std::optional<StepGraph> graph = shortfalls(screening).empty() ? screening.step_graph_of(schedule) : std::nullopt;
    if (const Marks* const marks = graph ? screening.wrong_placement(*graph) : nullptr) {
      const Evidence evidence(*marks, std::move(*graph));
      for (const auto& [ref, is_in_vain] : evidence.suspects) suspects.insert(ref);
    }
    for (const StepRef ref : suspects) {
      const Step& step = schedule.step(ref);
      for (const std::vector<Step>& steps :
           {with_nearby_operands(schedule.gpus[ref.rank.index()], step), with_other_types(step)}) {
        for (const Step& changed : steps) {
          if (!sink.is_over() && has_same_messages(step, changed) && screening.admits(ref.rank, step, changed))
            sink.offer(rewrite_step(schedule, ref, changed));
        }
      }
    }
  });
}

}  // namespace chunkproof::msccl
