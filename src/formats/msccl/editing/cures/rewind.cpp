#include "formats/msccl/editing/cures/rewind.hpp"

#include <utility>

#include "support/random.hpp"

namespace chunkproof::msccl {
namespace {

using Numbers = std::vector<std::uint64_t>;

Cue within_bounds(Cue cue, const Layout& layout) {
  Effects& effects = cue.effects;
  effects.reads_src = effects.reads_src && layout.contains(cue.ref.rank, cue.src, cue.lanes);
  effects.writes_dst = effects.writes_dst && layout.contains(cue.ref.rank, cue.dst, cue.lanes);
  effects.reads_dst = effects.reads_dst && effects.writes_dst;
  return cue;
}

/// Visits the cells and wires that one lane adds up.
void for_each_addend(const Cue& cue, std::int32_t lane, const Layout& layout, const auto& visit) {
  if (cue.effects.reads_src) visit(layout.cell(cue.ref.rank, cue.src + lane).index());
  if (cue.effects.reads_dst) visit(layout.cell(cue.ref.rank, cue.dst + lane).index());
  if (cue.effects.receives) visit(layout.cell_count() + cue.received + lane);
}

std::uint64_t sum_of_lane(const Cue& cue, std::int32_t lane, const Layout& layout, const Numbers& marks) {
  std::uint64_t sum = 0;
  for_each_addend(cue, lane, layout, [&](std::size_t place) { sum += marks[place]; });
  return sum;
}

/// All lanes of a step load before any stores.
Numbers marks_after(const Script& script, const Marks& start, Numbers& overwritten) {
  const Layout& layout = start.layout;
  Numbers marks = start.at_launch;
  marks.resize(marks.size() + script.wires);
  Numbers sums;
  for (const Cue& written : script.cues) {
    const Cue cue = within_bounds(written, layout);
    sums.resize(cue.lanes);
    for (std::int32_t lane = 0; lane < cue.lanes; ++lane) sums[lane] = sum_of_lane(cue, lane, layout, marks);
    for (std::int32_t lane = 0; lane < cue.lanes; ++lane) {
      if (cue.effects.sends) marks[layout.cell_count() + cue.sent + lane] = sums[lane];
      if (cue.effects.writes_dst)
        overwritten.push_back(std::exchange(marks[layout.cell(cue.ref.rank, cue.dst + lane).index()], sums[lane]));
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

std::uint64_t Marks::error_of(const Script& script) const {
  Numbers overwritten;
  const Numbers marks = marks_after(script, *this, overwritten);
  std::uint64_t error = 0;
  for (const Output& output : outputs) error += (marks[output.cell.index()] - output.mark) * output.weight;
  return error;
}

Rewind::Rewind(const Marks& marks, const Script& script)
    : layout_(marks.layout), script_(script), turn_(script.cues.size()) {
  moment_.marks = marks_after(script, marks, overwritten_);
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
  cue_ = within_bounds(script_.cues[--turn_], layout_);
  for (std::int32_t lane = cue_.lanes; cue_.effects.writes_dst && lane-- > 0; overwritten_.pop_back())
    moment_.marks[layout_.cell(cue_.ref.rank, cue_.dst + lane).index()] = overwritten_.back();
  own_share_ = share_of(cue_);
  return true;
}

void Rewind::pass_destinies_back() {
  lanes_.resize(cue_.lanes);
  for (std::int32_t lane = 0; lane < cue_.lanes; ++lane) {
    lanes_[lane] = destiny_of(cue_, lane);
    if (cue_.effects.writes_dst) moment_.destinies[layout_.cell(cue_.ref.rank, cue_.dst + lane).index()] = {};
  }
  for (std::int32_t lane = 0; lane < cue_.lanes; ++lane)
    for_each_addend(cue_, lane, layout_, [&](std::size_t place) { moment_.destinies[place].add(lanes_[lane]); });
}

Destiny Rewind::destiny_of(const Cue& cue, std::int32_t lane) const {
  Destiny destiny;
  if (cue.effects.sends) destiny.add(moment_.destinies[layout_.cell_count() + cue.sent + lane]);
  if (cue.effects.writes_dst) destiny.add(moment_.destinies[layout_.cell(cue.ref.rank, cue.dst + lane).index()]);
  return destiny;
}

/// What the step adds to the error, against doing nothing in its turn.
std::uint64_t Rewind::share_of(const Cue& cue) const {
  std::uint64_t share = 0;
  for (std::int32_t lane = 0; lane < cue.lanes; ++lane) {
    share += sum_of_lane(cue, lane, layout_, moment_.marks) * destiny_of(cue, lane).weight;
    if (!cue.effects.writes_dst) continue;
    const std::size_t cell = layout_.cell(cue.ref.rank, cue.dst + lane).index();
    share -= moment_.marks[cell] * moment_.destinies[cell].weight;
  }
  return share;
}

bool Rewind::is_in_vain() const {
  for (std::int32_t lane = 0; lane < cue_.lanes; ++lane) {
    const Destiny destiny = cue_.effects.writes_dst
                                ? moment_.destinies[layout_.cell(cue_.ref.rank, cue_.dst + lane).index()]
                                : destiny_of(cue_, lane);
    if (destiny.weight == 0) return true;
  }
  return false;
}

bool Rewind::is_implicated() const {
  const auto is_wrong = [&](Operand first, std::int32_t lane) {
    return layout_.contains(cue_.ref.rank, first, cue_.lanes) &&
           moment_.destinies[layout_.cell(cue_.ref.rank, first + lane).index()].is_all_wrong();
  };
  for (std::int32_t lane = 0; lane < cue_.lanes; ++lane) {
    if (destiny_of(cue_, lane).wrong_weight != 0 || is_wrong(cue_.src, lane) || is_wrong(cue_.dst, lane)) return true;
  }
  return is_in_vain();
}

}  // namespace chunkproof::msccl
