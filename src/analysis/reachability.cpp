#include "analysis/reachability.hpp"

#include <algorithm>

#include "support/time_limit.hpp"

namespace chunkproof::analysis {

/// A growing set of events that are known to lead to one of the seeds.
class PathSearch::Past {
 public:
  Past(const EventGraph& graph, const Linearization& linearization, Strength weakest)
      : graph_(graph),
        linearization_(linearization),
        weakest_(weakest),
        marks_(graph.events.size()),
        latest_(graph.strand_count) {}

  /// It does not look behind `root`.
  void restart(Rank home, Maybe<EventId> root) {
    ++epoch_;
    home_ = home;
    root_ = root;
    unexpanded_.clear();
    too_early_.clear();
  }

  void seed(EventId event) { visit(event, {}, 0); }

  /// A known event that is `target` or follows it in its strand, if `target` leads to a seed.
  Maybe<EventId> find(EventId target) {
    const Exit* const exit = graph_.exit(target);
    while (true) {
      if (exit != nullptr && marks_[exit->to.index()].epoch == epoch_) visit(exit->from, {exit->to}, 0);
      if (marks_[target.index()].epoch == epoch_) return target;
      const Latest& latest = latest_[graph_.strand(target).index()];
      if (latest.epoch == epoch_ && graph_[latest.event].phase > graph_[target].phase) return latest.event;
      if (!expand_one_after(linearization_.position(target))) return {};
    }
  }

  /// Adds the links from `event` to its seed that have not been added yet, and returns the first.
  LinkId add_path(EventId event, Chains& chains) {
    unlinked_.clear();
    Maybe<EventId> next = event;
    for (; next && !marks_[next->index()].link; next = marks_[next->index()].leads_to) unlinked_.push_back(*next);
    Maybe<LinkId> link = next ? marks_[next->index()].link : Maybe<LinkId>();
    for (auto earlier = unlinked_.rbegin(); earlier != unlinked_.rend(); ++earlier) {
      chains.links.push_back({*earlier, link});
      link = marks_[earlier->index()].link = LinkId(chains.links.size() - 1);
    }
    return *link;
  }

  std::size_t work() const { return work_; }

 private:
  struct Mark {
    /// Absent in a seed.
    Maybe<EventId> leads_to;
    Maybe<LinkId> link;
    std::uint32_t epoch = 0;
  };
  struct Latest {
    EventId event;
    std::uint32_t epoch = 0;
  };

  /// First come those on the home rank, which nearly always suffice, then the nearest, then the latest.
  struct Unexpanded {
    std::uint32_t distance = 0;
    std::int32_t position = 0;

    bool operator<(const Unexpanded& other) const {
      return distance != other.distance ? distance > other.distance : position < other.position;
    }
  };
  static constexpr std::uint32_t abroad = 1U << 31U;

  void visit(EventId event, Mark mark, std::uint32_t distance) {
    if (marks_[event.index()].epoch == epoch_) return;
    ++work_;
    tick();
    mark.epoch = epoch_;
    marks_[event.index()] = mark;
    const Origin& origin = graph_.origin(event);
    Latest& latest = latest_[origin.strand.index()];
    if (latest.epoch != epoch_ || graph_[event].phase > graph_[latest.event].phase) latest = {event, epoch_};
    if (root_ == Maybe(event) || graph_.edges.into(event).empty()) return;
    unexpanded_.push_back({origin.step.rank == home_ ? distance : distance | abroad, linearization_.position(event)});
    std::push_heap(unexpanded_.begin(), unexpanded_.end());
  }

  /// A path from an event passes only events that come later in the linearization.
  bool expand_one_after(std::int32_t position) {
    while (!too_early_.empty() && too_early_.front().position > position) {
      std::ranges::pop_heap(too_early_, {}, &Unexpanded::position);
      unexpanded_.push_back(too_early_.back());
      std::push_heap(unexpanded_.begin(), unexpanded_.end());
      too_early_.pop_back();
    }
    while (!unexpanded_.empty()) {
      std::pop_heap(unexpanded_.begin(), unexpanded_.end());
      const Unexpanded next = unexpanded_.back();
      unexpanded_.pop_back();
      if (next.position <= position) {
        too_early_.push_back(next);
        std::ranges::push_heap(too_early_, {}, &Unexpanded::position);
        continue;
      }
      const EventId event = linearization_.order()[static_cast<std::size_t>(next.position)];
      for (const Edge& edge : graph_.edges.into(event)) {
        if (weaker(edge.strength, weakest_) == weakest_) visit(edge.from, {event}, next.distance % abroad + 1);
      }
      return true;
    }
    return false;
  }

  const EventGraph& graph_;
  const Linearization& linearization_;
  Strength weakest_;
  std::vector<Mark> marks_;
  std::vector<Latest> latest_;
  /// Both are heaps. The second waits for an earlier target.
  std::vector<Unexpanded> unexpanded_;
  std::vector<Unexpanded> too_early_;
  Maybe<EventId> root_;
  std::vector<EventId> unlinked_;
  Rank home_;
  std::uint32_t epoch_ = 0;
  std::size_t work_ = 0;
};

PathSearch::PathSearch(const EventGraph& graph, const Linearization& linearization, Strength weakest)
    : graph_(graph),
      strand_past_(std::make_unique<Past>(graph, linearization, weakest)),
      event_past_(std::make_unique<Past>(graph, linearization, weakest)),
      root_past_(graph.roots.empty() ? nullptr : std::make_unique<Past>(graph, linearization, weakest)) {}

PathSearch::~PathSearch() = default;

bool PathSearch::is_ordered(Conflict conflict, Chains* chains) {
  const auto [earlier, later] = conflict;
  const Origin& origin = graph_.origin(later);
  if (graph_.strand(earlier) == origin.strand && graph_[earlier].phase < graph_[later].phase) return true;
  if (strand_ != Maybe(origin.strand) || later < seeded_until_) {
    strand_ = origin.strand;
    strand_past_->restart(origin.step.rank, graph_.root(later));
    for (seeded_until_ = later; seeded_until_.value > 0; --seeded_until_.value) {
      if (graph_.strand(EventId(seeded_until_.value - 1)) != origin.strand) break;
    }
  }
  for (; graph_[seeded_until_].phase < graph_[later].phase; ++seeded_until_.value) strand_past_->seed(seeded_until_);

  const Maybe<EventId> root = graph_.root(later);
  if (root && root != root_) {
    root_ = root;
    root_past_->restart(origin.step.rank, {});
    root_past_->seed(*root);
  }

  Past* past = root_past_.get();
  Maybe<EventId> found = root ? past->find(earlier) : Maybe<EventId>();
  if (!found) {
    past = strand_past_.get();
    found = past->find(earlier);
  }
  if (!found) {
    // What only this lane follows, such as its message, says nothing of the strand's other events.
    past = event_past_.get();
    past->restart(origin.step.rank, root);
    past->seed(later);
    found = past->find(earlier);
  }
  if (found && chains != nullptr) chains->chains.push_back({conflict, past->add_path(*found, *chains)});
  return static_cast<bool>(found);
}

std::size_t PathSearch::work() const {
  return strand_past_->work() + event_past_->work() + (root_past_ ? root_past_->work() : 0);
}

}  // namespace chunkproof::analysis
