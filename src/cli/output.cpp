#include "cli/output.hpp"

#include <cstdio>

#include "report/json_report.hpp"
#include "report/text_report.hpp"

namespace chunkproof::cli {

void add_format_argument(Command& command, Format& format) {
  command.add({"--format", "F", format_names.choices() + " (default: text)",
               [&](const std::string& name) { format = parse_choice(name, format_names); }});
}

void add_output_arguments(Command& command, Output& output) {
  add_format_argument(command, output.format);
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw InputError("cannot write to standard output");
  }
}

int report(const std::vector<Result>& results, const Output& output) {
  print(output.format == Format::json ? json_report(results) : text_report(results));
  return exit_status(results);
}

}  // namespace chunkproof::cli
