#include <algorithm>
#include <unordered_map>

#include "family/guessing/guessing.hpp"

namespace chunkproof::family {
namespace {

/// Each hop adds a quantified step to the obligation about a race.
constexpr std::size_t most_hops = 4;
/// A path of few hops is found early, and without a bound each conflict could cost a search of the whole run.
constexpr std::size_t most_steps_searched = 5'000;

/// Twice a step's number if its loads and its send are known to be done, and one more if all of it is.
using Progress = std::size_t;

std::optional<PathGuess> shortest_path(const StepRun& run, const StepRun::Conflict& conflict) {
  struct Reached {
    std::size_t step;
    std::size_t parent;
    HopGuess hop;
  };
  const Progress goal = 2 * conflict.earlier + (conflict.earlier_writes ? 1 : 0);
  std::vector<Reached> reached{{conflict.later, 0, {}}};
  std::unordered_map<std::size_t, Progress> progress;
  std::unordered_map<std::size_t, std::size_t> searched_below;
  const auto reach = [&](std::size_t parent, std::size_t waiter, std::size_t step, bool is_message) {
    const Progress gained = 2 * step + (is_message ? 0 : 1);
    const auto [known, is_new] = progress.try_emplace(run.steps[step].block, gained);
    if (!is_new && known->second >= gained) return false;
    known->second = gained;
    reached.push_back({step, parent, {is_message, run.steps[waiter].sample.site, run.steps[step].sample.site}});
    return run.steps[step].block == run.steps[conflict.earlier].block && gained >= goal;
  };
  for (std::size_t next = 0, searched = 0; next < reached.size() && searched < most_steps_searched; ++next) {
    const std::size_t block = run.steps[reached[next].step].block;
    std::size_t& floor = searched_below.try_emplace(block, block).first->second;
    for (std::size_t waiter = reached[next].step + 1; waiter-- > floor; ++searched) {
      const StepRun::Step& step = run.steps[waiter];
      // A step loads before it receives.
      const bool has_received = step.sender && (waiter != conflict.later || conflict.later_writes);
      const auto reaches_goal = [&](std::size_t awaited) { return reach(next, waiter, awaited, /*is_message=*/false); };
      const bool has_arrived = std::ranges::any_of(step.awaited, reaches_goal) ||
                               (has_received && reach(next, waiter, *step.sender, /*is_message=*/true));
      if (!has_arrived) continue;
      PathGuess path;
      for (std::size_t at = reached.size() - 1; at != 0; at = reached[at].parent) path.push_back(reached[at].hop);
      std::ranges::reverse(path);
      return path;
    }
    floor = std::max(floor, reached[next].step + 1);
  }
  return std::nullopt;
}

}  // namespace

std::vector<PathGuess> paths_for(const StepRun& run, const StepRun::Conflict& conflict) {
  const std::optional<PathGuess> path = shortest_path(run, conflict);
  if (!path) return {};
  PathGuess folded;
  for (const HopGuess& hop : *path) {
    const bool stays = !folded.empty() && !hop.is_message && folded.back().awaited == hop.awaited;
    if (stays) {
      folded.back().repeats = true;
    } else {
      folded.push_back(hop);
    }
  }
  std::vector<PathGuess> paths;
  if (folded.size() <= most_hops) paths.push_back(folded);
  // The steps of a site need not form one chain.
  if (path->size() == folded.size() + 1 && path->size() <= most_hops) paths.push_back(*path);
  return paths;
}

}  // namespace chunkproof::family
