#include "cli/output.hpp"

#include <cstdio>

#include "report/json_report.hpp"
#include "report/text_report.hpp"

namespace chunkproof::cli {

void add_format_argument(Command& command, Format& format) {
  command.add({"--format", "F", format_names.choices() + " (default: text)",
               [&](const std::string& name) { format = parse_choice(name, format_names); }});
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw InputError("cannot write to standard output");
  }
}

int report(const std::vector<Result>& results, Format format) {
  print(format == Format::json ? json_report(results) : text_report(results));
  return exit_status(results);
}

}  // namespace chunkproof::cli
