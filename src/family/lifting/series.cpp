#include "family/lifting/series.hpp"

#include <algorithm>
#include <set>

#include "family/syntax/syntax.hpp"
#include "support/error.hpp"

namespace chunkproof::family::lifting {
namespace {

/// No style suits all programs, so each is tried. Of two fits that read equally well, the earlier wins.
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

std::optional<Family> fit_in_style(const Blocks& blocks, const std::vector<Size>& sizes, const Scope& top,
                                   const Style& style, Misfit& misfit) {
  try {
    const std::optional<BlockFit> fit = fit_blocks(blocks, sizes, top, style, misfit);
    return fit ? fit_waits(*top.header, *fit, misfit) : std::nullopt;
  } catch (const InputError&) {
    // A power that fits some steps can overflow at others.
    misfit.note("its block", &blocks.back()->steps.front());
    return std::nullopt;
  }
}

}  // namespace

void require_readable(const Family& family) {
  read_family(write_family(family));
}

std::vector<Family> fit_series(Series files, const Family& claim, Misfit& misfit) {
  Blocks blocks;
  std::vector<Size> sizes;
  for (const CompiledFile* file : files) {
    sizes.push_back(file->size());
    for (const ReplicaBlock& block : file->replica->blocks) blocks.push_back(&block);
  }
  std::vector<Family> families;
  std::set<std::string> texts;
  for (const Family& header : fit_headers(files, claim, misfit)) {
    // Under a wrong layout, hardly any offset fits.
    if (!families.empty()) break;
    require_readable(header);
    const Scope top(std::make_shared<const Family>(header), is_for_powers(claim));
    for (const Style& style : styles) {
      if (style.kinds != Kinds::by_buffers &&
          count_kinds(blocks, style.kinds) == count_kinds(blocks, Kinds::by_buffers))
        continue;
      Misfit own;
      if (const std::optional<Family> family = fit_in_style(blocks, sizes, top, style, own)) {
        if (texts.insert(write_blocks(*family)).second) families.push_back(*family);
      } else if (!misfit.step) {
        misfit = std::move(own);
      }
    }
  }
  std::ranges::stable_sort(families, {}, [](const Family& family) { return reading_effort(write_blocks(family)); });
  return families;
}

}  // namespace chunkproof::family::lifting
