// Cures that change the steps that are there.
#include <algorithm>
#include <utility>

#include "formats/msccl/editing/cures/screening.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::msccl {
namespace {

constexpr std::array both_sides{&Step::src, &Step::dst};

bool uses(const Step& step, Operand Step::* side) {
  return side == &Step::src ? step.effects().reads_src : step.effects().writes_dst;
}

bool has_same_messages(const Step& one, const Step& other) {
  return one.effects().sends == other.effects().sends && one.effects().receives == other.effects().receives;
}

/// Visits the step with each other type, and with each operand anywhere within `radius` chunks, the nearest first.
void for_each_variant(const Step& step, const Layout& layout, Rank rank, std::int64_t radius, const auto& visit) {
  for (const Step& typed : with_other_types(step)) {
    if (has_same_messages(step, typed)) visit(typed);
  }
  for (const auto side : both_sides) {
    if (!uses(step, side)) continue;
    const Operand own = step.*side;
    const auto visit_at = [&](Buffer buffer, std::int64_t offset) {
      if (offset < 0 || offset >= layout.size(rank, buffer)) return;
      Step changed = step;
      changed.*side = {buffer, static_cast<std::int32_t>(offset)};
      if (changed.*side != own) visit(changed);
    };
    const Operand other = side == &Step::src ? step.dst : step.src;
    visit_at(other.buffer, other.offset);
    for (const Buffer buffer : {own.buffer, Buffer::input, Buffer::output, Buffer::scratch}) {
      const std::int64_t centre = std::clamp(own.offset, 0, layout.size(rank, buffer));
      for (std::int64_t shift = 0; shift <= std::min<std::int64_t>(radius, layout.size(rank, buffer)); ++shift) {
        visit_at(buffer, centre - shift);
        visit_at(buffer, centre + shift);
      }
    }
  }
  // A step that works in place has one operand under two names.
  const bool moves_both = step.src == step.dst && uses(step, &Step::src) && uses(step, &Step::dst);
  const std::int64_t end = std::min<std::int64_t>(layout.size(rank, step.src.buffer), step.src.offset + radius + 1);
  for (std::int64_t offset = std::max<std::int64_t>(0, step.src.offset - radius); moves_both && offset < end;
       ++offset) {
    Step changed = step;
    changed.src.offset = changed.dst.offset = static_cast<std::int32_t>(offset);
    visit(changed);
  }
  Step reversed = step;
  std::swap(reversed.src, reversed.dst);
  visit(reversed);
}

/// A slip more often spoils one attribute than several, and more often by one than by many.
double likelihood_of_slip(const Step& step, const Step& changed) {
  double unlikeliness = step.type == changed.type ? 0 : 1;
  for (const auto side : both_sides) {
    const std::int64_t shift = std::abs(std::int64_t{(step.*side).offset} - (changed.*side).offset);
    unlikeliness +=
        ((step.*side).buffer == (changed.*side).buffer ? 0 : 2) + std::min<double>(2, static_cast<double>(shift));
  }
  return -unlikeliness;
}

void add_rewrites(const Screening& screening, const Evidence& evidence, std::vector<Edit>& cures) {
  constexpr std::size_t most_per_step = 3;
  constexpr std::size_t lanes_to_spend = 40'000;
  std::size_t lanes = 1;
  for (const std::size_t turn : evidence.implicated) lanes += evidence.graph.steps[turn].lanes;
  const auto radius = static_cast<std::int64_t>(1 + (lanes_to_spend + evidence.graph.steps.size() / 4) / lanes);
  screening.sink.count_dry_runs(2 * Screening::cost_of_rewind);
  auto next = evidence.implicated.begin();
  for (Rewind rewind(evidence.marks, evidence.graph); next != evidence.implicated.end() && rewind.step_back();) {
    if (rewind.turn() != *next) continue;
    ++next;
    tick(static_cast<std::size_t>(radius));
    const WholeStep& whole = rewind.whole();
    const Step& step = screening.schedule.step(whole.ref);
    if (has_same_messages(step, Step()) && rewind.is_mended_by({whole.ref}))
      cures.push_back(remove_step(screening.schedule, whole.ref));
    std::vector<Step> found;
    for_each_variant(step, evidence.marks.layout, whole.ref.rank, radius, [&](const Step& changed) {
      const auto is_same = [&](const Step& other) {
        return other.type == changed.type && other.src == changed.src && other.dst == changed.dst;
      };
      if (found.size() < most_per_step && screening.admits(whole.ref.rank, step, changed) &&
          rewind.is_mended_by(whole.with(changed)) && std::ranges::none_of(found, is_same))
        found.push_back(changed);
    });
    for (const Step& changed : found) {
      cures.push_back(rewrite_step(screening.schedule, whole.ref, changed));
      cures.back().likelihood = likelihood_of_slip(step, changed);
    }
  }
}

/// Whether the order of the two can matter to what is computed.
bool interact(const Step& one, const Step& other, bool are_both_suspect) {
  const auto overwrites = [](const Step& writer, const Step& user) {
    return writer.effects().writes_dst && std::ranges::any_of(both_sides, [&](auto side) {
             const Operand place = user.*side;
             return uses(user, side) && (place.buffer == Buffer::scratch) == (writer.dst.buffer == Buffer::scratch) &&
                    (place.buffer != writer.dst.buffer ||
                     (std::int64_t{place.offset} + user.count > writer.dst.offset &&
                      std::int64_t{writer.dst.offset} + writer.count > place.offset));
           });
  };
  const bool share_connection =
      (one.effects().sends && other.effects().sends) || (one.effects().receives && other.effects().receives);
  return (share_connection && are_both_suspect) || overwrites(one, other) || overwrites(other, one);
}

/// On how many of the first ranks the two steps at this place relate as they do here.
std::size_t count_fellow_pairs(const Schedule& schedule, StepRef ref) {
  const auto relation = [&](Rank rank) {
    const Step& one = schedule.step({rank, ref.block, ref.step});
    const Step& next = schedule.step({rank, ref.block, ref.step + 1});
    return std::tuple(one.type, next.type, std::int64_t{next.src.offset} - one.src.offset,
                      std::int64_t{next.dst.offset} - one.dst.offset);
  };
  constexpr std::size_t most_fellows = 16;
  const auto fellows = std::span(schedule.gpus).first(std::min(schedule.gpus.size(), most_fellows));
  return static_cast<std::size_t>(std::ranges::count_if(fellows, [&](const Gpu& gpu) {
    return schedule.has({gpu.rank, ref.block, ref.step + 1}) && relation(gpu.rank) == relation(ref.rank);
  }));
}

void add_swaps(const Screening& screening, const Evidence& evidence, std::vector<Edit>& cures) {
  constexpr std::size_t most_pairs = 256;
  constexpr std::size_t most_pairs_for_rivals = 24;
  const Schedule& schedule = screening.schedule;
  std::set<std::pair<std::size_t, StepRef>> pairs;
  for (const auto& [suspect, is_in_vain] : evidence.suspects) {
    for (const std::int32_t position : {suspect.step - 1, suspect.step}) {
      const StepRef one{suspect.rank, suspect.block, position};
      const StepRef next{suspect.rank, suspect.block, position + 1};
      if (schedule.has(one) && schedule.has(next) &&
          interact(schedule.step(one), schedule.step(next),
                   evidence.suspects.contains(one) && evidence.suspects.contains(next)))
        pairs.emplace(count_fellow_pairs(schedule, one), one);
      tick();
    }
  }
  Schedule variant = schedule;
  std::size_t tried = 0;
  for (const auto& [fellows, ref] : pairs) {
    if (screening.sink.is_over() || ++tried > (cures.empty() ? most_pairs : most_pairs_for_rivals)) return;
    for (const Waits waits : {Waits::follow, Waits::stay}) {
      if (waits == Waits::stay && !schedule.step(ref).publishes &&
          !schedule.step({ref.rank, ref.block, ref.step + 1}).publishes)
        continue;
      const Edit swap = swap_with_next(schedule, ref, waits);
      apply_edits({&swap, 1}, variant);
      if (screening.is_right(variant)) cures.emplace_back(swap).likelihood = -1;
      variant.gpus[ref.rank.index()] = schedule.gpus[ref.rank.index()];
    }
  }
}

}  // namespace

void cure_one_step(const Screening& screening, const Evidence& evidence) {
  // One step does not spoil so much.
  constexpr std::size_t most_implicated = 20'000;
  if (evidence.implicated.size() > most_implicated) return;
  std::vector<Edit> cures;
  add_rewrites(screening, evidence, cures);
  add_swaps(screening, evidence, cures);
  std::ranges::stable_sort(cures, std::greater(), &Edit::likelihood);
  screening.offer_rivals(std::move(cures));
}

void cure_exchanged_operands(const Screening& screening, const Evidence& evidence) {
  constexpr std::size_t most_exchanges = 3000;
  if (screening.is_over()) return;
  const Schedule& schedule = screening.schedule;
  StepGraph graph = evidence.graph;
  std::vector<Edit> cures;
  std::size_t tried = 0;
  const auto exchange = [&](WholeStep& one, WholeStep& other, std::span<Operand Step::* const> sides) {
    Step first = schedule.step(one.ref);
    Step second = schedule.step(other.ref);
    for (const auto side : sides) {
      if (!uses(first, side) || !uses(second, side) || (first.*side).buffer != (second.*side).buffer ||
          first.*side == second.*side)
        return;
      std::swap(first.*side, second.*side);
    }
    const std::pair before(std::exchange(one, one.with(first)), std::exchange(other, other.with(second)));
    if (screening.wrong_placement(graph) == nullptr)
      cures.push_back(together({rewrite_step(schedule, one.ref, first), rewrite_step(schedule, other.ref, second)}));
    std::tie(one, other) = before;
  };
  std::map<std::pair<Rank, std::int32_t>, std::vector<WholeStep*>> alike;
  for (const std::size_t turn : evidence.implicated)
    alike[{graph.steps[turn].ref.rank, graph.steps[turn].lanes}].push_back(&graph.steps[turn]);
  for (const auto& [kind, steps] : alike) {
    for (std::size_t one = 0; one < steps.size(); ++one) {
      for (std::size_t other = 0; other < one && tried < most_exchanges && !screening.sink.is_over();
           ++other, ++tried) {
        const std::span all(both_sides);
        exchange(*steps[one], *steps[other], all.first(1));
        exchange(*steps[one], *steps[other], all.last(1));
        exchange(*steps[one], *steps[other], all);
      }
    }
  }
  screening.offer_rivals(std::move(cures));
}

}  // namespace chunkproof::msccl
