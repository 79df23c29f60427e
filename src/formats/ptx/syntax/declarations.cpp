#include "formats/ptx/syntax/declarations.hpp"

#include <bit>

#include "formats/ptx/limits.hpp"
#include "support/byte_size.hpp"

namespace chunkproof::ptx {
namespace {

void read_initial_value(Reading& reading, Type type, Variable& variable) {
  Tokens& tokens = reading.tokens;
  std::uint64_t bits = 0;
  if (is_name(tokens.peek())) {
    const bool is_generic = tokens.take_if("generic");
    if (is_generic) tokens.expect("(");
    Variable::Pointer pointer{.at = variable.initial.size()};
    if (const auto found = reading.variables.find(tokens.take_name()); found != reading.variables.end())
      pointer.variable = found->second;
    if (is_generic) tokens.expect(")");
    if (tokens.take_if("+")) pointer.offset = tokens.take_integer();
    if (type.bytes != sizeof bits) tokens.reject("an address has 8 bytes");
    variable.pointers.push_back(pointer);
  } else if (type.is_floating()) {
    const bool is_negative = tokens.take_if("-");
    const std::optional<std::uint64_t> real = real_in(tokens.peek(), type.bytes, is_negative);
    if (!real) tokens.reject_next("a number");
    tokens.take();
    bits = *real;
  } else {
    bits = static_cast<std::uint64_t>(tokens.take_integer());
  }
  if (tokens.take_if("(")) {
    // One byte of an address, as in 0xFF00(name).
    variable.pointers.push_back({.at = variable.initial.size() / sizeof bits * sizeof bits});
    for (int open = 1; open > 0;) {
      const std::string_view token = tokens.take();
      if (token == "(") ++open;
      if (token == ")") --open;
    }
  }
  for (unsigned byte = 0; byte < type.bytes; ++byte)
    variable.initial.push_back(static_cast<std::uint8_t>(byte < sizeof bits ? bits >> (8 * byte) : 0));
}

void read_initialiser(Reading& reading, Type type, Variable& variable) {
  Tokens& tokens = reading.tokens;
  int depth = 0;
  do {
    while (tokens.take_if("{")) ++depth;
    if (tokens.peek() != "}") read_initial_value(reading, type, variable);
    while (depth > 0 && tokens.take_if("}")) --depth;
  } while (depth > 0 && tokens.take_if(","));
  if (depth > 0) tokens.reject_next("\"}\"");
  if (variable.bytes == 0) variable.bytes = variable.initial.size();
  if (variable.initial.size() > variable.bytes) tokens.reject("the initialiser is longer than its variable");
}

/// Reads all between the space and the name into `variable`, and gives the type.
Type read_attributes(Tokens& tokens, Variable& variable) {
  std::optional<Type> type;
  std::uint64_t elements = 1;
  while (tokens.peek().starts_with('.')) {
    const std::string_view word = tokens.take().substr(1);
    if (word == "align") {
      const auto alignment = static_cast<std::uint64_t>(tokens.take_integer());
      if (!std::has_single_bit(alignment) || alignment > limits::alignment) tokens.reject("this is no alignment");
      // After .ptr it is that of what the parameter points to.
      if (!variable.is_pointer) variable.alignment = alignment;
    } else if (word == "ptr") {
      variable.is_pointer = true;
    } else if (word == "v2" || word == "v4") {
      elements = word == "v2" ? 2 : 4;
    } else if (word == "attribute") {
      tokens.skip_past(")");
    } else if (word == "texref" || word == "samplerref" || word == "surfref") {
      type = type_named("b64");
    } else if (!type) {
      type = type_named(word);
    }
  }
  if (!type) tokens.reject_next("a type");
  variable.bytes = type->bytes * elements;
  variable.alignment = std::max(variable.alignment, variable.bytes);
  return *type;
}

}  // namespace

std::optional<Space> space_named(std::string_view directive) {
  if (directive == ".global" || directive == ".const") return Space::global;
  if (directive == ".shared") return Space::shared;
  if (directive == ".local") return Space::local;
  if (directive == ".param") return Space::param;
  return std::nullopt;
}

std::vector<std::uint32_t> read_variables(Reading& reading, Space space, Symbols& scope, bool is_in_list) {
  Tokens& tokens = reading.tokens;
  Variable common{.space = space};
  const Type type = read_attributes(tokens, common);
  std::vector<std::uint32_t> declared;
  do {
    Variable variable = common;
    const std::string_view name = tokens.take_name();
    variable.name = name;
    while (tokens.take_if("[")) {
      const auto length = static_cast<std::uint64_t>(tokens.peek() == "]" ? 0 : tokens.take_integer());
      if (length > limits::allocation_bytes / std::max<std::uint64_t>(variable.bytes, 1))
        tokens.reject("a variable can have at most " + byte_size_text(limits::allocation_bytes));
      variable.bytes *= length;
      tokens.expect("]");
    }
    if (tokens.take_if("=")) read_initialiser(reading, type, variable);
    declared.push_back(static_cast<std::uint32_t>(reading.module.variables.size()));
    scope[name] = declared.back();
    reading.module.variables.push_back(std::move(variable));
  } while (!is_in_list && tokens.take_if(","));
  if (!is_in_list) tokens.expect(";");
  return declared;
}

}  // namespace chunkproof::ptx
