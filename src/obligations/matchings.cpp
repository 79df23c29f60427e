#include "obligations/matchings.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/counters.hpp"
#include "analysis/race_scan.hpp"
#include "analysis/slices.hpp"
#include "support/lists.hpp"

namespace chunkproof::obligations {
namespace {

/// Past these two, Z3 would spend minutes and then give up. Each pair of accesses to a cell is a term.
constexpr std::size_t most_events = 50'000;
constexpr std::size_t most_accesses_to_a_cell = 500;
/// The question on sums is cubic in the accesses to one cell.
constexpr std::size_t most_events_in_a_sum = 2'000;
/// In Z3's own units, so that what is decided does not depend on the machine.
constexpr unsigned effort = 100'000'000;

[[noreturn]] void give_up(const char* why) {
  throw Undecided(fmt::format("several blocks share a counter, and {}", why));
}

void require_few_events(const analysis::Skeleton& skeleton) {
  if (skeleton.size() > most_events) give_up("its matchings are too many to put to Z3");
}

bool can_race(const Model& model, EventId one, EventId other) {
  const Event& first = model.graph[one];
  const Event& second = model.graph[other];
  if ((!first.writes() && !second.writes()) || (first.kind == EventKind::spoil && second.kind == EventKind::spoil))
    return false;
  const bool is_one_packet = first.is_packet && second.is_packet && model.graph.call(one) == model.graph.call(other) &&
                             model.values.of(one) == model.values.of(other);
  return !is_one_packet;
}

/// Packets that are sent twice are harmless only if they agree in every run, and the model shows one.
bool repeats_varying_data(const EventGraph& graph, const RacyCells& varying) {
  const analysis::Lineage lineage(graph);
  const auto reads_varying = [&](EventId event) {
    return graph[event].kind == EventKind::load && varying[graph[event].cell->index()];
  };
  std::set<std::pair<CellId, std::int32_t>> stamped;
  for (EventId event(0); event.index() < graph.events.size(); ++event.value) {
    if (!graph[event].is_packet || !graph[event].writes() ||
        stamped.emplace(*graph[event].cell, graph.call(event)).second)
      continue;
    if (std::ranges::any_of(lineage.of(*graph[event].cell), reads_varying)) return true;
  }
  return false;
}

}  // namespace

std::optional<std::vector<EventId>> MatchingSearch::ask(const analysis::Skeleton& skeleton, const Ask& question) {
  require_few_events(skeleton);
  has_searched_ = true;
  const auto order =
      queries_.ask("matching", [&](const encodings::SolverCall& call) { return question(skeleton, call); });
  if (order.status == encodings::Status::unknown) give_up("Z3 gave up on its matchings");
  return order.is_sat() ? std::optional(skeleton.filled_in(order.model)) : std::nullopt;
}

std::optional<std::vector<EventId>> MatchingSearch::ask_by_call(const EventGraph& graph, const Linearization& run,
                                                                const std::vector<EventId>& named, std::int32_t call,
                                                                const Ask& question) {
  if (!ask(analysis::Skeleton(graph, run, named, call), question)) return std::nullopt;
  return ask(analysis::Skeleton(graph, run, named), question);
}

// Take the first call that a hang leaves unfinished. Nothing of an earlier call holds it up, since that is done, and
// nothing of a later one, since each counter belongs to one call. So it hangs with its own counters alone.
std::optional<std::vector<EventId>> MatchingSearch::find_hang(const Case& lowered) {
  const EventGraph& graph = lowered.graph;
  std::set<std::int32_t> calls;
  for (const Counter& counter : graph.counters) {
    if (counter.can_decide_hangs()) calls.insert(graph.call(counter.takes.front().pass));
  }
  if (calls.empty()) return std::nullopt;
  const Precedence held = with_arcs(graph.edges, lowered.holds);
  const auto hang_in = [&](std::optional<std::int32_t> call) {
    const analysis::Skeleton skeleton(graph, lowered.run_with_holds(), {}, call);
    require_few_events(skeleton);
    HangQuery query{skeleton.order_along(graph.edges), skeleton.order_along(held), skeleton.counters()};
    if (never_hanging_.contains(query)) return std::optional<std::vector<EventId>>();
    auto beginning = ask(skeleton, [&](const analysis::Skeleton& /*same*/, const encodings::SolverCall& solver) {
      return encodings::find_hang(query, effort, solver);
    });
    if (!beginning) never_hanging_.insert(std::move(query));
    return beginning;
  };
  return std::ranges::any_of(calls, [&](std::int32_t call) { return hang_in(call).has_value(); }) ? hang_in({})
                                                                                                  : std::nullopt;
}

std::optional<std::vector<EventId>> MatchingSearch::find_in_call(const EventGraph& graph, const Linearization& run,
                                                                 std::int32_t call, const std::vector<Order>& orders) {
  std::vector<EventId> named;
  for (const Order& order : orders) {
    named.push_back(order.event);
    named.insert(named.end(), order.others.begin(), order.others.end());
  }
  return ask_by_call(
      graph, run, named, call, [&](const analysis::Skeleton& skeleton, const encodings::SolverCall& solver) {
        OrderQuery query{skeleton.order_along(graph.edges), skeleton.counters()};
        for (const Order& order : orders) {
          query.orders.push_back({.event = skeleton.number_of(order.event), .is_together = order.is_together});
          for (const EventId other : order.others) query.orders.back().others.push_back(skeleton.number_of(other));
        }
        return encodings::find_order(query, effort, solver);
      });
}

std::optional<std::vector<EventId>> MatchingSearch::find_any(const EventGraph& graph, const Linearization& run,
                                                             const std::vector<Order>& orders) {
  std::map<std::int32_t, std::vector<Order>> by_call;
  for (const Order& order : orders) by_call[graph.call(order.event)].push_back(order);
  for (const auto& [call, its_orders] : by_call) {
    if (auto beginning = find_in_call(graph, run, call, its_orders)) return beginning;
  }
  return std::nullopt;
}

bool MatchingSearch::can_meet(const EventGraph& graph, const Linearization& run, const std::vector<Conflict>& pairs) {
  const auto meetings = transformed(pairs, [](Conflict pair) { return Order{pair.later, {pair.earlier}, true}; });
  return find_any(graph, run, meetings).has_value();
}

/// For the accesses to one cell: two that conflict at once, or a load of undefined memory before every store.
std::vector<MatchingSearch::Order> MatchingSearch::faults_among(const Model& model,
                                                                const std::vector<EventId>& accesses) {
  if (accesses.size() > most_accesses_to_a_cell) give_up("too many accesses depend on its matching");
  std::vector<Order> orders;
  std::vector<EventId> stores;
  for (auto one = accesses.begin(); one != accesses.end(); ++one) {
    if (model.graph[*one].kind == EventKind::store) stores.push_back(*one);
    for (auto other = accesses.begin(); other != one; ++other) {
      if (can_race(model, *one, *other)) orders.push_back({*one, {*other}, true});
    }
  }
  for (const EventId access : accesses) {
    const Event& event = model.graph[access];
    if (event.kind == EventKind::load && !model.layout.initial_content(*event.cell)) orders.push_back({access, stores});
  }
  return orders;
}

std::optional<std::vector<EventId>> MatchingSearch::find_wrong_sum(const Model& model, const RacyCells& varying) {
  const bool is_specified = !model.specification.outputs().empty() && !has_judge_;
  if (!is_specified && !has_judge_) return std::nullopt;
  const analysis::Lineage lineage(model.graph);
  for (const CellId output : influence_of(model, varying, {}, varying).outputs) {
    const std::vector<EventId> events = lineage.of(output);
    if (events.size() > most_events_in_a_sum) give_up("too many accesses depend on its matching");
    // A judge sees one run, so every other must end like it.
    const analysis::Demand demand{output, is_specified ? *model.specification.sum_for(output, model.layout)
                                                       : model.values.flatten(model.values.final_value(output))};
    const Maybe<EventId> writer = model.values.final_writer(output);
    auto beginning =
        ask_by_call(model.graph, model.run, events, writer ? model.graph.call(*writer) : 0,
                    [&](const analysis::Skeleton& skeleton, const encodings::SolverCall& call) {
                      return encodings::find_wrong_run(lineage.query(skeleton, events, demand), effort, call);
                    });
    if (beginning && !is_specified) give_up("the outputs depend on its matching, so the stages cannot be compared");
    if (beginning) return beginning;
  }
  return std::nullopt;
}

std::optional<std::vector<EventId>> MatchingSearch::find_wrong_data(const Model& model,
                                                                    const std::vector<Conflict>& suspects) {
  // Most slips race in the matching of the model's own run, and to see that takes no query.
  if (!suspects.empty()) {
    const analysis::RaceScan scan =
        analysis::scan_for_races(analysis::with_matching_of(model.graph, model.run), model.run);
    const auto is_fault = [&](Conflict race) { return can_race(model, race.earlier, race.later); };
    if (std::ranges::any_of(scan.races, is_fault)) return model.run.order();
  }
  auto reversals = transformed(suspects, [](Conflict pair) { return Order{pair.later, {pair.earlier}}; });
  // If every conflict keeps its order, every run computes what the model's does.
  if (!find_any(model.graph, model.run, reversals)) return std::nullopt;

  const RacyCells varying = racy_cells(model.graph, {suspects});
  std::map<CellId, std::vector<EventId>> accesses;
  for (const EventId event : model.run.order()) {
    const Maybe<CellId> cell = model.graph[event].cell;
    if (cell && varying[cell->index()]) accesses[*cell].push_back(event);
  }
  std::vector<Order> faults;
  for (const auto& [cell, events] : accesses) {
    for (Order& order : faults_among(model, events)) faults.push_back(std::move(order));
  }
  if (auto beginning = find_any(model.graph, model.run, faults)) return beginning;

  // Left are accesses that exclude one another in either order, as under a lock. Sums tell all only of plain ones.
  const auto is_plain = [&](EventId event) { return model.graph[event].moves_data() && !model.graph[event].is_packet; };
  std::erase_if(reversals, [&](const Order& order) { return is_plain(order.event) && is_plain(order.others.front()); });
  if (find_any(model.graph, model.run, reversals))
    give_up("the order of packets or of a caller's accesses depends on its matching");
  if (repeats_varying_data(model.graph, varying)) give_up("whether two packets agree depends on its matching");
  return find_wrong_sum(model, varying);
}

}  // namespace chunkproof::obligations
