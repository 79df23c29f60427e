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
    const Tuple rank = terms_.fresh_rank("r");
    const Tuple size = terms_.size(Buffer::output, rank);
    const Tuple index = terms_.fresh_tuple("output", size.size());
    facts_.push_back(terms_.within(rank, terms_.ranks()) && terms_.within(index, size));
    if (terms_.family().collective == Collective::reduce)
      facts_.push_back(terms_.are_equal(rank, terms_.tuple(terms_.family().root)));
    const ArcTerms found = content(terms_.cell(Buffer::output, index, rank), rank, std::nullopt);
    const ArcTerms expected = specified(rank, index);
    facts_.push_back(!same(found, expected));
    return terms_.formula().all_of(facts_);
  }

 private:
  ArcTerms unknown_arc() {
    return {terms_.fresh_tuple("chunk", chunk_coordinates(terms_)), terms_.fresh_rank("start"), terms_.fresh("length")};
  }

  /// The length of a sum over all ranks. Arcs need ranks of one dimension.
  z3::expr whole() {
    ensure(guesses_.counts_uses || terms_.ranks().size() == 1, "arcs lie on one ring");
    return guesses_.counts_uses ? terms_.number(ArcGuess::whole_sum) : terms_.ranks().front();
  }

  z3::expr equal(const ArcTerms& one, const ArcTerms& other) { return terms_.are_equal(one.all(), other.all()); }
  z3::expr same(const ArcTerms& one, const ArcTerms& other) {
    return terms_.are_equal(one.chunk, other.chunk) && one.length == other.length &&
           (terms_.are_equal(one.start, other.start) || one.length == whole());
  }

  z3::expr joins(const ArcTerms& first, const ArcTerms& second, const ArcTerms& result) {
    const z3::expr end = first.start.front() + first.length;
    return first.length >= 1 && second.length >= 1 && terms_.are_equal(first.chunk, second.chunk) &&
           (second.start.front() == end || second.start.front() == end - whole()) &&
           same({first.chunk, first.start, first.length + second.length}, result);
  }

  z3::expr adds_up(const std::vector<ArcTerms>& operands, const ArcTerms& result) {
    const z3::expr is_arc =
        terms_.within(result.start, terms_.ranks()) && result.length >= 1 && result.length <= whole();
    return is_arc &&
           (operands.size() == 1 ? same(operands[0], result)
                                 : joins(operands[0], operands[1], result) || joins(operands[1], operands[0], result));
  }

  /// A step that works on a sum takes parts of that sum, and the single inputs that are guessed. Any other copies.
  z3::expr keeps_to_its_sum(const Instance& step, const std::vector<ArcTerms>& operands, const ArcTerms& result) {
    std::vector<z3::expr> fits{result.is_part() || result.is_whole()};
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
    const Tuple peer = terms_.fresh_rank("peer");
    std::vector<z3::expr> senders;
    for (const StepSite& site : terms_.sites().steps()) {
      if (!can_meet(site, *receive.site, guesses_.matches)) continue;
      const Instance send = terms_.on_rank(site, peer);
      senders.push_back(terms_.exists(send) && terms_.meets(send, receive, guesses_.matches) &&
                        equal(arc, guessed_result(terms_, guesses_, send)));
    }
    facts_.push_back(terms_.one_of(senders));
    return arc;
  }

  ArcTerms initial(const Cell& cell, const Tuple& rank) {
    if (cell.storage != terms_.storage_of(Buffer::input)) return undefined_value(terms_);
    const bool lies_in_whole = cell.storage != Buffer::input;
    const Tuple chunk =
        lies_in_whole ? Tuple{cell.index.back() - terms_.in_whole(rank, terms_.number(0)).back()} : cell.index;
    const z3::expr is_input = terms_.within(chunk, terms_.size(Buffer::input, rank)) &&
                              terms_.are_equal(terms_.cell(Buffer::input, chunk, rank).index, cell.index);
    return {chunk, rank, z3::ite(is_input, terms_.number(1), terms_.number(0))};
  }

  /// What a cell holds just before the clock shows `now`, or in the end.
  ArcTerms content(const Cell& named, const Tuple& rank, const std::optional<Tuple>& now) {
    const Cell cell = terms_.fresh_cell(named.storage);
    facts_.push_back(terms_.are_equal(cell.index, named.index));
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
    facts_.push_back(terms_.one_of(origins));
    facts_.push_back(memory_.is_unwritten(cell, rank, [&](const Tuple& time) {
      return is_past(time) && (!is_written || terms_.is_less(last_write, time));
    }));
    return arc;
  }

  ArcTerms specified(const Tuple& rank, const Tuple& index) {
    const z3::expr one = terms_.number(1);
    switch (terms_.family().collective) {
      case Collective::allreduce:
      case Collective::reduce:
        return {index, rank, whole()};
      case Collective::reducescatter:
        return {terms_.in_whole(rank, index.front()), rank, whole()};
      case Collective::broadcast:
        return {index, terms_.tuple(terms_.family().root), one};
      case Collective::scatter:
        return {terms_.in_whole(rank, index.front()), terms_.tuple(terms_.family().root), one};
      default:
        const Tuple owner = terms_.fresh_rank("owner");
        const z3::expr offset = terms_.fresh("offset");
        facts_.push_back(terms_.are_equal(index, terms_.in_whole(owner, offset)) &&
                         terms_.within({offset}, {terms_.number(terms_.share())}));
        return {terms_.family().collective == Collective::alltoall ? terms_.in_whole(rank, offset) : Tuple{offset},
                owner, one};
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
