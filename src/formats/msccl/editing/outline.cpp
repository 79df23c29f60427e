#include "formats/msccl/editing/outline.hpp"

#include <algorithm>
#include <tuple>

namespace chunkproof::shrink {

Outline::Outline(const msccl::Schedule& schedule) : schedule_(schedule) {
  for (const msccl::Gpu& gpu : schedule.gpus) {
    for (const msccl::Block& block : gpu.blocks) add_block(gpu.rank, block);
  }
  pair_messages();
  resolve_waits();
}

void Outline::add_block(Rank rank, const msccl::Block& block) {
  StepRef ref{rank, block.id};
  Maybe<msccl::StepIndex> previous;
  for (const msccl::Step& step : block.steps) {
    const msccl::StepIndex index(entries_.size());
    index_.emplace(ref, index);
    entries_.push_back({ref, &step, previous});
    blocks_.push_back(&block);
    previous = index;
    ++ref.step;
  }
}

void Outline::pair_messages() {
  struct Ends {
    std::vector<msccl::StepIndex> sends;
    std::vector<msccl::StepIndex> receives;
  };
  std::map<std::tuple<Rank, Rank, Channel>, Ends> fifos;
  for (msccl::StepIndex step(0); step.index() < size(); ++step.value) {
    const msccl::Block& block = *blocks_[step.index()];
    const Rank rank = (*this)[step].ref.rank;
    const Effects effects = (*this)[step].step->effects();
    if (effects.sends && block.send_peer) fifos[{rank, *block.send_peer, block.channel}].sends.push_back(step);
    if (effects.receives && block.receive_peer)
      fifos[{*block.receive_peer, rank, block.channel}].receives.push_back(step);
  }
  for (const auto& [name, ends] : fifos) {
    for (std::size_t message = 0; message < std::min(ends.sends.size(), ends.receives.size()); ++message) {
      entries_[ends.sends[message].index()].receiver = ends.receives[message];
      entries_[ends.receives[message].index()].sender = ends.sends[message];
    }
  }
}

void Outline::resolve_waits() {
  std::map<StepRef, msccl::StepIndex> publishers;
  for (const auto& [ref, step] : index_) {
    if ((*this)[step].step->publishes) publishers.emplace(ref, step);
  }
  for (Entry& entry : entries_) {
    const std::optional<msccl::Wait> wait = entry.step->wait;
    if (!wait) continue;
    const auto end = publishers.lower_bound({entry.ref.rank, wait->block, wait->step});
    if (end == publishers.end() || end->first.rank != entry.ref.rank || end->first.block != wait->block) continue;
    if (wait->block != entry.ref.block || end->first < entry.ref) entry.awaited = end->second;
  }
}

Maybe<msccl::StepIndex> Outline::find(StepRef ref) const {
  const auto found = index_.find(ref);
  return found == index_.end() ? Maybe<msccl::StepIndex>() : found->second;
}

std::vector<msccl::StepIndex> Outline::with_past(const std::vector<msccl::StepIndex>& steps) const {
  std::vector<msccl::StepIndex> order;
  std::vector<bool> seen(size());
  std::vector<msccl::StepIndex> path;
  const auto enter = [&](Maybe<msccl::StepIndex> step) {
    if (!step || seen[step->index()]) return false;
    seen[step->index()] = true;
    path.push_back(*step);
    return true;
  };
  for (const msccl::StepIndex step : steps) {
    for (enter(step); !path.empty();) {
      const Entry& entry = (*this)[path.back()];
      if (enter(entry.previous) || enter(entry.awaited) || enter(entry.sender)) continue;
      order.push_back(path.back());
      path.pop_back();
    }
  }
  return order;
}

}  // namespace chunkproof::shrink
