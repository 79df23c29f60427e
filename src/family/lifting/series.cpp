#include "family/lifting/series.hpp"

#include <algorithm>
#include <set>

#include "family/lifting/blocks.hpp"
#include "family/lifting/waits.hpp"
#include "family/reader.hpp"

namespace chunkproof::family::lifting {
namespace {

constexpr std::array styles{Style{},
                            Style{.variable = "h"},
                            Style{.variable = "b"},
                            Style{.splits_blocks = true},
                            Style{.variable = "h", .keeps_first_apart = true},
                            Style{.by_waits = true},
                            Style{.variable = "b", .by_waits = true}};

}  // namespace

std::vector<FittedFamily> fit_series(Series files, const SizeClaim& claim, Misfit& misfit) {
  Blocks blocks;
  std::vector<Size> sizes;
  bool has_waits = false;
  for (const CompiledFile* file : files) {
    sizes.push_back(file->size());
    for (const SampleBlock& block : file->sample->blocks) {
      blocks.push_back(&block);
      for (const SampleStep& step : block.steps) has_waits = has_waits || !step.awaited.empty();
    }
  }
  std::vector<FittedFamily> families;
  std::set<std::string> texts;
  for (const Header& header : fit_headers(files, claim, misfit)) {
    const Scope top(std::make_shared<const Family>(read_family(family_text(header, claim, {}))),
                    claim.condition == only_powers_of_two);
    for (const Style& style : styles) {
      if (style.by_waits && !has_waits) continue;
      Misfit own;
      std::optional<Drafts> drafts = fit_blocks(blocks, sizes, top, style, own);
      if (drafts && fit_waits(*drafts, own)) {
        FittedFamily family{header, claim, std::move(*drafts)};
        if (texts.insert(family.text()).second) families.push_back(std::move(family));
      } else if (!misfit.step) {
        misfit = std::move(own);
      }
    }
  }
  std::ranges::stable_sort(families, {}, [](const FittedFamily& family) { return reading_effort(family.blocks); });
  return families;
}

}  // namespace chunkproof::family::lifting
