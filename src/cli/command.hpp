// A subcommand as plain data. Only main.cpp includes CLI11, whose header is slow to compile.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.hpp"
#include "support/names.hpp"

namespace chunkproof::cli {

struct Argument {
  /// `any` takes one value each time that it is given, and `list` all the values that follow it.
  enum class Times : std::uint8_t { optional, once, any, at_least_once, list };

  /// "--jobs", "-o,--output", or a positional's "FILE".
  std::string name;
  /// What the value is called in the help; empty for a flag.
  std::string value;
  std::string help;
  /// Called with each value. Throws InputError if it is wrong.
  std::function<void(const std::string&)> take;
  Times times = Times::optional;
  /// For a path, the kind of file that is read from it or written to it. No output may replace an input of another
  /// kind.
  std::string_view reads;
  std::string_view writes;
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<std::string> examples;
  std::vector<Argument> arguments;
  /// Gives the exit status.
  std::function<int()> run;

  Argument& add(Argument argument) { return arguments.emplace_back(std::move(argument)); }
};

Command check_command();
Command recheck_command();
Command prove_command();
Command generate_command();
Command lift_command();
Command simulate_command();
Command mutate_command();
Command equiv_command();
Command cost_command();
Command optimize_command();
Command tune_command();
Command repair_command();
Command why_command();
Command shrink_command();

std::int64_t parse_integer(const std::string& text, std::int64_t least, std::int64_t most);
double parse_positive(const std::string& text);

template <class Enum, std::size_t Count>
Enum parse_choice(const std::string& text, const Names<Enum, Count>& names) {
  if (const std::optional<Enum> value = names.find(lower_case(text))) return *value;
  throw InputError(fmt::format("{} is not one of {}", in_quotes(text), names.choices()));
}

}  // namespace chunkproof::cli
