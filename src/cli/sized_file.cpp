#include "cli/sized_file.hpp"

#include <filesystem>

#include "cli/shared_arguments.hpp"
#include "core/limits.hpp"
#include "formats/msccl/reader.hpp"
#include "support/files.hpp"

namespace chunkproof::cli {

std::string path_of_sized_file(const std::string& argument) {
  const std::size_t at = argument.rfind('@');
  std::error_code ignored;
  if (at == std::string::npos || argument.find('=', at) == std::string::npos ||
      std::filesystem::exists(argument, ignored))
    return argument;
  std::string path = argument.substr(0, at);
  const std::string values = argument.substr(at + 1);
  with_file_name(path, [&] {
    if (!values.starts_with("n=") || values.find(',') != std::string::npos)
      throw InputError(fmt::format("{} names a parameter other than n, the rank count", in_quotes(values)));
    if (path == "-") throw InputError("standard input takes no @n");
    const std::int64_t named = parse_integer(values.substr(2), 1, limits::ranks);
    const std::int32_t ranks = msccl::read_xml(read_file(path)).ranks;
    if (named != ranks) throw InputError(fmt::format("n is the rank count, which is {} and not {}", ranks, named));
  });
  return path;
}

}  // namespace chunkproof::cli
