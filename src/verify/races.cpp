#include "verify/races.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "reference/replay.hpp"
#include "verify/decoding.hpp"

namespace chunkproof {
namespace {

/// Each group costs several passes over the graph, and a screen holds no more.
constexpr std::size_t most_groups = 3;

struct Group {
  std::string name;
  std::vector<Conflict> races;
};

std::vector<Group> grouped_by_step_types(const Model& model, const std::vector<Conflict>& races) {
  std::vector<Group> groups;
  for (const Conflict& race : races) {
    const StepType one = model.schedule.step(model.graph.step(race.earlier)).type;
    const StepType other = model.schedule.step(model.graph.step(race.later)).type;
    const std::string name =
        fmt::format("{} {}", step_type_names[std::min(one, other)], step_type_names[std::max(one, other)]);
    auto group = std::ranges::find(groups, name, &Group::name);
    if (group == groups.end() && groups.size() < most_groups) group = groups.insert(groups.end(), {name});
    (group == groups.end() ? groups.back() : *group).races.push_back(race);
  }
  return groups;
}

/// What trying the two orders of one race shows.
struct Trial {
  /// An output that the order changes, with its content under each.
  std::optional<CellId> changed;
  Sum if_earlier_first;
  Sum if_later_first;
  /// How many more outputs are right if the later access goes first.
  int gain_of_later_first = 0;
};

class Explanation {
 public:
  Explanation(const Model& model, const RacyCells& racy, const Group& group)
      : model_(model), graph_(model.graph), racy_(racy), group_(group), race_(group.races.front()) {
    const std::array both{race_.earlier, race_.later};
    past_ = model.witness.past_of(both, graph_.edges);
    cells_.resize(graph_.cell_count);
    for (const Conflict& race : group.races) cells_[graph_[race.later].cell->index()] = true;
    influence_ = influence_of(model, racy, {}, cells_);
  }

  Finding finding(RacyRuns& runs) const {
    const Trial trial = try_both_orders();
    const bool reversed =
        trial.gain_of_later_first > 0 || (trial.gain_of_later_first == 0 && reads_undefined(race_.earlier));
    const EventId first = reversed ? race_.later : race_.earlier;
    const EventId second = reversed ? race_.earlier : race_.later;
    Finding finding{.message = message(first, second),
                    .advice = advice(first, second),
                    .steps = {shown_access(first), shown_access(second)},
                    .placement = model_.layout.placement(),
                    .location = model_.layout.location(*graph_[first].cell),
                    .reaches_output = trial.changed ? Reach::yes : reach_in_any_run(runs),
                    .counterexample = counterexample(first, second)};
    if (trial.changed) {
      const Location output = model_.layout.location(*trial.changed);
      finding.details = {
          fmt::format("in the order below, {} of rank {} ends as {}", operand_text(output.chunk), output.rank,
                      sum_text(reversed ? trial.if_later_first : trial.if_earlier_first, model_.layout, 4)),
          "in the other order it ends as " +
              sum_text(reversed ? trial.if_earlier_first : trial.if_later_first, model_.layout, 4)};
    }
    return finding;
  }

 private:
  bool reads_undefined(EventId access) const {
    return graph_[access].kind == EventKind::load && !model_.values.writer(access) &&
           !model_.layout.initial_content(*graph_[access].cell);
  }

  Values values_with(EventId first, EventId second) const {
    std::vector<EventId> order = past_;
    order.insert(order.end(), {first, second});
    const Witness beginning(order, graph_.events.size());
    for (const EventId event : model_.witness.order()) {
      if (!beginning.reaches(event)) order.push_back(event);
    }
    return {graph_, Witness(std::move(order), graph_.events.size())};
  }

  Trial try_both_orders() const {
    Trial trial;
    if (influence_.outputs.empty()) return trial;
    const Values one = values_with(race_.earlier, race_.later);
    const Values other = values_with(race_.later, race_.earlier);
    std::set<std::pair<ValueId, ValueId>> compared;
    for (const CellId cell : influence_.outputs) {
      if (!compared.emplace(one.final_value(cell), other.final_value(cell)).second) continue;
      const Sum earlier_first = one.flatten(one.final_value(cell));
      const Sum later_first = other.flatten(other.final_value(cell));
      if (earlier_first == later_first) continue;
      if (!trial.changed) trial = {cell, earlier_first, later_first};
      if (const std::optional<Sum> expected = model_.specification.sum_for(cell, model_.layout)) {
        trial.gain_of_later_first += (later_first == *expected ? 1 : 0) - (earlier_first == *expected ? 1 : 0);
      }
    }
    return trial;
  }

  Reach reach_in_any_run(RacyRuns& runs) const {
    if (influence_.outputs.empty() && !influence_.may_go_further) return Reach::no;
    const std::vector<CellId> outputs =
        influence_.may_go_further ? influence_of(model_, racy_, {}, racy_).outputs : influence_.outputs;
    const Values& values = model_.values;
    const RunAnswer::Outcome outcome =
        runs.find(model_, outputs, [&](CellId cell) { return values.flatten(values.final_value(cell)); }).outcome;
    if (outcome == RunAnswer::Outcome::always_right) return Reach::no;
    // With other races about, the difference may be theirs.
    return outcome == RunAnswer::Outcome::wrong_output && cells_ == racy_ ? Reach::yes : Reach::undecided;
  }

  const char* verb(EventId access) const { return graph_[access].kind == EventKind::store ? "writes" : "reads"; }
  std::string chunk_text(EventId access) const { return operand_text(accessed_chunk(model_.schedule, graph_, access)); }

  ShownStep shown_access(EventId access) const {
    const StepRef ref = graph_.step(access);
    return shown(model_.schedule, ref,
                 fmt::format("{} {}: {}", verb(access), chunk_text(access),
                             lane_text(model_.schedule, ref, graph_[access].lane)));
  }

  std::string message(EventId first, EventId second) const {
    const StepRef one = graph_.step(first);
    const StepRef other = graph_.step(second);
    if (one == other)
      return fmt::format("{} has src and dst ranges that overlap at {}", step_text(one), chunk_text(first));
    std::string text =
        fmt::format("on rank {}, block {} {} {} and block {} {} {} in no fixed order", one.rank, one.block, verb(first),
                    chunk_text(first), other.block, verb(second), chunk_text(second));
    return chunk_text(first) == chunk_text(second) ? text : text + "; in place, these are the same memory";
  }

  std::string advice(EventId first, EventId second) const {
    const StepRef publisher = graph_.step(first);
    const StepRef waiter = graph_.step(second);
    if (publisher == waiter)
      return "a step handles its chunks at once: split it into steps of cnt=\"1\", or go through scratch";
    const std::vector<EventId> past = model_.witness.past_of(graph_.last_of_step(first), graph_.edges);
    if (std::ranges::any_of(past, [&](EventId event) { return graph_.step(event) == waiter; })) {
      return "a dependency in this order would close a wait cycle: use separate chunks, or unfuse the step";
    }
    std::string text = fmt::format("give block {} step {} depid=\"{}\" deps=\"{}\"", waiter.block, waiter.step,
                                   publisher.block, publisher.step);
    const std::optional<Wait> wait = model_.schedule.step(waiter).wait;
    if (wait && wait->block != publisher.block) text += ", on a nop before it since it already waits";
    if (!model_.schedule.step(publisher).publishes) {
      text += fmt::format(", and block {} step {} hasdep=\"1\"", publisher.block, publisher.step);
    }
    return text;
  }

  Counterexample counterexample(EventId first, EventId second) const {
    Counterexample runs{.trace = trace_of(model_.schedule, graph_, past_)};
    runs.other_trace = runs.trace;
    runs.trace.insert(runs.trace.end(), {access_action(graph_, first), access_action(graph_, second)});
    runs.other_trace.insert(runs.other_trace.end(), {access_action(graph_, second), access_action(graph_, first)});
    ensure(reference::replay_race({model_.schedule, model_.layout, runs.fifos}, runs.trace) == *graph_[first].cell,
           "the interpreter can run two racing accesses in either order");
    return runs;
  }

  const Model& model_;
  const EventGraph& graph_;
  const RacyCells& racy_;
  const Group& group_;
  Conflict race_;
  std::vector<EventId> past_;
  std::vector<bool> cells_;
  Influence influence_;
};

}  // namespace

RacyCells racy_cells(const EventGraph& graph, const RaceScan& scan) {
  if (scan.races.empty()) return {};
  RacyCells racy(graph.cell_count, !scan.is_complete);
  for (const Conflict& race : scan.races) racy[graph[race.later].cell->index()] = true;
  return racy;
}

void report_races(const Model& model, const RaceScan& scan, const RacyCells& racy, Prover& prover, RacyRuns& runs,
                  Findings& findings) {
  for (const Group& group : grouped_by_step_types(model, scan.races)) {
    for (const Conflict& race : group.races) {
      const StepRef one = model.graph.step(race.earlier);
      const StepRef other = model.graph.step(race.later);
      findings.add(Kind::race, group.name, {one.rank, std::min(one, other), std::max(one, other)}, [&] {
        prover.confirm_race(model.graph, model.witness, race);
        Finding finding = Explanation(model, racy, group).finding(runs);
        if (!scan.is_complete) finding.details.emplace_back("there may be more races: the search stopped at these");
        return finding;
      });
    }
  }
}

}  // namespace chunkproof
