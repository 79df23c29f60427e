#include "analysis/reachability.hpp"

#include "harness/assertions.hpp"
#include "harness/lowered.hpp"

namespace chunkproof::harness {
namespace {

/// For each event, whether each other lies before it, by the plain transitive closure.
std::vector<std::vector<bool>> closure_of(const Lowered& file) {
  std::vector<std::vector<bool>> past(file.graph().events.size(), std::vector<bool>(file.graph().events.size()));
  for (EventId event(0); event.index() < past.size(); ++event.value) {
    for (const EventId earlier : file.run().past_of(event, file.graph().edges))
      past[event.index()][earlier.index()] = true;
  }
  return past;
}

TEST_CASE("the path search finds a path for just the pairs that have one, and its chains follow edges") {
  for (const char* path :
       {"schedules/allpairs_allreduce_3.xml", "mutants/race.xml", "schedules/plans/port_alltoall_2.json"}) {
    INFO(std::string(path));
    const Lowered file(path);
    const auto past = closure_of(file);
    analysis::PathSearch search(file.graph(), file.run());
    Chains chains;
    std::size_t wrong = 0;
    for (EventId later(0); later.index() < past.size(); ++later.value) {
      for (EventId earlier(0); earlier.index() < past.size(); ++earlier.value) {
        if (earlier != later && search.is_ordered({earlier, later}, &chains) != past[later.index()][earlier.index()])
          ++wrong;
      }
    }
    CHECK(wrong == 0);
    CHECK(std::ranges::all_of(chains.links, [&](const Chains::Link& link) {
      return !link.next || std::ranges::count(file.graph().edges.into(chains.links[link.next->index()].event),
                                              link.event, &Edge::from) > 0;
    }));
    CHECK_FALSE(chains.chains.empty());
  }
}

}  // namespace
}  // namespace chunkproof::harness
