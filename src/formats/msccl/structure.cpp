#include "formats/msccl/text_rules.hpp"

namespace chunkproof::msccl {
namespace {

class StructureCheck {
 public:
  StructureCheck(const Schedule& schedule, Findings& findings) : schedule_(schedule), findings_(findings) {}

  bool run() {
    if (schedule_.chunks_per_loop <= 0) {
      report({}, schedule_.position,
             schedule_.step_count() == 0
                 ? "MSCCLang drops a program that starts with a local reduce: start with a copy or a send"
                 : "nchunksperloop is the number of chunks in the largest buffer",
             fmt::format(
                 "nchunksperloop is {}{}", schedule_.chunks_per_loop,
                 schedule_.step_count() == 0 ? " and there is no step at all: the compiler scheduled nothing" : ""));
    }
    const Gpu* previous = nullptr;
    for (const Gpu& gpu : schedule_.gpus) {
      if (gpu.rank.value < 0 || gpu.rank.value >= schedule_.ranks) {
        report({gpu.rank}, gpu.position, "correct the id or ngpus",
               fmt::format("a <gpu> has the id {}, but ngpus is {}", gpu.rank, schedule_.ranks));
      } else if (previous != nullptr && previous->rank == gpu.rank) {
        report({gpu.rank}, gpu.position, "give each rank one <gpu>",
               fmt::format("two <gpu> elements have the id {}", gpu.rank));
      }
      previous = &gpu;
      for (const Block& block : gpu.blocks) check_block(gpu, block);
    }
    return has_meaning_;
  }

 private:
  /// Faults with the same cure are one group.
  void report(const Occurrence& occurrence, SourcePosition position, const char* advice, const std::string& message,
              bool keeps_meaning = false) {
    has_meaning_ = has_meaning_ && keeps_meaning;
    findings_.add(Kind::bad_structure, advice, occurrence,
                  [&] { return Finding{.message = message, .advice = advice, .line = position.line}; });
  }

  void check_block(const Gpu& gpu, const Block& block) {
    const Occurrence here = Occurrence::at(StepRef{gpu.rank, block.id});
    const auto name = [&] { return fmt::format("block {} of rank {}", block.id, gpu.rank); };
    const BlockId due(&block == gpu.blocks.data() ? 0 : std::int64_t{(&block - 1)->id.value} + 1);
    if (block.id != due) {
      report(here, block.position, "number a rank's blocks from 0, each once and without gaps",
             fmt::format("rank {} has the block id {} where {} is due", gpu.rank, block.id, due));
    }
    for (const std::optional<Rank> peer : {block.send_peer, block.receive_peer}) {
      if (!peer || (peer->value >= 0 && peer->value < schedule_.ranks && *peer != gpu.rank)) continue;
      // Only a family can have the peer -1, which in XML means none.
      report(here, block.position,
             *peer == Rank(-1) ? "take the peer % n, or give that rank a block without this key, using \"if\""
                               : "name another rank below ngpus as the peer, or -1 for none",
             fmt::format("{} has the peer {}", name(), *peer));
    }
    if (block.channel.value < 0) {
      report(here, block.position, "make chan 0 or more, even in a block without peers",
             fmt::format("{} is on channel {}", name(), block.channel), true);
    } else if (schedule_.channels && block.channel.value >= *schedule_.channels) {
      report(here, block.position, "raise nchannels: a channel past it is never connected",
             fmt::format("{} is on channel {}, but nchannels is {}", name(), block.channel, *schedule_.channels), true);
    }
    StepRef ref{gpu.rank, block.id};
    for (const Step& step : block.steps) {
      const Effects effects = effects_of(step.type);
      const bool cannot_send = effects.sends && !block.send_peer;
      if (cannot_send || (effects.receives && !block.receive_peer)) {
        report(Occurrence::at(ref), step.position, "give the block that peer, or move the step to a block that has it",
               fmt::format("{} has the type {}, but its block has {}=\"-1\"", step_text(ref),
                           step_type_names[step.type], cannot_send ? "send" : "recv"));
      }
      ++ref.step;
    }
  }

  const Schedule& schedule_;
  Findings& findings_;
  bool has_meaning_ = true;
};

Finding explain_out_of_bounds(const Schedule& schedule, const Layout& layout, StepRef ref, Operand operand,
                              const char* verb) {
  const std::string chunks = operand_text(operand, schedule.step(ref).count);
  return {
      .message = fmt::format("rank {} {} {}, but its {} has {}", ref.rank, verb, chunks, buffer_words[operand.buffer],
                             counted(static_cast<std::uint64_t>(layout.size(ref.rank, operand.buffer)), "chunk")),
      .advice = operand.buffer == Buffer::scratch
                    ? "correct the offset or cnt, or raise s_chunks"
                    : fmt::format("correct the buffer, offset or cnt, or nchunksperloop (now {}), which alone sets "
                                  "the sizes of input and output",
                                  schedule.chunks_per_loop),
      .steps = {shown(schedule, ref, fmt::format("{} {}", verb, chunks))}};
}

}  // namespace

bool check_structure(const Schedule& schedule, Findings& findings) {
  return StructureCheck(schedule, findings).run();
}

bool check_bounds(const Schedule& schedule, const Layout& layout, Findings& findings) {
  bool in_bounds = true;
  for_each_step(schedule, [&](StepRef ref, const Step& step) {
    const auto check = [&](Operand operand, const char* verb) {
      if (layout.contains(ref.rank, operand, step.count)) return;
      in_bounds = false;
      findings.add(Kind::out_of_bounds, buffer_names[operand.buffer], Occurrence::at(ref),
                   [&] { return explain_out_of_bounds(schedule, layout, ref, operand, verb); });
    };
    if (step.effects().reads_src) check(step.src, "reads");
    if (step.effects().writes_dst) check(step.dst, "writes");
  });
  return in_bounds;
}

}  // namespace chunkproof::msccl
