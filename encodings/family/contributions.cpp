// Exact contributions and no undefined read, by induction on the clock: if all earlier steps compute their guessed
// values, so does this one. A read takes the write that has no other between it and the read.
//
// Arcs say exactly which inputs a value holds. Where uses are counted, that goes only for single inputs; the guesses
// say of a sum just which it is, and uses.cpp shows that it then holds each input once.
#include "encodings/family/guessed_values.hpp"
#include "encodings/family/obligations.hpp"

namespace chunkproof::encodings::family {
namespace {

class Contributions {
 public:
  Contributions(Terms& terms, const Guesses& guesses, const Clocks& clocks)
      : terms_(terms), guesses_(guesses), memory_(terms, clocks) {}

  z3::expr step_is_wrong(const StepSite& site) {
    const Instance step = terms_.any(site);
    facts_.push_back(terms_.exists(step));
    std::vector<ArcTerms> operands;
    for (const ChunkExpression* load : Memory::loads_of(site))
      operands.push_back(content(terms_.cell(step, *load), step.rank(), memory_.time(step)));
    if (step.effects().receives) operands.push_back(message(step));
    const ArcTerms result = guessed_result(terms_, guesses_, step);
    facts_.push_back(!(guesses_.counts_uses ? keeps_to_its_sum(step, operands, result) : adds_up(operands, result)));
    return terms_.formula().all_of(facts_);
  }

  z3::expr output_is_wrong() {
    const z3::expr rank = terms_.fresh("r");
    const z3::expr index = terms_.fresh("output");
    facts_.push_back(Terms::within(rank, terms_.n()) && Terms::within(index, terms_.size(Buffer::output, rank)));
    if (terms_.family().collective == Collective::reduce) facts_.push_back(rank == terms_.value(terms_.family().root));
    const ArcTerms found = content(terms_.cell(Buffer::output, index, rank), rank, std::nullopt);
    const ArcTerms expected = specified(rank, index);
    facts_.push_back(!same(found, expected));
    return terms_.formula().all_of(facts_);
  }

 private:
  ArcTerms unknown_arc() { return {terms_.fresh("chunk"), terms_.fresh("start"), terms_.fresh("length")}; }

  z3::expr equal(const ArcTerms& one, const ArcTerms& other) { return terms_.are_equal(one.all(), other.all()); }
  z3::expr same(const ArcTerms& one, const ArcTerms& other) {
    return one.chunk == other.chunk && one.length == other.length &&
           (one.start == other.start || one.length == terms_.n());
  }

  z3::expr joins(const ArcTerms& first, const ArcTerms& second, const ArcTerms& result) {
    const z3::expr end = first.start + first.length;
    return first.length >= 1 && second.length >= 1 && first.chunk == second.chunk &&
           (second.start == end || second.start == end - terms_.n()) &&
           same({first.chunk, first.start, first.length + second.length}, result);
  }

  z3::expr adds_up(const std::vector<ArcTerms>& operands, const ArcTerms& result) {
    const z3::expr is_arc =
        Terms::within(result.start, terms_.n()) && result.length >= 1 && result.length <= terms_.n();
    return is_arc &&
           (operands.size() == 1 ? same(operands[0], result)
                                 : joins(operands[0], operands[1], result) || joins(operands[1], operands[0], result));
  }

  /// A step that works on a sum takes parts of that sum, and the single inputs that are guessed. Any other copies.
  z3::expr keeps_to_its_sum(const Instance& step, const std::vector<ArcTerms>& operands, const ArcTerms& result) {
    std::vector<z3::expr> fits{result.is_part() || result.length == terms_.n()};
    for (std::size_t index = 0; index < operands.size(); ++index) {
      const ArcTerms leaf = guessed(terms_, guesses_.leaves[step.site->index].at(index), step);
      const ArcTerms& operand = operands[index];
      fits.push_back(z3::ite(leaf.length == 1, equal(operand, {result.chunk, leaf.start, terms_.number(1)}),
                             operand.is_part() && terms_.are_equal(operand.sum(), result.sum())));
    }
    return z3::ite(works_on_sum(terms_, memory_, guesses_, step), terms_.formula().all_of(fits),
                   equal(operands[0], result) && !(result.length == 0));
  }

  ArcTerms message(const Instance& receive) {
    ArcTerms arc = unknown_arc();
    const z3::expr peer = terms_.fresh("peer");
    std::vector<z3::expr> senders;
    for (const StepSite& site : terms_.sites().steps()) {
      if (!can_meet(site, *receive.site, guesses_.matches)) continue;
      const Instance send = terms_.on_rank(site, peer);
      senders.push_back(terms_.exists(send) && terms_.meets(send, receive, guesses_.matches) &&
                        equal(arc, guessed_result(terms_, guesses_, send)));
    }
    facts_.push_back(terms_.formula().any_of(senders));
    return arc;
  }

  ArcTerms initial(const Cell& cell, const z3::expr& rank) {
    const Cell first_input = terms_.cell(Buffer::input, terms_.number(0), rank);
    const z3::expr chunk = cell.index - first_input.index;
    const z3::expr is_input =
        terms_.truth(cell.storage == first_input.storage) && Terms::within(chunk, terms_.size(Buffer::input, rank));
    return {chunk, rank, z3::ite(is_input, terms_.number(1), terms_.number(0))};
  }

  /// What a cell holds just before the clock shows `now`, or in the end.
  ArcTerms content(const Cell& named, const z3::expr& rank, const std::optional<Tuple>& now) {
    const Cell cell{named.storage, terms_.fresh("cell")};
    facts_.push_back(cell.index == named.index);
    ArcTerms arc = unknown_arc();
    const z3::expr is_written = terms_.fresh("written") > 0;
    const auto is_past = [&](const Tuple& time) { return now ? terms_.is_less(time, *now) : terms_.truth(true); };
    std::vector<z3::expr> origins{!is_written && equal(arc, initial(cell, rank))};
    const Tuple last_write = memory_.fresh_time("last_write");
    for (const StepSite* site : memory_.writers_of(cell.storage)) {
      const Instance writer = terms_.on_rank(*site, rank);
      origins.push_back(is_written && memory_.writes(writer, cell) && is_past(last_write) &&
                        terms_.are_equal(last_write, memory_.time(writer)) &&
                        equal(arc, guessed_result(terms_, guesses_, writer)));
    }
    facts_.push_back(terms_.formula().any_of(origins));
    facts_.push_back(memory_.is_unwritten(cell, rank, [&](const Tuple& time) {
      return is_past(time) && (!is_written || terms_.is_less(last_write, time));
    }));
    return arc;
  }

  ArcTerms specified(const z3::expr& rank, const z3::expr& index) {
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
  Memory memory_;
  std::vector<z3::expr> facts_;
};

}  // namespace

void require_contributions(Proof& proof, const Guesses& guesses, const Clocks& clocks) {
  for (const StepSite& site : proof.sites().steps()) {
    proof.require("step", fmt::format("{} reads defined chunks and computes its guessed value", site.path),
                  [&](Terms& terms) { return Contributions(terms, guesses, clocks).step_is_wrong(site); });
  }
  proof.require("output", "each output ends with exactly its contributions",
                [&](Terms& terms) { return Contributions(terms, guesses, clocks).output_is_wrong(); });
}

}  // namespace chunkproof::encodings::family
