#include "core/goal.hpp"
#include "core/limits.hpp"
#include "support/json_input.hpp"

namespace chunkproof::inline core {
namespace {

std::vector<std::int32_t> read_sizes(const std::optional<JsonInput>& given, std::int32_t ranks) {
  std::vector<std::int32_t> sizes;
  if (!given) return sizes;
  if (!given->is_array()) {
    sizes.assign(static_cast<std::size_t>(ranks), given->integer(0, limits::chunks));
    return sizes;
  }
  for (const JsonInput& size : given->items()) sizes.push_back(size.integer(0, limits::chunks));
  if (std::ssize(sizes) != ranks) given->reject(fmt::format("must be one number, or a list of {}", ranks));
  return sizes;
}

Mapping::Rule read_rule(const JsonInput& entry, std::int32_t ranks) {
  entry.allow_only({"rank", "chunk", "count", "from"});
  Mapping::Rule rule{.rank = Rank(entry["rank"].integer(0, ranks - 1)),
                     .chunk = entry["chunk"].integer(0, limits::chunks)};
  if (const auto count = entry.find("count")) rule.count = count->integer(0, limits::chunks);
  for (const JsonInput& source : entry["from"].items()) {
    source.allow_only({"rank", "chunk"});
    rule.sources.push_back({Rank(source["rank"].integer(0, ranks - 1)), source["chunk"].integer(0, limits::chunks)});
  }
  if (rule.sources.empty()) entry["from"].reject("is empty; to leave an output free, do not list it");
  return rule;
}

}  // namespace

Mapping read_spec(std::string_view text) {
  const JsonInput root = JsonInput::parse(text);
  root.require_format("spec");
  root.allow_only({"spec", "name", "ranks", "input_chunks", "output_chunks", "outputs"});
  Mapping mapping{.name = "specification", .ranks = root["ranks"].integer(1, limits::ranks)};
  if (const auto name = root.find("name"); name && !name->text().empty()) mapping.name = name->text();
  mapping.input_chunks = read_sizes(root.find("input_chunks"), mapping.ranks);
  mapping.output_chunks = read_sizes(root.find("output_chunks"), mapping.ranks);
  std::int64_t terms = 0;
  for (const JsonInput& entry : root["outputs"].items()) {
    mapping.rules.push_back(read_rule(entry, mapping.ranks));
    terms += mapping.rules.back().count * std::ssize(mapping.rules.back().sources);
    if (terms > limits::total_chunks) {
      entry.reject(fmt::format("passes the limit of {}", counted(limits::total_chunks, "contribution")));
    }
  }
  if (mapping.rules.empty()) root["outputs"].reject("is empty; to check safety alone, use --collective none");
  return mapping;
}

}  // namespace chunkproof::inline core
