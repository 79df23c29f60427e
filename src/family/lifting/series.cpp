#include "family/lifting/series.hpp"

#include <algorithm>
#include <set>

#include "family/lifting/entries.hpp"
#include "family/syntax/syntax.hpp"
#include "support/error.hpp"

namespace chunkproof::family::lifting {
namespace {

constexpr std::array styles{Style{},
                            Style{.variable = "h"},
                            Style{.variable = "b"},
                            Style{.splitting_traits = plain_traits},
                            Style{.variable = "h", .keeps_first_apart = true},
                            Style{.kinds = Kinds::by_waits},
                            Style{.variable = "b", .kinds = Kinds::by_waits},
                            Style{.kinds = Kinds::by_type},
                            Style{.splitting_traits = traits_with_direction}};

std::size_t count_kinds(const Blocks& blocks, Kinds kinds) {
  std::set<StepKind> seen;
  for (const ReplicaBlock* block : blocks) {
    for (const ReplicaStep& step : block->steps) seen.insert(kind_of(step, kinds));
  }
  return seen.size();
}

std::optional<Drafts> fit_in_style(const Blocks& blocks, const std::vector<Size>& sizes, const Scope& top,
                                   const Style& style, Misfit& misfit) {
  try {
    std::optional<Drafts> drafts = fit_blocks(blocks, sizes, top, style, misfit);
    return drafts && fit_waits(*drafts, misfit) ? drafts : std::nullopt;
  } catch (const InputError&) {
    // A power that fits some steps can overflow at others.
    misfit.note("its block", &blocks.back()->steps.front());
    return std::nullopt;
  }
}

}  // namespace

std::vector<FittedFamily> fit_series(Series files, const SizeClaim& claim, Misfit& misfit) {
  Blocks blocks;
  std::vector<Size> sizes;
  for (const CompiledFile* file : files) {
    sizes.push_back(file->size());
    for (const ReplicaBlock& block : file->replica->blocks) blocks.push_back(&block);
  }
  std::vector<FittedFamily> families;
  std::set<std::string> texts;
  for (const Header& header : fit_headers(files, claim, misfit)) {
    // Under a wrong layout, hardly any offset fits.
    if (!families.empty()) break;
    const Scope top(std::make_shared<const Family>(read_family(family_text(header, claim, {}))),
                    claim.condition == only_powers_of_two);
    for (const Style& style : styles) {
      if (style.kinds != Kinds::by_buffers &&
          count_kinds(blocks, style.kinds) == count_kinds(blocks, Kinds::by_buffers))
        continue;
      Misfit own;
      if (std::optional<Drafts> drafts = fit_in_style(blocks, sizes, top, style, own)) {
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
