#include "verify/race_scan.hpp"

#include <utility>

namespace chunkproof {

RaceScan scan_for_races(const EventGraph& graph, const Witness& witness, const Deadline& deadline,
                        const OrderedConflicts& on_ordered) {
  const std::size_t most_work_on_races = 1'000'000 + graph.events.size();
  std::size_t work_on_races = 0;
  PathSearch search(graph, witness);
  RaceScan scan;
  std::vector<Conflict> ordered;
  Paths paths;
  const auto end_strand = [&] {
    deadline.check();
    if (on_ordered && !ordered.empty()) on_ordered(ordered, std::exchange(paths, {}));
    ordered.clear();
  };
  for (const Conflict& conflict : conflicts_along(graph, witness)) {
    if (work_on_races > most_work_on_races) {
      scan.is_complete = false;
      break;
    }
    if (!ordered.empty() && graph.strand(ordered.back().later) != graph.strand(conflict.later)) end_strand();
    const std::size_t work_before = search.work();
    if (search.is_ordered(conflict, on_ordered ? &paths : nullptr)) {
      ordered.push_back(conflict);
    } else {
      scan.races.push_back(conflict);
      work_on_races += search.work() - work_before;
    }
  }
  end_strand();
  return scan;
}

}  // namespace chunkproof
