#include "cli/sized_file.hpp"

#include <filesystem>
#include <ranges>

#include "cli/shared_arguments.hpp"
#include "core/limits.hpp"
#include "formats/msccl/reader.hpp"
#include "support/files.hpp"

namespace chunkproof::cli {

std::string path_of_sized_file(const std::string& argument, bool takes_several) {
  const std::size_t at = argument.rfind('@');
  std::error_code ignored;
  if (at == std::string::npos || argument.find('=', at) == std::string::npos ||
      std::filesystem::exists(argument, ignored))
    return argument;
  std::string path = argument.substr(0, at);
  const std::string values = argument.substr(at + 1);
  with_file_name(path, [&] {
    if (!takes_several && (!values.starts_with("n=") || values.find(',') != std::string::npos))
      throw InputError(fmt::format("{} names a parameter other than n, and lift fits no other", in_quotes(values)));
    if (path == "-") throw InputError("standard input takes no @");
    std::int64_t named = 1;
    for (const auto part : std::views::split(values, ',')) {
      const std::string value(part.begin(), part.end());
      named = std::min(limits::ranks + 1, named * parse_integer(value.substr(value.find('=') + 1), 1, limits::ranks));
    }
    const std::int32_t ranks = msccl::read_xml(read_file(path)).ranks;
    if (named != ranks) throw InputError(fmt::format("the rank count is {} and not {}", ranks, named));
  });
  return path;
}

}  // namespace chunkproof::cli
