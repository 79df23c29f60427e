#include "formats/msccl/loader_rules.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "core/layout.hpp"

namespace chunkproof::msccl {
namespace {

constexpr std::size_t most_elements = 4095;
constexpr std::size_t most_children = 1024;

/// msccl cuts a larger nthreads down to this.
constexpr std::int32_t most_simple_threads = 512;

constexpr std::string_view plain_spelling =
    "write it as a compiler would: plain ASCII with no declaration, only spaces between attributes, each attribute "
    "present and as name=\"value\", and i, o or s for each buffer";

std::vector<std::string> collectives_of(Runtime runtime) {
  std::vector<std::string> names{"allreduce", "reduce", "broadcast", "allgather", "alltoall"};
  if (runtime == Runtime::msccl) {
    names.insert(names.end(), {"reduce_scatter", "custom"});
  } else {
    names.insert(names.end(), {"reducescatter", "gather", "scatter", "send", "recv", "alltoallv"});
  }
  return names;
}

bool knows_collective(Runtime runtime, std::string_view spelling) {
  return std::ranges::count(collectives_of(runtime), spelling) > 0;
}

std::string advice_on_collective(Runtime runtime, std::string_view spelling) {
  const std::vector<std::string> names = collectives_of(runtime);
  const std::optional<Collective> meant = collective_named(spelling);
  const auto same = std::ranges::find(names, meant, collective_named);
  if (meant && same != names.end())
    return fmt::format("set coll to {}, as {} spells it", *same, runtime_names[runtime]);
  return "set coll to " + listed(names, "or");
}

class Loader {
 public:
  Loader(const Schedule& schedule, Runtime runtime)
      : schedule_(schedule), runtime_(runtime), limits_(limits_of(runtime)) {}

  std::vector<Refusal> load() && {
    for (const Oddity& oddity : schedule_.oddities) {
      if (oddity.effect == Oddity::Effect::refused)
        refusals_.push_back(
            {oddity.what, oddity.what, oddity.line, {}, std::string(plain_spelling), false, oddity.ranks});
    }
    load_header();
    const std::vector<BufferSizes> real = runtime_ == Runtime::msccl && knows_collective(runtime_, schedule_.collective)
                                              ? buffer_sizes(schedule_, collective_named(schedule_.collective), Rank(0))
                                              : std::vector<BufferSizes>();
    for (const Gpu& gpu : schedule_.gpus) {
      rank_ = gpu.rank;
      line_ = gpu.position.line;
      if (!real.empty()) load_declared_sizes(gpu, real[gpu.rank.index()]);
      load_gpu(gpu);
    }
    rank_.reset();
    if (runtime_ == Runtime::msccl) allocate_scratch();
    return std::move(refusals_);
  }

 private:
  /// The format string doubles as the rule's name.
  template <class... Values>
  Refusal& refuse(std::string_view advice, std::string_view rule, const Values&... values) {
    auto refusal = std::ranges::find(refusals_, rule, &Refusal::rule);
    if (refusal == refusals_.end()) {
      refusal = refusals_.insert(
          refusal, {std::string(rule), fmt::format(fmt::runtime(rule), values...), line_, step_, std::string(advice)});
    } else if (refusal->ranks.empty()) {
      return *refusal;
    }
    if (rank_) refusal->ranks.insert(refusal->ranks.end(), *rank_);
    return *refusal;
  }

  /// msccl does that when it makes the communicator, for the largest call of the range.
  void allocate_scratch() {
    const Gpu& gpu = *std::ranges::max_element(schedule_.gpus, {}, &Gpu::scratch_chunks);
    if (gpu.scratch_chunks == 0 || schedule_.chunks_per_loop <= 0) return;
    const std::uint64_t most = largest_buffer_bytes * schedule_.chunks_per_loop / gpu.scratch_chunks;
    if (schedule_.max_bytes.value_or(default_max_bytes) <= most) return;
    line_ = schedule_.position.line;
    refuse("lower maxBytes to the largest call that is made",
           "to start with scratch for maxBytes=\"{}\", which is more than a GPU holds",
           schedule_.max_bytes.value_or(default_max_bytes));
  }

  void load_header() {
    line_ = schedule_.position.line;
    if (!schedule_.collective.empty() && !knows_collective(runtime_, schedule_.collective)) {
      refuse(advice_on_collective(runtime_, schedule_.collective), "coll={}", in_quotes(schedule_.collective));
    }
    const std::uint64_t least = schedule_.min_bytes.value_or(0);
    const std::uint64_t most = schedule_.max_bytes.value_or(default_max_bytes);
    if (runtime_ == Runtime::msccl) {
      if (!schedule_.name) refuse("add a name; any will do", "<algo> without the attribute name");
      load_thread_count(schedule_.threads.value_or(0));
      if (least > most) refuse(fmt::format("set maxBytes to {} or more", least), "a minBytes above maxBytes");
      if (schedule_.channels > limits_.channels)
        refuse(fmt::format("keep nchannels at {} or less", limits_.channels), "an nchannels above {}", limits_.channels)
            .is_silent = true;
    } else {
      std::vector<std::string> missing;
      std::vector<std::string> wanted;
      const auto need = [&](bool is_there, const char* name, std::uint64_t value) {
        if (is_there) return;
        missing.emplace_back(name);
        wanted.push_back(fmt::format("{} to {}", name, value));
      };
      need(schedule_.out_of_place.has_value(), "outofplace", schedule_.in_place.value_or(false) ? 0 : 1);
      need(schedule_.min_bytes.has_value(), "minBytes", least);
      need(schedule_.max_bytes.has_value(), "maxBytes", most);
      if (!missing.empty()) refuse("set " + listed(wanted), "<algo> without {}", listed(missing));
      if (schedule_.channels > limits_.channels) refuse_channels();
    }
    if (schedule_.gpus.size() > most_children) refuse("use fewer ranks", "more than {} <gpu> elements", most_children);
  }

  void refuse_channels() {
    refuse(fmt::format("keep nchannels at {} or less, and each chan below that", limits_.channels),
           "more than {} channels", limits_.channels);
  }

  void refuse_steps() {
    refuse(fmt::format("spread the steps over more blocks and channels, and keep each s below {}",
                       limits_.steps_per_block),
           "more than {} steps in a block", limits_.steps_per_block);
  }

  /// Under Simple a call fails unless the threads share a message evenly, and its size is a power of two.
  void load_thread_count(std::int32_t threads) {
    const std::string advice = fmt::format("set nthreads to {}, or remove it",
                                           std::bit_floor(static_cast<std::uint32_t>(std::max(threads, warp_size))));
    if (threads % warp_size != 0) {
      refuse(advice, "an nthreads that is no multiple of {}", warp_size);
    } else if (schedule_.protocol == Protocol::simple && threads > 0 && threads < most_simple_threads &&
               !std::has_single_bit(static_cast<std::uint32_t>(threads))) {
      refuse(advice, "every call with nthreads=\"{}\", which under Simple must be a power of two", threads);
    }
  }

  void load_declared_sizes(const Gpu& gpu, const BufferSizes& real) {
    if (gpu.input_chunks != 0 && gpu.input_chunks != real.input)
      refuse(fmt::format("set i_chunks to {}", real.input), "i_chunks=\"{}\" where the input has {}", gpu.input_chunks,
             real.input);
    if (gpu.output_chunks != 0 && gpu.output_chunks != real.output)
      refuse(fmt::format("set o_chunks to {}", real.output), "o_chunks=\"{}\" where the output has {}",
             gpu.output_chunks, real.output);
  }

  /// Every block that declares a peer takes an entry, and the loaders look for room only in one that uses it.
  void count_peer(bool is_declared, bool is_used, int& count) {
    if (!is_declared || ++count <= most_peers_per_channel) return;
    if (is_used) {
      refuse("spread the blocks over more channels", "more than {} sending or receiving blocks on one channel",
             most_peers_per_channel);
    } else {
      refuse("set the peers that a block does not use to -1",
             "more than {} blocks with a peer on one channel, idle ones included", most_peers_per_channel)
          .is_silent = true;
    }
  }

  void load_gpu(const Gpu& gpu) {
    std::size_t elements = 1 + schedule_.gpus.size() + gpu.blocks.size();
    std::map<Channel, int> senders;
    std::map<Channel, int> receivers;
    for (const Block& block : gpu.blocks) {
      elements += block.steps.size();
      const Effects used = load_steps(gpu, block);
      line_ = block.position.line;
      if (block.steps.size() > limits_.steps_per_block) refuse_steps();
      if (block.channel.value >= limits_.channels) refuse_channels();
      count_peer(block.send_peer.has_value(), used.sends, senders[block.channel]);
      count_peer(block.receive_peer.has_value(), used.receives, receivers[block.channel]);
    }
    line_ = gpu.position.line;
    if (static_cast<std::size_t>(gpu.highest_step_label) >= limits_.steps_per_block) refuse_steps();
    if (gpu.blocks.size() > limits_.blocks_per_rank)
      refuse("use fewer instances, or merge blocks", "more than {} blocks on a rank", limits_.blocks_per_rank);
    if (elements > most_elements) refuse("use fewer instances", "more than {} elements for one rank", most_elements);
  }

  Effects load_steps(const Gpu& gpu, const Block& block) {
    Effects used;
    const Step* previous = nullptr;
    bool nop_waits = false;
    for (const Step& step : block.steps) {
      step_ = StepRef{gpu.rank, block.id, static_cast<std::int32_t>(&step - block.steps.data())};
      line_ = step.position.line;
      if (step.type == StepType::nop) {
        nop_waits = nop_waits || step.wait;
        continue;
      }
      if (previous == nullptr || !continues_chain(*previous, step)) {
        if (nop_waits && !step.wait)
          refuse("give it the wait of the nop before it, and remove that nop",
                 "a step without a wait of its own after a nop that waits");
        nop_waits = false;
      }
      load_instruction(gpu, step);
      used.sends = used.sends || effects_of(step.type).sends;
      used.receives = used.receives || effects_of(step.type).receives;
      previous = &step;
    }
    step_.reset();
    return used;
  }

  void load_instruction(const Gpu& gpu, const Step& step) {
    const Effects effects = effects_of(step.type);
    if (step.count > largest_split)
      refuse("split the step, and its partner likewise", "cnt=\"{}\", which is above {}", step.count, largest_split);
    if (step.type == StepType::ra && runtime_ != Runtime::msccl) refuse("use re or rrc", "the step type ra");
    if (runtime_ == Runtime::rccl && effects.receives && step.type != StepType::r) {
      refuse("use only s, r, cpy, re and nop, as instr_fusion=False and reductions through scratch do",
             "to launch fused steps such as {}", step_type_names[step.type]);
    }
    if (step.type == StepType::rrc) return;
    if (effects.reads_src) load_offset(gpu, step.src);
    if (effects.writes_dst) load_offset(gpu, step.dst);
  }

  void load_offset(const Gpu& gpu, Operand operand) {
    const std::array declared{gpu.input_chunks, gpu.output_chunks, gpu.scratch_chunks};
    const std::int32_t size = declared[static_cast<std::size_t>(operand.buffer)];
    if (operand.offset < -1 || operand.offset >= size) {
      refuse(
          fmt::format("set {}_chunks to at least {}", buffer_names[operand.buffer], std::int64_t{operand.offset} + 1),
          "{} on a rank that declares {}_chunks=\"{}\"", operand_text(operand), buffer_names[operand.buffer], size);
    }
  }

  const Schedule& schedule_;
  Runtime runtime_;
  RuntimeLimits limits_;
  std::optional<Rank> rank_;
  std::uint32_t line_ = 0;
  std::optional<StepRef> step_;
  std::vector<Refusal> refusals_;
};

}  // namespace

std::vector<Refusal> refusals(const Schedule& schedule, Runtime runtime) {
  return Loader(schedule, runtime).load();
}

bool continues_chain(const Step& previous, const Step& next) {
  return previous.type == StepType::re && next.type == StepType::re && !previous.publishes && !next.wait &&
         !next.refuses_merge && previous.dst == next.dst && previous.src.buffer == next.src.buffer;
}

}  // namespace chunkproof::msccl
