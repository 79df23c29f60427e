#include <algorithm>
#include <map>
#include <set>

#include "family/matching/matching.hpp"
#include "family/matching/outline.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::family {
namespace {

/// Moves every chunk `shift` places on within its run of `period` chunks, on all ranks alike. A period is one rank's
/// share, or the whole buffer where there are no shares. Every collective treats the places of such a run alike.
struct Rotation {
  std::int32_t shift = 0;
  std::int32_t period = 1;
  /// Scratch has no meaning of its own, so it may turn with the rest or stay. 1 keeps it.
  std::int32_t scratch_period = 1;

  std::optional<Operand> operator()(std::optional<Operand> chunk) const {
    if (!chunk || chunk->offset < 0) return chunk;
    const std::int32_t length = chunk->buffer == Buffer::scratch ? scratch_period : period;
    const std::int32_t place = chunk->offset % length;
    return *chunk + ((place + shift) % length - place);
  }
  Work operator()(const Work& work) const { return {work.type, work.count, (*this)(work.src), (*this)(work.dst)}; }
};

std::string work_text(const Work& work) {
  std::string text(step_type_names[work.type]);
  if (work.src) text += " src " + operand_text(*work.src, work.count);
  if (work.dst) text += " dst " + operand_text(*work.dst, work.count);
  return work.count == 1 || work.type == StepType::nop ? text : fmt::format("{} with cnt={}", text, work.count);
}

std::string peers_text(const Peers& peers) {
  const auto name = [](std::optional<Rank> peer) { return peer ? fmt::format("rank {}", *peer) : "none"; };
  return fmt::format("to {} and from {}", name(peers.first), name(peers.second));
}

/// Compares a file with an instance under one rotation. A wrong choice of partners can only show a difference that need
/// not be there.
class Comparer {
 public:
  Comparer(const msccl::Schedule& file, Rotation rotation) : file_(file), rotation_(rotation) {}

  const std::optional<Finding>& first() const { return first_; }
  std::size_t differences() const { return differences_; }

  void compare(Rank rank, const RankOutline& found, const RankOutline& expected) {
    rank_ = rank;
    std::map<Peers, std::vector<const BlockOutline*>> unpaired;
    for (const BlockOutline& block : found) {
      if (!block.steps.empty()) unpaired[block.peers].push_back(&block);
    }
    std::vector<const BlockOutline*> partners;
    const BlockOutline* missing = nullptr;
    for (const BlockOutline& block : expected) {
      partners.push_back(block.steps.empty() ? nullptr : take_partner(block, unpaired[block.peers]));
      if (missing == nullptr && !block.steps.empty() && partners.back() == nullptr) missing = &block;
    }
    const BlockOutline* extra = nullptr;
    for (const auto& [peers, blocks] : unpaired) {
      if (extra == nullptr && !blocks.empty()) extra = blocks.front();
    }
    if (missing != nullptr || extra != nullptr) {
      if (add_difference()) first_ = about_blocks(extra, missing);
      return;
    }
    for (std::size_t block = 0; block < expected.size(); ++block) {
      if (partners[block] != nullptr) compare_block(*partners[block], expected[block], partners);
    }
  }

 private:
  /// Counts a difference, and says whether it is the first, which alone is put into words.
  bool add_difference() { return differences_++ == 0; }

  std::size_t distance(const BlockOutline& found, const BlockOutline& expected) const {
    std::size_t unlike = std::max(found.steps.size(), expected.steps.size());
    for (std::size_t step = 0; step < std::min(found.steps.size(), expected.steps.size()); ++step) {
      if (found.steps[step].work == rotation_(expected.steps[step].work)) --unlike;
    }
    return 2 * unlike + (channels_fit(found, expected) ? 0 : 1);
  }

  const BlockOutline* take_partner(const BlockOutline& expected, std::vector<const BlockOutline*>& candidates) {
    auto best = candidates.end();
    std::size_t least = std::numeric_limits<std::size_t>::max();
    for (auto candidate = candidates.begin(); candidate != candidates.end() && least != 0; ++candidate) {
      const std::size_t apart = distance(**candidate, expected);
      if (apart >= least) continue;
      least = apart;
      best = candidate;
    }
    if (best == candidates.end()) return nullptr;
    const BlockOutline* const partner = *best;
    candidates.erase(best);
    if (!channels_fit(*partner, expected)) return partner;
    for (const Link& link : links_of(rank_, expected.peers)) {
      file_channel_[{link, expected.channel}] = partner->channel;
      taken_channels_.emplace(link, partner->channel);
    }
    return partner;
  }

  /// Whether the renumbering of each link's channels stays one to one, so that the same blocks share a FIFO.
  bool channels_fit(const BlockOutline& found, const BlockOutline& expected) const {
    return std::ranges::all_of(links_of(rank_, expected.peers), [&](const Link& link) {
      const auto known = file_channel_.find({link, expected.channel});
      if (known == file_channel_.end()) return !taken_channels_.contains({link, found.channel});
      return known->second == found.channel;
    });
  }

  Finding about_blocks(const BlockOutline* extra, const BlockOutline* missing) const {
    Finding finding{.line = file_.gpus[rank_.index()].position.line};
    if (extra != nullptr) {
      finding.message = fmt::format("the family has no block like block {} of rank {}", extra->origin, rank_);
      finding.line = file_.block(rank_, extra->origin).position.line;
      finding.found = "a block with messages " + peers_text(extra->peers);
    } else {
      finding.message = fmt::format("rank {} lacks one of the family's blocks", rank_);
    }
    if (missing != nullptr) finding.expected = "a block with messages " + peers_text(missing->peers);
    return finding;
  }

  Finding about_step(const BlockOutline& block, std::size_t step, std::string_view how) const {
    const StepRef ref{rank_, block.origin, block.steps[step].position};
    return {.message = fmt::format("{} {}", step_text(ref), how),
            .steps = {shown(file_, ref, "is the first difference")}};
  }

  void compare_block(const BlockOutline& found, const BlockOutline& expected,
                     const std::vector<const BlockOutline*>& partners) {
    const auto about_block = [&](const std::string& how) {
      return Finding{.message = fmt::format("block {} of rank {} {}", found.origin, rank_, how),
                     .line = file_.block(rank_, found.origin).position.line};
    };
    for (std::size_t step = 0; step < std::min(found.steps.size(), expected.steps.size()); ++step) {
      const Work due = rotation_(expected.steps[step].work);
      if (found.steps[step].work == due) continue;
      if (!add_difference()) continue;
      first_ = about_step(found, step, "differs from the family's step");
      first_->expected = work_text(due);
      first_->found = work_text(found.steps[step].work);
      if (rotation_.shift != 0) first_->details = {fmt::format("with chunks rotated by {}", rotation_.shift)};
    }
    if (found.steps.size() == expected.steps.size()) {
      compare_waits(found, expected, partners);
    } else if (add_difference()) {
      first_ = about_block(fmt::format("has {} besides nops, and the family's has {}",
                                       counted(found.steps.size(), "step"), expected.steps.size()));
    }
    if (channels_fit(found, expected)) return;
    if (!add_difference()) return;
    first_ = about_block(
        fmt::format("is on channel {}, so the file's channels are no renumbering of the family's", found.channel));
  }

  void compare_waits(const BlockOutline& found, const BlockOutline& expected,
                     const std::vector<const BlockOutline*>& partners) {
    for (std::size_t step = 0; step < found.steps.size(); ++step) {
      std::set<msccl::Wait> due;
      for (const msccl::Wait wait : expected.steps[step].waits)
        due.insert({partners[wait.block.index()]->id, wait.step});
      if (found.steps[step].waits == due) continue;
      if (!add_difference()) continue;
      first_ = about_step(found, step, "has other waits than the family's step");
      first_->expected = waits_text(due);
      first_->found = waits_text(found.steps[step].waits);
    }
  }

  static std::string waits_text(const std::set<msccl::Wait>& waits) {
    const auto parts =
        transformed(waits, [](msccl::Wait wait) { return fmt::format("block {} step {}", wait.block, wait.step); });
    return parts.empty() ? "no wait" : fmt::format("a wait for {}, not counting nops", listed(parts));
  }

  const msccl::Schedule& file_;
  Rotation rotation_;
  Rank rank_;
  std::map<std::pair<Link, Channel>, Channel> file_channel_;
  std::set<std::pair<Link, Channel>> taken_channels_;
  std::optional<Finding> first_;
  std::size_t differences_ = 0;
};

/// 0, and each shift that takes the instance's first chunk outside scratch to its like in a block of the file.
std::set<std::int32_t> likely_shifts(const std::vector<RankOutline>& found, const std::vector<RankOutline>& expected,
                                     std::int32_t period) {
  const auto chunk_of = [](const Work& work) {
    const std::optional<Operand> chunk = work.src && work.src->buffer != Buffer::scratch ? work.src : work.dst;
    return chunk && chunk->buffer != Buffer::scratch ? chunk : std::nullopt;
  };
  std::set<std::int32_t> shifts{0};
  for (std::size_t rank = 0; rank < expected.size(); ++rank) {
    for (const BlockOutline& block : expected[rank]) {
      for (std::size_t step = 0; step < block.steps.size(); ++step) {
        const std::optional<Operand> from = chunk_of(block.steps[step].work);
        if (!from) continue;
        for (const BlockOutline& other : found[rank]) {
          if (other.peers != block.peers || step >= other.steps.size()) continue;
          const std::optional<Operand> to = chunk_of(other.steps[step].work);
          if (to) shifts.insert(((to->offset - from->offset) % period + period) % period);
        }
        return shifts;
      }
    }
  }
  return shifts;
}

std::int32_t period_of(Collective collective, const msccl::Schedule& schedule) {
  using enum Collective;
  // The nchunksperloop of a gather or a scatter is one share already.
  const bool counts_all_shares = collective == allgather || collective == reducescatter || collective == alltoall;
  return counts_all_shares ? schedule.chunks_per_loop / schedule.ranks : schedule.chunks_per_loop;
}

}  // namespace

std::optional<Finding> first_difference(const msccl::Schedule& file, const msccl::Schedule& instance,
                                        Collective collective, const Layout& layout) {
  const std::vector<RankOutline> found = outlines(file, layout);
  const std::vector<RankOutline> expected = outlines(instance, layout);
  const std::int32_t period = period_of(collective, instance);
  const std::int32_t scratch = instance.gpus.front().scratch_chunks;
  std::vector<Rotation> rotations;
  // A rotation would tear apart the chunks of a wider step.
  bool is_wide = false;
  for_each_step(instance, [&](StepRef /*ref*/, const msccl::Step& step) { is_wide = is_wide || step.count > 1; });
  for (const std::int32_t shift : is_wide ? std::set{0} : likely_shifts(found, expected, period)) {
    rotations.push_back({shift, period});
    if (shift != 0 && scratch > 1) rotations.push_back({shift, period, scratch});
  }

  // Where no rotation fits, the one with the fewest differences is most likely the one that was meant.
  std::optional<Finding> closest;
  std::size_t fewest = std::numeric_limits<std::size_t>::max();
  for (const Rotation& rotation : rotations) {
    Comparer comparer(file, rotation);
    for (std::size_t rank = 0; rank < expected.size() && comparer.differences() < fewest; ++rank) {
      check_time();
      comparer.compare(Rank(rank), found[rank], expected[rank]);
    }
    if (comparer.differences() == 0) return std::nullopt;
    if (comparer.differences() >= fewest) continue;
    fewest = comparer.differences();
    closest = comparer.first();
  }
  ensure(closest.has_value(), "a file that fits no rotation has a first difference");
  return closest;
}

}  // namespace chunkproof::family
