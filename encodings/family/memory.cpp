#include "encodings/family/memory.hpp"

#include "support/lists.hpp"

namespace chunkproof::encodings::family {

Tuple Memory::time(const Instance& step) {
  return transformed(clocks_[step.site->index], [&](const auto& part) { return terms_.value(part, step.variables); });
}

std::vector<const ChunkExpression*> Memory::loads_of(const StepSite& site) {
  std::vector<const ChunkExpression*> loads;
  if (site.step->effects().reads_src) loads.push_back(&site.step->src);
  if (site.step->effects().reads_dst) loads.push_back(&site.step->dst);
  return loads;
}

std::vector<const StepSite*> Memory::writers_of(Buffer storage) const {
  std::vector<const StepSite*> writers;
  for (const StepSite& site : terms_.sites().steps()) {
    if (site.step->effects().writes_dst && terms_.storage_of(site.step->dst.buffer) == storage)
      writers.push_back(&site);
  }
  return writers;
}

z3::expr Memory::copies_onto_itself(const Instance& step) {
  const FamilyStep& copy = step.step();
  if (copy.type != StepType::cpy || terms_.storage_of(copy.src.buffer) != terms_.storage_of(copy.dst.buffer))
    return terms_.truth(false);
  return terms_.is_at(step, copy.src, terms_.cell(step, copy.dst));
}

z3::expr Memory::writes(const Instance& step, const Cell& cell) {
  return terms_.exists(step) && terms_.is_at(step, step.step().dst, cell) && !copies_onto_itself(step);
}

z3::expr Memory::is_unwritten(const Cell& cell, const Tuple& rank, const Interval& interval) {
  std::vector<z3::expr> facts;
  for (const StepSite* site : writers_of(cell.storage)) {
    z3::expr_vector bound(terms_.formula().context());
    const Instance writer = terms_.on_rank(*site, rank, &bound);
    facts.push_back(terms_.none(bound, writes(writer, cell) && interval(time(writer))));
  }
  return terms_.formula().all_of(facts);
}

}  // namespace chunkproof::encodings::family
