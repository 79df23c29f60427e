// Which bytes each data operation reads and writes in calls of given sizes.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "core/trace.hpp"
#include "formats/mscclpp/unrolling/offsets.hpp"

namespace chunkproof::mscclpp {

/// The size of a chunk in each call.
using CallSizes = std::vector<std::int64_t>;

/// Where some bytes begin. A packet is as large again as its payload, and packets are counted in payload bytes.
struct Address {
  Rank rank;
  Buffer buffer = Buffer::input;
  bool is_packets = false;
  std::int64_t byte = 0;
};

/// A flow in one turn.
struct Transfer {
  std::vector<Address> sources;
  std::vector<Address> destinations;
  std::int64_t bytes = 0;
  Width width = Width::plain;
  std::int32_t call = 0;
  /// 0 if it moves whole words. Others deal their bytes to the threads alike only if this is equal.
  std::int64_t dealing = 0;
  /// If given, each byte stands for one that lies so far from where the real transfer starts.
  std::vector<std::int64_t> distances;
};

/// One run of an operation.
struct Turn {
  StepRef step;
  std::int32_t call = 0;
  /// Only inside a pipeline.
  std::int32_t round = 0;

  auto operator<=>(const Turn&) const = default;
};

/// A turn reaches past the end of a buffer, or splits words.
struct AddressFault {
  Turn turn;
  /// The first chunk past the end; nothing for split words.
  std::optional<Location> overrun;
  bool is_packets = false;
};

/// The chunk that an address in scratch lies in during a call, whichever half is in use.
std::int32_t scratch_chunk_at(const Plan& plan, const Address& address, Placement placement, const CallSizes& calls,
                              std::int32_t call);

class Addressing {
 public:
  Addressing(const Plan& plan, const Flows& flows, const std::vector<BufferSizes>& buffers, Placement placement,
             CallSizes calls, Launching launching = {})
      : plan_(plan),
        flows_(flows),
        buffers_(buffers),
        placement_(placement),
        calls_(std::move(calls)),
        launching_(launching) {}

  const Plan& plan() const { return plan_; }
  const Flows& flows() const { return flows_; }
  const std::vector<BufferSizes>& buffers() const { return buffers_; }
  Placement placement() const { return placement_; }
  const CallSizes& calls() const { return calls_; }
  Launching launching() const { return launching_; }

  /// One for each flow, or none if the turn has a fault.
  std::vector<Transfer> transfers_of(const Turn& turn);
  /// `bytes` of a flow, from the given start in each of its buffers. Empty if that overruns one.
  Transfer place(const Turn& turn, const Flow& flow, const std::function<std::int64_t(const FlowEnd&)>& start,
                 std::int64_t bytes);

  /// Those met so far.
  const std::vector<AddressFault>& faults() const { return faults_; }

 private:
  std::int64_t room_for(const FlowEnd& end, std::int32_t call) const;

  const Plan& plan_;
  const Flows& flows_;
  const std::vector<BufferSizes>& buffers_;
  Placement placement_;
  CallSizes calls_;
  Launching launching_;
  std::vector<AddressFault> faults_;
};

}  // namespace chunkproof::mscclpp
