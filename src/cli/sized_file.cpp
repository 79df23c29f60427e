#include "cli/sized_file.hpp"

#include <filesystem>
#include <ranges>

#include "cli/shared_arguments.hpp"
#include "core/limits.hpp"
#include "family/syntax/syntax.hpp"
#include "formats/msccl/reader.hpp"
#include "support/files.hpp"

namespace chunkproof::cli {

family::lifting::SizedFile sized_file(const std::string& argument) {
  const std::size_t at = argument.rfind('@');
  std::error_code ignored;
  if (at == std::string::npos || argument.find('=', at) == std::string::npos ||
      std::filesystem::exists(argument, ignored))
    return {argument};
  family::lifting::SizedFile file{argument.substr(0, at)};
  const std::string values = argument.substr(at + 1);
  with_file_name(file.path, [&] {
    if (file.path == "-") throw InputError("standard input takes no @");
    std::int64_t named = 1;
    for (const auto part : std::views::split(values, ',')) {
      const std::string text(part.begin(), part.end());
      const std::string name(trimmed(text.substr(0, text.find('='))));
      if (!family::is_identifier(name))
        throw InputError(fmt::format("{} is not of the form NAME=NUMBER", in_quotes(text)));
      const std::int64_t value = parse_integer(text.substr(text.find('=') + 1), 1, limits::ranks);
      file.parameters.emplace_back(name, static_cast<std::int32_t>(value));
      named = std::min(limits::ranks + 1, named * value);
    }
    if (file.parameters.size() > 2 ||
        (file.parameters.size() == 2 && file.parameters.front().first == file.parameters.back().first))
      throw InputError(fmt::format("{} must name n, or two different parameters", in_quotes(values)));
    const std::int32_t ranks = msccl::read_xml(read_file(file.path)).ranks;
    if (named != ranks) {
      throw InputError(fmt::format("the rank count is {} and not {}{}", ranks, named,
                                   values.starts_with("n=") ? "" : "; the parameters must multiply to it"));
    }
  });
  if (file.parameters.size() == 1) file.parameters.clear();
  return file;
}

}  // namespace chunkproof::cli
