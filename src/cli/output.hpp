// Results on standard output.
#pragma once

#include <string_view>
#include <vector>

#include "cli/command.hpp"
#include "findings/result.hpp"

namespace chunkproof::cli {

enum class Format : std::uint8_t { text, json };
constexpr Names<Format, 2> format_names{{"text", "json"}};

/// How a subcommand's verdicts are reported.
struct Output {
  Format format = Format::text;
};

/// For a subcommand that gives verdicts.
void add_output_arguments(Command& command, Output& output);

/// For one that gives none.
void add_format_argument(Command& command, Format& format);

/// Throws InputError if the text cannot be written, so that a lost report is never a pass.
void print(std::string_view text);

/// Prints the report and gives the exit status.
int report(const std::vector<Result>& results, const Output& output);

}  // namespace chunkproof::cli
