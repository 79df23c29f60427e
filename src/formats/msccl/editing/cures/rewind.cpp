#include "formats/msccl/editing/cures/rewind.hpp"

#include <utility>

#include "support/random.hpp"

namespace chunkproof::msccl {
namespace {

using Numbers = std::vector<std::uint64_t>;

WholeStep within_bounds(WholeStep whole, const Layout& layout) {
  Effects& effects = whole.effects;
  effects.reads_src = effects.reads_src && layout.contains(whole.ref.rank, whole.src, whole.lanes);
  effects.writes_dst = effects.writes_dst && layout.contains(whole.ref.rank, whole.dst, whole.lanes);
  effects.reads_dst = effects.reads_dst && effects.writes_dst;
  return whole;
}

/// Visits the cells and wires that one lane adds up.
void for_each_addend(const WholeStep& whole, std::int32_t lane, const Layout& layout, const auto& visit) {
  if (whole.effects.reads_src) visit(layout.cell(whole.ref.rank, whole.src + lane).index());
  if (whole.effects.reads_dst) visit(layout.cell(whole.ref.rank, whole.dst + lane).index());
  if (whole.effects.receives) visit(layout.cell_count() + whole.received + lane);
}

std::uint64_t sum_of_lane(const WholeStep& whole, std::int32_t lane, const Layout& layout, const Numbers& marks) {
  std::uint64_t sum = 0;
  for_each_addend(whole, lane, layout, [&](std::size_t place) { sum += marks[place]; });
  return sum;
}

/// All lanes of a step load before any stores.
Numbers marks_after(const StepGraph& graph, const Marks& start, Numbers& overwritten) {
  const Layout& layout = start.layout;
  Numbers marks = start.at_launch;
  marks.resize(marks.size() + graph.wires);
  Numbers sums;
  for (const WholeStep& written : graph.steps) {
    const WholeStep whole = within_bounds(written, layout);
    sums.resize(whole.lanes);
    for (std::int32_t lane = 0; lane < whole.lanes; ++lane) sums[lane] = sum_of_lane(whole, lane, layout, marks);
    for (std::int32_t lane = 0; lane < whole.lanes; ++lane) {
      if (whole.effects.sends) marks[layout.cell_count() + whole.sent + lane] = sums[lane];
      if (whole.effects.writes_dst)
        overwritten.push_back(std::exchange(marks[layout.cell(whole.ref.rank, whole.dst + lane).index()], sums[lane]));
    }
  }
  return marks;
}

}  // namespace

Marks::Marks(Layout placed, const Specification& specification)
    : layout(std::move(placed)), at_launch(layout.cell_count()) {
  Random random(0);
  for (std::uint64_t& mark : at_launch) mark = random.next();
  Numbers goals(specification.goal_count());
  for (GoalId goal(0); goal.index() < goals.size(); ++goal.value) {
    for (const Term& term : specification.terms(goal))
      goals[goal.index()] += at_launch[term.source.index()] * term.times;
  }
  for (const Specification::Output& output : specification.outputs())
    outputs.push_back({output.cell(layout), goals[output.goal.index()], random.next() | 1U});
}

std::uint64_t Marks::error_of(const StepGraph& graph) const {
  Numbers overwritten;
  const Numbers marks = marks_after(graph, *this, overwritten);
  std::uint64_t error = 0;
  for (const Output& output : outputs) error += (marks[output.cell.index()] - output.mark) * output.weight;
  return error;
}

Rewind::Rewind(const Marks& marks, const StepGraph& graph)
    : layout_(marks.layout), graph_(graph), turn_(graph.steps.size()) {
  moment_.marks = marks_after(graph, marks, overwritten_);
  moment_.destinies.resize(moment_.marks.size());
  for (const Marks::Output& output : marks.outputs) {
    const std::uint64_t error = (moment_.marks[output.cell.index()] - output.mark) * output.weight;
    moment_.destinies[output.cell.index()] = {output.weight, error == 0 ? 0 : output.weight, error};
    error_ += error;
  }
}

bool Rewind::step_back() {
  if (turn_ == 0) return false;
  pass_destinies_back();
  whole_ = within_bounds(graph_.steps[--turn_], layout_);
  for (std::int32_t lane = whole_.lanes; whole_.effects.writes_dst && lane-- > 0; overwritten_.pop_back())
    moment_.marks[layout_.cell(whole_.ref.rank, whole_.dst + lane).index()] = overwritten_.back();
  own_share_ = share_of(whole_);
  return true;
}

void Rewind::pass_destinies_back() {
  lanes_.resize(whole_.lanes);
  for (std::int32_t lane = 0; lane < whole_.lanes; ++lane) {
    lanes_[lane] = destiny_of(whole_, lane);
    if (whole_.effects.writes_dst) moment_.destinies[layout_.cell(whole_.ref.rank, whole_.dst + lane).index()] = {};
  }
  for (std::int32_t lane = 0; lane < whole_.lanes; ++lane)
    for_each_addend(whole_, lane, layout_, [&](std::size_t place) { moment_.destinies[place].add(lanes_[lane]); });
}

Destiny Rewind::destiny_of(const WholeStep& whole, std::int32_t lane) const {
  Destiny destiny;
  if (whole.effects.sends) destiny.add(moment_.destinies[layout_.cell_count() + whole.sent + lane]);
  if (whole.effects.writes_dst) destiny.add(moment_.destinies[layout_.cell(whole.ref.rank, whole.dst + lane).index()]);
  return destiny;
}

/// What the step adds to the error, against doing nothing in its turn.
std::uint64_t Rewind::share_of(const WholeStep& whole) const {
  std::uint64_t share = 0;
  for (std::int32_t lane = 0; lane < whole.lanes; ++lane) {
    share += sum_of_lane(whole, lane, layout_, moment_.marks) * destiny_of(whole, lane).weight;
    if (!whole.effects.writes_dst) continue;
    const std::size_t cell = layout_.cell(whole.ref.rank, whole.dst + lane).index();
    share -= moment_.marks[cell] * moment_.destinies[cell].weight;
  }
  return share;
}

bool Rewind::is_in_vain() const {
  for (std::int32_t lane = 0; lane < whole_.lanes; ++lane) {
    const Destiny destiny = whole_.effects.writes_dst
                                ? moment_.destinies[layout_.cell(whole_.ref.rank, whole_.dst + lane).index()]
                                : destiny_of(whole_, lane);
    if (destiny.weight == 0) return true;
  }
  return false;
}

bool Rewind::is_implicated() const {
  const auto is_wrong = [&](Operand first, std::int32_t lane) {
    return layout_.contains(whole_.ref.rank, first, whole_.lanes) &&
           moment_.destinies[layout_.cell(whole_.ref.rank, first + lane).index()].is_all_wrong();
  };
  for (std::int32_t lane = 0; lane < whole_.lanes; ++lane) {
    if (destiny_of(whole_, lane).wrong_weight != 0 || is_wrong(whole_.src, lane) || is_wrong(whole_.dst, lane))
      return true;
  }
  return is_in_vain();
}

}  // namespace chunkproof::msccl
