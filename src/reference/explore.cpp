#include "reference/explore.hpp"

#include <algorithm>
#include <set>

namespace chunkproof::reference {
namespace {

/// Cells that one lane writes while a lane of another block, or of the same step, also uses them. An access to any
/// other cell commutes with all that can run beside it.
std::vector<bool> contested_cells(const Schedule& schedule, const Layout& layout) {
  struct Use {
    StepRef step;
    std::int32_t lane = 0;
    bool writes = false;
  };
  std::vector<std::vector<Use>> uses(layout.cell_count());
  std::vector<bool> contested(layout.cell_count());
  const auto add = [&](Operand chunk, const Use& use) {
    const std::size_t cell = layout.cell(use.step.rank, chunk + use.lane).index();
    for (const Use& other : uses[cell]) {
      const bool side_by_side =
          other.step.block != use.step.block || (other.step == use.step && other.lane != use.lane);
      if (side_by_side && (other.writes || use.writes)) contested[cell] = true;
    }
    uses[cell].push_back(use);
  };
  for_each_step(schedule, [&](StepRef ref, const Step& step) {
    for (std::int32_t lane = 0; lane < step.lanes(); ++lane) {
      if (step.effects().reads_src) add(step.src, {ref, lane, false});
      if (step.effects().writes_dst) add(step.dst, {ref, lane, true});
    }
  });
  return contested;
}

class Explorer {
 public:
  Explorer(const Schedule& schedule, const Layout& layout, const Specification& specification, const Fifos& fifos)
      : layout_(layout),
        specification_(specification),
        machine_(schedule, layout, fifos),
        contested_(contested_cells(schedule, layout)) {}

  std::optional<Possibilities> run(std::size_t most_states) {
    settle_and_keep();
    while (!pending_.empty()) {
      if (seen_.size() > most_states) return std::nullopt;
      const Machine::State& state = *pending_.back();
      pending_.pop_back();
      machine_.restore(state);
      const std::vector<Action> actions = machine_.enabled_actions();
      actions.empty() ? judge_end() : look_for_race(actions);
      for (const Action& action : actions) {
        machine_.restore(state);
        perform(action);
        settle_and_keep();
      }
    }
    return found_;
  }

 private:
  void perform(const Action& action) {
    const std::optional<Access> access = machine_.access_of(action);
    if (access && !access->writes && machine_.is_undefined(access->cell)) found_.undefined_read = true;
    machine_.perform(action);
  }

  /// No action ever disables another, so those that commute with everything can go first without losing a run.
  void settle_and_keep() {
    for (bool moved = true; moved;) {
      moved = false;
      for (const Action& action : machine_.enabled_actions()) {
        const std::optional<Access> access = machine_.access_of(action);
        if (access && contested_[access->cell.index()]) continue;
        perform(action);
        moved = true;
      }
    }
    const auto [state, is_new] = seen_.insert(machine_.state());
    if (is_new) pending_.push_back(&*state);
  }

  void look_for_race(const std::vector<Action>& accesses) {
    for (std::size_t one = 0; one < accesses.size(); ++one) {
      for (std::size_t other = 0; other < one; ++other) {
        if (machine_.access_of(accesses[one])->conflicts_with(*machine_.access_of(accesses[other]))) found_.race = true;
      }
    }
  }

  void judge_end() {
    if (!machine_.unfinished().empty()) {
      found_.hang = true;
      return;
    }
    std::vector<Sum> outputs;
    for (const Specification::Output& output : specification_.outputs()) {
      outputs.push_back(machine_.expand(machine_.content(output.cell(layout_))));
      if (outputs.back() != specification_.sum(output.goal)) found_.wrong_output = true;
    }
    if (!first_outputs_) first_outputs_ = outputs;
    if (outputs != *first_outputs_) found_.outputs_vary = true;
  }

  const Layout& layout_;
  const Specification& specification_;
  Machine machine_;
  std::vector<bool> contested_;
  std::set<Machine::State> seen_;
  std::vector<const Machine::State*> pending_;
  std::optional<std::vector<Sum>> first_outputs_;
  Possibilities found_;
};

}  // namespace

std::optional<Possibilities> explore(const Schedule& schedule, const Layout& layout, const Specification& specification,
                                     const Fifos& fifos, std::size_t most_states) {
  return Explorer(schedule, layout, specification, fifos).run(most_states);
}

}  // namespace chunkproof::reference
