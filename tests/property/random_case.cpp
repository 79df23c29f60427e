// Small random schedules, most of them right or nearly so.
#include <map>
#include <set>

#include "harness/checking.hpp"
#include "property/judges.hpp"

namespace chunkproof::property {
namespace {

msccl::Schedule empty_schedule(Random& random) {
  msccl::Schedule schedule{.name = "random",
                           .collective = "custom",
                           .ranks = random.between(2, 3),
                           .chunks_per_loop = random.between(1, 4),
                           .channels = 2,
                           .in_place = random.one_in(2)};
  const std::int32_t chunks = schedule.chunks_per_loop;
  for (int rank = 0; rank < schedule.ranks; ++rank) schedule.gpus.push_back({Rank(rank), chunks, chunks, chunks});
  return schedule;
}

class Compiler {
 public:
  explicit Compiler(Random& random)
      : random_(random),
        schedule_(empty_schedule(random)),
        layout_(layout_of(schedule_, buffer_sizes(schedule_, std::nullopt, Rank(0)),
                          allowed_placements(schedule_, std::nullopt)[0])) {
    for (std::size_t cell = 0; cell < layout_.cell_count(); ++cell) memory_.push_back({{CellId(cell)}});
  }

  Trial compile() {
    for (int left = random_.between(1, 5); left > 0; --left) {
      const std::int32_t count = random_.one_in(2) ? 1 : random_.between(1, schedule_.chunks_per_loop);
      const Rank rank(random_.below(schedule_.gpus.size()));
      const int choice = random_.between(0, 7);
      if (choice < 2) {
        emit(rank, block_for(rank, {}, {}, Channel(0)), choice == 0 ? StepType::cpy : StepType::re, count);
      } else if (choice == 2) {
        add_exchange(rank, count);
      } else {
        add_transfer(rank, count);
      }
    }
    Trial result{schedule_};
    result.options.mapping = mapping();
    result.options.safety_only = !result.options.mapping;
    return result;
  }

 private:
  using Chunks = std::vector<Sum>;

  Rank other_than(Rank rank) { return Rank((rank.value + random_.between(1, schedule_.ranks - 1)) % schedule_.ranks); }
  StepType any_receive() { return random_.one_in(2) ? StepType::r : StepType::rrc; }

  void add_transfer(Rank from, std::int32_t count) {
    const Channel channel(random_.between(0, 1));
    Rank at = other_than(from);
    Chunks message = emit(from, block_for(from, at, {}, channel), StepType::s, count);
    while (random_.one_in(2)) {
      const Rank next = other_than(at);
      const std::optional<BlockId> relay = block_for(at, next, from, channel);
      if (!relay) break;
      constexpr std::array fused{StepType::rcs, StepType::rrs, StepType::rrcs};
      message = emit(at, relay, random_.pick(fused), count, message);
      from = std::exchange(at, next);
    }
    emit(at, block_for(at, {}, from, channel), any_receive(), count, message);
  }

  /// Both ranks send before either receives, which is what fills FIFOs.
  void add_exchange(Rank one, std::int32_t count) {
    const Rank other = other_than(one);
    const Channel channel(random_.between(0, 1));
    const Chunks outward = emit(one, block_for(one, other, {}, channel), StepType::s, count);
    const Chunks inward = emit(other, block_for(other, one, {}, channel), StepType::s, count);
    emit(one, block_for(one, {}, other, channel), any_receive(), count, inward);
    emit(other, block_for(other, {}, one, channel), any_receive(), count, outward);
  }

  /// Nothing if the two connections already belong to different blocks.
  std::optional<BlockId> block_for(Rank rank, std::optional<Rank> to, std::optional<Rank> from, Channel channel) {
    std::vector<msccl::Block>& blocks = schedule_.gpus[rank.index()].blocks;
    std::vector<msccl::Block*> owners;
    std::vector<msccl::Block*> fitting;
    for (msccl::Block& block : blocks) {
      if (block.channel != channel && (to || from)) continue;
      if ((to && block.send_peer == to) || (from && block.receive_peer == from)) owners.push_back(&block);
      if ((!to || block.send_peer.value_or(*to) == to) && (!from || block.receive_peer.value_or(*from) == from)) {
        fitting.push_back(&block);
      }
    }
    if (owners.size() > 1 || (owners.size() == 1 && std::ranges::count(fitting, owners[0]) == 0)) return std::nullopt;
    msccl::Block* block = owners.empty() ? nullptr : owners[0];
    if (block == nullptr && !fitting.empty() && !random_.one_in(3)) block = random_.pick(fitting);
    if (block == nullptr) block = &blocks.emplace_back(msccl::Block{.id = BlockId(blocks.size()), .channel = channel});
    if (to) block->send_peer = to;
    if (from) block->receive_peer = from;
    return block->id;
  }

  bool is_defined(const Sum& sum) const {
    return std::ranges::all_of(sum, [&](const Term& term) { return layout_.initial_content(term.source).has_value(); });
  }

  Operand any_operand(Rank rank, std::int32_t count, bool is_read) {
    for (int tries = 0;; ++tries) {
      const Operand operand{static_cast<Buffer>(random_.below(3)),
                            random_.between(0, schedule_.chunks_per_loop - count)};
      bool fits = true;
      for (int lane = 0; is_read && lane < count; ++lane)
        fits = fits && is_defined(memory_[layout_.cell(rank, operand + lane).index()]);
      if (fits || tries == 6) return operand;
    }
  }

  Chunks emit(Rank rank, std::optional<BlockId> block, StepType type, std::int32_t count, Chunks chunks = {}) {
    const Effects effects = effects_of(type);
    msccl::Step step{.type = type,
                     .src = any_operand(rank, count, true),
                     .dst = any_operand(rank, count, effects.reads_dst),
                     .count = count};
    chunks.resize(static_cast<std::size_t>(count));
    std::set<StepRef> awaited;
    for (std::int32_t lane = 0; lane < count; ++lane) {
      const auto read = [&](Operand operand) {
        const CellId cell = layout_.cell(rank, operand + lane);
        chunks[lane].insert(chunks[lane].end(), memory_[cell.index()].begin(), memory_[cell.index()].end());
        awaited.insert(writers_[cell].begin(), writers_[cell].end());
      };
      if (effects.reads_src) read(step.src);
      if (effects.reads_dst) read(step.dst);
      const std::vector<StepRef>& users = users_[layout_.cell(rank, step.dst + lane)];
      if (effects.writes_dst) awaited.insert(users.begin(), users.end());
    }
    const StepRef ref = append(rank, *block, step, awaited);
    for (std::int32_t lane = 0; lane < count; ++lane) {
      if (effects.reads_src) users_[layout_.cell(rank, step.src + lane)].push_back(ref);
    }
    for (std::int32_t lane = 0; effects.writes_dst && lane < count; ++lane) {
      const CellId cell = layout_.cell(rank, step.dst + lane);
      memory_[cell.index()] = normalized(chunks[lane]);
      users_[cell] = writers_[cell] = {ref};
    }
    return chunks;
  }

  /// Leaves a wait out now and then. Some of those are implied by messages, and the rest make races.
  StepRef append(Rank rank, BlockId block, msccl::Step step, const std::set<StepRef>& awaited) {
    std::vector<msccl::Step>& steps = schedule_.gpus[rank.index()].blocks[block.index()].steps;
    for (const StepRef earlier : awaited) {
      if (earlier.block == block || random_.one_in(6)) continue;
      if (step.wait) steps.push_back({.type = StepType::nop, .count = 0, .wait = step.wait});
      step.wait = msccl::Wait{earlier.block, earlier.step};
      schedule_.step(earlier).publishes = true;
    }
    steps.push_back(step);
    return {rank, block, static_cast<std::int32_t>(steps.size()) - 1};
  }

  std::optional<Mapping> mapping() const {
    Mapping mapping{.name = "random", .ranks = schedule_.ranks};
    for (const msccl::Gpu& gpu : schedule_.gpus) {
      for (std::int32_t chunk = 0; chunk < schedule_.chunks_per_loop; ++chunk) {
        const Sum& sum = memory_[layout_.cell(gpu.rank, {Buffer::output, chunk}).index()];
        if (!is_defined(sum)) continue;
        std::vector<InputChunk> sources;
        for (const Term& term : sum) sources.insert(sources.end(), term.times, *layout_.initial_content(term.source));
        mapping.rules.push_back({gpu.rank, chunk, 1, sources});
      }
    }
    return mapping.rules.empty() ? std::nullopt : std::optional(mapping);
  }

  Random& random_;
  msccl::Schedule schedule_;
  Layout layout_;
  std::vector<Sum> memory_;
  std::map<CellId, std::vector<StepRef>> writers_;
  std::map<CellId, std::vector<StepRef>> users_;
};

}  // namespace

Trial random_case(std::uint64_t seed) {
  Random random(seed);
  Trial result = Compiler(random).compile();
  for (int edits = 0; edits < 2 && result.schedule.step_count() > 0 && random.one_in(2); ++edits)
    harness::mutate_in_place(result.schedule, random);
  result.options.slots = random.between(1, 2);
  // From a range that reaches one chunk a message to one that stays at four.
  const auto chunks = static_cast<std::uint64_t>(result.schedule.chunks_per_loop);
  result.schedule.max_bytes = msccl::tile_bytes(Protocol::simple, std::nullopt) * chunks / (1 + random.below(4));
  return result;
}

}  // namespace chunkproof::property
