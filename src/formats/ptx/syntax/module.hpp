// A PTX file as it is written.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/ptx/syntax/instruction.hpp"

namespace chunkproof::ptx {

/// Constant memory counts as global.
enum class Space : std::uint8_t { global, shared, local, param };

struct Variable {
  /// An address in an initialiser. One of a function has no variable.
  struct Pointer {
    std::uint64_t at = 0;
    std::optional<std::uint32_t> variable;
    std::int64_t offset = 0;
  };

  std::string name;
  Space space = Space::global;
  /// 0 for an array that the launch sizes.
  std::uint64_t bytes = 0;
  std::uint64_t alignment = 1;
  /// A parameter that says so.
  bool is_pointer = false;
  /// Its first bytes. The rest of a global variable is zero.
  std::vector<std::uint8_t> initial;
  std::vector<Pointer> pointers;
};

struct SourceLine {
  std::uint32_t file = 0;
  std::uint32_t line = 0;
  /// The source line that this one is inlined at or called from. 0 is none.
  std::uint32_t caller = 0;
};

struct Dimensions {
  std::array<std::int64_t, 3> along{1, 1, 1};

  std::int64_t count() const { return along[0] * along[1] * along[2]; }
  auto operator<=>(const Dimensions&) const = default;
};

struct Function {
  std::string name;
  bool is_entry = false;
  bool is_defined = false;
  /// All three are variables of the module.
  std::vector<std::uint32_t> results;
  std::vector<std::uint32_t> parameters;
  std::vector<std::uint32_t> locals;
  /// It ends with an instruction that leaves it.
  std::vector<Instruction> body;
  std::uint32_t register_count = 0;

  std::optional<Dimensions> required_block;
  std::optional<Dimensions> largest_block;
  bool needs_cluster = false;
};

struct Module {
  std::string path;
  /// Those of its functions too.
  std::vector<Variable> variables;
  std::vector<Function> functions;
  std::map<std::uint32_t, std::string> files;
  std::vector<SourceLine> sources{SourceLine()};
  /// 90 for sm_90.
  int architecture = 0;
};

/// Throws InputError with the line.
Module read_module(std::string_view text);

}  // namespace chunkproof::ptx
