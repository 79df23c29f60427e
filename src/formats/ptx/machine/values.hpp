// What a register or a byte of memory holds. Numbers are concrete, and payload is symbolic: a sum of input elements.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "formats/ptx/launch/host.hpp"
#include "formats/ptx/machine/input_sets.hpp"
#include "formats/ptx/syntax/instruction.hpp"
#include "ir/symbolic_values.hpp"

namespace chunkproof::ptx {

/// One action of a run.
using RecordId = Id<struct RecordTag>;
using DatumId = Id<struct DatumTag>;

/// A number below 256, undefined, a byte of a datum, or opaque.
using Byte = std::uint32_t;
/// Nothing has written it, or it is computed from such a byte.
constexpr Byte undefined_byte = 256;
constexpr Byte first_payload_byte = 512;
/// It is computed in a way that chunkproof does not follow. Each byte above this is so too, and depends on some inputs.
constexpr Byte opaque_byte = Byte{1} << 31U;

constexpr bool is_number(Byte byte) {
  return byte < undefined_byte;
}
constexpr bool is_payload(Byte byte) {
  return byte >= first_payload_byte && byte < opaque_byte;
}
constexpr bool is_opaque(Byte byte) {
  return byte >= opaque_byte;
}
constexpr Byte byte_of(DatumId datum, unsigned position) {
  return first_payload_byte + static_cast<Byte>(datum.value) * 8 + position;
}
constexpr Maybe<DatumId> datum_of(Byte byte) {
  return is_payload(byte) ? DatumId((byte - first_payload_byte) / 8) : Maybe<DatumId>();
}

/// Of up to 8 bytes, the lowest first. Nothing unless all are numbers.
std::optional<std::uint64_t> number_in(std::span<const Byte> bytes);

/// The loads that a value is computed from. 0 is none that still matters.
using TaintId = Id<struct TaintTag>;

struct Value {
  std::array<Byte, 8> bytes{};
  TaintId taint;

  static Value of(std::uint64_t number);
  static Value filled_with(Byte byte);
  std::optional<std::uint64_t> number() const { return number_in(bytes); }
  bool holds(Byte byte) const;
  bool is_partly_opaque() const;
  /// Cuts it to so many bytes. The others become zero, or copies of the sign.
  void resize(unsigned size, bool is_signed = false);
};

/// Tells which loads matter. One whose value reaches no address, store or branch is no data read.
class Taints {
 public:
  TaintId new_load() { return add({}); }
  /// A poll's value always matters, and its taint lasts to the end of its wait.
  TaintId new_poll() { return add({.is_polled = true}); }
  TaintId join(TaintId one, TaintId other);

  void use(TaintId taint);
  bool is_used(TaintId taint) const { return nodes_[taint.index()].is_used; }
  bool is_polled(TaintId taint) const { return nodes_[taint.index()].is_polled; }
  /// In ascending order.
  std::vector<TaintId> polls_in(TaintId taint) const;

 private:
  struct Node {
    TaintId left;
    TaintId right;
    bool is_used = false;
    bool is_polled = false;
  };

  TaintId add(const Node& node);

  std::vector<Node> nodes_{{.is_used = true}};
};

/// One element of payload, and how its holder came by it.
struct Datum {
  enum class Origin : std::uint8_t { given, loaded, added, converted };

  /// Of the input elements, which are numbered by rank, element and call.
  SymbolicValue sum;
  Element element = Element::f32;
  Origin origin = Origin::given;
  /// How deep additions nest in their right operands.
  std::uint16_t depth = 0;
  /// The operands of an addition. A conversion has only the left one.
  DatumId left;
  DatumId right;
  /// The action that has written an input, or has loaded the datum from `address`.
  RecordId record;
  Address address = 0;
};

class Payloads {
 public:
  explicit Payloads(const Host& host);

  /// From now on, the same content has the same number here as in `other`. Needs payloads that are still empty.
  void number_as(const Payloads& other);

  const Host& host() const { return host_; }
  const Datum& operator[](DatumId datum) const { return data_[datum.index()]; }
  Sum expand(SymbolicValue sum) const { return sums_.expand(sum); }

  DatumId given(std::size_t input_element, Element element, RecordId record);
  /// Gives each datum in `bytes`, which come from `address`, that load as its origin.
  void note_load(std::span<Byte> bytes, RecordId record, Address address);
  /// Nothing if additions nest too deep.
  Maybe<DatumId> add(DatumId one, DatumId other);
  DatumId convert(DatumId datum, Element element);

  /// What unknown arithmetic makes of them: undefined if one is, and otherwise opaque.
  Byte blur(std::span<const Byte> bytes);
  Byte blur(std::span<const Value> values);
  /// Of an opaque byte, if the launch file says that the kernel is fused.
  const InputSet& inputs_behind(Byte opaque) const { return input_sets_[InputSetId(opaque - opaque_byte)]; }

  /// The datum of that type whose bytes these are, in their order.
  Maybe<DatumId> datum_in(std::span<const Byte> bytes, Element element);
  /// Equal for bytes that hold the same, whatever their origin. Two opaque bytes need not hold the same.
  std::uint64_t content_of(Byte byte) const;
  bool hold_the_same(std::span<const Byte> one, std::span<const Byte> other) const;

 private:
  DatumId keep(const Datum& datum);
  Maybe<DatumId> exact_datum_in(std::span<const Byte> bytes, Element element) const;
  InputSetId inputs_of(SymbolicValue sum);

  const Host& host_;
  SymbolicValues sums_;
  InputSets input_sets_;
  std::unordered_map<std::int32_t, InputSetId> inputs_of_sums_;
  std::vector<Datum> data_;
};

}  // namespace chunkproof::ptx
