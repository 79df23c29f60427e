#include "formats/mscclpp/every_caller/doubts.hpp"

#include <algorithm>
#include <array>

#include "formats/mscclpp/every_caller/positions.hpp"
#include "formats/mscclpp/every_caller/rings.hpp"

namespace chunkproof::mscclpp {

namespace {

// A plan with more classes of positions, or more moves in them all, would take minutes.
constexpr std::size_t most_classes = 5'000;
constexpr std::size_t most_moves_in_classes = 30'000'000;
// Each doubt costs a whole check, and a real fault nearly always shows at the first few.
constexpr std::size_t most_wrong_classes = 8;
constexpr std::size_t most_doubts_for_a_reason = 32;
// A fault of the rounds shows once the longest chain of waits fits between a first round and a last.
constexpr std::int64_t rounds_around_a_chain = 2;

CallSizes calls_of(std::int64_t chunk_bytes) {
  CallSizes calls(calls_checked, chunk_bytes);
  return calls;
}

}  // namespace

Doubts::Doubts(const PlanTask& task, obligations::Obligations& engine, std::int32_t modulus)
    : plan_(task.plan()),
      task_(task),
      engine_(engine),
      modulus_(modulus),
      questions_(task, task, engine),
      hangs_(task, engine),
      needs_fences_(!engine.options.allowed.contains(Kind::weak_ordering)),
      calls_(task, needs_fences_),
      rounds_(hangs_.survey()) {}

std::optional<Doubt> Doubts::next() {
  constexpr std::array steps{&Doubts::doubt_shape,     &Doubts::doubt_windows, &Doubts::doubt_packet_room,
                             &Doubts::doubt_classes,   &Doubts::doubt_hangs,   &Doubts::doubt_rings,
                             &Doubts::doubt_call_order};
  while (doubts_.empty()) {
    if (!unasked_.empty()) {
      unasked_.front()();
      unasked_.pop_front();
    } else if (steps_taken_ < steps.size()) {
      std::invoke(steps.at(steps_taken_++), this);
    } else {
      return std::nullopt;
    }
  }
  Doubt doubt = std::move(doubts_.front());
  doubts_.pop_front();
  return doubt;
}

void Doubts::ask_each(const std::string& reason, const std::vector<Condition>& conditions,
                      const std::function<std::optional<CallSizes>(const Condition&)>& calls_for) {
  std::set<TermId> asked;
  for (const Condition& condition : conditions) {
    const bool is_worth_asking =
        condition.is_constant() ? condition.holds() : asked.insert(condition.truth.term).second;
    if (!is_worth_asking) continue;
    unasked_.emplace_back([this, reason, condition, calls_for] {
      if (doubts_by_reason_[reason] == most_doubts_for_a_reason) return;
      const std::optional<CallSizes> calls = calls_for(condition);
      if (!calls) return;
      ++doubts_by_reason_[reason];
      doubts_.push_back({reason, *calls});
    });
  }
}

void Doubts::ask_for_size(const std::string& fault, const std::vector<Condition>& conditions) {
  ask_each("at some sizes " + fault, conditions, [this, fault](const Condition& condition) {
    const std::optional<std::int64_t> size =
        questions_.smallest_size("Is there a size at which " + fault + "?", condition);
    return size ? std::optional(calls_of(*size)) : std::nullopt;
  });
}

Condition Doubts::meet(const ScratchSpans& earlier, const ScratchSpans& later) {
  return hold_byte(plan_, earlier, questions_.chunk_bytes(), questions_.byte()) &&
         hold_byte(plan_, later, questions_.later_chunk_bytes(), questions_.byte());
}

/// The later steps take these shapes for granted.
void Doubts::doubt_shape() {
  bool repeats_packets = false;
  bool has_unlike_halves = false;
  for_each_flow_end(plan_, task_.flows, [&](StepRef step, const PlanOp& op, const Flow& /*flow*/, const FlowEnd& end) {
    repeats_packets = repeats_packets || (op.is_in_loop && !op.has_window());
    if (end.buffer != Buffer::scratch || !plan_.alternates_scratch || task_.launching.is_replayed) return;
    halves_followed_.insert(end.follows_half);
    const auto chunks = [&](Rank rank) { return chunks_in_half(plan_, rank, task_.placement); };
    if (end.follows_half && !plan_.reuses_scratch && chunks(step.rank) != chunks(end.rank)) has_unlike_halves = true;
  });
  if (!keeps_positions(plan_, task_.flows)) doubts_.push_back({"an operation slices operands of unequal sizes"});
  if (repeats_packets) doubts_.push_back({"a pipeline sends or polls the same packets in every round"});
  if (has_unlike_halves) doubts_.push_back({"ranks disagree on where the second half of a double scratch begins"});
  if (!rounds_.is_regular)
    doubts_.push_back({"its pipelines do not post and take in step, or runs differ in which post ends which wait",
                       {},
                       rounds_.longest_chain + rounds_around_a_chain});
}

void Doubts::doubt_windows() {
  engine_.begin("asking about all sizes");
  const bool may_split = may_split_words(plan_);
  const Amount size = questions_.chunk_bytes();
  std::vector<Condition> splits;
  std::vector<Condition> runs_past;
  // Most splits show in the first rounds, where the question is far easier.
  for (const Amount& round : {Amount(0), Amount(1), Amount(2), Amount(3), questions_.round()}) {
    if (!may_split && round.arithmetic == nullptr) continue;
    for_each_flow(plan_, task_.flows, [&](StepRef step, const PlanOp& op, const Flow& flow) {
      const Offsets offsets(plan_, step, size, round);
      const auto is_run = [&] { return op.has_window() ? round < rounds_of(op.loop, size) : known(true); };
      if (may_split) splits.push_back(is_run() && splits_words(op, flow, offsets));
      if (op.has_window() && round.arithmetic != nullptr) runs_past.push_back(is_run() && offsets.is_past_slice(flow));
    });
  }
  ask_for_size("an operation splits a word", splits);
  ask_for_size("a pipeline runs past the end of a slice", runs_past);
}

/// Packets take twice the room, so plain data in the same bytes would mix positions. And plain data that any earlier
/// call has left may pass for a packet.
void Doubts::doubt_packet_room() {
  struct Spans {
    ScratchSpans plain, packets, plain_written, packets_read;
  };
  if (!has_packets(plan_)) return;
  std::map<Rank, Spans> by_owner;
  for_each_flow(plan_, task_.flows, [&](StepRef step, const PlanOp& /*op*/, const Flow& flow) {
    flow.for_each_end([&](const FlowEnd& end, bool is_written) {
      if (end.buffer != Buffer::scratch) return;
      Spans& spans = by_owner[end.rank];
      const ScratchSpan span = span_of(plan_, step, flow, end);
      if (end.is_packets) spans.packets.insert(span);
      if (!end.is_packets) spans.plain.insert(span);
      if (end.is_packets && !is_written) spans.packets_read.insert(span);
      if (!end.is_packets && is_written) spans.plain_written.insert(span);
    });
  });
  std::vector<Condition> in_one_call;
  std::vector<Condition> in_two_calls;
  for (const auto& [owner, spans] : by_owner) {
    if (spans.plain.empty() || spans.packets.empty()) continue;
    in_one_call.push_back(meet(spans.plain, spans.packets));
    for (const ScratchSpan& polled : spans.packets_read) in_two_calls.push_back(meet(spans.plain_written, {polled}));
  }
  ask_for_size("plain data and packets share bytes of scratch", in_one_call);
  ask_each("plain data may lie where a later call polls", in_two_calls, [this](const Condition& condition) {
    const auto sizes = questions_.small_sizes("Can a poll meet plain data of an earlier call?", condition);
    return sizes ? std::optional(CallSizes{sizes->chunk_bytes, sizes->chunk_bytes, sizes->later_chunk_bytes})
                 : std::nullopt;
  });
}

void Doubts::doubt_classes() {
  bool has_all_classes = true;
  engine_.begin("checking each class of positions");
  // Calls in the second half differ from those in the first only if some accesses stay behind.
  const CallSizes one_byte_each(std::max<std::size_t>(1, halves_followed_.size()), 1);
  std::size_t classes = 0;
  std::size_t moves = 0;
  std::vector<Condition> wrong;
  std::vector<Condition> unfenced;

  Residue chunks{modulus_};
  const auto check_class = [&](const Amount& chunk_bytes, const Amount& byte) -> std::optional<Condition> {
    ++classes;
    if (classes > most_classes || moves > most_moves_in_classes || wrong.size() == most_wrong_classes) {
      has_all_classes = false;
      return std::nullopt;
    }
    const PositionClass positions(plan_, task_.flows, chunks, chunk_bytes, byte);
    const AbstractCall call(task_, positions.unroll(task_.addressing(one_byte_each)), chunks);
    moves += call.execution().moves.size();
    const bool is_unsettled = call.lowered && rounds_.uses_counters && !call.has_fixed_waits();
    has_unsettled_rounds_ = has_unsettled_rounds_ || is_unsettled;
    if (!call.lowered || !engine_.has_right_data(*call.lowered, rounds_.uses_counters && !is_unsettled)) {
      wrong.push_back(positions.members());
    } else if (needs_fences_ && unfenced.size() < most_wrong_classes && engine_.has_weak_ordering(*call.lowered)) {
      unfenced.push_back(positions.members());
    }
    if (call.lowered) {
      hangs_.add(call);
      calls_.add(call.execution(), call.lowered->graph, call.lowered->run, chunk_bytes.value);
    }
    return positions.members();
  };
  for (; chunks.remainder < chunks.modulus; ++chunks.remainder) questions_.cover_positions(check_class);
  doubt_at_smallest_sizes("some bytes of a chunk are right only thanks to what happens to others", wrong);
  doubt_at_smallest_sizes("a write to some bytes may be published only by what happens to others", unfenced);
  if (!has_all_classes) doubts_.push_back({"its slices and rounds cut a chunk in too many ways"});
}

void Doubts::doubt_at_smallest_sizes(const char* reason, const std::vector<Condition>& classes) {
  std::set<std::int64_t> sizes;
  for (const Condition& members : classes) {
    const Condition is_there = members && questions_.byte() < questions_.chunk_bytes();
    sizes.insert(questions_.smallest_size("Which size has this class?", is_there).value_or(task_.sizes.first));
  }
  for (const std::int64_t size : sizes) doubts_.push_back({reason, calls_of(size)});
}

void Doubts::doubt_hangs() {
  if (!rounds_.is_regular) return;
  engine_.begin("looking for wait cycles at all sizes");
  const HangSearch::Outcome outcome =
      has_unsettled_rounds_ ? HangSearch::Outcome::matching_varies : hangs_.search(rounds_);
  if (outcome != HangSearch::Outcome::never_hangs) {
    const char* const reason = outcome == HangSearch::Outcome::may_hang
                                   ? "whole operations wait for each other in a cycle"
                                   : "it has pipelines, and runs differ in which post ends which wait";
    doubts_.push_back({reason, {}, rounds_.longest_chain + rounds_around_a_chain});
    return;
  }

  const AbsentPackets absent = hangs_.try_absent_packets(questions_);
  if (!absent.may_hang) return;
  constexpr const char* reason = "blocks share a counter, and only packets decide which of them takes which post";
  for (const std::int64_t size : absent.sizes) doubts_.push_back({reason, calls_of(size)});
  doubts_.push_back({reason});
}

void Doubts::doubt_rings() {
  if (const auto reason = doubt_about_rings(task_, rounds_, engine_)) doubts_.push_back({*reason});
}

void Doubts::doubt_call_order() {
  engine_.begin("comparing calls of different sizes");
  const bool changes_halves = !task_.launching.is_replayed;
  for (const CallOrder::Unordered& pair :
       calls_.unordered_before(calls_, changes_halves ? &calls_.passages() : nullptr)) {
    unasked_.emplace_back([this, pair, changes_halves] {
      constexpr const char* reason = "accesses of different calls may meet in scratch";
      const auto sizes =
          questions_.small_sizes("Do accesses of two calls meet that nothing orders?", meet(pair.earlier, pair.later));
      if (!sizes) return;
      CallSizes calls = calls_of(sizes->later_chunk_bytes);
      // One that follows the half meets one that does not only while it is in the first.
      std::fill_n(calls.begin(), changes_halves && pair.later_follows_half ? 2 : 1, sizes->chunk_bytes);
      doubts_.push_back({reason, calls});
      if (!pair.between || engine_.options.assumes(Promise::same_size)) return;
      calls[1] = pair.between->chunk_bytes;
      doubts_.push_back({reason, calls});
    });
  }
}

}  // namespace chunkproof::mscclpp
