// Where counters stay unsettled, Z3 looks over all matchings for one that goes wrong. The usual obligations then
// find the fault in that matching's graph, and explain it.
#pragma once

#include <optional>
#include <vector>

#include "analysis/skeleton.hpp"
#include "check/inquiry.hpp"

namespace chunkproof {

/// Each search gives the beginning of a run, or nothing if there is none. It throws Undecided if Z3 gives up.
class MatchingSearch {
 public:
  explicit MatchingSearch(Inquiry& inquiry) : inquiry_(inquiry) {}

  /// `run` is a complete run of `held`, which are the graph's edges and its holds.
  std::optional<std::vector<EventId>> find_hang(const EventGraph& graph, const Precedence& held, const Witness& run);

  /// A race, an undefined read or a wrong sum. `suspects` are the model's conflicts that its edges do not order.
  std::optional<std::vector<EventId>> find_wrong_data(const Model& model, const std::vector<Conflict>& suspects);

  bool has_searched() const { return asked_ > 0; }

 private:
  /// Gives a run's beginning in the skeleton's numbers, if there is one.
  using Ask = std::function<std::optional<std::vector<std::uint32_t>>(const Skeleton&, const SolverCall&)>;
  struct Order {
    EventId event;
    std::vector<EventId> others;
    bool is_together = false;
  };

  std::optional<std::vector<EventId>> ask(const Skeleton& skeleton, const Ask& question);
  /// Asks first without the counters of other calls. That only allows more runs, and most often still finds none.
  std::optional<std::vector<EventId>> ask_by_call(const Model& model, const std::vector<EventId>& named,
                                                  std::int32_t call, const Ask& question);
  std::optional<std::vector<EventId>> find_in_call(const Model& model, std::int32_t call,
                                                   const std::vector<Order>& orders);
  std::optional<std::vector<EventId>> find_any(const Model& model, const std::vector<Order>& orders);
  static std::vector<Order> faults_among(const Model& model, const std::vector<EventId>& accesses);
  std::optional<std::vector<EventId>> find_wrong_sum(const Model& model, const RacyCells& varying);

  Inquiry& inquiry_;
  std::size_t asked_ = 0;
};

}  // namespace chunkproof
