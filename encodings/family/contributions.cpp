// Exact contributions and no undefined read, by induction on the clock: if all earlier steps compute their guessed
// arcs, so does this one. Without races the clock orders all uses of a cell, so a read takes the write that has no
// other between it and the read.
#include "encodings/family/obligations.hpp"

namespace chunkproof::encodings::family {
namespace {

/// As in ArcGuess. Undefined memory has length 0.
struct Arc {
  z3::expr chunk;
  z3::expr start;
  z3::expr length;
};

class Contributions {
 public:
  Contributions(Terms& terms, const Guesses& guesses, const std::vector<Expression>& clocks)
      : terms_(terms), guesses_(guesses), clocks_(clocks) {}

  z3::expr step_is_wrong(const StepSite& site) {
    const Instance step = terms_.any(site);
    facts_.push_back(terms_.exists(step));
    std::vector<Arc> operands;
    if (step.effects().reads_src)
      operands.push_back(content(terms_.cell(step, step.step().src), step.rank(), clock(step)));
    if (step.effects().reads_dst)
      operands.push_back(content(terms_.cell(step, step.step().dst), step.rank(), clock(step)));
    if (step.effects().receives) operands.push_back(message(step));
    const Arc result = guessed(step);
    const z3::expr adds_up = operands.size() == 1
                                 ? same(operands[0], result)
                                 : joins(operands[0], operands[1], result) || joins(operands[1], operands[0], result);
    facts_.push_back(!(is_arc(result) && adds_up));
    return terms_.formula().all_of(facts_);
  }

  z3::expr output_is_wrong() {
    const z3::expr rank = terms_.fresh("r");
    const z3::expr index = terms_.fresh("output");
    facts_.push_back(Terms::within(rank, terms_.n()) && Terms::within(index, terms_.size(Buffer::output, rank)));
    if (terms_.family().collective == Collective::reduce) facts_.push_back(rank == terms_.value(terms_.family().root));
    const Arc found = content(terms_.cell(Buffer::output, index, rank), rank, std::nullopt);
    const Arc expected = specified(rank, index);
    facts_.push_back(!same(found, expected));
    return terms_.formula().all_of(facts_);
  }

 private:
  z3::expr clock(const Instance& step) { return terms_.value(clocks_[step.site->index], step.variables); }
  Arc unknown_arc() { return {terms_.fresh("chunk"), terms_.fresh("start"), terms_.fresh("length")}; }

  static z3::expr equal(const Arc& one, const Arc& other) {
    return one.chunk == other.chunk && one.start == other.start && one.length == other.length;
  }
  z3::expr is_arc(const Arc& arc) {
    return Terms::within(arc.start, terms_.n()) && arc.length >= 1 && arc.length <= terms_.n();
  }
  z3::expr same(const Arc& one, const Arc& other) {
    return one.chunk == other.chunk && one.length == other.length &&
           (one.start == other.start || one.length == terms_.n());
  }

  z3::expr joins(const Arc& first, const Arc& second, const Arc& result) {
    const z3::expr end = first.start + first.length;
    return first.length >= 1 && second.length >= 1 && first.chunk == second.chunk &&
           (second.start == end || second.start == end - terms_.n()) &&
           same({first.chunk, first.start, first.length + second.length}, result);
  }

  Arc guessed(const Instance& step) {
    Arc arc{terms_.number(0), terms_.number(0), terms_.number(0)};
    const std::vector<ArcGuess>& cases = guesses_.results[step.site->index];
    for (auto guess = cases.rbegin(); guess != cases.rend(); ++guess) {
      const auto pick = [&](const Expression& here, const z3::expr& otherwise) {
        const z3::expr value = terms_.value(here, step.variables);
        return guess->when.empty() ? value : z3::ite(terms_.holds(guess->when, step.variables), value, otherwise);
      };
      arc = {pick(guess->chunk, arc.chunk), pick(guess->start, arc.start), pick(guess->length, arc.length)};
    }
    return arc;
  }

  Arc message(const Instance& receive) {
    Arc arc = unknown_arc();
    const z3::expr peer = terms_.fresh("peer");
    std::vector<z3::expr> senders;
    for (const StepSite& site : terms_.sites().steps()) {
      if (!effects_of(site.step->type).sends) continue;
      const Instance send = terms_.on_rank(site, peer);
      senders.push_back(terms_.exists(send) && terms_.meets(send, receive) && equal(arc, guessed(send)));
    }
    facts_.push_back(terms_.formula().any_of(senders));
    return arc;
  }

  Arc initial(const Cell& cell, const z3::expr& rank) {
    const Cell first_input = terms_.cell(Buffer::input, terms_.number(0), rank);
    const z3::expr chunk = cell.index - first_input.index;
    const z3::expr is_input =
        terms_.truth(cell.storage == first_input.storage) && Terms::within(chunk, terms_.size(Buffer::input, rank));
    return {chunk, rank, z3::ite(is_input, terms_.number(1), terms_.number(0))};
  }

  /// What a cell holds just before the clock shows `time`, or in the end.
  Arc content(const Cell& named, const z3::expr& rank, const std::optional<z3::expr>& time) {
    const Cell cell{named.storage, terms_.fresh("cell")};
    facts_.push_back(cell.index == named.index);
    Arc arc = unknown_arc();
    const z3::expr is_written = terms_.fresh("written") > 0;
    const z3::expr last_write = terms_.fresh("last_write");
    const auto writes_it = [&](const Instance& step) {
      return terms_.exists(step) && terms_.cell(step, step.step().dst).index == cell.index &&
             (time ? clock(step) < *time : terms_.truth(true));
    };
    std::vector<z3::expr> origins{!is_written && equal(arc, initial(cell, rank))};
    for (const StepSite& site : terms_.sites().steps()) {
      if (!effects_of(site.step->type).writes_dst || terms_.storage_of(site.step->dst.buffer) != cell.storage) continue;
      const Instance writer = terms_.on_rank(site, rank);
      origins.push_back(is_written && writes_it(writer) && last_write == clock(writer) && equal(arc, guessed(writer)));
      z3::expr_vector bound(terms_.formula().context());
      const Instance between = terms_.on_rank(site, rank, &bound);
      facts_.push_back(Terms::none(bound, writes_it(between) && (!is_written || clock(between) > last_write)));
    }
    facts_.push_back(terms_.formula().any_of(origins));
    return arc;
  }

  Arc specified(const z3::expr& rank, const z3::expr& index) {
    const z3::expr share = terms_.number(terms_.share());
    const z3::expr zero = terms_.number(0);
    const z3::expr one = terms_.number(1);
    switch (terms_.family().collective) {
      case Collective::allreduce:
      case Collective::reduce:
        return {index, zero, terms_.n()};
      case Collective::reducescatter:
        return {share * rank + index, zero, terms_.n()};
      case Collective::broadcast:
        return {index, terms_.value(terms_.family().root), one};
      case Collective::scatter:
        return {share * rank + index, terms_.value(terms_.family().root), one};
      default:
        const z3::expr owner = terms_.fresh("owner");
        const z3::expr offset = terms_.fresh("offset");
        facts_.push_back(index == share * owner + offset && Terms::within(offset, share));
        return {terms_.family().collective == Collective::alltoall ? share * rank + offset : offset, owner, one};
    }
  }

  Terms& terms_;
  const Guesses& guesses_;
  const std::vector<Expression>& clocks_;
  std::vector<z3::expr> facts_;
};

}  // namespace

void require_contributions(Proof& proof, const Guesses& guesses, const std::vector<Expression>& clocks) {
  for (const StepSite& site : proof.sites().steps()) {
    proof.require(
        "step",
        fmt::format("{} reads defined chunks and sums one input chunk over its guessed arc of ranks", site.path),
        [&](Terms& terms) { return Contributions(terms, guesses, clocks).step_is_wrong(site); });
  }
  proof.require("output", "each output ends with exactly its contributions",
                [&](Terms& terms) { return Contributions(terms, guesses, clocks).output_is_wrong(); });
}

}  // namespace chunkproof::encodings::family
