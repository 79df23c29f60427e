#include "formats/mscclpp/deployment/sequences.hpp"

#include <algorithm>

#include "formats/mscclpp/argument.hpp"
#include "formats/mscclpp/every_caller/size_questions.hpp"
#include "formats/mscclpp/releases.hpp"

namespace chunkproof::mscclpp {
namespace {

bool share_a_scratch(const PlanTask& one, const PlanTask& other) {
  return &one == &other || (one.plan().reuses_scratch && other.plan().reuses_scratch);
}

std::string names_of(const PlanTask& one, const PlanTask& other) {
  if (&one == &other) return "two calls of " + one.plan().name;
  return fmt::format("calls of {} and {}", one.plan().name, other.plan().name);
}

/// The accesses of one kind to each rank's scratch, by whether they follow the half.
std::map<std::pair<Rank, bool>, ScratchSpans> spans_by_owner(const PlanTask& task, bool are_packets, bool are_written) {
  std::map<std::pair<Rank, bool>, ScratchSpans> spans;
  for_each_flow(task.plan(), task.flows, [&](StepRef step, const PlanOp& /*op*/, const Flow& flow) {
    flow.for_each_end([&](const FlowEnd& end, bool is_written) {
      if (end.buffer == Buffer::scratch && end.is_packets == are_packets && is_written == are_written)
        spans[{end.rank, end.follows_half}].insert(span_of(task.plan(), step, flow, end));
    });
  });
  return spans;
}

/// Whether callers can have calls of both in one sequence.
bool can_mix(const PlanTask& one, const PlanTask& other, const CheckOptions& options) {
  if (&one == &other) return true;
  if (options.graph_calls == 1) return false;
  return !one.shares_size_with(other) || share_a_size(one, other);
}

}  // namespace

SequenceDoubts::SequenceDoubts(std::vector<ProvedPlan> plans, obligations::Obligations& engine)
    : plans_(std::move(plans)), engine_(engine), options_(engine.options), executor_(executors_of(options_).front()) {
  std::vector<std::pair<const ProvedPlan*, const ProvedPlan*>> pairs;
  for (const ProvedPlan& earlier : plans_) {
    const Executor oldest = executors_of(options_).back();
    if (differ_in_order(earlier.task->plan(), oldest, executor_)) executor_ = oldest;
    for (const ProvedPlan& later : plans_) {
      if (share_a_scratch(*earlier.task, *later.task) && can_mix(*earlier.task, *later.task, options_))
        pairs.emplace_back(&earlier, &later);
    }
  }
  for (const auto& pair : pairs) {
    if (plans_.size() > 1) unasked_.emplace_back([this, pair] { doubt_order(*pair.first, *pair.second); });
    if (pair.first != pair.second)
      unasked_.emplace_back([this, pair] { doubt_plain_data(*pair.first->task, *pair.second->task); });
  }
  if (options_.assumes(Promise::eager)) return;
  // Without `graph_calls`, each plan's own argument has judged its flags.
  for (const ProvedPlan& plan : plans_) {
    if (options_.graph_calls && has_packets(plan.task->plan()) && !plan.holds_in_any_graph)
      unasked_.emplace_back([this, &plan] { doubt_flags(*plan.task); });
  }
  for (const auto& pair : pairs) {
    const bool is_known = pair.first == pair.second && (!options_.graph_calls || pair.first->holds_in_any_graph);
    if (options_.graph_calls.value_or(1) % 2 == 1 && !is_known)
      unasked_.emplace_back([this, pair] { doubt_halves(*pair.first, *pair.second); });
  }
}

std::optional<SequenceDoubt> SequenceDoubts::next() {
  engine_.begin("comparing the calls of a sequence");
  for (; doubts_.empty() && !unasked_.empty(); unasked_.pop_front()) unasked_.front()();
  if (doubts_.empty()) return std::nullopt;
  SequenceDoubt doubt = std::move(doubts_.front());
  doubts_.pop_front();
  doubt.launching.executor = executor_;
  return doubt;
}

std::optional<Sequence> SequenceDoubts::meeting(const PlanTask& earlier, const PlanTask& later,
                                                const CallOrder::Unordered& pair, bool is_earlier_in_second,
                                                bool is_later_in_second) {
  SizeQuestions questions(earlier, later, engine_);
  const auto holds = [&](const PlanTask& task, const ScratchSpans& spans, const Amount& chunk_bytes,
                         bool is_in_second) {
    const std::int64_t start = is_in_second ? shared_scratch_bytes / 2 : 0;
    return start <= questions.byte() && hold_byte(task.plan(), spans, chunk_bytes, questions.byte() - start);
  };
  const auto sizes =
      questions.small_sizes("Can these accesses of two calls in a sequence meet?",
                            holds(earlier, pair.earlier, questions.chunk_bytes(), is_earlier_in_second) &&
                                holds(later, pair.later, questions.later_chunk_bytes(), is_later_in_second));
  if (!sizes) return std::nullopt;
  return Sequence{{&earlier, sizes->chunk_bytes}, {&later, sizes->later_chunk_bytes}};
}

std::optional<CallOrder::Call> SequenceDoubts::beside(const CallOrder::Call& other, CallOrder::Call wanted) {
  if (!wanted.task->shares_size_with(*other.task)) return wanted;
  const auto bytes = static_cast<std::int64_t>(other.task->plan().call_bytes(other.chunk_bytes));
  const Plan& plan = wanted.task->plan();
  wanted.chunk_bytes = bytes / plan.chunks_per_call();
  const bool is_taken =
      bytes % (plan.chunks_per_call() * plan.alignment) == 0 && wanted.task->covers(wanted.chunk_bytes);
  return is_taken ? std::optional(wanted) : std::nullopt;
}

void SequenceDoubts::doubt_order(const ProvedPlan& earlier, const ProvedPlan& later) {
  CallOrder::Passages between;
  for (const ProvedPlan& plan : plans_) {
    if (!can_mix(*plan.task, *earlier.task, options_)) continue;
    for (const auto& [passage, call] : plan.order->passages())
      between.try_emplace(passage, CallOrder::Call{plan.task, call.chunk_bytes});
  }
  const std::string names = names_of(*earlier.task, *later.task);
  for (const CallOrder::Unordered& pair : earlier.order->unordered_before(*later.order, &between)) {
    if (&earlier == &later && (!pair.between || pair.between->task == earlier.task)) continue;
    // The earlier call is the first of the sequence, in the first half, or else its second.
    for (const bool is_second : {false, true}) {
      if (is_second && pair.earlier_follows_half == pair.later_follows_half) continue;
      const bool is_later_in_second = !pair.between && pair.later_follows_half && !is_second;
      std::optional<Sequence> calls =
          meeting(*earlier.task, *later.task, pair, pair.earlier_follows_half && is_second, is_later_in_second);
      if (!calls) continue;
      if (is_second) calls->insert(calls->begin(), calls->front());
      SequenceDoubt doubt{
          names + " use the same bytes of the scratch that reuse_resources shares",
          "turn off reuse_resources in one of the two, or open the later with a signal and a wait between all ranks",
          *calls};
      if (pair.between) {
        const std::string& name = pair.between->task->plan().name;
        doubt.reason =
            fmt::format("a call of {} takes a turn of the double scratch, and does not keep {} apart", name, names);
        doubt.advice =
            fmt::format("let each rank hear from all others in each call of {}, by a signal and a wait", name);
        const std::optional<CallOrder::Call> call = beside(calls->front(), *pair.between);
        doubt.calls = call ? Sequence{calls->front(), *call, calls->back()} : Sequence();
      }
      add_eager(std::move(doubt));
    }
  }
}

void SequenceDoubts::doubt_plain_data(const PlanTask& writer, const PlanTask& poller) {
  std::set<CallOrder::Unordered> pairs;
  const auto polled = spans_by_owner(poller, true, false);
  for (const auto& [place, written] : spans_by_owner(writer, false, true)) {
    for (const bool follows_half : {false, true}) {
      if (const auto read = polled.find({place.first, follows_half}); read != polled.end())
        pairs.insert({written, read->second, std::nullopt, follows_half, place.second});
    }
  }
  for (const CallOrder::Unordered& pair : pairs) {
    std::optional<Sequence> calls = meeting(writer, poller, pair, false, false);
    // Only one that does not follow the half can reach from the first into the second.
    if (!calls && pair.earlier_follows_half != pair.later_follows_half)
      calls = meeting(writer, poller, pair, pair.earlier_follows_half, pair.later_follows_half);
    if (!calls) continue;
    return add_eager({fmt::format("{} leaves plain data in the shared scratch where {} polls", writer.plan().name,
                                  poller.plan().name),
                      "turn off reuse_resources in one of the two",
                      {calls->front(), calls->front(), calls->back(), calls->back()}});
  }
}

void SequenceDoubts::doubt_halves(const ProvedPlan& earlier, const ProvedPlan& later) {
  for (const CallOrder::Unordered& pair : earlier.order->unordered_before(*later.order, nullptr)) {
    if (!pair.earlier_follows_half || !pair.later_follows_half) continue;
    const std::optional<Sequence> calls = meeting(*earlier.task, *later.task, pair, false, false);
    if (!calls) continue;
    SequenceDoubt doubt{
        .reason = fmt::format("{} can follow one another in the same half of the scratch, from one replay to the next",
                              names_of(*earlier.task, *later.task)),
        .advice =
            options_.graph_calls ? "capture an even number of calls" : "replay one graph of an even number of calls",
        .calls = *calls,
        .launching = {.is_replayed = true}};
    if (!options_.graph_calls) {
      doubts_.push_back(std::move(doubt));
      continue;
    }
    doubt.calls = {calls->back(), calls->front()};
    add_graph(std::move(doubt));
  }
}

void SequenceDoubts::doubt_flags(const PlanTask& task) {
  const Coverage::SafeGraphs safe = graphs_with_fresh_flags(task.plan(), options_);
  const CallOrder::Call first{&task, task.sizes.first};
  const auto doubt = [&](std::string_view since, std::string advice, Sequence calls) {
    return SequenceDoubt{
        fmt::format("a poll of {} can take the packets of the replay before, since {}", task.plan().name, since),
        std::move(advice),
        std::move(calls),
        {.is_replayed = true}};
  };
  if (*options_.graph_calls < safe.least_calls) {
    return add_graph(doubt(
        "no other call of the graph writes over them",
        fmt::format("capture {} calls or more{}", safe.least_calls, safe.need_even_calls ? ", in an even number" : ""),
        {first}));
  }
  if (safe.need_fixed_buffers) {
    doubts_.push_back(doubt("the other calls of the graph can pass other allocations, which get another scratch",
                            "set reuse_resources", {first, first}));
    doubts_.back().has_own_scratch = true;
  }
  const std::int64_t large = task.covers(2 * task.sizes.first) ? 2 * task.sizes.first : task.sizes.most;
  if (!options_.assumes(Promise::same_size) && task.sizes.least < task.sizes.most) {
    const CallOrder::Call small{&task, large > task.sizes.first ? task.sizes.first : task.sizes.least};
    const bool are_covered = task.covers(large) && task.covers(small.chunk_bytes);
    add_graph(doubt("the other calls of the graph can be smaller", "give all calls of the graph one size",
                    are_covered ? Sequence{{&task, large}, small} : Sequence()));
  }
  for (const ProvedPlan& other : plans_) {
    if (other.task == &task || !can_mix(task, *other.task, options_)) continue;
    const std::optional<CallOrder::Call> own = beside({other.task, other.task->sizes.first}, first);
    const std::optional<CallOrder::Call> filler = beside(own.value_or(first), {other.task, other.task->sizes.first});
    add_graph(doubt(fmt::format("the other calls of the graph can be of {}", other.task->plan().name),
                    "send plain data, with a signal and a wait, or let the graph use one plan",
                    filler ? Sequence{own.value_or(first), *filler} : Sequence()));
  }
}

void SequenceDoubts::add_eager(SequenceDoubt doubt) {
  if (!options_.graph_calls || std::ssize(doubt.calls) <= *options_.graph_calls)
    return doubts_.push_back(std::move(doubt));
  doubt.calls.erase(doubt.calls.begin(), doubt.calls.end() - *options_.graph_calls);
  add_graph(std::move(doubt));
}

void SequenceDoubts::add_graph(SequenceDoubt doubt) {
  const std::int32_t asked = *options_.graph_calls;
  const std::int32_t count = std::min(asked, most_graph_calls_checked - 1 + asked % 2);
  doubt.launching = {.is_replayed = true, .graph_calls = count};
  Sequence& calls = doubt.calls;
  if (!calls.empty()) {
    calls.resize(static_cast<std::size_t>(count), CallOrder::Call(calls.back()));
    for (std::int32_t call = 0; call < calls_of_second_replay; ++call)
      calls.push_back(calls[static_cast<std::size_t>(call)]);
  }
  doubts_.push_back(std::move(doubt));
}

}  // namespace chunkproof::mscclpp
