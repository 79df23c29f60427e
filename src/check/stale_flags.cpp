#include <algorithm>

#include "analysis/conflicts.hpp"
#include "check/faults.hpp"
#include "ir/counterexamples.hpp"
#include "support/error.hpp"

namespace chunkproof::check {
namespace {

Finding explain_stale_flag(const Model& model, const analysis::ExposedPoll& exposed) {
  const Narrator& narrator = model.narrator;
  const Action poll = model.action_of(exposed.poll);
  const Location chunk = narrator.accessed(poll);
  std::vector<EventId> past = model.run.past_of(std::array{exposed.spoil, exposed.before}, model.graph.edges);
  for (const EventId event : {exposed.spoil, exposed.before}) {
    if (std::ranges::count(past, event) == 0) past.push_back(event);
  }
  std::ranges::sort(past, {}, [&](EventId event) { return model.run.position(event); });
  Counterexample run = narrator.run_of(model.graph, past);
  run.trace.push_back(poll);
  ensure(replay_undefined_read(*narrator.interpreter(run), run.trace) == *model.graph[exposed.poll].cell,
         "the interpreter can poll plain data where the graph can");
  const Action write = model.action_of(exposed.spoil);
  return {.message = fmt::format("rank {} polls {} while plain data still lies there, and takes it for a packet if "
                                 "a word equals the call's flag",
                                 poll.step.rank, operand_text(chunk.chunk)),
          .advice =
              "keep packets and plain data apart: packet chunk k takes up plain scratch chunks 2k and 2k+1, and "
              "all chunks move with the size of the call",
          .steps = {narrator.show(write.step, fmt::format("leaves plain data there in call {}", write.call + 1)),
                    narrator.show_lane(poll)},
          .placement = model.layout.placement(),
          .location = chunk,
          .reaches_output = Reach::undecided,
          .counterexample = std::move(run)};
}

}  // namespace

void report_stale_flags(const Model& model, Findings& findings) {
  Chains unused;
  for (const analysis::ExposedPoll& exposed : analysis::exposed_polls(model.graph, model.run, unused)) {
    findings.add(Kind::read_before_write, "flag", Occurrence::at(model.graph.step(exposed.poll)),
                 [&] { return explain_stale_flag(model, exposed); });
  }
}

}  // namespace chunkproof::check
