#include "formats/ptx/syntax/instruction.hpp"

#include <map>

namespace chunkproof::ptx {

std::optional<Type> type_named(std::string_view name) {
  using enum Type::Class;
  static const std::map<std::string_view, Type> types{{"pred", {predicate, 1}},
                                                      {"b8", {bits, 1}},
                                                      {"b16", {bits, 2}},
                                                      {"b32", {bits, 4}},
                                                      {"b64", {bits, 8}},
                                                      {"b128", {bits, 16}},
                                                      {"u8", {unsigned_integer, 1}},
                                                      {"u16", {unsigned_integer, 2}},
                                                      {"u32", {unsigned_integer, 4}},
                                                      {"u64", {unsigned_integer, 8}},
                                                      {"s8", {signed_integer, 1}},
                                                      {"s16", {signed_integer, 2}},
                                                      {"s32", {signed_integer, 4}},
                                                      {"s64", {signed_integer, 8}},
                                                      {"f16", {floating, 2, Element::f16}},
                                                      {"f16x2", {floating, 4, Element::f16}},
                                                      {"bf16", {floating, 2, Element::bf16}},
                                                      {"bf16x2", {floating, 4, Element::bf16}},
                                                      {"f32", {floating, 4, Element::f32}},
                                                      {"f32x2", {floating, 8, Element::f32}},
                                                      {"f64", {floating, 8, Element::f64}},
                                                      {"e4m3", {floating, 1, Element::e4m3}},
                                                      {"e4m3x2", {floating, 2, Element::e4m3}},
                                                      {"e4m3x4", {floating, 4, Element::e4m3}},
                                                      {"e5m2", {floating, 1, Element::e5m2}},
                                                      {"e5m2x2", {floating, 2, Element::e5m2}},
                                                      {"e5m2x4", {floating, 4, Element::e5m2}}};
  const auto found = types.find(name);
  return found == types.end() ? std::nullopt : std::optional(found->second);
}

bool Instruction::is_strong() const {
  using enum Modifier;
  return opcode == Opcode::atomic || has(is_volatile) || has(cv) || has(relaxed) || has(acquire) || has(release);
}

bool Instruction::is_poll() const {
  return (opcode == Opcode::load && is_strong()) || (opcode == Opcode::atomic && has(Modifier::cas));
}

Scope Instruction::scope() const {
  using enum Modifier;
  // A cluster is one block.
  if (has(cta) || has(cluster)) return Scope::cta;
  if (has(gpu) || has(gl)) return Scope::gpu;
  if (has(sys)) return Scope::sys;
  // An atomic that names no scope has that of its GPU, unless it goes to a multicast address.
  return opcode == Opcode::atomic && !is_multimem() ? Scope::gpu : Scope::sys;
}

Scope Instruction::release_scope() const {
  const bool is_releasing_fence = opcode == Opcode::fence && !has(Modifier::acquire);
  return is_releasing_fence || has(Modifier::release) || has(Modifier::acq_rel) ? scope() : Scope::none;
}

Scope Instruction::acquire_scope() const {
  const bool is_acquiring_fence = opcode == Opcode::fence && !has(Modifier::release);
  return is_acquiring_fence || has(Modifier::acquire) || has(Modifier::acq_rel) ? scope() : Scope::none;
}

}  // namespace chunkproof::ptx
