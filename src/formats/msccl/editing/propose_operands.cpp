// Remedies for wrong values: other operands, and other types with the same messages.
#include <algorithm>

#include "formats/msccl/editing/dry_run.hpp"
#include "formats/msccl/editing/edits.hpp"

namespace chunkproof::msccl {
namespace {

constexpr std::array all_buffers{Buffer::input, Buffer::output, Buffer::scratch};
constexpr std::size_t most_suspects = 32;
constexpr std::int32_t most_chunks_tried = 512;
constexpr std::size_t most_partial_cures = 200;

std::vector<Operand Step::*> used_operands(const Step& step) {
  std::vector<Operand Step::*> operands;
  if (step.effects().reads_src) operands.push_back(&Step::src);
  if (step.effects().writes_dst) operands.push_back(&Step::dst);
  return operands;
}

class OperandProposer {
 public:
  OperandProposer(const Schedule& schedule, std::span<const Case> cases, const RacingSteps& races, RemedySink& sink)
      : schedule_(schedule),
        layout_(cases.front().instance->layout()),
        must_keep_input_(cases.back().instance->layout().placement() == Placement::out_of_place),
        sink_(sink),
        dry_run_(schedule, cases),
        before_(dry_run_.play()) {
    for (const auto& [one, other] : races) racing_.insert({one, other});
  }

  void propose(std::vector<StepRef> suspects) {
    suspects.insert(suspects.end(), racing_.begin(), racing_.end());
    std::set<StepRef> seen;
    std::erase_if(suspects, [&](StepRef step) { return !seen.insert(step).second; });
    std::set<Rank> suspect_ranks;
    for (const StepRef ref : suspects) {
      screen_nearby(ref);
      suspect_ranks.insert(ref.rank);
    }
    // A store that misses its chunk is in no output's story.
    for (const bool is_near : {true, false}) {
      for_each_step(schedule_, [&](StepRef ref, const Step& /*step*/) {
        if (before_.distance > 0 && suspect_ranks.contains(ref.rank) == is_near) screen_nearby(ref);
      });
    }
    for (std::size_t index = 0; index < std::min(suspects.size(), most_suspects); ++index)
      screen_everywhere(suspects[index]);

    std::ranges::stable_sort(partial_cures_, {}, &Cure::distance);
    partial_cures_.resize(std::min(partial_cures_.size(), most_partial_cures));
    for (const Cure& cure : partial_cures_) sink_.offer(rewrite_step(schedule_, cure.ref, cure.changed));
  }

 private:
  struct Cure {
    StepRef ref;
    Step changed;
    std::uint64_t distance = 0;
  };

  bool is_allowed(StepRef ref, const Step& changed) const {
    const Step& step = schedule_.step(ref);
    const auto writes_input = [](const Step& one) {
      return one.effects().writes_dst && one.dst.buffer == Buffer::input;
    };
    if (writes_input(changed) && !writes_input(step) && must_keep_input_) return false;
    return changed.effects().sends == step.effects().sends && changed.effects().receives == step.effects().receives &&
           std::ranges::all_of(used_operands(changed), [&](auto operand) {
             return layout_.contains(ref.rank, changed.*operand, changed.count);
           });
  }

  void screen(StepRef ref, const Step& changed) {
    if (sink_.is_over() || !is_allowed(ref, changed)) return;
    sink_.count_dry_runs(1);
    const std::uint64_t distance = dry_run_.play(ref, changed).distance;
    // Where the sums are already right in this run, only a racing step can be at fault.
    if (distance == 0 && (before_.distance > 0 || racing_.contains(ref))) {
      sink_.offer(rewrite_step(schedule_, ref, changed));
    } else if (distance < before_.distance) {
      partial_cures_.push_back({ref, changed, distance});
    }
  }

  void screen_nearby(StepRef ref) {
    if (!screened_.insert(ref).second || schedule_.step(ref).lanes() == 0) return;
    for (const Step& changed : with_nearby_operands(schedule_.gpus[ref.rank.index()], schedule_.step(ref)))
      screen(ref, changed);
    for (const Step& changed : with_other_types(schedule_.step(ref))) screen(ref, changed);
  }

  void screen_everywhere(StepRef ref) {
    for (const auto operand : used_operands(schedule_.step(ref))) {
      Step changed = schedule_.step(ref);
      for (const Buffer buffer : all_buffers) {
        for (std::int32_t offset = 0; offset < std::min(layout_.size(ref.rank, buffer), most_chunks_tried); ++offset) {
          changed.*operand = {buffer, offset};
          if (is_declared(schedule_.gpus[ref.rank.index()], changed.*operand, schedule_.step(ref).*operand))
            screen(ref, changed);
        }
      }
    }
  }

  const Schedule& schedule_;
  const Layout& layout_;
  bool must_keep_input_;
  RemedySink& sink_;
  DryRun dry_run_;
  DryRunOutcome before_;
  std::set<StepRef> racing_;
  std::set<StepRef> screened_;
  std::vector<Cure> partial_cures_;
};

}  // namespace

bool is_declared(const Gpu& gpu, Operand place, Operand before) {
  const std::int32_t size = place.buffer == Buffer::input    ? gpu.input_chunks
                            : place.buffer == Buffer::output ? gpu.output_chunks
                                                             : gpu.scratch_chunks;
  return place.buffer == before.buffer || place.offset < size;
}

std::vector<Step> with_other_types(const Step& step) {
  std::vector<Step> steps;
  for (const StepType type : moving_types) {
    if (type != step.type && step.count > 0) steps.emplace_back(step).type = type;
  }
  // An operand that the old type ignores often holds the peer's location.
  const Effects before = step.effects();
  for (std::size_t index = 0, count = steps.size(); index < count && step.src != step.dst; ++index) {
    const Step typed = steps[index];
    if (typed.effects().reads_src && !before.reads_src) steps.emplace_back(typed).src = step.dst;
    if (typed.effects().writes_dst && !before.writes_dst) steps.emplace_back(typed).dst = step.src;
  }
  return steps;
}

std::vector<Step> with_nearby_operands(const Gpu& gpu, const Step& step) {
  std::vector<Step> steps;
  for (const auto operand : used_operands(step)) {
    const Operand own = step.*operand;
    std::vector<Operand> places;
    for (const std::int64_t shift : {1, -1, step.count, -step.count}) {
      const std::int64_t offset = own.offset + shift;
      if (offset >= 0 && offset <= std::numeric_limits<std::int32_t>::max())
        places.push_back({own.buffer, static_cast<std::int32_t>(offset)});
    }
    places.insert(places.end(), {step.src, step.dst, {own.buffer, 0}});
    for (const Buffer buffer : all_buffers) places.push_back({buffer, own.offset});
    std::set<Operand> seen{own};
    for (const Operand place : places) {
      if (is_declared(gpu, place, own) && seen.insert(place).second) steps.emplace_back(step).*operand = place;
    }
  }
  return steps;
}

void ScheduleEditor::remedy_values(std::span<const Case> cases, const std::vector<StepRef>& suspects,
                                   const RacingSteps& races, RemedySink& sink) const {
  OperandProposer(schedule_, cases, races, sink).propose(suspects);
}

}  // namespace chunkproof::msccl
