#include "analysis/counters.hpp"

#include "harness/assertions.hpp"

namespace chunkproof::harness {
namespace {

/// Strand k has `lengths[k]` events in program order, numbered on from those of the strand before.
EventGraph strands_of(const std::vector<int>& lengths) {
  EventGraph graph;
  for (const int length : lengths) {
    for (int step = 0; step < length; ++step) {
      const EventId id(graph.events.size());
      if (step > 0) graph.edges.add_edge({EventId(id.value - 1)});
      graph.edges.add_event();
      graph.events.push_back({.phase = step, .origin = OriginId(id.value)});
      graph.origins.push_back({{Rank(0), BlockId(graph.strand_count), step}, StrandId(graph.strand_count), id});
    }
    ++graph.strand_count;
  }
  return graph;
}

/// Each take arrives with the event before its pass.
Counter counter_of(const std::vector<int>& posts, const std::vector<int>& passes, std::int32_t initial = 0) {
  Counter counter{.initial = initial};
  for (const int post : posts) counter.posts.push_back({EventId(post)});
  for (const int pass : passes) counter.takes.push_back({EventId(pass - 1), EventId(pass)});
  return counter;
}

/// The edges that settling adds, as "from>to", and how many counters are left.
std::string settled(EventGraph graph, std::vector<Counter> counters) {
  graph.counters = std::move(counters);
  const Linearization run = analysis::run_with_counters(graph, graph.edges);
  if (!run.is_complete()) return "hangs";
  analysis::settle_counters(graph, run);
  std::string text;
  for (EventId event(0); event.index() < graph.events.size(); ++event.value) {
    for (const Edge& edge : graph.edges.into(event)) {
      if (edge.kind != EdgeKind::program) text += fmt::format("{}>{} ", edge.from, event);
    }
  }
  return text + fmt::format("left {}", graph.counters.size());
}

TEST_CASE("one poster and one taker settle a counter, after its initial value") {
  CHECK(settled(strands_of({2, 4}), {counter_of({0, 1}, {3, 5})}) == "0>3 1>5 left 0");
  CHECK(settled(strands_of({2, 4}), {counter_of({0, 1}, {3, 5}, 1)}) == "0>5 left 0");
  CHECK(settled(strands_of({3}), {counter_of({2}, {1})}) == "hangs");
}

TEST_CASE("posts or takes in no fixed order leave a counter unsettled") {
  CHECK(settled(strands_of({1, 1, 4}), {counter_of({0, 1}, {3, 5})}) == "left 1");
  CHECK(settled(strands_of({2, 2, 2}), {counter_of({0, 1}, {3, 5})}) == "left 1");
}

TEST_CASE("a counter is settled by the edges of another, and falls with it") {
  // Strand 0 posts and then lets strand 1 post.
  CHECK(settled(strands_of({2, 3, 4}), {counter_of({0, 4}, {6, 8}), counter_of({1}, {3})}) == "1>3 0>6 4>8 left 0");
  // Strand 3 can let strand 1 through as well.
  CHECK(settled(strands_of({2, 3, 4, 3}), {counter_of({0, 4}, {6, 8}), counter_of({1, 9}, {3, 11})}) == "left 2");
}

}  // namespace
}  // namespace chunkproof::harness
