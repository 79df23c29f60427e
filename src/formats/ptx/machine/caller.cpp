// What happens to memory on a stream, outside kernels.
#include <algorithm>

#include "formats/ptx/machine/record.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::ptx {
namespace {

struct Range {
  Address first = 0;
  Address end = 0;

  std::uint32_t size() const { return static_cast<std::uint32_t>(end - first); }
};

class Caller {
 public:
  Caller(World& world, const Order& order, RecordId id)
      : world_(world),
        host_(world.host),
        order_(order),
        id_(id),
        size_(size_of(host_.element)),
        input_(buffer(order.call, true)),
        output_(buffer(order.call, false)) {}

  std::vector<Touch> touches() && {
    if (order_.kind == Order::Kind::enter) enter();
    if (order_.kind == Order::Kind::copy) copy();
    if (order_.kind == Order::Kind::leave) leave();
    if (order_.kind == Order::Kind::reclaim) {
      spoil_output();
      spoil(input_);
    }
    return std::move(touches_);
  }

 private:
  Range buffer(std::int32_t number, bool is_input) const {
    const Call& call = host_.call(number);
    const Address first = (is_input ? call.inputs : call.outputs)[order_.rank.index()];
    return {first, first + static_cast<Address>(
                               host_.size_in_call(is_input ? input_allocation : output_allocation, order_.rank, call))};
  }

  void spoil(Range range) {
    if (range.first < range.end)
      touches_.push_back({Touch::Role::spoil, range.first, range.size(), std::vector(range.size(), undefined_byte)});
  }

  void spoil_output() {
    spoil({output_.first, std::min(output_.end, input_.first)});
    spoil({std::max(output_.first, input_.end), output_.end});
  }

  /// What lies beyond this call's count in the caller's own allocations is the caller's again.
  void spoil_rest_of_last_call() {
    for (const AllocationId own : {input_allocation, output_allocation}) {
      const auto holds = [&](bool is_input) {
        return host_.global(buffer(order_.call - 1, is_input).first)->allocation == own;
      };
      const auto end_in = [&](std::int32_t call) {
        return GlobalAddress{own, order_.rank, host_.size_in_call(own, order_.rank, host_.call(call))}.address();
      };
      if (holds(true) || holds(false)) spoil({end_in(order_.call), end_in(order_.call - 1)});
    }
  }

  void enter() {
    if (order_.call > 0) spoil_rest_of_last_call();
    spoil_output();
    Touch fill{Touch::Role::write, input_.first, input_.size()};
    for (std::int64_t element = 0; element < input_.size() / size_; ++element) {
      tick();
      const DatumId datum =
          world_.payloads.given(Input{order_.rank, element, order_.call}.number(host_), host_.element, id_);
      for (unsigned at = 0; at < size_; ++at) fill.bytes.push_back(byte_of(datum, at));
    }
    if (fill.size > 0) touches_.push_back(std::move(fill));
  }

  std::vector<Byte> read(Address address, std::uint32_t size) {
    std::vector<Byte> bytes = world_.memory.read(address, size);
    world_.payloads.note_load(bytes, id_, address);
    touches_.push_back(
        {.address = address, .size = size, .is_undefined = std::ranges::count(bytes, undefined_byte) > 0});
    return bytes;
  }

  void copy() {
    const auto size = static_cast<std::uint32_t>(order_.bytes);
    std::vector<Byte> bytes = read(order_.from, size);
    std::ranges::replace(bytes, undefined_byte, opaque_byte);
    touches_.push_back({Touch::Role::write, order_.to, size, std::move(bytes)});
  }

  void leave() {
    if (!host_.collective) {
      if (output_.size() > 0) touches_.push_back({Touch::Role::claim, output_.first, output_.size()});
      return;
    }
    const unsigned size = host_.output_bytes;
    for (Address address = output_.first; address < output_.end; address += size) {
      tick();
      const std::vector<Byte> bytes = read(address, size);
      // An output that nothing has written is a wrong sum, and no fault of the caller's.
      if (touches_.back().is_undefined) {
        touches_.back() = {Touch::Role::claim, address, size};
        continue;
      }
      touches_.push_back({Touch::Role::result, (address - output_.first) / size, 0, {result_in(bytes)}});
    }
  }

  Byte result_in(std::span<const Byte> bytes) {
    if (host_.is_fused) return world_.payloads.blur(bytes);
    if (const Maybe<DatumId> datum = world_.payloads.datum_in(bytes, host_.element)) return byte_of(*datum, 0);
    return number_in(bytes) ? 0 : opaque_byte;
  }

  World& world_;
  const Host& host_;
  const Order& order_;
  RecordId id_;
  unsigned size_;
  Range input_;
  Range output_;
  std::vector<Touch> touches_;
};

}  // namespace

std::vector<Touch> touches_of(World& world, const Order& order, RecordId id) {
  return Caller(world, order, id).touches();
}

}  // namespace chunkproof::ptx
