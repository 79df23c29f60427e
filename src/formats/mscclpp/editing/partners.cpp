#include "formats/mscclpp/editing/partners.hpp"

namespace chunkproof::mscclpp {

std::map<CounterName, CounterUses> counter_uses(const Plan& plan) {
  std::map<CounterName, CounterUses> uses;
  for_each_op(plan, [&](StepRef step, const PlanOp& op) {
    const bool posts = op.code().has(trait::signals);
    if (!posts && !op.code().has(trait::waits)) return;
    const auto add = [&](ChannelType type, Rank peer, std::int32_t number, std::size_t entry) {
      CounterUses& counter = uses[{type, posts ? step.rank : peer, posts ? peer : step.rank, number}];
      (posts ? counter.posts : counter.takes).push_back({step, entry});
    };
    for (std::size_t entry = 0; entry < op.channels.size(); ++entry)
      add(op.channel_type, op.channels[entry].peer, op.channels[entry].ordinal, entry);
    for (std::size_t entry = 0; entry < op.semaphores.size(); ++entry)
      add(ChannelType::none, step.rank, op.semaphores[entry].value, entry);
  });
  return uses;
}

std::map<std::pair<Rank, BarrierId>, std::map<BlockId, std::vector<StepRef>>> barrier_uses(const Plan& plan) {
  std::map<std::pair<Rank, BarrierId>, std::map<BlockId, std::vector<StepRef>>> uses;
  for_each_op(plan, [&](StepRef step, const PlanOp& op) {
    if (op.type == OpType::barrier) uses[{step.rank, op.barrier}][step.block].push_back(step);
  });
  return uses;
}

std::map<StepRef, std::vector<StepRef>> packet_senders(const Plan& plan) {
  std::map<Rank, std::vector<std::pair<StepRef, const PlanOperand*>>> written;
  for_each_op(plan, [&](StepRef step, const PlanOp& op) {
    for (std::size_t entry = 0; moves_packets(op.type) && entry < op.destinations.size(); ++entry) {
      if (!op.code().destinations.has_packets(entry)) continue;
      for (const Rank owner : op.destinations[entry].ranks) written[owner].emplace_back(step, &op.destinations[entry]);
    }
  });
  std::map<StepRef, std::vector<StepRef>> senders;
  for_each_op(plan, [&](StepRef step, const PlanOp& op) {
    for (std::size_t entry = 0; moves_packets(op.type) && entry < op.sources.size(); ++entry) {
      if (!op.code().sources.has_packets(entry)) continue;
      const PlanOperand& polled = op.sources[entry];
      tick(written[step.rank].size());
      for (const auto& [sender, sent] : written[step.rank]) {
        if (sent->first.offset < polled.first.offset + polled.size &&
            polled.first.offset < sent->first.offset + sent->size)
          senders[step].push_back(sender);
      }
    }
  });
  return senders;
}

}  // namespace chunkproof::mscclpp
