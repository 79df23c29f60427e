// What the other runs of a schedule with races compute.
#pragma once

#include "analysis/slices.hpp"
#include "check/model.hpp"
#include "encodings/solver.hpp"

namespace chunkproof::check {

/// A run of the whole graph that leaves a cell in `outputs` with something other than `expected(cell)`. It puts the
/// whole question to Z3, on the slices around those cells, within a fixed effort.
encodings::Answer<std::vector<EventId>> find_other_run(const Model& model, const std::vector<CellId>& outputs,
                                                       const std::function<Sum(CellId)>& expected, QueryLog& queries);

/// The whole question is cubic in the accesses to one cell.
bool fits_whole_question(const EventGraph& graph, const std::vector<EventId>& events, std::size_t most,
                         std::size_t most_accesses);

}  // namespace chunkproof::check
