#include "family/lifting/series.hpp"

#include <algorithm>
#include <cctype>
#include <set>

#include "family/lifting/blocks.hpp"
#include "family/lifting/waits.hpp"
#include "support/text.hpp"

namespace chunkproof::family::lifting {
namespace {

constexpr std::array styles{Style{},
                            Style{.variable = "h"},
                            Style{.variable = "b"},
                            Style{.splits_blocks = true},
                            Style{.variable = "h", .keeps_first_apart = true},
                            Style{.by_waits = true},
                            Style{.variable = "b", .by_waits = true}};

/// The words that all files' names have, which leaves out those that hold a size.
std::string common_name(Series files) {
  constexpr std::size_t longest_name = 63;
  const auto words_of = [](const CompiledFile* file) {
    std::vector<std::string> words(1);
    for (const char character : file->schedule.name.value_or("")) {
      if (std::isalnum(static_cast<unsigned char>(character)) != 0) {
        words.back() += character;
      } else {
        words.emplace_back();
      }
    }
    return words;
  };
  std::vector<std::string> common = words_of(files.front());
  for (const CompiledFile* file : files) {
    const std::vector<std::string> words = words_of(file);
    std::erase_if(common,
                  [&](const std::string& word) { return word.empty() || std::ranges::count(words, word) == 0; });
  }
  return common.empty() ? "lifted" : join(common, "_").substr(0, longest_name);
}

std::optional<std::vector<std::string>> fit_header(Series files, Misfit& misfit) {
  const CompiledFile& largest = *files.back();
  const Collective collective = *largest.task.collective;
  // A proof holds for deeper FIFOs too.
  const Protocol protocol = std::ranges::min(files, {}, [](const CompiledFile* file) {
                              return fifo_slots(file->schedule.protocol);
                            })->schedule.protocol;
  std::vector<std::string> header{
      member("name", common_name(files)), member("collective", collective_names[collective]),
      fmt::format(R"("inplace": {})", largest.task.layouts.front().placement() == Placement::in_place),
      member("protocol", protocol_names[protocol])};

  const auto add = [&](std::string_view key, std::string_view usual, const auto& value_of) {
    std::vector<Observation> seen;
    for (const CompiledFile* file : files) seen.push_back({{file->schedule.ranks}, value_of(*file)});
    const std::optional<Expression> value = fit_value(seen);
    const VariableNames names{"n"};
    if (value && value->text(names) != usual) header.push_back(member(key, *value, names));
    if (value) return true;
    std::vector<std::string> numbers;
    numbers.reserve(seen.size());
    for (const Observation& one : seen) numbers.push_back(std::to_string(one.value));
    misfit = {fmt::format("the family's {}: {}", in_quotes(key), listed(numbers))};
    return false;
  };
  if (!add("chunks", "", [](const CompiledFile& file) { return file.sample->chunks; }) ||
      !add("scratch", "0", [](const CompiledFile& file) { return file.sample->scratch; }) ||
      (has_root(collective) && !add("root", "", [](const CompiledFile& file) { return file.task.root.value; })))
    return std::nullopt;
  const std::int32_t replicas = largest.sample->replicas;
  if (replicas > 1 && std::ranges::all_of(files, [&](const auto* file) { return file->sample->replicas == replicas; }))
    header.push_back(fmt::format(R"("replicas": {})", replicas));
  return header;
}

}  // namespace

std::string FittedFamily::text(std::int32_t min_ranks, std::string_view sizes) const {
  std::vector<std::string> members{R"("family": 2)"};
  members.insert(members.end(), header.begin(), header.end());
  members.push_back(fmt::format(R"("min_ranks": {})", min_ranks));
  if (!sizes.empty()) members.push_back(member("sizes", sizes));
  members.push_back("\"blocks\": " + list_text(blocks, 2));
  return fmt::format("{{\n  {}\n}}\n", join(members, ",\n  "));
}

std::vector<FittedFamily> fit_series(Series files, Misfit& misfit) {
  std::optional<std::vector<std::string>> header = fit_header(files, misfit);
  if (!header) return {};
  Blocks blocks;
  std::vector<std::int32_t> sizes;
  bool has_waits = false;
  for (const CompiledFile* file : files) {
    sizes.push_back(file->schedule.ranks);
    for (const SampleBlock& block : file->sample->blocks) {
      blocks.push_back(&block);
      for (const SampleStep& step : block.steps) has_waits = has_waits || !step.awaited.empty();
    }
  }
  std::vector<FittedFamily> families;
  std::set<std::string> texts;
  for (const Style& style : styles) {
    if (style.by_waits && !has_waits) continue;
    Misfit own;
    std::optional<Drafts> drafts = fit_blocks(blocks, sizes, style, own);
    if (drafts && fit_waits(*drafts, own)) {
      if (texts.insert(list_text(*drafts)).second) families.push_back({*header, std::move(*drafts)});
    } else if (!misfit.step) {
      misfit = std::move(own);
    }
  }
  std::ranges::stable_sort(families, {}, [](const FittedFamily& family) { return reading_effort(family.blocks); });
  return families;
}

}  // namespace chunkproof::family::lifting
