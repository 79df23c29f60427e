#include "formats/msccl/editing/cures/holes.hpp"

#include <algorithm>
#include <ranges>

#include "support/time_limit.hpp"

namespace chunkproof::msccl {
namespace {

constexpr std::size_t most_fillings = 3;

/// A step that mends the outputs that it reaches, with their share of the error.
struct Filling {
  Step step;
  std::uint64_t mended = 0;
};

/// Finds the operands of a step that stores and passes messages as `whole` says, at the moment `here`. It loads on
/// `source_rank` at the moment `there`, which differ from its own only for a whole transfer.
class OperandSolver {
 public:
  OperandSolver(const Screening& screening, const Layout& layout, const WholeStep& whole, const Moment& here,
                Rank source_rank, const Moment& there)
      : screening_(screening), layout_(layout), whole_(whole), here_(here), source_rank_(source_rank), there_(there) {}

  /// Those that mend all of `error` come first.
  std::vector<Filling> solve(std::uint64_t error) {
    const std::vector<Operand> sources = chunks_of(source_rank_);
    std::vector<Operand> targets = chunks_of(whole_.ref.rank);
    std::erase_if(targets, [&](Operand chunk) { return !here_.destinies[cell(chunk)].is_all_wrong(); });
    screening_.sink.count_dry_runs(sources.size() * targets.size() / (4 * here_.marks.size()));
    if (screening_.sink.is_over()) return {};
    const std::vector<Operand> unused(1);
    // Of two that fit, the one that also stores mends more.
    for (const StepType type : {StepType::cpy, StepType::re, StepType::s, StepType::r, StepType::rrc, StepType::rcs,
                                StepType::rrcs, StepType::rrs}) {
      const Effects effects = effects_of(type);
      if (effects.sends != whole_.effects.sends || effects.receives != whole_.effects.receives) continue;
      for (const Operand dst : effects.writes_dst ? targets : unused) {
        for (const Operand src : effects.reads_src ? sources : unused)
          try_step({.type = type, .src = effects.reads_src ? src : dst, .dst = effects.writes_dst ? dst : src});
        tick(sources.size());
      }
    }
    std::ranges::stable_sort(found_, std::greater(),
                             [&](const Filling& one) { return std::pair(one.mended == error, one.step.count); });
    found_.resize(std::min(found_.size(), most_fillings));
    return std::move(found_);
  }

 private:
  std::size_t cell(Operand chunk) const { return layout_.cell(whole_.ref.rank, chunk).index(); }

  /// In place, a cell goes by the names that the rank declares.
  std::vector<Operand> chunks_of(Rank rank) const {
    const Gpu& gpu = screening_.schedule.gpus[rank.index()];
    const bool declares_any = gpu.input_chunks > 0 || gpu.output_chunks > 0;
    std::vector<Operand> chunks;
    for (const Buffer buffer : {Buffer::output, Buffer::input, Buffer::scratch}) {
      if (declares_any && !is_declared(gpu, {buffer, 0}, {Buffer::scratch})) continue;
      for (Operand chunk{buffer, 0}; layout_.contains(rank, chunk); ++chunk.offset) chunks.push_back(chunk);
    }
    return chunks;
  }

  /// The error that a lane takes away, if that is all the error of the outputs that it reaches.
  std::optional<std::uint64_t> mended_by(const Step& step, std::int32_t lane) const {
    const Effects effects = effects_of(step.type);
    if ((effects.reads_src && !layout_.contains(source_rank_, step.src + lane)) ||
        (effects.writes_dst && !layout_.contains(whole_.ref.rank, step.dst + lane)))
      return std::nullopt;
    const std::uint64_t old = effects.writes_dst ? here_.marks[cell(step.dst + lane)] : 0;
    // The blank has passed on just this.
    const std::uint64_t received = effects.receives ? here_.marks[layout_.cell_count() + whole_.received + lane] : 0;
    std::uint64_t sum = received + (effects.reads_dst ? old : 0);
    if (effects.reads_src) sum += there_.marks[layout_.cell(source_rank_, step.src + lane).index()];
    const Destiny sent = effects.sends ? here_.destinies[layout_.cell_count() + whole_.sent + lane] : Destiny();
    const Destiny stored = effects.writes_dst ? here_.destinies[cell(step.dst + lane)] : Destiny();
    if ((sum - received) * sent.weight + sent.error != 0 || (sum - old) * stored.weight + stored.error != 0)
      return std::nullopt;
    return sent.error + stored.error;
  }

  /// A step without a message takes all the chunks in a row that help.
  void try_step(Step step) {
    constexpr std::size_t most_kept = 256;
    const bool has_count = whole_.lanes > 0;
    Filling filling;
    for (step.count = 0; !has_count || step.count < whole_.lanes; ++step.count) {
      const std::optional<std::uint64_t> mended = mended_by(step, step.count);
      if (!mended && has_count) return;
      if (!mended || (!has_count && *mended == 0)) break;
      if (!has_count && step.count == 0 && mended_by(step, -1).value_or(0) != 0) return;
      filling.mended += *mended;
    }
    if (step.count == 0 || found_.size() == most_kept) return;
    filling.step = step;
    found_.push_back(filling);
  }

  const Screening& screening_;
  const Layout& layout_;
  const WholeStep& whole_;
  const Moment& here_;
  Rank source_rank_;
  const Moment& there_;
  std::vector<Filling> found_;
};

/// A schedule with blanks in its holes, and its run.
class BlankRun {
 public:
  BlankRun(const Screening& screening, const std::vector<Hole>& holes)
      : screening_(screening), variant_(screening.schedule) {
    for (const Hole& hole : holes) {
      insert_step(variant_, hole.place, hole.blank);
      blanks_.push_back(hole.place.at);
    }
    graph_ = screening.step_graph_of(variant_, blanks_);
    if (graph_) marks_ = screening.wrong_placement(*graph_);
  }

  bool is_right_as_it_is() const { return graph_ && marks_ == nullptr; }

  /// Visits the blanks, the last first.
  void rewind(const std::function<void(const Rewind&, const Layout&)>& visit) const {
    if (marks_ == nullptr) return;
    screening_.sink.count_dry_runs(Screening::cost_of_rewind);
    const std::set<StepRef> blanks(blanks_.begin(), blanks_.end());
    std::size_t left = blanks.size();
    for (Rewind rewind(*marks_, *graph_); left > 0 && rewind.step_back();) {
      if (!blanks.contains(rewind.whole().ref)) continue;
      visit(rewind, marks_->layout);
      --left;
    }
  }

  /// What `step` may have waited for in the hole at `at`, the likeliest first: a flag that nothing reads, nothing, or
  /// the last step of another block that touches its chunks.
  std::vector<std::optional<StepRef>> waits_for(StepRef at, const Step& step) const {
    constexpr std::size_t most_unread_flags = 3;
    std::set<Wait> read;
    for (const Block& block : variant_.gpus[at.rank.index()].blocks) {
      for (const Step& waiter : block.steps) {
        if (waiter.wait) read.insert(*waiter.wait);
      }
    }
    std::vector<std::optional<StepRef>> waits;
    std::optional<StepRef> last_conflict;
    const auto own = std::ranges::find(graph_->steps, at, &WholeStep::ref);
    for (const WholeStep& whole : std::views::reverse(std::span(graph_->steps.begin(), own))) {
      if (whole.ref.rank != at.rank || whole.ref.block == at.block) continue;
      const bool is_unread = variant_.step(whole.ref).publishes && !read.contains({whole.ref.block, whole.ref.step});
      if (is_unread && waits.size() < most_unread_flags) waits.emplace_back(whole.ref);
      if (!last_conflict && conflict(whole, whole.with(step))) last_conflict = whole.ref;
    }
    std::ranges::stable_partition(waits, [&](const std::optional<StepRef>& wait) { return wait == last_conflict; });
    // A step that follows a waiting nop must wait too, or the loaders refuse it.
    const bool follows_nop = at.step > 0 && variant_.step({at.rank, at.block, at.step - 1}).type == StepType::nop;
    const bool is_new = last_conflict && std::ranges::count(waits, last_conflict) == 0;
    if (is_new && follows_nop) waits.push_back(last_conflict);
    waits.emplace_back();
    if (is_new && !follows_nop) waits.push_back(last_conflict);
    return waits;
  }

 private:
  bool conflict(const WholeStep& one, const WholeStep& other) const {
    const Layout& layout = screening_.placements.front().layout;
    const auto overwrites = [&](const WholeStep& writer, const WholeStep& user) {
      const auto meets = [&](Operand operand) {
        if (!layout.contains(one.ref.rank, operand) || !layout.contains(one.ref.rank, writer.dst)) return false;
        const std::int64_t ahead =
            std::int64_t{layout.cell(one.ref.rank, operand).value} - layout.cell(one.ref.rank, writer.dst).value;
        return ahead < writer.lanes && -ahead < user.lanes;
      };
      return writer.effects.writes_dst &&
             ((user.effects.reads_src && meets(user.src)) || (user.effects.writes_dst && meets(user.dst)));
    };
    return overwrites(one, other) || overwrites(other, one);
  }

  const Screening& screening_;
  Schedule variant_;
  std::vector<StepRef> blanks_;
  std::optional<StepGraph> graph_;
  const Marks* marks_ = nullptr;
};

std::vector<Filling> fillings_at(const Screening& screening, const Rewind& rewind, const Layout& layout) {
  const WholeStep& whole = rewind.whole();
  return OperandSolver(screening, layout, whole, rewind.moment(), whole.ref.rank, rewind.moment())
      .solve(rewind.error());
}

/// Offers those of `fillings` that mend all.
Mended offer_whole(const Screening& screening, const std::vector<Filling>& fillings, std::uint64_t error,
                   const std::function<void(const Step&)>& offer) {
  for (const Filling& filling : fillings) {
    if (filling.mended == error && !screening.sink.has_cure()) offer(filling.step);
  }
  if (fillings.empty()) return Mended::none;
  return fillings.front().mended == error ? Mended::all : Mended::some;
}

}  // namespace

Mended fill_hole(const Screening& screening, const Hole& hole) {
  const BlankRun run(screening, {hole});
  const auto offer = [&](const Step& step) {
    for (const std::optional<StepRef> awaited : run.waits_for(hole.place.at, step)) {
      if (screening.sink.has_cure()) return;
      screening.sink.offer(step.lanes() > 0 || awaited ? add_step(screening.schedule, hole.place, step, awaited)
                                                       : lower_waits(hole.place.at));
    }
  };
  // Then a nop is missing, and the waits still count it.
  if (run.is_right_as_it_is() && hole.blank.lanes() == 0 && hole.place.renumbering == Renumbering::none) {
    offer({.dst = {Buffer::output, -1}, .count = 0});
    return Mended::all;
  }
  Mended mended = Mended::none;
  run.rewind([&](const Rewind& rewind, const Layout& layout) {
    mended = offer_whole(screening, fillings_at(screening, rewind, layout), rewind.error(), offer);
  });
  return mended;
}

Mended fill_with_transfer(const Screening& screening, const Insertion& send, const Insertion& receive) {
  const BlankRun run(screening, {{send, {.type = StepType::s}}, {receive, {.type = StepType::r}}});
  // To the solver a transfer is a cpy or re from another rank.
  const auto offer = [&](const Step& local) {
    Step sending = local;
    Step receiving = local;
    sending.type = StepType::s;
    receiving.type = local.type == StepType::cpy ? StepType::r : StepType::rrc;
    if (receiving.type == StepType::rrc) receiving.src = local.dst;
    for (const std::optional<StepRef> before_send : run.waits_for(send.at, sending)) {
      for (const std::optional<StepRef> before_receive : run.waits_for(receive.at, receiving)) {
        if (screening.sink.has_cure()) return;
        screening.sink.offer(together({add_step(screening.schedule, send, sending, before_send),
                                       add_step(screening.schedule, receive, receiving, before_receive)}));
      }
    }
  };
  Moment at_receive;
  Mended mended = Mended::none;
  run.rewind([&](const Rewind& rewind, const Layout& layout) {
    if (rewind.whole().ref == receive.at) {
      at_receive = rewind.moment();
      return;
    }
    // Where the counts of the two ends differ, the blanks need not meet.
    if (at_receive.marks.empty()) return;
    const WholeStep whole{receive.at};
    OperandSolver solver(screening, layout, whole, at_receive, send.at.rank, rewind.moment());
    mended = offer_whole(screening, solver.solve(rewind.error()), rewind.error(), offer);
  });
  return mended;
}

void fill_holes(const Screening& screening, const std::vector<Hole>& holes) {
  const BlankRun run(screening, holes);
  std::map<StepRef, Step> steps;
  run.rewind([&](const Rewind& rewind, const Layout& layout) {
    const std::vector<Filling> fillings = fillings_at(screening, rewind, layout);
    if (!fillings.empty()) steps[rewind.whole().ref] = fillings.front().step;
  });
  if (steps.size() < 2 || 2 * steps.size() <= holes.size()) return;
  std::vector<Edit> edits;
  for (const Hole& hole : holes) {
    const auto step = steps.find(hole.place.at);
    if (step == steps.end()) continue;
    // A block that gets a step too has other numbers, so a wait for it is left to a later round.
    std::optional<StepRef> awaited = run.waits_for(step->first, step->second).front();
    const auto is_in_its_block = [&](const Hole& other) {
      return other.place.at.rank == awaited->rank && other.place.at.block == awaited->block;
    };
    if (awaited && std::ranges::any_of(holes, is_in_its_block)) awaited.reset();
    edits.push_back(add_step(screening.schedule, hole.place, step->second, awaited));
  }
  screening.sink.offer(together(std::move(edits)));
}

}  // namespace chunkproof::msccl
