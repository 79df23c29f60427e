#include "plan/rounds.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace chunkproof {
namespace {

/// The posts or the takes of a counter, or one block's arrivals at a barrier.
class Uses {
 public:
  struct Loop {
    PlanOp::Loop::Pace pace;
    std::int64_t per_round = 0;
    /// Outside pipelines.
    std::int64_t before = 0;
  };

  void add(StepRef step, const PlanOp& op) {
    blocks_.insert(step.block);
    Entry& entry = by_position_[op.is_in_loop ? op.loop.header : step.step];
    if (op.is_in_loop) entry.pace = op.loop.pace();
    ++entry.count;
  }

  bool has_one_block() const { return blocks_.size() == 1; }

  std::vector<Loop> loops() const {
    std::vector<Loop> loops;
    std::int64_t outside = 0;
    for (const auto& [position, entry] : by_position_) {
      entry.pace ? loops.push_back({*entry.pace, entry.count, outside}) : static_cast<void>(outside += entry.count);
    }
    return loops;
  }

 private:
  struct Entry {
    std::optional<PlanOp::Loop::Pace> pace;
    std::int64_t count = 0;
  };

  std::set<BlockId> blocks_;
  std::map<std::int32_t, Entry> by_position_;
};

void pair_off(const Uses& posts, const Uses& takes, std::int64_t initial, RoundSurvey& survey) {
  const std::vector<Uses::Loop> posting = posts.loops();
  const std::vector<Uses::Loop> taking = takes.loops();
  if (!posts.has_one_block() || !takes.has_one_block() || posting.size() != taking.size()) survey.is_regular = false;
  for (std::size_t index = 0; index < std::min(posting.size(), taking.size()); ++index) {
    const Uses::Loop& post = posting[index];
    const Uses::Loop& take = taking[index];
    const std::int64_t lead = initial + post.before - take.before;
    if (post.pace != take.pace || post.per_round != take.per_round || lead < 0) survey.is_regular = false;
    const std::int64_t rounds = (std::abs(lead) + take.per_round - 1) / take.per_round;
    survey.longest_lead = std::max(survey.longest_lead, rounds);
    survey.longest_chain += rounds + 1;
  }
}

}  // namespace

RoundSurvey survey_rounds(const Plan& plan, const Execution& execution) {
  struct Users {
    bool is_in_loop = false;
    Uses posts;
    /// By block for a barrier.
    std::map<BlockId, Uses> takes;
  };
  RoundSurvey survey;
  std::vector<Users> counters(execution.counters.size());
  for (const Move& move : execution.moves) {
    if (!move.counter) continue;
    const StepRef step = execution.turns[move.turn.index()].step;
    const PlanOp& op = plan.op(step);
    survey.uses_counters = survey.uses_counters || op.is_in_loop;
    Users& users = counters[move.counter->index()];
    if (move.operation == Operation::post) users.posts.add(step, op);
    if (move.operation == Operation::pass)
      users.takes[op.type == OpType::barrier ? step.block : BlockId()].add(step, op);
    users.is_in_loop = users.is_in_loop || (op.is_in_loop && move.operation != Operation::request);
  }
  for (std::size_t index = 0; index < counters.size(); ++index) {
    const Users& users = counters[index];
    if (!users.is_in_loop) continue;
    if (users.takes.empty()) survey.is_regular = false;
    for (const auto& [block, takes] : users.takes) {
      if (execution.counters[index].kind != PlanCounter::Kind::barrier) {
        pair_off(users.posts, takes, execution.counters[index].initial, survey);
        continue;
      }
      pair_off(users.takes.begin()->second, takes, 0, survey);
      pair_off(takes, users.takes.begin()->second, 0, survey);
    }
  }
  return survey;
}

}  // namespace chunkproof
