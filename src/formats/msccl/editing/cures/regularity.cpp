// How much a schedule's steps resemble each other. Compilers repeat themselves from rank to rank and from step to step,
// so of two edits that both mend a file, the one that leaves it more regular is the one that undoes the slip.
//
// Each step has traits, such as its operand at its position, or how that lies to the operand of its partner. The file's
// own counts of these are the only model, so no compiler's habits are built in.
#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "formats/msccl/editing/cures/screening.hpp"
#include "support/random.hpp"

namespace chunkproof::msccl {
namespace {

class TraitCounts {
 public:
  explicit TraitCounts(const Schedule& schedule)
      : schedule_(schedule), chunks_(std::max(1, schedule.chunks_per_loop)), share_(chunks_ / schedule.ranks) {}

  void add_steps(StepRef ref) {
    const Block& block = schedule_.block(ref);
    const Step* previous = nullptr;
    for (const Step& step : block.steps) {
      add(Trait::place, ref.block.value, ref.step, step.type, step.wait.has_value(), step.publishes);
      add(Trait::shape, step.type, step.src.buffer, step.dst.buffer, step.count, distance(step.src, step.dst));
      if (previous != nullptr) add(Trait::sequence, ref.step, previous->type, step.type);
      if (step.lanes() > 0) {
        add_operand(ref, &Step::src, previous);
        add_operand(ref, &Step::dst, previous);
      }
      if (step.wait && schedule_.has({ref.rank, step.wait->block, step.wait->step})) {
        const Step& awaited = schedule_.step({ref.rank, step.wait->block, step.wait->step});
        add_pair(Trait::wait, awaited, step);
      }
      previous = &step;
      ++ref.step;
    }
  }

  void add_messages(const Block& sender, const Block& receiver) {
    auto send = sender.steps.begin();
    for (const Step& receive : receiver.steps) {
      if (!receive.effects().receives) continue;
      send = std::find_if(send, sender.steps.end(), [](const Step& step) { return step.effects().sends; });
      if (send == sender.steps.end()) return;
      add_pair(Trait::message, *send, receive);
      add(Trait::src_of_partner, send->src == receive.src);
      add(Trait::dst_of_partner, send->dst == receive.dst);
      ++send;
    }
  }

  /// Summed as integers, so that the order of the table does not matter.
  double likelihood() const {
    constexpr double scale = 1 << 20;
    std::int64_t sum = 0;
    for (const auto& [trait, count] : counts_) sum += std::llround(count * std::log(count) * scale);
    return static_cast<double>(sum) / scale;
  }

 private:
  enum class Trait : std::uint8_t {
    place,
    shape,
    sequence,
    operand,
    operand_at_place,
    from_own_share,
    from_share_of_peer,
    stride,
    wait,
    message,
    src_of_partner,
    dst_of_partner,
  };

  void add(const auto&... parts) {
    std::uint64_t hash = 0;
    ((hash = Random(hash + static_cast<std::uint64_t>(parts)).next()), ...);
    ++counts_[hash];
  }

  /// Around the ring of chunks, so that the last rank is like the others.
  std::int64_t distance(Operand from, Operand to) const {
    const std::int64_t ahead = std::int64_t{to.offset} - from.offset;
    return (ahead % chunks_ + chunks_) % chunks_;
  }

  void add_operand(StepRef ref, Operand Step::* side, const Step* previous) {
    const Block& block = schedule_.block(ref);
    const Step& step = schedule_.step(ref);
    const Operand operand = step.*side;
    const bool is_src = side == &Step::src;
    const auto from_share = [&](Rank rank) { return distance({operand.buffer, rank.value * share_}, operand); };
    add(Trait::operand, is_src, step.type, operand.buffer, operand.offset);
    add(Trait::operand_at_place, is_src, ref.block.value, ref.step, operand.buffer, operand.offset);
    add(Trait::from_own_share, is_src, ref.block.value, ref.step, operand.buffer, from_share(ref.rank));
    if (const std::optional<Rank> peer = step.effects().receives ? block.receive_peer : block.send_peer)
      add(Trait::from_share_of_peer, is_src, block.channel.value, ref.step, operand.buffer, from_share(*peer));
    if (previous != nullptr)
      add(Trait::stride, is_src, previous->type, step.type, operand.buffer, distance(previous->*side, operand));
  }

  void add_pair(Trait trait, const Step& first, const Step& second) {
    add(trait, first.type, second.type, first.publishes, first.src == second.src, first.dst == second.dst,
        first.dst == second.src, first.src == second.dst);
  }

  const Schedule& schedule_;
  std::int32_t chunks_;
  std::int32_t share_;
  std::unordered_map<std::uint64_t, std::int32_t> counts_;
};

}  // namespace

double regularity(const Schedule& schedule, const BlockLinks& links, const std::set<Rank>& ranks) {
  TraitCounts counts(schedule);
  for (const StepRef block : links.blocks()) {
    if (ranks.contains(block.rank)) counts.add_steps(block);
    const std::optional<StepRef> receiver = links.receiver_of(block);
    if (receiver && (ranks.contains(block.rank) || ranks.contains(receiver->rank)))
      counts.add_messages(schedule.block(block), schedule.block(*receiver));
  }
  return counts.likelihood();
}

}  // namespace chunkproof::msccl
