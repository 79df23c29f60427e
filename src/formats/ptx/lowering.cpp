#include "formats/ptx/lowering.hpp"

#include <algorithm>
#include <set>

#include "formats/ptx/paths.hpp"
#include "formats/ptx/run/conditions.hpp"

namespace chunkproof::ptx {
namespace {

/// Each costs a whole check, and the waits that go wrong mostly do so alike.
constexpr std::size_t most_delays = 6;

template <class Visit>
void for_each_polled_cell(const Events& events, RecordId wait, Visit&& visit) {
  for (const Touch& touch : events.recording()[wait].touches) {
    if (touch.role != Touch::Role::poll) continue;
    for (const Cells::Piece& piece : events.cells().overlapping(touch.address, touch.size)) visit(piece);
  }
}

/// Each wait starts with an edge from every write that it has seen. One that does not hold gives way to weaker ones,
/// until all hold together. An edge may rest on edges that rest on it, so none could be found from below.
class WaitEdges {
 public:
  WaitEdges(const Events& events, Case& lowered) : events_(events), lowered_(lowered), program_(lowered.graph.edges) {}

  std::vector<Doubt> settle(bool checks_outputs) && {
    for (EventId event(0); event.index() < events_.count(); ++event.value) {
      const RecordId wait = events_[event].record;
      if (events_.record_of(event).kind != Record::Kind::wait || event != events_.first(wait)) continue;
      for_each_polled_cell(events_, wait, [&](const Cells::Piece& piece) {
        propose(wait, piece.cell, seen_writes(events_, wait, piece.cell));
      });
    }
    while (true) {
      const std::vector<Arc> arcs = transformed(candidates_, [&](const Candidate& edge) {
        return Arc{events_.pass(edge.wait), {edge.source, EdgeKind::flag}};
      });
      lowered_.graph.edges = with_arcs(program_, arcs);
      lowered_.counter_chains = {};
      Paths paths(events_, lowered_.graph, lowered_.run, &lowered_.counter_chains);
      if (all_hold(paths.as_function())) return doubts_about(events_, paths.as_function(), checks_outputs);
    }
  }

 private:
  struct Candidate {
    RecordId wait;
    EventId source;
    /// The cell that the source writes.
    Maybe<CellId> cell;
  };

  void propose(Candidate edge) {
    const bool is_needless = events_.waits_for(events_.first(edge.wait), edge.source);
    if (!is_needless && tried_.emplace(edge.wait, edge.source).second) candidates_.push_back(edge);
  }

  void propose_root(RecordId wait, EventId write) {
    if (const Maybe<RecordId> root = events_.record_of(write).root) propose({wait, events_.last(*root)});
  }

  void propose(RecordId wait, CellId cell, std::span<const Events::Write> writes) {
    for (const Events::Write& write : writes) {
      // Of stores of one value only the first can be needed, since the others do not precede it.
      if (write.sharing == Sharing::repeat) {
        propose_root(wait, write.event);
        continue;
      }
      propose({wait, write.event, cell});
      // A counter that a multicast adds to may need that to have begun, and none of its parts.
      if (events_.recording()[write.record].kind == Record::Kind::access && write.event != events_.last(write.record))
        propose({wait, events_.before_phase_of(write.event)});
    }
  }

  /// The wait may be content with an earlier value, or with any of the stores that follow one barrier.
  void propose_weaker(const Candidate& edge) {
    if (!edge.cell) return;
    const std::span<const Events::Write> writes = events_.writes_to(*edge.cell);
    const auto index = std::ranges::find(writes, edge.source, &Events::Write::event) - writes.begin();
    const std::span<const Events::Write> earlier =
        writes.first(generation_start(writes, static_cast<std::size_t>(index)));
    if (!earlier.empty())
      propose(edge.wait, *edge.cell, earlier.subspan(generation_start(earlier, earlier.size() - 1)));
    propose_root(edge.wait, edge.source);
  }

  bool all_hold(const Orders& orders) {
    std::vector<Candidate> kept;
    // It grows on the way.
    for (std::size_t next = 0; next < candidates_.size(); ++next) {  // NOLINT(modernize-loop-convert)
      const Candidate edge = candidates_[next];
      if (is_awaited(events_, edge.wait, edge.source, orders)) {
        kept.push_back(edge);
      } else {
        propose_weaker(edge);
      }
    }
    return std::exchange(candidates_, kept).size() == kept.size();
  }

  const Events& events_;
  Case& lowered_;
  Precedence program_;
  std::vector<Candidate> candidates_;
  std::set<std::pair<RecordId, EventId>> tried_;
};

/// A wait that can end with other payload reads that as any load does, so that the race shows.
void expose_payload(const Events& events, RecordId wait, EventGraph& graph) {
  for (EventId event = events.first(wait); event <= events.last(wait); ++event.value) {
    if (graph[event].kind != EventKind::load) continue;
    const Cells::Piece& piece = *events.cells().piece_of(*graph[event].cell);
    const auto holds_payload = [&](const Events::Write& write) {
      const Byte first = events.bytes_of(write, piece).front();
      return is_payload(first) || is_opaque(first);
    };
    if (std::ranges::any_of(events.writes_to(piece.cell), holds_payload)) graph.sharings[event.index()] = Sharing::none;
  }
}

/// A wait goes wrong when it comes late, or when it comes before what it has seen.
std::vector<Setting> settings_for(const Events& events, const std::vector<Doubt>& doubts) {
  const Recording& recording = events.recording();
  std::vector<Setting> settings;
  std::set<std::tuple<const Instruction*, Rank, std::int32_t>> tried;
  const auto delay = [&](const Record& record) {
    if (record.kind != Record::Kind::setup && settings.size() < most_delays)
      settings.push_back(setting_of(recording.host, delay_of(record)));
  };
  for (const Doubt& doubt : doubts) {
    if (!doubt.wait) continue;
    const Record& wait = recording[*doubt.wait];
    if (!tried.emplace(wait.instruction, wait.order->rank, wait.order->call).second) continue;
    const RecordId first_look = wait.takes_ticket() ? wait.previous.front() : *doubt.wait;
    delay(recording[first_look]);
    Maybe<RecordId> latest;
    for_each_polled_cell(events, *doubt.wait, [&](const Cells::Piece& piece) {
      for (const Events::Write& write : seen_writes(events, first_look, piece.cell))
        latest = std::max(latest, Maybe(write.record));
    });
    if (latest && doubt.may_end_otherwise) delay(recording[*latest]);
  }
  return settings;
}

}  // namespace

Case lower(const Instance& instance, const Events& events, bool checks_outputs) {
  Case lowered{
      .instance = &instance, .graph = graph_without_waits(events), .run = Linearization(events.run(), events.count())};
  std::vector<Doubt> doubts = WaitEdges(events, lowered).settle(checks_outputs);
  if (doubts.empty()) return lowered;
  // A ticket that is not followed gives no order, which mostly causes the other doubts.
  std::ranges::stable_partition(
      doubts, [&](const Doubt& doubt) { return doubt.wait && events.recording()[*doubt.wait].takes_ticket(); });
  for (const Doubt& doubt : doubts) {
    if (doubt.may_end_otherwise) expose_payload(events, *doubt.wait, lowered.graph);
  }
  lowered.doubt = doubts.front().reason;
  lowered.telling_settings = settings_for(events, doubts);
  return lowered;
}

}  // namespace chunkproof::ptx
