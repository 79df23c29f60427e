// Where a step may be missing, the likeliest places first.
#include <algorithm>

#include "formats/msccl/editing/cures/holes.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::msccl {
namespace {

/// After so many holes whose steps pass the screening and yet are no cure, the rest would fare no better.
constexpr int most_filled_holes = 6;
/// In dry runs, for ranking all places of a schedule.
constexpr std::size_t cost_of_places = 8;

struct Place {
  Insertion insertion;
  int suspicion = 0;
};

/// The positions of a block that waits name.
std::set<std::int32_t> awaited_positions(const Schedule& schedule, StepRef ref) {
  std::set<std::int32_t> positions;
  for (const Block& block : schedule.gpus[ref.rank.index()].blocks) {
    for (const Step& step : block.steps) {
      if (step.wait && step.wait->block == ref.block) positions.insert(step.wait->step);
    }
  }
  return positions;
}

/// A compiler's waits name steps that publish, and a dropped step leaves some that do not.
int count_stray_waits(const Block& block, const std::set<std::int32_t>& awaited, const Insertion& place) {
  return static_cast<int>(std::ranges::count_if(awaited, [&](std::int32_t named) {
    const std::int64_t position = place.renumbered(named);
    const auto old = static_cast<std::size_t>(position > place.at.step ? position - 1 : position);
    return position != place.at.step && (old >= block.steps.size() || !block.steps[old].publishes);
  }));
}

/// Every gap of a block, with each way to renumber the waits that fits them best.
std::vector<Place> places_in(const Schedule& schedule, StepRef ref, const Evidence* evidence) {
  const Block& block = schedule.block(ref);
  const std::set<std::int32_t> awaited = awaited_positions(schedule, ref);
  const int strays = count_stray_waits(block, awaited, {ref});
  const int of_block = is_shorter_than_fellows(schedule, ref) ? 3 : 0;
  std::vector<Place> places;
  for (; ref.step <= std::ssize(block.steps); ++ref.step) {
    const StepRef previous{ref.rank, ref.block, ref.step - 1};
    int suspicion = of_block;
    for (const StepRef neighbour : {previous, ref}) {
      if (evidence != nullptr && evidence->suspects.contains(neighbour))
        suspicion += evidence->suspects.at(neighbour) ? 3 : 1;
    }
    if (schedule.has(previous) && schedule.step(previous).type == StepType::nop &&
        (!schedule.has(ref) || !schedule.step(ref).wait))
      suspicion += 4;
    std::vector<Insertion> ways{{ref}};
    if (awaited.contains(ref.step)) ways.push_back({ref, Renumbering::later});
    if (awaited.upper_bound(ref.step) != awaited.end()) ways.push_back({ref, Renumbering::none});
    for (const Insertion& way : ways) {
      const int gain = strays - count_stray_waits(block, awaited, way);
      if (gain >= 0) places.push_back({way, suspicion + 5 * gain});
    }
    tick(awaited.size());
  }
  return places;
}

template <class Item>
std::span<const Item> most_suspect(std::vector<Item>& items, std::size_t first, std::size_t last) {
  std::ranges::stable_sort(items, std::greater(), &Item::suspicion);
  return std::span<const Item>(items).first(std::min(last, items.size())).subspan(std::min(first, items.size()));
}

/// Without a run, only a place that mends a wait is worth a try.
bool is_plausible(const Place& place, const Evidence* evidence) {
  return evidence != nullptr || place.insertion.renumbering != Renumbering::all;
}

std::vector<const Step*> messages_in(const Block& block, bool Effects::* direction, std::size_t end) {
  std::vector<const Step*> steps;
  for (const Step& step : std::span(block.steps).first(end)) {
    if (step.effects().*direction) steps.push_back(&step);
  }
  return steps;
}

std::vector<const Step*> messages_in(const Schedule& schedule, std::optional<StepRef> block,
                                     bool Effects::* direction) {
  return block ? messages_in(schedule.block(*block), direction, schedule.block(*block).steps.size())
               : std::vector<const Step*>();
}

/// A block's messages in one direction, beside those of its partner, which has one more.
class ShortEnd {
 public:
  ShortEnd(const Screening& screening, StepRef block, bool is_sending)
      : block_(screening.schedule.block(block)),
        direction_(is_sending ? &Effects::sends : &Effects::receives),
        own_(messages_in(screening.schedule, block, direction_)),
        far_(messages_in(screening.schedule,
                         is_sending ? screening.links.receiver_of(block) : screening.links.sender_of(block),
                         is_sending ? &Effects::receives : &Effects::sends)) {}

  /// Gives the hole its count. Returns how many messages then name a chunk as their partners do, or nothing if their
  /// counts differ.
  std::optional<int> fit(Hole& hole) const {
    const std::size_t missing = messages_in(block_, direction_, hole.place.at.step).size();
    hole.blank.count = far_[missing]->count;
    int alike = 0;
    for (std::size_t index = 0; index < own_.size(); ++index) {
      const Step& one = *own_[index];
      const Step& other = *far_[index < missing ? index : index + 1];
      if (one.count != other.count) return std::nullopt;
      alike += one.src == other.src || one.dst == other.dst ? 1 : 0;
    }
    return alike;
  }

 private:
  const Block& block_;
  bool Effects::* direction_;
  std::vector<const Step*> own_;
  std::vector<const Step*> far_;
};

struct RankedHole {
  Hole hole;
  int suspicion = 0;
};

std::vector<RankedHole> holes_for(const Screening& screening, StepRef block, Shortfall lack) {
  std::vector<ShortEnd> ends;
  if (lack.sends > 0) ends.emplace_back(screening, block, true);
  if (lack.receives > 0) ends.emplace_back(screening, block, false);
  const StepType type = ends.size() == 2 ? StepType::rcs : lack.sends > 0 ? StepType::s : StepType::r;
  std::vector<RankedHole> holes;
  for (const Place& place : places_in(screening.schedule, block, nullptr)) {
    RankedHole ranked{{place.insertion, {.type = type}}, place.suspicion};
    const auto fits = [&](const ShortEnd& end) {
      const std::optional<int> alike = end.fit(ranked.hole);
      ranked.suspicion += alike.value_or(0);
      return alike.has_value();
    };
    if (std::ranges::all_of(ends, fits)) holes.push_back(ranked);
    tick(screening.schedule.block(block).steps.size());
  }
  std::ranges::stable_sort(holes, std::greater(), &RankedHole::suspicion);
  return holes;
}

void add_lacking_steps(const Screening& screening, const std::map<StepRef, Shortfall>& lacking) {
  std::vector<std::vector<RankedHole>> choices;
  choices.reserve(lacking.size());
  for (const auto& [block, lack] : lacking) {
    if (lack.sends > 1 || lack.receives > 1 || screening.is_over()) return;
    if (choices.emplace_back(holes_for(screening, block, lack)).empty()) return;
  }
  int filled = 0;
  for (std::size_t index = 0; !choices.empty() && index < choices.front().size(); ++index) {
    if (screening.is_over() || filled == most_filled_holes) return;
    std::vector<Hole> holes;
    holes.reserve(choices.size());
    for (const auto& of_block : choices) holes.push_back(of_block[std::min(index, of_block.size() - 1)].hole);
    if (holes.size() > 1) {
      fill_holes(screening, holes);
    } else if (fill_hole(screening, holes.front()) == Mended::all) {
      ++filled;
    }
  }
}

/// A step of the wrong type, or one too many, leaves the ends uneven too.
void even_out(const Screening& screening, const std::map<StepRef, Shortfall>& blocks) {
  const Schedule& schedule = screening.schedule;
  Schedule variant = schedule;
  std::vector<Edit> cures;
  for (auto [ref, lack] : blocks) {
    for (StepRef at = ref; schedule.has(at) && !screening.is_over(); ++at.step) {
      const Step& step = schedule.step(at);
      std::vector<Step> choices = with_other_types(step);
      choices.emplace_back();
      for (const Step& changed : choices) {
        const auto gain = [&](bool Effects::* way) { return int{changed.effects().*way} - int{step.effects().*way}; };
        if (gain(&Effects::sends) != lack.sends || gain(&Effects::receives) != lack.receives ||
            !screening.admits(at.rank, step, changed))
          continue;
        const Edit edit = changed.lanes() == 0 ? remove_step(schedule, at) : rewrite_step(schedule, at, changed);
        apply_edits({&edit, 1}, variant);
        if (screening.is_right(variant)) cures.push_back(edit);
        variant.gpus[at.rank.index()] = schedule.gpus[at.rank.index()];
      }
    }
  }
  screening.offer_rivals(std::move(cures));
}

/// The same place on every rank.
std::vector<Hole> fellow_holes(const Schedule& schedule, const Insertion& place) {
  std::vector<Hole> holes;
  for (const Gpu& gpu : schedule.gpus) {
    const StepRef at{gpu.rank, place.at.block, place.at.step};
    if (at.block.index() < gpu.blocks.size() && at.step <= std::ssize(schedule.block(at).steps))
      holes.push_back({{at, place.renumbering}});
  }
  return holes;
}

}  // namespace

bool is_shorter_than_fellows(const Schedule& schedule, StepRef ref) {
  const auto length = static_cast<std::int32_t>(schedule.block(ref).steps.size());
  const auto longer =
      std::ranges::count_if(schedule.gpus, [&](const Gpu& gpu) { return schedule.has({gpu.rank, ref.block, length}); });
  return length == 0 || 2 * longer >= schedule.ranks;
}

std::map<StepRef, Shortfall> shortfalls(const Screening& screening) {
  const auto count = [&](std::optional<StepRef> block, bool Effects::* direction) {
    return std::ssize(messages_in(screening.schedule, block, direction));
  };
  std::map<StepRef, Shortfall> blocks;
  for (const StepRef block : screening.links.blocks()) {
    const Shortfall lack{count(screening.links.receiver_of(block), &Effects::receives) - count(block, &Effects::sends),
                         count(screening.links.sender_of(block), &Effects::sends) - count(block, &Effects::receives)};
    if (lack.sends != 0 || lack.receives != 0) blocks[block] = lack;
  }
  return blocks;
}

void cure_shortfalls(const Screening& screening, const std::map<StepRef, Shortfall>& blocks) {
  std::map<StepRef, Shortfall> lacking = blocks;
  std::erase_if(lacking, [](const auto& block) { return block.second.sends <= 0 && block.second.receives <= 0; });
  // One step touches its own block and the two at the other ends.
  const bool may_be_one_step = blocks.size() <= 3;
  const bool looks_dropped = lacking.size() == 1 && is_shorter_than_fellows(screening.schedule, lacking.begin()->first);
  if (may_be_one_step && !looks_dropped) even_out(screening, blocks);
  add_lacking_steps(screening, lacking);
  if (may_be_one_step && looks_dropped) even_out(screening, blocks);
}

void cure_missing_local_step(const Screening& screening, const Evidence* evidence, std::size_t first,
                             std::size_t last) {
  screening.sink.count_dry_runs(cost_of_places);
  if (screening.is_over()) return;
  std::vector<Place> places;
  for (const StepRef block : screening.links.blocks()) {
    std::ranges::copy_if(places_in(screening.schedule, block, evidence), std::back_inserter(places),
                         [&](const Place& place) { return is_plausible(place, evidence); });
  }
  int filled = 0;
  std::set<std::pair<BlockId, std::int32_t>> tried_on_all_ranks;
  for (const Place& place : most_suspect(places, first, last)) {
    if (screening.is_over() || filled == most_filled_holes) return;
    const Mended mended = fill_hole(screening, {place.insertion});
    if (mended == Mended::all) ++filled;
    const StepRef at = place.insertion.at;
    if (mended == Mended::some && tried_on_all_ranks.emplace(at.block, at.step).second)
      fill_holes(screening, fellow_holes(screening.schedule, place.insertion));
  }
}

void cure_missing_transfer(const Screening& screening, const Evidence* evidence, std::size_t first, std::size_t last) {
  constexpr std::size_t most_gaps_between_messages = 8;
  struct Ends {
    Insertion send;
    Insertion receive;
    int suspicion = 0;
  };
  screening.sink.count_dry_runs(2 * cost_of_places);
  if (screening.is_over()) return;
  const Schedule& schedule = screening.schedule;
  // By the number of messages before them.
  const auto gaps_of = [&](StepRef ref, bool Effects::* direction) {
    std::vector<std::vector<Place>> gaps(1);
    std::int32_t passed = 0;
    for (const Place& place : places_in(schedule, ref, evidence)) {
      for (; passed < place.insertion.at.step; ++passed) {
        if (schedule.step({ref.rank, ref.block, passed}).effects().*direction) gaps.emplace_back();
      }
      gaps.back().push_back(place);
    }
    return gaps;
  };
  std::vector<Ends> pairs;
  for (const StepRef sender : screening.links.blocks()) {
    const std::optional<StepRef> receiver = screening.links.receiver_of(sender);
    if (!receiver) continue;
    auto sends = gaps_of(sender, &Effects::sends);
    auto receives = gaps_of(*receiver, &Effects::receives);
    for (std::size_t message = 0; message < sends.size(); ++message) {
      for (const Place& send : most_suspect(sends[message], 0, most_gaps_between_messages)) {
        for (const Place& receive : most_suspect(receives[message], 0, most_gaps_between_messages)) {
          if (is_plausible(send, evidence) || is_plausible(receive, evidence))
            pairs.push_back({send.insertion, receive.insertion, send.suspicion + receive.suspicion});
        }
      }
    }
  }
  int filled = 0;
  for (const Ends& ends : most_suspect(pairs, first, last)) {
    if (screening.is_over() || filled == most_filled_holes) return;
    if (fill_with_transfer(screening, ends.send, ends.receive) == Mended::all) ++filled;
  }
}

}  // namespace chunkproof::msccl
