#include "formats/mscclpp/every_caller/argument.hpp"

#include <algorithm>

#include "formats/mscclpp/every_caller/absent_packets.hpp"
#include "formats/mscclpp/every_caller/any_hang.hpp"
#include "formats/mscclpp/every_caller/call_order.hpp"
#include "formats/mscclpp/every_caller/positions.hpp"
#include "formats/mscclpp/every_caller/rings.hpp"
#include "formats/mscclpp/every_caller/size_questions.hpp"
#include "formats/mscclpp/unrolling/words.hpp"

namespace chunkproof::mscclpp {
namespace {

constexpr std::size_t most_classes = 5'000;
constexpr std::size_t most_moves_in_classes = 30'000'000;
constexpr std::size_t most_wrong_classes = 8;
constexpr std::size_t most_suspects_tried = 32;

CallSizes calls_of(std::int64_t chunk_bytes) {
  CallSizes calls(calls_checked, chunk_bytes);
  return calls;
}

/// Like conditions are one term, and enter once.
class Suspects {
 public:
  void add(const Condition& condition) {
    if (condition.is_constant() ? condition.holds() : terms_.insert(condition.truth.term).second)
      each_.push_back(condition);
  }
  const std::vector<Condition>& each() const { return each_; }

 private:
  std::set<TermId> terms_;
  std::vector<Condition> each_;
};

/// Each step returns whether to go on, which it does until a fault is shown.
class Argument {
 public:
  Argument(const Plan& plan, const PlanTask& task, Checker& checker,
           const std::function<bool(const Doubt&)>& shows_fault)
      : plan_(plan),
        task_(task),
        checker_(checker),
        shows_fault_(shows_fault),
        questions_(plan, task, checker),
        hangs_(plan, task, checker),
        needs_fences_(!checker.options.allowed.contains(Kind::weak_ordering)),
        calls_(plan, task.flows, task.launching, needs_fences_),
        rounds_(hangs_.survey()) {}

  void make() {
    if (check_shape() && check_windows() && check_packet_room() && check_classes() && check_hangs() && check_rings())
      check_calls();
  }

 private:
  bool doubt(std::string reason, CallSizes calls = {}, std::int64_t rounds = 0) {
    return !shows_fault_({std::move(reason), std::move(calls), rounds});
  }

  /// One question for each, which Z3 answers far sooner than one for all; and one that is harmless hides no other.
  bool try_each(const Suspects& suspects, const std::string& reason,
                const std::function<std::optional<CallSizes>(const Condition&)>& calls_for) {
    std::size_t tried = 0;
    return std::ranges::all_of(suspects.each(), [&](const Condition& suspect) {
      const std::optional<CallSizes> calls = tried < most_suspects_tried ? calls_for(suspect) : std::nullopt;
      if (!calls) return true;
      ++tried;
      return doubt(reason, *calls);
    });
  }

  bool doubt_if_possible(const std::string& fault, const Suspects& suspects) {
    return try_each(suspects, "at some sizes " + fault, [&](const Condition& condition) {
      const std::optional<std::int64_t> size =
          questions_.smallest_size("Is there a size at which " + fault + "?", condition);
      return size ? std::optional(calls_of(*size)) : std::nullopt;
    });
  }

  bool check_shape() {
    bool repeats_packets = false;
    bool has_unlike_halves = false;
    for_each_flow(plan_, task_.flows, [&](StepRef step, const PlanOp& op, const Flow& flow) {
      repeats_packets = repeats_packets || (op.is_in_loop && !op.has_window());
      flow.for_each_end([&](const FlowEnd& end, bool /*is_written*/) {
        if (end.buffer == Buffer::scratch) scratch_kinds_.insert(end.is_packets);
        if (end.buffer != Buffer::scratch || !plan_.alternates_scratch || task_.launching.is_replayed) return;
        halves_followed_.insert(end.follows_half);
        const auto chunks = [&](Rank rank) { return chunks_in_half(plan_, rank, task_.placement); };
        if (end.follows_half && !plan_.reuses_scratch && chunks(step.rank) != chunks(end.rank))
          has_unlike_halves = true;
      });
    });
    return (keeps_positions(plan_, task_.flows) || doubt("an operation slices operands of unequal sizes")) &&
           (!repeats_packets || doubt("a pipeline sends or polls the same packets in every round")) &&
           (!has_unlike_halves || doubt("ranks disagree on where the second half of a double scratch begins")) &&
           (rounds_.is_regular ||
            doubt("its pipelines do not post and take in step, or runs differ in which post ends which wait", {},
                  rounds_.longest_chain + 2));
  }

  bool check_windows() {
    checker_.begin("asking about all sizes");
    const bool may_split = may_split_words(plan_);
    const Amount size = questions_.chunk_bytes();
    Suspects splits;
    Suspects runs_past;
    // Most splits show in the first rounds, where the question is far easier.
    for (const Amount& round : {Amount(0), Amount(1), Amount(2), Amount(3), questions_.round()}) {
      if (!may_split && round.arithmetic == nullptr) continue;
      for_each_flow(plan_, task_.flows, [&](StepRef step, const PlanOp& op, const Flow& flow) {
        const Offsets offsets(plan_, step, size, round);
        const auto is_run = [&] { return op.has_window() ? round < rounds_of(op.loop, size) : known(true); };
        if (may_split) splits.add(is_run() && splits_words(op, flow, offsets));
        if (op.has_window() && round.arithmetic != nullptr) runs_past.add(is_run() && offsets.is_past_slice(flow));
      });
    }
    return doubt_if_possible("an operation splits a word", splits) &&
           doubt_if_possible("a pipeline runs past the end of a slice", runs_past);
  }

  /// Packets take twice the room, so plain data in the same bytes would mix positions. And plain data that any
  /// earlier call has left may pass for a packet.
  bool check_packet_room() {
    struct Spans {
      ScratchSpans plain, packets, plain_written, packets_read;
    };
    if (scratch_kinds_.size() < 2) return true;
    std::map<Rank, Spans> by_owner;
    for_each_flow(plan_, task_.flows, [&](StepRef step, const PlanOp& /*op*/, const Flow& flow) {
      flow.for_each_end([&](const FlowEnd& end, bool is_written) {
        if (end.buffer != Buffer::scratch) return;
        Spans& spans = by_owner[end.rank];
        const ScratchSpan span = span_of(plan_, step, flow, end);
        (end.is_packets ? spans.packets : spans.plain).insert(span);
        if (is_written != end.is_packets) (is_written ? spans.plain_written : spans.packets_read).insert(span);
      });
    });
    Suspects in_one_call;
    Suspects in_two_calls;
    for (const auto& [owner, spans] : by_owner) {
      if (spans.plain.empty() || spans.packets.empty()) continue;
      in_one_call.add(meet(spans.plain, spans.packets));
      for (const ScratchSpan& polled : spans.packets_read) in_two_calls.add(meet(spans.plain_written, {polled}));
    }
    if (!doubt_if_possible("plain data and packets share bytes of scratch", in_one_call)) return false;
    return try_each(in_two_calls, "plain data may lie where a later call polls", [&](const Condition& condition) {
      const auto sizes = questions_.small_sizes("Can a poll meet plain data of an earlier call?", condition);
      return sizes ? std::optional(CallSizes{sizes->chunk_bytes, sizes->chunk_bytes, sizes->later_chunk_bytes})
                   : std::nullopt;
    });
  }

  Condition meet(const ScratchSpans& earlier, const ScratchSpans& later) {
    return hold_byte(plan_, earlier, questions_.chunk_bytes(), questions_.byte()) &&
           hold_byte(plan_, later, questions_.later_chunk_bytes(), questions_.byte());
  }

  bool check_classes() {
    checker_.begin("checking each class of positions");
    // Calls in the second half differ from those in the first only if some accesses stay behind.
    const CallSizes one_byte_each(std::max<std::size_t>(1, halves_followed_.size()), 1);
    std::size_t classes = 0;
    std::size_t moves = 0;
    std::vector<Condition> wrong;
    std::vector<Condition> unfenced;

    questions_.cover_positions([&](const Amount& chunk_bytes, const Amount& byte) -> std::optional<Condition> {
      if (++classes > most_classes || moves > most_moves_in_classes || wrong.size() == most_wrong_classes) {
        has_all_classes_ = false;
        return std::nullopt;
      }
      const PositionClass positions(plan_, task_.flows, chunk_bytes, byte);
      const AbstractCall call(plan_, task_, positions.unroll(task_.addressing(plan_, one_byte_each)));
      moves += call.execution().moves.size();
      const bool is_unsettled = call.lowered && rounds_.uses_counters && !call.has_fixed_waits();
      has_unsettled_rounds_ = has_unsettled_rounds_ || is_unsettled;
      if (!call.lowered || !checker_.has_right_data(*call.lowered, rounds_.uses_counters && !is_unsettled)) {
        wrong.push_back(positions.members());
      } else if (needs_fences_ && unfenced.size() < most_wrong_classes && checker_.has_weak_ordering(*call.lowered)) {
        unfenced.push_back(positions.members());
      }
      if (call.lowered) {
        hangs_.add(call);
        calls_.add(call.execution(), call.lowered->graph, call.lowered->run, chunk_bytes.value);
      }
      return positions.members();
    });

    const auto is_right_at = [&](std::int64_t size) {
      return doubt("some bytes of a chunk are right only thanks to what happens to others", calls_of(size));
    };
    const auto is_fenced_at = [&](std::int64_t size) {
      return doubt("a write to some bytes may be published only by what happens to others", calls_of(size));
    };
    return std::ranges::all_of(smallest_sizes_with(wrong), is_right_at) &&
           std::ranges::all_of(smallest_sizes_with(unfenced), is_fenced_at) &&
           (has_all_classes_ || doubt("its slices and rounds cut a chunk in too many ways"));
  }

  std::set<std::int64_t> smallest_sizes_with(const std::vector<Condition>& classes) {
    std::set<std::int64_t> sizes;
    for (const Condition& members : classes) {
      const Condition is_there = members && questions_.byte() < questions_.chunk_bytes();
      sizes.insert(questions_.smallest_size("Which size has this class?", is_there).value_or(task_.sizes.first));
    }
    return sizes;
  }

  bool check_hangs() {
    if (!rounds_.is_regular) return true;
    checker_.begin("looking for wait cycles at all sizes");
    const HangSearch::Outcome outcome =
        has_unsettled_rounds_ ? HangSearch::Outcome::matching_varies : hangs_.search(rounds_);
    if (outcome == HangSearch::Outcome::never_hangs) return check_absent_packets();
    return doubt(outcome == HangSearch::Outcome::may_hang
                     ? "whole operations wait for each other in a cycle"
                     : "it has pipelines, and runs differ in which post ends which wait",
                 {}, rounds_.longest_chain + 2);
  }

  bool check_absent_packets() {
    if (!hangs_.has_shared_counters() || !hangs_.has_packets()) return true;
    const AbsentPackets absent =
        try_absent_packets(hangs_.outline(1), hangs_.has_fixed_senders(), questions_, checker_);
    if (!absent.may_hang) return true;
    const std::string reason = "blocks share a counter, and only packets decide which of them takes which post";
    const auto ends_at = [&](std::int64_t size) { return doubt(reason, calls_of(size)); };
    return std::ranges::all_of(absent.sizes, ends_at) && doubt(reason);
  }

  bool check_rings() {
    const Rings rings = judge_rings(plan_, task_, rounds_, checker_);
    return rings == Rings::are_safe ||
           doubt(rings == Rings::are_irregular ? "its accesses do not go round alike in the reused scratch"
                                               : "a pipeline may catch up with itself in the reused scratch");
  }

  void check_calls() {
    checker_.begin("comparing calls of different sizes");
    for (const CallOrder::Unordered& pair : calls_.unordered()) {
      const auto sizes =
          questions_.small_sizes("Do accesses of two calls meet that nothing orders?", meet(pair.earlier, pair.later));
      if (!sizes) continue;
      CallSizes calls = calls_of(sizes->later_chunk_bytes);
      std::fill_n(calls.begin(), pair.later_call, sizes->chunk_bytes);
      if (!doubt("accesses of different calls may meet in scratch", calls)) return;
      if (pair.chunk_bytes_between == 0 || checker_.options.assumes(Promise::same_size)) continue;
      calls[1] = pair.chunk_bytes_between;
      if (!doubt("accesses of different calls may meet in scratch", calls)) return;
    }
  }

  const Plan& plan_;
  const PlanTask& task_;
  Checker& checker_;
  const std::function<bool(const Doubt&)>& shows_fault_;
  SizeQuestions questions_;
  HangSearch hangs_;
  bool needs_fences_;
  CallOrder calls_;
  RoundSurvey rounds_;
  std::set<bool> halves_followed_;
  /// Packets or plain data.
  std::set<bool> scratch_kinds_;
  bool has_all_classes_ = true;
  bool has_unsettled_rounds_ = false;
};

}  // namespace

void argue_for_every_caller(const Plan& plan, const PlanTask& task, Checker& checker,
                            const std::function<bool(const Doubt&)>& shows_fault) {
  Argument(plan, task, checker, shows_fault).make();
}

}  // namespace chunkproof::mscclpp
