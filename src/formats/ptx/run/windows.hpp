// What a poll can see in any run, for as long as that run keeps to the recorded one.
//
// Each write to a cell follows all writes of the generation before it. So the cell holds a value from the last
// generation that has a write before the wait, up to the first that has one after it. Among additions, any of those
// that are neither can have been made.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "formats/ptx/run/events.hpp"
#include "ir/replay.hpp"

namespace chunkproof::ptx {

class Windows {
 public:
  struct Sight {
    std::vector<Byte> bytes;
    /// Memory can hold it once all writes have been made that precede the wait in the recording.
    bool is_late = false;
  };
  /// What is supposed of the run.
  struct Premise {
    /// This event has not happened.
    Maybe<EventId> absent;
    /// These cells seem to hold older contents. Each has as many, and they change together.
    std::map<CellId, std::vector<Sight>> stale;
  };

  /// In place of a wait, an atomic that draws a ticket gives what that can be.
  Windows(const Events& events, RecordId wait, const Orders& orders, Premise premise = {})
      : events_(events), wait_(wait), orders_(orders), premise_(std::move(premise)) {}

  /// Nothing if there are too many, or if additions of payload are among the writes.
  std::optional<std::vector<Sight>> of(Address address, std::uint32_t size) const;

  /// The writes to the cell, of one generation, that are the last to precede the wait in every run.
  std::vector<Events::Write> last_writes(CellId cell) const;

 private:
  using Writes = std::span<const Events::Write>;
  struct CellWindow {
    std::vector<Sight> sights;
    /// Cells whose later sights come from the same indivisible writes change together. Nothing if it changes alone.
    std::optional<std::vector<EventId>> writers = std::vector<EventId>();
  };

  bool precedes(const Events::Write& write) const;
  bool can_be_made(const Events::Write& write) const;
  /// Where that generation begins among the writes. Nothing if no write precedes the wait.
  std::optional<std::size_t> last_generation(Writes writes) const;
  bool add_sums(Writes generation, std::optional<std::uint64_t> start, const Cells::Piece& piece, bool is_last_made,
                CellWindow& window) const;
  std::optional<CellWindow> window_of(const Cells::Piece& piece) const;

  const Events& events_;
  RecordId wait_;
  const Orders& orders_;
  Premise premise_;
  /// For each rank, the first of its writes that was found not to have been made.
  mutable std::map<Rank, EventId> ruled_out_;
};

/// The writes to the cell of the generation that the wait has seen in the recording, as far as they had been made.
std::span<const Events::Write> seen_writes(const Events& events, RecordId wait, CellId cell);

/// Where the generation of the write at `index` begins.
std::size_t generation_start(std::span<const Events::Write> writes, std::size_t index);

}  // namespace chunkproof::ptx
