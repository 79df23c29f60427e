#include "formats/ptx/run/events.hpp"

#include <algorithm>
#include <map>

#include "support/time_limit.hpp"

namespace chunkproof::ptx {

/// Adds the lanes of one action.
class Events::Builder {
 public:
  Builder(Events& events, RecordId id, std::int32_t& phase)
      : events_(events),
        cells_(events.cells_),
        world_(events.recording_.machine->world()),
        id_(id),
        record_(events.recording_[id]),
        phase_(phase) {}

  void build() && {
    const EventId first(events_.count());
    events_.spans_[id_.index()] = {first, first};
    if (record_.kind == Record::Kind::setup) add_setup();
    if (record_.kind == Record::Kind::wait) {
      add({});
      add({});
    }
    add_reads();
    add_writes();
    // An order ends with an event that has few edges, since every search for a path through it comes by there.
    if (events_.count() == first.index() || is_order()) add({});
    events_.spans_[id_.index()].second = EventId(events_.count() - 1);
  }

 private:
  using Role = Lane::Role;

  EventId add(Lane lane, const std::vector<EventId>& operands = {}, const Touch* touch = nullptr) {
    tick();
    lane.record = id_;
    if (is_order()) lane.part = static_cast<std::uint32_t>(events_.count());
    lane.phase = is_parallel_ ? phase_ : ++phase_;
    events_.operands_.insert(events_.operands_.end(), operands.begin(), operands.end());
    lane.operands_end = static_cast<std::uint32_t>(events_.operands_.size());
    events_.lanes_.push_back(lane);
    events_.touches_.push_back(touch);
    return EventId(events_.count() - 1);
  }

  void add_setup() {
    for (const Cells::Piece& piece : cells_.pieces()) {
      Byte first = 0;
      world_.memory.read_initial(piece.address, {&first, 1});
      if (first != undefined_byte) add({.role = Role::store, .cell = piece.cell});
    }
  }

  Lane lane_of_read(const Touch& touch, const Cells::Piece& piece) const {
    Lane lane{.role = Role::load, .cell = piece.cell};
    if (touch.is_in_wait()) {
      lane.sharing = Sharing::poll;
      if (touch.bytes[piece.address - touch.address] == undefined_byte) lane.role = Role::order;
    } else if (!world_.taints.is_used(touch.taint)) {
      const bool is_added_to = &touch != &record_.touches.back() && (&touch + 1)->role == Touch::Role::add;
      lane.sharing = is_added_to ? Sharing::poll : Sharing::none;
      lane.role = is_added_to ? Role::load : Role::order;
    }
    return lane;
  }

  /// In order of their cells, so that a datum's load is quick to find.
  void add_reads() {
    std::vector<Lane> reads;
    for (const Touch& touch : record_.touches) {
      if (touch.role != Touch::Role::read && !touch.is_in_wait()) continue;
      for (const Cells::Piece& piece : cells_.overlapping(touch.address, touch.size))
        reads.push_back(lane_of_read(touch, piece));
    }
    if (record_.is_order(Order::Kind::enter)) {
      const Order& order = *record_.order;
      for (std::int64_t element = 0; element < world_.host.call(order.call).input_elements; ++element)
        reads.push_back({.role = Role::load,
                         .cell = cells_.input_cell(Input{order.rank, element, order.call}.number(world_.host))});
    }
    std::ranges::stable_sort(reads, {}, &Lane::cell);
    add_group(!reads.empty() && is_order(), [&] {
      for (const Lane& read : reads) add(read);
    });
    events_.spans_[id_.index()].second = EventId(events_.count() - 1);
  }

  EventId load_of(const Datum& datum) const {
    const CellId cell = datum.origin == Datum::Origin::given ? cells_.input_cell(datum.sum.index())
                                                             : cells_.overlapping(datum.address, 1).front().cell;
    const Record::Kind kind = events_.recording_[datum.record].kind;
    const std::int32_t skipped = kind == Record::Kind::wait ? 2 : kind == Record::Kind::order ? 1 : 0;
    const auto lanes = events_.lanes_.begin();
    const auto is_earlier_read = [&](const Lane& lane) {
      return lane.role <= Role::load && lane.cell && *lane.cell < cell;
    };
    const auto found = std::partition_point(lanes + events_.first(datum.record).value + skipped,
                                            lanes + events_.last(datum.record).value + 1, is_earlier_read);
    ensure(found != events_.lanes_.end() && found->role == Role::load && found->cell == cell,
           "stored payload has been loaded");
    return EventId(found - lanes);
  }

  /// A chain of additions is one event. Each sum that is added to it as a whole has one of its own.
  std::vector<EventId> operands_of(Maybe<DatumId> id) {
    std::vector<EventId> operands;
    while (id) {
      const Datum& datum = world_.payloads[*id];
      if (datum.origin == Datum::Origin::added) operands.push_back(event_of(datum.right));
      const bool is_leaf = datum.origin == Datum::Origin::given || datum.origin == Datum::Origin::loaded;
      if (is_leaf) operands.push_back(load_of(datum));
      id = is_leaf ? Maybe<DatumId>() : datum.left;
    }
    std::ranges::reverse(operands);
    return operands;
  }

  EventId event_of(DatumId datum) {
    if (const auto found = sums_.find(datum); found != sums_.end()) return found->second;
    const std::vector<EventId> operands = operands_of(datum);
    return operands.size() == 1 ? operands.front() : sums_[datum] = add({}, operands);
  }

  void add_writes() {
    struct Pending {
      Lane lane;
      std::vector<EventId> operands;
      const Touch* touch;
    };
    std::vector<Pending> writes;
    for (const Touch& touch : record_.touches) {
      if (touch.role == Touch::Role::result) {
        const CellId cell =
            cells_.output_cell(record_.order->rank, static_cast<std::int64_t>(touch.address), record_.order->call);
        writes.push_back({{.role = Role::store, .cell = cell}, operands_of(datum_of(touch.bytes.front())), nullptr});
      }
      if (!touch.changes_memory() && touch.role != Touch::Role::claim) continue;
      Role role = touch.role == Touch::Role::spoil ? Role::spoil : Role::store;
      if (touch.role == Touch::Role::claim) role = Role::claim;
      for (const Cells::Piece& piece : cells_.overlapping(touch.address, touch.size)) {
        const Maybe<DatumId> datum =
            role == Role::store ? datum_of(touch.bytes[piece.address - touch.address]) : Maybe<DatumId>();
        writes.push_back({{.role = role, .part = touch.part, .cell = piece.cell}, operands_of(datum), &touch});
      }
    }
    // A multicast reaches the ranks in any order.
    const bool has_parts = !writes.empty() && writes.front().lane.part != writes.back().lane.part;
    add_group(!writes.empty() && (has_parts || is_order()), [&] {
      for (const Pending& write : writes) add(write.lane, write.operands, write.touch);
    });
  }

  bool is_order() const { return record_.kind == Record::Kind::order; }

  /// Lanes that have no order lie between two events that only order.
  template <class AddLanes>
  void add_group(bool is_parallel, AddLanes&& add_lanes) {
    if (!is_parallel) return add_lanes();
    add({});
    ++phase_;
    is_parallel_ = true;
    add_lanes();
    is_parallel_ = false;
    add({});
  }

  Events& events_;
  const Cells& cells_;
  const World& world_;
  RecordId id_;
  const Record& record_;
  std::int32_t& phase_;
  bool is_parallel_ = false;
  std::map<DatumId, EventId> sums_;
};

Events::Events(const Recording& recording, const Cells& cells)
    : recording_(recording), cells_(cells), spans_(recording.records.size()), writes_(cells.layout().cell_count()) {
  std::vector<std::tuple<RecordId, ActorId, RecordId>> order;
  for (RecordId id(0); id.index() < recording.records.size(); ++id.value) {
    const Record& record = recording[id];
    order.emplace_back(record.root ? *record.root : id, record.root ? record.actor : ActorId(-1), id);
  }
  std::sort(order.begin(), order.end());
  std::int32_t phase = 0;
  for (const auto& [root, actor, id] : order) Builder(*this, id, phase).build();
  find_generations();
  touches_ = {};
}

// Stores of one value leave the same in any order, and so do additions of one type whose results are not used, for as
// long as no load looks between them. So do the tickets of a round.
void Events::find_generations() {
  const World& world = recording_.machine->world();
  std::vector<bool> is_read(writes_.size());
  std::vector<bool> is_claimed(writes_.size());
  const auto is_plain_store = [&](const Write& write) {
    return write.touch == nullptr ||
           (write.touch->role == Touch::Role::write && recording_[write.record].kind == Record::Kind::access &&
            !recording_.varying_stores.contains(write.record) &&
            std::ranges::none_of(recording_[write.record].touches, [&](const Touch& touch) {
              return touch.role == Touch::Role::read && world.taints.is_used(touch.taint);
            }));
  };
  const auto add_alike = [](const Record& one, const Record& other) {
    if (one.round || other.round) return one.round == other.round;
    const Type type = one.instruction->type;
    return one.instruction->has(Modifier::add) && other.instruction->has(Modifier::add) &&
           (type == other.instruction->type || (!type.is_floating() && !other.instruction->type.is_floating()));
  };
  const auto sharing_of = [&](const Write& before, const Write& write, const Cells::Piece& piece) {
    if (write.touch->role == Touch::Role::add) {
      const bool commutes = before.touch != nullptr && before.touch->role == Touch::Role::add &&
                            before.touch->address == write.touch->address && before.touch->size == write.touch->size &&
                            add_alike(recording_[before.record], recording_[write.record]);
      return commutes && !is_read[piece.cell.index()] ? Sharing::addition : Sharing::none;
    }
    const bool repeats = is_plain_store(before) && is_plain_store(write) &&
                         world.payloads.hold_the_same(bytes_of(before, piece), bytes_of(write, piece));
    return repeats ? Sharing::repeat : Sharing::none;
  };

  for (const EventId event : run()) {
    tick();
    Lane& lane = lanes_[event.index()];
    const Cells::Piece* const piece = lane.role == Lane::Role::order ? nullptr : cells_.piece_of(*lane.cell);
    if (piece == nullptr) continue;
    const std::size_t cell = piece->cell.index();
    if (lane.role == Lane::Role::load && lane.sharing == Sharing::none) is_read[cell] = true;
    if (lane.role == Lane::Role::claim) is_claimed[cell] = true;
    if (lane.role != Lane::Role::store && lane.role != Lane::Role::spoil) continue;

    Write write{lane.record, event, touches_[event.index()]};
    const bool is_indivisible = recording_[lane.record].kind > Record::Kind::order;
    while (is_indivisible && write.event < last(lane.record) && touches_[write.event.index() + 1] == write.touch)
      ++write.event.value;
    if (!writes_[cell].empty() && !is_claimed[cell]) write.sharing = sharing_of(writes_[cell].back(), write, *piece);
    lane.sharing = write.sharing;
    writes_[cell].push_back(write);
    is_read[cell] = false;
    is_claimed[cell] = false;
  }
}

std::vector<Byte> Events::bytes_of(const Write& write, const Cells::Piece& piece) const {
  std::vector<Byte> bytes(piece.size);
  if (write.touch == nullptr) {
    recording_.machine->world().memory.read_initial(piece.address, bytes);
  } else {
    std::copy_n(write.touch->bytes.begin() + static_cast<std::ptrdiff_t>(piece.address - write.touch->address),
                piece.size, bytes.begin());
  }
  return bytes;
}

std::span<const EventId> Events::operands(EventId event) const {
  const std::uint32_t first = event.value == 0 ? 0 : lanes_[event.index() - 1].operands_end;
  return std::span(operands_).subspan(first, lanes_[event.index()].operands_end - first);
}

EventId Events::before_phase_of(EventId event) const {
  const auto lanes = std::span(lanes_).first(event.index());
  return EventId(std::ranges::lower_bound(lanes, (*this)[event].phase, {}, &Lane::phase) - lanes.begin() - 1);
}

std::vector<EventId> Events::run() const {
  std::vector<EventId> order;
  order.reserve(count());
  for (const auto& [first, last] : spans_) {
    for (EventId event = first; event <= last; ++event.value) order.push_back(event);
  }
  return order;
}

Action Events::action_of(EventId event) const {
  const Lane& lane = (*this)[event];
  if (lane.record == setup_record) return {{Rank(0), caller_block, setup_step}};
  Action action = ptx::action_of(recording_.host, record_of(event));
  constexpr std::array operations{Operation::sync, Operation::load_src, Operation::store, Operation::spoil,
                                  Operation::claim};
  if (lane.role != Lane::Role::order) action.part = {operations[static_cast<std::size_t>(lane.role)], lane.cell->value};
  return action;
}

bool Events::waits_for(EventId later, EventId earlier) const {
  const Lane& one = (*this)[earlier];
  const Lane& other = (*this)[later];
  if (one.record == other.record) return earlier < later && (one.phase < other.phase || one.part == other.part);
  if (one.record > other.record) return false;
  const Record& first = recording_[one.record];
  const Record& second = recording_[other.record];
  const bool is_same_actor = first.actor == second.actor && first.is_of_last_block == second.is_of_last_block;
  return one.record == setup_record || is_same_actor || second.root == Maybe(one.record) ||
         std::ranges::binary_search(second.previous, one.record);
}

}  // namespace chunkproof::ptx
