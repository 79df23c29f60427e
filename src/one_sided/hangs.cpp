#include "one_sided/hangs.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "support/error.hpp"
#include "support/lists.hpp"

namespace chunkproof::inline one_sided {
namespace {

const SharedCounter& counter_at(const OneSidedNarrator& narrator, EventId event) {
  return narrator.execution().counters[narrator.move(event).counter->index()];
}

Finding explain_imbalance(const OneSidedNarrator& narrator, const EventGraph& graph, const Counter& counter) {
  std::vector<EventId> events = transformed(counter.posts, &Counter::Post::event);
  for (const Counter::Take& take : counter.takes) events.push_back(take.pass);
  const bool is_semaphore = counter.kind == CounterKind::semaphore;
  const bool has_surplus = counter.posts.size() > counter.takes.size();
  const bool hangs_at_once = counter.takes.size() > counter.posts.size() + static_cast<std::size_t>(counter.initial);
  Finding finding{
      .message = fmt::format("{} has {} and {} in each call, so {}", counter_text(counter_at(narrator, events.front())),
                             counted(counter.posts.size(), is_semaphore ? "release" : "signal"),
                             counted(counter.takes.size(), is_semaphore ? "acquire" : "wait"),
                             has_surplus     ? "the surplus lets the next call through early"
                             : hangs_at_once ? "the call hangs"
                                             : "a later call hangs"),
      .advice = is_semaphore ? "release as often as you acquire: init_value is set once, not in each call"
                             : "signal as often as the peer waits; the k-th channel that a rank lists towards a peer "
                               "pairs with the peer's k-th towards it"};
  std::set<StepRef> seen;
  for (const EventId event : events) {
    const StepRef step = graph.step(event);
    if (seen.insert(step).second) finding.steps.push_back(narrator.show(step, narrator.text_of(step)));
  }
  shorten(finding.steps);
  return finding;
}

/// A blocked event and what it waits for; nothing for a barrier that stays shut.
struct Hop {
  EventId blocked;
  Maybe<EventId> awaited;
};

/// Walks back from an event that never happens. Program order goes first, so each hop starts where a thread stands.
std::vector<Hop> blocked_chain(const Precedence& edges, const Linearization& run) {
  EventId event(0);
  while (run.reaches(event)) ++event.value;
  std::vector<Hop> hops;
  std::map<EventId, std::size_t> hops_before;
  while (hops_before.try_emplace(event, hops.size()).second) {
    const Edge* next = nullptr;
    for (const EdgeKind kind : {EdgeKind::program, EdgeKind::flag, EdgeKind::message, EdgeKind::credit}) {
      for (const Edge& edge : edges.into(event)) {
        if (next == nullptr && edge.kind == kind && !run.reaches(edge.from)) next = &edge;
      }
    }
    if (next == nullptr) return {{event, {}}};
    if (next->kind != EdgeKind::program) hops.push_back({event, next->from});
    event = next->from;
  }
  hops.erase(hops.begin(), hops.begin() + static_cast<std::ptrdiff_t>(hops_before[event]));
  std::rotate(hops.begin(), std::ranges::min_element(hops, {}, &Hop::blocked), hops.end());
  return hops;
}

std::string reason_text(const OneSidedNarrator& narrator, const EventGraph& graph, const Hop& hop) {
  const StepRef step = graph.step(*hop.awaited);
  const std::string awaited = fmt::format("{} ({})", step_text(step), narrator.name_of(step));
  const Action action = narrator.action_of(graph, hop.blocked);
  const std::string round = action.round > 0 ? fmt::format("in round {}, ", action.round + 1) : "";
  if (graph[hop.blocked].cell)
    return fmt::format("{}polls {} for the packets of {}", round, operand_text(narrator.accessed(action).chunk),
                       awaited);
  if (!narrator.move(hop.blocked).counter) return fmt::format("{}waits for {}", round, awaited);
  return fmt::format("{}waits on {} for {}", round, counter_text(counter_at(narrator, hop.blocked)), awaited);
}

Finding explain_shut_barrier(const OneSidedNarrator& narrator, const EventGraph& graph, const Linearization& run,
                             EventId pass) {
  Finding finding{.advice =
                      "set num_threadblocks to the number of blocks that use the barrier, let each use it equally "
                      "often, and give each group its own barrier_id"};
  for (const Counter& counter : graph.counters) {
    for (const Counter::Take& take : counter.takes) {
      if (narrator.move(take.pass).counter != narrator.move(pass).counter || !run.reaches(take.arrive)) continue;
      finding.steps.push_back(
          narrator.show(graph.step(take.pass), "waits at " + narrator.text_of(graph.step(take.pass))));
    }
  }
  finding.message =
      fmt::format("{} opens when exactly {} blocks are there, and {} can be", counter_text(counter_at(narrator, pass)),
                  narrator.barrier_size(graph.step(pass)), finding.steps.size());
  return finding;
}

/// Whether the interpreter, after `beginning`, hangs at every step that the finding shows.
bool replays(const OneSidedNarrator& narrator, const EventGraph& graph, std::span<const EventId> beginning,
             Finding& finding) {
  finding.kind = Kind::deadlock;
  finding.placement = narrator.execution().layout.placement();
  finding.counterexample = narrator.run_of(graph, beginning);
  finding.occurrences = {Occurrence::at(finding.steps.front().ref)};
  const auto hanging = replay_hang(*narrator.interpreter(*finding.counterexample), finding.counterexample->trace);
  return hanging && std::ranges::all_of(finding.steps, [&](const ShownStep& step) {
           return std::ranges::binary_search(*hanging, step.ref);
         });
}

}  // namespace

std::string counter_text(const SharedCounter& counter) {
  if (counter.kind == SharedCounter::Kind::semaphore)
    return fmt::format("semaphore {} of rank {}", counter.number, counter.rank);
  if (counter.kind == SharedCounter::Kind::barrier)
    return fmt::format("barrier {} of rank {}", counter.number, counter.rank);
  return fmt::format("{} channel {} from rank {} to rank {}", counter.channel_type, counter.number, counter.rank,
                     counter.peer);
}

bool check_partners(const OneSidedNarrator& narrator, const EventGraph& graph, Findings& findings) {
  bool are_matched = true;
  for (const Counter& counter : graph.counters) {
    if (counter.kind == CounterKind::flag && counter.posts.empty()) {
      const EventId poll = counter.takes.front().pass;
      findings.add(Kind::unmatched, "packets", Occurrence::at(graph.step(poll)),
                   [&] { return narrator.explain_poll(graph, poll); });
      are_matched = false;
    } else if (counter.is_unbalanced()) {
      const bool has_surplus = counter.posts.size() > counter.takes.size();
      const EventId last = has_surplus ? counter.posts.back().event : counter.takes.back().pass;
      findings.add(Kind::unmatched, has_surplus ? "posts" : "takes", Occurrence::at(graph.step(last)),
                   [&] { return explain_imbalance(narrator, graph, counter); });
      are_matched = false;
    }
  }
  return are_matched;
}

Finding explain_hang(const OneSidedNarrator& narrator, const EventGraph& graph, const Precedence& edges,
                     const Linearization& run) {
  const std::vector<Hop> hops = blocked_chain(edges, run);
  Finding finding{
      .advice = "reorder the operations of one of these blocks, so that it signals or sends before it waits",
      .is_cycle = true};
  for (const Hop& hop : hops) {
    if (hop.awaited) finding.steps.push_back(narrator.show(graph.step(hop.blocked), reason_text(narrator, graph, hop)));
  }
  finding.message = finding.steps.size() == 1 ? "an operation waits for one that comes after it"
                                              : counted(hops.size(), "operation") + " wait for each other in a cycle";
  if (finding.steps.empty()) finding = explain_shut_barrier(narrator, graph, run, hops.front().blocked);
  if (replays(narrator, graph, run.order(), finding)) return finding;
  ensure(std::ranges::count(graph.counters, CounterKind::shut, &Counter::kind) > 0,
         "the interpreter hangs at each step of a wait cycle");
  throw Undecided(
      "several groups of blocks take turns at one barrier, which is not modelled; give each group its own barrier_id");
}

Finding explain_missed_release(const OneSidedNarrator& narrator, const EventGraph& graph,
                               std::span<const EventId> beginning) {
  Finding finding{.message = "a new acquire can hide a release from a blocked one, so that both stay blocked",
                  .advice = "give each acquiring block a semaphore of its own",
                  .details = {"a blocked acquire wakes only if it sees the value that it found, and another can lower "
                              "the value again before it looks"}};
  const Linearization run({beginning.begin(), beginning.end()}, graph.events.size());
  for (const Counter& counter : graph.counters) {
    const auto has_passed = [&](const Counter::Take& take) { return run.reaches(take.pass); };
    const auto has_posted = [&](const Counter::Post& post) { return run.reaches(post.event); };
    if (counter.kind != CounterKind::semaphore ||
        std::ranges::count_if(counter.takes, has_passed) >=
            std::ranges::count_if(counter.posts, has_posted) + counter.initial)
      continue;
    for (const Counter::Take& take : counter.takes) {
      if (!run.reaches(take.arrive) || has_passed(take)) continue;
      finding.steps.push_back(
          narrator.show(graph.step(take.pass), "waits on " + counter_text(counter_at(narrator, take.pass))));
    }
  }
  ensure(!finding.steps.empty() && replays(narrator, graph, beginning, finding),
         "the interpreter hangs where Z3 finds a release missed");
  return finding;
}

}  // namespace chunkproof::inline one_sided
