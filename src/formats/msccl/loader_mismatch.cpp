#include <algorithm>
#include <limits>
#include <utility>

#include "formats/msccl/loader_rules.hpp"
#include "formats/msccl/runtime.hpp"
#include "formats/msccl/text_rules.hpp"
#include "support/lists.hpp"

namespace chunkproof::msccl {
namespace {

constexpr std::size_t chain_capacity = 16;

/// A value that a block's flag takes, and the step after which it does.
struct Publication {
  std::int32_t counter = 0;
  std::int32_t step = 0;
};

struct Flags {
  std::vector<Publication> plain;
  std::vector<Publication> loaded;
};

std::optional<std::int32_t> step_that_ends(const std::vector<Publication>& publications, std::int32_t awaited) {
  const auto found = std::ranges::lower_bound(publications, awaited, {}, &Publication::counter);
  return found == publications.end() ? std::nullopt : std::optional(found->step);
}

class Comparison {
 public:
  Comparison(const Schedule& schedule, const std::vector<Layout>& layouts, const Runtimes& runtimes, Findings& findings)
      : schedule_(schedule), layouts_(layouts), runtimes_(runtimes), findings_(findings) {}

  void compare(const Gpu& gpu) {
    const auto flags = transformed(gpu.blocks, [&](const Block& block) { return load_block(gpu.rank, block); });
    for (const Block& block : gpu.blocks) {
      StepRef ref{gpu.rank, block.id};
      for (const Step& step : block.steps) {
        compare_fields(ref, step);
        if (step.wait && step.wait->block.index() < flags.size()) compare_wait(ref, flags[step.wait->block.index()]);
        ++ref.step;
      }
    }
  }

 private:
  void report(StepRef ref, std::string_view message, std::string_view advice, const std::string& what,
              std::optional<ShownStep> before = std::nullopt, const std::vector<Runtime>& affected = {}) {
    findings_.add(Kind::loader_mismatch, message, Occurrence::at(ref), [&] {
      Finding finding{.message = std::string(message), .advice = std::string(advice)};
      if (before) finding.steps.push_back(*before);
      finding.steps.push_back(shown(schedule_, ref, what));
      if (!affected.empty())
        runtimes_.offer_way_out(finding, [&](Runtime runtime) { return std::ranges::count(affected, runtime) > 0; });
      return finding;
    });
  }

  /// For a mismatch of some runtimes only.
  void report_on(const std::vector<Runtime>& affected, StepRef ref, std::string_view message, std::string_view advice,
                 const std::string& what) {
    if (std::ranges::any_of(affected, [&](Runtime runtime) { return runtimes_.may_have(runtime); }))
      report(ref, message, advice, what, std::nullopt, affected);
  }

  Flags load_block(Rank rank, const Block& block) {
    Flags flags;
    std::vector<StepRef> waiting_nops;
    std::vector<StepRef> chain;
    std::int32_t counter = -1;
    std::size_t reductions = 0;
    bool chain_is_open = false;
    for (StepRef ref{rank, block.id}; ref.step < std::ssize(block.steps); ++ref.step) {
      const Step& step = schedule_.step(ref);
      if (step.publishes) flags.plain.push_back({ref.step, ref.step});
      if (step.type == StepType::nop) {
        if (step.wait) waiting_nops.push_back(ref);
        continue;
      }
      if (chain_is_open && continues_chain(schedule_.step(chain.back()), step)) {
        if (!waiting_nops.empty()) {
          report(waiting_nops.back(), "the loaders merge the re steps around a nop, which puts its wait after both",
                 "put the wait on the re step that follows the nop", "is waited for too late or never");
        }
        chain.push_back(ref);
        counter += step.count == 0 ? 0 : 1;
      } else {
        compare_chain(chain);
        chain.assign(1, ref);
        compare_wait_count(ref, waiting_nops);
        // After a nop that waits, a step that does not is refused, which is no mismatch.
        counter += static_cast<std::int32_t>(waiting_nops.size()) + 1;
        waiting_nops.clear();
      }
      // The loaders test their cap against the block's running total, not against the chain's length.
      chain_is_open = step.type == StepType::re && ++reductions != chain_capacity;
      if (step.publishes) flags.loaded.push_back({counter, ref.step});
    }
    compare_chain(chain);
    for (const StepRef nop : waiting_nops) {
      if (nop.step < (chain.empty() ? 0 : chain.back().step)) continue;
      report(nop, "the loaders drop a nop that ends its block, and the nop's wait with it",
             "remove the nop, or move its wait to the step that needs it", "never waits");
    }
    return flags;
  }

  /// msccl gives an instruction's k-th wait to its k-th thread, and has no loop for waits that are left over.
  void compare_wait_count(StepRef instruction, const std::vector<StepRef>& waiting_nops) {
    const std::int32_t asked = schedule_.threads.value_or(0);
    if (asked <= 0 || asked % warp_size != 0) return;
    // Simple adds a warp of its own.
    const std::size_t threads =
        static_cast<std::size_t>(asked) + (schedule_.protocol == Protocol::simple ? warp_size : 0);
    const std::size_t waits = waiting_nops.size() + (schedule_.step(instruction).wait ? 1 : 0);
    if (waits <= threads) return;
    report_on({Runtime::msccl}, threads < waiting_nops.size() ? waiting_nops[threads] : instruction,
              "msccl gives each wait before a step to one thread, and skips those for which nthreads leaves none",
              "raise nthreads, or remove it",
              fmt::format("does not wait: it has wait {} of {} in a row, and the block has {} threads", threads + 1,
                          waits, threads));
  }

  void compare_chain(const std::vector<StepRef>& chain) {
    if (chain.size() < 2) return;
    constexpr std::string_view cut = "set hasdep=\"1\" on a step of the run, which stops the merge after it";
    const Step& last = schedule_.step(chain.back());
    for (const StepRef ref : chain) {
      const Step& member = schedule_.step(ref);
      if (member.count != last.count) {
        report(chain.back(), "the loaders merge consecutive re steps into one, with the last step's cnt",
               "give the steps equal cnt, or set hasdep=\"1\" on the earlier one, which stops the merge",
               fmt::format("has the same dst, so its cnt={} applies to both", last.count),
               shown(schedule_, ref,
                     fmt::format("adds {} to {} with cnt={}", operand_text(member.src, member.count),
                                 operand_text(member.dst, member.count), member.count)));
      } else if (ref != chain.front() && member.count > 0 && reads_its_dst(ref.rank, member)) {
        report(ref, "the loaders merge consecutive re steps, so a later one reads dst as it was before the first", cut,
               fmt::format("reads the old {}", operand_text(member.src, member.count)));
      }
    }
    // Their list has 17 entries. Simple puts dst on it too, and then adds only 16.
    const std::size_t safe = schedule_.protocol == Protocol::simple ? chain_capacity - 1 : chain_capacity + 1;
    if (chain.size() > safe) {
      report_on({Runtime::msccl, Runtime::azure}, chain[safe],
                fmt::format("msccl and azure merge {} or more consecutive re steps and then drop operands", safe + 1),
                cut, fmt::format("is the {}th of {} merged steps; {} are safe", safe + 1, chain.size(), safe));
    }
  }

  bool reads_its_dst(Rank rank, const Step& step) const {
    return std::ranges::any_of(layouts_, [&](const Layout& layout) {
      return layout.contains(rank, step.src) && layout.contains(rank, step.dst) &&
             layout.cell(rank, step.src) == layout.cell(rank, step.dst);
    });
  }

  /// A flag counts tiles in units of the most steps, so step -1 of a tile is the last that the one before can have.
  void compare_wait_for_minus_one(StepRef ref, const Flags& flags) {
    std::vector<Runtime> affected;
    for (const Runtime runtime : {Runtime::msccl, Runtime::rccl, Runtime::azure}) {
      const std::optional<std::uint64_t> most = size_range(schedule_, std::nullopt, runtime).most;
      const bool has_two_tiles = !most || *most > tile_bytes(schedule_.protocol, runtime) * schedule_.chunks_per_loop;
      const auto last = static_cast<std::int32_t>(limits_of(runtime).steps_per_block) - 1;
      if (has_two_tiles && std::ranges::count(flags.loaded, last, &Publication::counter) > 0)
        affected.push_back(runtime);
    }
    if (affected.empty()) return;
    report_on(affected, ref,
              fmt::format("on {}, the awaited block's last step of the tile before ends a wait for step -1",
                          affected.front() == Runtime::msccl ? "msccl" : "rccl and azure"),
              "name the awaited step in deps", "has deps=-1, and from the second tile on does not wait");
  }

  void compare_wait(StepRef ref, const Flags& flags) {
    const Wait wait = *schedule_.step(ref).wait;
    if (wait.step == -1) compare_wait_for_minus_one(ref, flags);
    const std::optional<std::int32_t> plain = step_that_ends(flags.plain, wait.step);
    const std::optional<std::int32_t> loaded = step_that_ends(flags.loaded, wait.step);
    if (!plain || plain == loaded) return;
    report(ref, "the loaders count a block's steps differently, so a wait ends elsewhere than it says",
           "remove each nop that has no wait, and put no hasdep on a nop: the loaders count neither",
           loaded ? fmt::format("waits until step {} instead", *loaded) : "waits for ever instead",
           shown(schedule_, {ref.rank, wait.block, *plain}, "should end the wait"));
  }

  void compare_fields(StepRef ref, const Step& step) {
    if (step.type == StepType::ra) {
      report(ref, "msccl loads the step type ra, and the block then exits at it", "use re or rrc", "ends the block");
    }

    if (step.wait && step.wait->step < -1) {
      report(ref, "the loaders let a wait for a step below -1 end at once", "name the awaited step in deps",
             fmt::format("has deps={}", step.wait->step));
    }
  }

  const Schedule& schedule_;
  const std::vector<Layout>& layouts_;
  const Runtimes& runtimes_;
  Findings& findings_;
};

}  // namespace

void find_loader_mismatches(const Schedule& schedule, const std::vector<Layout>& layouts, const Runtimes& runtimes,
                            Findings& findings) {
  for (const Oddity& oddity : schedule.oddities) {
    if (oddity.effect != Oddity::Effect::misread) continue;
    findings.add(Kind::loader_mismatch, oddity.what, {}, [&] {
      return Finding{
          .message = oddity.what,
          .advice = "write it as a compiler would: the known attributes only, each as name=\"10\" after one space",
          .line = oddity.line};
    });
  }
  if (runtimes.may_have(Runtime::msccl) && schedule.collective == "alltoall" && schedule.name == "2D") {
    Finding finding{.kind = Kind::loader_mismatch,
                    .message = "msccl runs a built-in routine in place of an alltoall named \"2D\"",
                    .advice = "rename it",
                    .line = schedule.position.line};
    runtimes.offer_way_out(finding, [](Runtime runtime) { return runtime == Runtime::msccl; });
    findings.add(std::move(finding));
  }
  Comparison comparison(schedule, layouts, runtimes, findings);
  for (const Gpu& gpu : schedule.gpus) comparison.compare(gpu);
}

void find_narrow_fields(const Schedule& schedule, Findings& findings) {
  for_each_step(schedule, [&](StepRef ref, const Step& step) {
    const auto report = [&](const char* message, const char* advice, const std::string& what) {
      findings.add(Kind::loader_mismatch, message, Occurrence::at(ref), [&] {
        return Finding{.message = message, .advice = advice, .steps = {shown(schedule, ref, what)}};
      });
    };
    if (step.wait && step.wait->block.value > std::numeric_limits<std::int8_t>::max()) {
      report("the loaders keep depid in 8 bits, so no step can wait for a block above 127",
             "give the awaited blocks the lowest ids", fmt::format("has depid={}", step.wait->block));
    }
    const Effects effects = step.effects();
    for (const std::int32_t field :
         {effects.reads_src ? step.src.offset : 0, effects.writes_dst ? step.dst.offset : 0,
          step.wait ? step.wait->step : 0, effects.sends ? schedule.block(ref).send_peer->value : 0}) {
      if (std::in_range<std::int16_t>(field)) continue;
      report("the loaders keep offsets, deps and peers in 16 bits", "keep them at or below 32767",
             fmt::format("has {}, which they read as {}", field, static_cast<std::int16_t>(field)));
    }
  });
}

}  // namespace chunkproof::msccl
