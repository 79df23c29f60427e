#include "equiv/outputs.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "support/error.hpp"

namespace chunkproof::equiv {
namespace {

std::optional<Outputs::Content> content_of(const obligations::Model& model, analysis::ValueId value, std::int32_t chunk,
                                           std::int64_t chunks, Trees& trees) {
  Outputs::Content content;
  for (const Term& term : model.values.flatten(value)) {
    const std::optional<InputChunk> input = model.layout.initial_content(term.source);
    if (!input) return std::nullopt;
    if (term.times == saturated_count)
      throw Undecided("an output counts an input 2^64 times or more, which is too often to compare");
    content.sum.push_back({*input, term.times});
  }
  std::unordered_map<std::int32_t, TreeId> tree_of;
  for (const analysis::ValueId part : model.values.parts_of(value)) {
    if (const std::optional<CellId> source = model.values.source(part)) {
      const InputChunk input = *model.layout.initial_content(*source);
      content.tree = trees.leaf(input.rank, input.chunk - chunk, chunks);
    } else {
      content.tree =
          trees.sum(tree_of[model.values.addition(part).left.value], tree_of[model.values.addition(part).right.value]);
    }
    tree_of[part.value] = content.tree;
  }
  return content;
}

/// Stages are compared as if a chunk's cells were equally large, which does no harm while they all fare alike.
void require_whole_chunks(const Outputs& outputs) {
  const auto scale = static_cast<std::size_t>(outputs.layout.cutting().cells_per_chunk());
  const auto tree_of = [&](Maybe<ContentId> content) {
    return content ? outputs.contents[content->index()].tree : Maybe<TreeId>();
  };
  for (const std::vector<Maybe<ContentId>>& held : outputs.held) {
    for (std::size_t cell = 0; cell < held.size(); ++cell) {
      if (tree_of(held[cell]) == tree_of(held[cell - cell % scale])) continue;
      throw Undecided("unequal parts of one output chunk come about differently, so the stages cannot be compared");
    }
  }
}

}  // namespace

TreeId Trees::leaf(Rank rank, std::int64_t distance, std::int64_t chunks) {
  const std::int64_t common = std::gcd(distance, chunks);
  return number({rank.value, distance / common, chunks / common});
}

TreeId Trees::sum(TreeId one, TreeId other) {
  return number({-1, std::min(one, other).value, std::max(one, other).value});
}

Outputs outputs_of(const obligations::Model& model, Trees& trees) {
  const Layout& layout = model.layout;
  Outputs outputs{layout};
  for (Rank rank(0); rank.value < layout.ranks(); ++rank.value) {
    outputs.chunks = std::max<std::int64_t>(
        {outputs.chunks, 1, layout.size(rank, Buffer::input), layout.size(rank, Buffer::output)});
    outputs.held.emplace_back(layout.size(rank, Buffer::output));
  }
  std::map<std::pair<analysis::ValueId, std::int32_t>, Maybe<ContentId>> seen;
  for (const Location& output : model.judged_outputs()) {
    const analysis::ValueId value = model.values.final_value(layout.cell(output.rank, output.chunk));
    const auto [known, is_new] = seen.try_emplace({value, output.chunk.offset});
    if (is_new) {
      if (std::optional<Outputs::Content> content =
              content_of(model, value, output.chunk.offset, outputs.chunks, trees)) {
        known->second = ContentId(outputs.contents.size());
        outputs.contents.push_back(std::move(*content));
      }
    }
    outputs.held[output.rank.index()][static_cast<std::size_t>(output.chunk.offset)] = known->second;
  }
  if (!layout.cutting().is_even) require_whole_chunks(outputs);
  return outputs;
}

}  // namespace chunkproof::equiv
