#include "formats/ptx/run/windows.hpp"

#include <algorithm>

#include "support/time_limit.hpp"

namespace chunkproof::ptx {
namespace {

std::size_t generation_end(std::span<const Events::Write> writes, std::size_t start) {
  std::size_t end = start + 1;
  while (end < writes.size() && writes[end].sharing != Sharing::none) ++end;
  return end;
}

/// How many of the writes precede the wait in the recording.
std::size_t made_before(std::span<const Events::Write> writes, RecordId wait) {
  return static_cast<std::size_t>(std::ranges::lower_bound(writes, wait, {}, &Events::Write::record) - writes.begin());
}

}  // namespace

std::size_t generation_start(std::span<const Events::Write> writes, std::size_t index) {
  while (writes[index].sharing != Sharing::none) --index;
  return index;
}

bool Windows::precedes(const Events::Write& write) const {
  return write.record < wait_ && orders_(write.event, events_.first(wait_));
}

bool Windows::can_be_made(const Events::Write& write) const {
  tick();
  if (write.record == setup_record) return true;
  if (write.record == wait_) return false;
  // What follows a write that is ruled out is ruled out too, and that answer serves all waits.
  const Rank rank = events_.recording()[write.record].order->rank;
  const auto earlier = ruled_out_.find(rank);
  const bool is_ruled_out =
      (earlier != ruled_out_.end() && orders_(earlier->second, write.event)) ||
      (write.record >= wait_ && orders_(events_.pass(wait_), write.event)) ||
      (premise_.absent && (write.event == *premise_.absent || orders_(*premise_.absent, write.event)));
  if (is_ruled_out) ruled_out_.try_emplace(rank, write.event);
  return !is_ruled_out;
}

std::optional<std::size_t> Windows::last_generation(Writes writes) const {
  for (std::size_t index = made_before(writes, wait_); index-- > 0;) {
    if (precedes(writes[index])) return generation_start(writes, index);
  }
  return std::nullopt;
}

std::vector<Events::Write> Windows::last_writes(CellId cell) const {
  const Writes writes = events_.writes_to(cell);
  std::vector<Events::Write> last;
  if (const std::optional<std::size_t> start = last_generation(writes)) {
    const Writes generation = writes.subspan(*start, generation_end(writes, *start) - *start);
    std::ranges::copy_if(generation, std::back_inserter(last),
                         [&](const Events::Write& write) { return precedes(write); });
  }
  return last;
}

std::span<const Events::Write> seen_writes(const Events& events, RecordId wait, CellId cell) {
  const std::span<const Events::Write> writes = events.writes_to(cell);
  const std::span<const Events::Write> made = writes.first(made_before(writes, wait));
  return made.empty() ? made : made.subspan(generation_start(made, made.size() - 1));
}

/// `is_last_made` says that no write of a later generation precedes the wait in the recording.
bool Windows::add_sums(Writes generation, std::optional<std::uint64_t> start, const Cells::Piece& piece,
                       bool is_last_made, CellWindow& window) const {
  if (!start) return false;
  std::map<std::uint64_t, bool> sums{{*start, is_last_made}};
  for (const Events::Write& write : generation) {
    const bool is_sure = precedes(write);
    if (!is_sure && !can_be_made(write)) continue;
    if (!write.touch->amount || write.touch->size != piece.size) return false;
    std::map<std::uint64_t, bool> next;
    for (const auto& [sum, is_late] : sums) {
      next[sum + *write.touch->amount] |= is_late;
      if (!is_sure) next[sum] |= is_late && write.record >= wait_;
    }
    sums = std::move(next);
    if (sums.size() > limits::values_of_poll) return false;
  }
  for (const auto& [sum, is_late] : sums) {
    const Value value = Value::of(sum);
    window.sights.push_back({{value.bytes.begin(), value.bytes.begin() + piece.size}, is_late});
  }
  window.writers.reset();
  return true;
}

std::optional<Windows::CellWindow> Windows::window_of(const Cells::Piece& piece) const {
  const Writes writes = events_.writes_to(piece.cell);
  const std::size_t made = made_before(writes, wait_);
  const auto content_before = [&](std::size_t index) {
    return index == 0 ? std::vector(piece.size, undefined_byte) : events_.bytes_of(writes[index - 1], piece);
  };
  if (premise_.stale.contains(piece.cell)) return CellWindow{premise_.stale.at(piece.cell), std::vector{EventId(-1)}};
  const std::optional<std::size_t> last = last_generation(writes);

  CellWindow window;
  if (!last) window.sights.push_back({content_before(0), made == 0});
  for (std::size_t start = last.value_or(0); start < writes.size();) {
    const std::size_t end = generation_end(writes, start);
    const Writes generation = writes.subspan(start, end - start);
    std::vector<EventId> possible;
    for (const Events::Write& write : generation) {
      if ((start == last && precedes(write)) || can_be_made(write)) possible.push_back(write.event);
    }
    if (possible.empty()) break;

    const bool adds = generation.back().sharing == Sharing::addition;
    if (adds && !std::ranges::all_of(generation, [&](const Events::Write& write) { return precedes(write); })) {
      const std::optional<std::uint64_t> before =
          piece.size <= sizeof(std::uint64_t) ? number_in(content_before(start)) : std::nullopt;
      if (!add_sums(generation, before, piece, end >= made, window)) return std::nullopt;
    } else {
      window.sights.push_back({content_before(end), end >= made});
    }
    if (window.writers && start != last) {
      window.writers->insert(window.writers->end(), possible.begin(), possible.end());
      window.writers->emplace_back(-1);
    }
    if (window.sights.size() > limits::values_of_poll) return std::nullopt;
    if (possible.size() < generation.size()) break;
    start = end;
  }
  return window;
}

std::optional<std::vector<Windows::Sight>> Windows::of(Address address, std::uint32_t size) const {
  const World& world = events_.recording().machine->world();
  const std::span<const Cells::Piece> pieces = events_.cells().overlapping(address, size);
  std::vector<CellWindow> windows;
  for (const Cells::Piece& piece : pieces) {
    std::optional<CellWindow> window = window_of(piece);
    if (!window) return std::nullopt;
    windows.push_back(std::move(*window));
  }

  // What the run has not used is as it began.
  std::vector<Sight> sights{{std::vector<Byte>(size), true}};
  world.memory.read_initial(address, sights.front().bytes);
  const auto fill_in = [&](Sight& sight, std::size_t cell, std::size_t choice) {
    const Sight& part = windows[cell].sights[choice];
    for (Address at = std::max(address, pieces[cell].address);
         at < std::min(address + size, pieces[cell].address + pieces[cell].size); ++at)
      sight.bytes[at - address] = part.bytes[at - pieces[cell].address];
    sight.is_late = sight.is_late && part.is_late;
  };
  const auto change_together = [&](std::size_t one, std::size_t other) {
    return one == other || (windows[one].writers && windows[one].writers == windows[other].writers);
  };
  std::vector<bool> is_chosen(windows.size());
  for (std::size_t cell = 0; cell < windows.size(); ++cell) {
    if (is_chosen[cell]) continue;
    if (sights.size() * windows[cell].sights.size() > limits::values_of_poll) return std::nullopt;
    std::vector<Sight> next;
    for (std::size_t choice = 0; choice < windows[cell].sights.size(); ++choice) {
      for (Sight sight : sights) {
        for (std::size_t other = cell; other < windows.size(); ++other) {
          if (!change_together(cell, other)) continue;
          fill_in(sight, other, choice);
          is_chosen[other] = true;
        }
        next.push_back(std::move(sight));
      }
    }
    sights = std::move(next);
  }
  return sights;
}

}  // namespace chunkproof::ptx
