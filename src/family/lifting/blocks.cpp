#include <algorithm>
#include <array>
#include <bit>
#include <iterator>
#include <map>
#include <ranges>
#include <set>

#include "family/lifting/entries.hpp"
#include "family/lifting/expressions.hpp"
#include "ir/family/shapes.hpp"
#include "support/lists.hpp"

namespace chunkproof::family::lifting {
namespace {

/// A number for each block.
using BlockLabels = std::vector<std::int64_t>;

BlockLabels labelled(const Blocks& blocks, const std::function<std::int64_t(const ReplicaBlock&)>& label) {
  return transformed(blocks, [&](const ReplicaBlock* block) { return label(*block); });
}

Rank peer_of(const ReplicaBlock& block) {
  return block.peers.first.value_or(block.peers.second.value_or(block.rank()));
}

/// Tells apart the blocks that send and receive, only send, only receive, or do neither.
std::int64_t ends_of(const ReplicaBlock& block) {
  return (block.peers.first ? 0 : 2) + (block.peers.second ? 0 : 1);
}

/// The way from a block to its peer, in the outermost dimension in which they differ.
struct Way {
  Way(const ReplicaBlock& block, const Scope& scope) {
    const Values own = scope.coordinates(block.rank(), block.variables());
    const Values peer = scope.coordinates(peer_of(block), block.variables());
    while (dimension + 1 < own.size() && own[dimension] == peer[dimension]) ++dimension;
    from = own[dimension];
    to = peer[dimension];
    extent = block.size().extents[dimension];
  }

  std::int64_t distance(std::int64_t direction) const { return wrapped(direction * (to - from), extent); }
  /// The shorter way around the ring.
  std::int64_t nearest_distance() const {
    const std::int64_t half = (extent - 1) / 2;
    return wrapped(to - from + half, extent) - half;
  }

  std::size_t dimension = 0;
  std::int64_t from = 0;
  std::int64_t to = 0;
  std::int64_t extent = 0;
};

BlockLabels labelled_by_way(const Blocks& blocks, const Scope& scope, const auto& label) {
  return labelled(blocks, [&](const ReplicaBlock& block) { return label(Way(block, scope)); });
}

BlockLabels places_in_rank(const Blocks& blocks) {
  std::map<Values, std::int64_t> counts;
  return labelled(blocks, [&](const ReplicaBlock& block) { return counts[block.variables()]++; });
}

/// What may tell the blocks of one rank apart, each with the name of its variable.
std::vector<std::pair<std::string, BlockLabels>> block_variables(const Blocks& blocks, const Scope& scope) {
  const auto by_way = [&](const auto& label) { return labelled_by_way(blocks, scope, label); };
  const auto inner_chunk = [&](const ReplicaBlock& block) {
    return scope.coordinates(chunk_of(block.steps.front().work), block.variables()).back();
  };
  std::vector<std::pair<std::string, BlockLabels>> variables{
      {"p", by_way([](const Way& way) { return way.to; })},
      {"h", labelled(blocks, &ReplicaBlock::channel)},
      {"d", by_way([](const Way& way) { return way.distance(1); })},
      {"d", by_way([](const Way& way) { return way.distance(-1); })},
      {"c", labelled(blocks, inner_chunk)},
      {"b", places_in_rank(blocks)}};
  if (!scope.has_powers) return variables;
  variables.emplace_back("x", by_way([](const Way& way) { return way.from ^ way.to; }));
  variables.emplace_back(
      "bit", by_way([](const Way& way) { return std::countr_zero(static_cast<std::uint64_t>(way.from ^ way.to)); }));
  return variables;
}

bool is_other_rank(const std::vector<Expression>& peer, const Values& at) {
  bool differs = false;
  for (std::size_t dimension = 0; dimension < peer.size(); ++dimension) {
    const std::int64_t index = peer[dimension].evaluate(at);
    if (index < 0 || index >= at[variables_per_dimension * dimension]) return false;
    differs = differs || index != at[variables_per_dimension * dimension + variable_r];
  }
  return differs;
}

/// A block owns the connection that it names, even if it has no use for it.
bool share_a_connection(const std::vector<Expression>& peer, const Blocks& blocks,
                        const std::vector<Values>& variables) {
  std::set<Values> connections;
  for (std::size_t index = 0; index < blocks.size(); ++index) {
    Values connection = extended(blocks[index]->variables(), blocks[index]->channel);
    for (const Expression& coordinate : peer) connection.push_back(coordinate.evaluate(variables[index]));
    if (!connections.insert(connection).second) return true;
  }
  return false;
}

class BlockFitter {
 public:
  BlockFitter(const std::vector<Size>& sizes, const Scope& top, const Style& style, Misfit& misfit)
      : sizes_(sizes), top_(top), style_(style), misfit_(misfit) {}

  /// As one block of the family, or else split by one of the traits from `first_trait` on.
  std::optional<BlockFit> fit_class(const Blocks& blocks, std::size_t first_trait) {
    const std::array traits{labelled(blocks, ends_of),
                            labelled(blocks, &ReplicaBlock::channel),
                            labelled(blocks, [](const ReplicaBlock& block) { return kind_of(block.steps.front()); }),
                            labelled(blocks, [](const ReplicaBlock& block) { return kind_of(block.steps.back()); }),
                            labelled_by_way(blocks, top_, [](const Way& way) { return way.to < way.from ? 0 : 1; }),
                            labelled_by_way(blocks, top_, [](const Way& way) { return way.nearest_distance(); }),
                            places_in_rank(blocks)};
    for (std::size_t trait = first_trait; trait < style_.splitting_traits; ++trait) {
      if (std::optional<BlockFit> apart = fit_apart(blocks, traits[trait], trait + 1)) return apart;
    }
    std::optional<BlockFit> best = fit_as_one(blocks);
    // Blocks that differ in their ends often read better apart, even if they fit as one.
    for (std::size_t trait = first_trait; trait < traits.size() && (!best || trait == 0); ++trait)
      keep_shorter(best, fit_apart(blocks, traits[trait], trait + 1), top_);
    return best;
  }

 private:
  /// If the largest size has a class of its own, the next size would have another.
  bool has_class_of_largest_size(const std::map<std::int64_t, Blocks>& classes) const {
    for (std::size_t dimension = 0; dimension < top_.dimensions(); ++dimension) {
      const auto extent = [&](const Size& size) { return size.extents[dimension]; };
      const auto range = std::ranges::minmax(sizes_ | std::views::transform(extent));
      const auto is_largest = [&](const ReplicaBlock* block) { return extent(block->size()) == range.max; };
      for (const auto& [label, members] : classes) {
        if (range.min < range.max && std::ranges::all_of(members, is_largest)) return true;
      }
    }
    return false;
  }

  std::optional<BlockFit> fit_apart(const Blocks& blocks, const BlockLabels& labels, std::size_t next_trait) {
    // With more, the family would list the blocks and show no pattern.
    constexpr std::size_t most_classes = 16;
    std::map<std::int64_t, Blocks> classes;
    for (std::size_t block = 0; block < blocks.size(); ++block) classes[labels[block]].push_back(blocks[block]);
    if (classes.size() < 2 || classes.size() > most_classes || has_class_of_largest_size(classes)) return std::nullopt;
    BlockFit all;
    for (const auto& [label, members] : classes) {
      const std::optional<BlockFit> more = fit_class(members, next_trait);
      if (!more) return std::nullopt;
      all.append(*more);
    }
    return all;
  }

  std::optional<BlockFit> fit_as_one(const Blocks& blocks) {
    const auto [known, is_new] = fitted_.try_emplace(blocks);
    if (!is_new) return known->second;
    // The last class that fails is the narrowest, and so says the most.
    Misfit misfit;
    known->second = fit_by_any_variable(blocks, misfit);
    if (!known->second && misfit.step) misfit_ = std::move(misfit);
    return known->second;
  }

  std::optional<BlockFit> fit_by_any_variable(const Blocks& blocks, Misfit& misfit) const {
    const auto word_of = [&](const ReplicaBlock* block) {
      return transformed(block->steps, [&](const ReplicaStep& step) { return kind_of(step, style_.kinds); });
    };
    const std::optional<Pattern> pattern = common_pattern(transformed(blocks, word_of), style_.keeps_first_apart);
    if (!pattern) {
      misfit.note("the order of the steps in its block", &blocks.back()->steps.front());
      return std::nullopt;
    }
    if (std::ranges::max(places_in_rank(blocks)) == 0) return fit_block(blocks, *pattern, top_, {}, misfit);
    std::optional<BlockFit> best;
    std::set<BlockLabels> tried;
    std::vector<std::pair<std::string, BlockLabels>> variables = block_variables(blocks, top_);
    std::ranges::stable_sort(variables, {}, [&](const auto& variable) { return variable.first != style_.variable; });
    for (const auto& [name, labels] : variables) {
      if (tried.insert(labels).second)
        keep_shorter(best, fit_block(blocks, *pattern, top_.with(name), labels, misfit), top_);
      if (best && name == style_.variable) break;
    }
    return best;
  }

  /// For each rank of each size, the labels of its blocks.
  std::vector<LoopRun> turns_by_rank(const Blocks& blocks, const BlockLabels& labels) const {
    std::vector<LoopRun> runs;
    std::size_t next = 0;
    for (const Size& size : sizes_) {
      for (std::int32_t rank = 0; rank < size.ranks(); ++rank) {
        LoopRun& run = runs.emplace_back(LoopRun{size.variables(rank)});
        for (; next < blocks.size() && blocks[next]->size() == size && blocks[next]->rank() == Rank(rank); ++next)
          run.values.push_back(labels.empty() ? 0 : labels[next]);
        std::ranges::sort(run.values);
      }
    }
    return runs;
  }

  /// Without `labels`, no rank has more than one of the blocks.
  std::optional<BlockFit> fit_block(const Blocks& blocks, const Pattern& pattern, const Scope& scope,
                                    const BlockLabels& labels, Misfit& misfit) const {
    const std::vector<LoopRun> runs = turns_by_rank(blocks, labels);
    for (const LoopRun& run : runs) {
      if (std::ranges::adjacent_find(run.values) != run.values.end()) return std::nullopt;
    }
    std::vector<Values> variables;
    for (std::size_t block = 0; block < blocks.size(); ++block) {
      variables.push_back(blocks[block]->variables());
      if (!labels.empty()) variables.back().push_back(labels[block]);
    }
    FamilyBlock block;
    if (!fit_ends(block, blocks, variables, scope, misfit)) return std::nullopt;
    std::optional<Entry<FamilyBlock>> entry = fit_presence(block, runs, scope);
    if (!entry) {
      misfit.note("the ranks that have a block like its own", &blocks.back()->steps.front());
      return std::nullopt;
    }
    std::optional<StepFit> steps = fit_steps(blocks, pattern, variables, scope, misfit);
    if (!steps) return std::nullopt;
    entry->leaf->steps = std::move(steps->entries);
    return BlockFit{{std::move(*entry)}, std::move(steps->steps)};
  }

  /// Puts `block` under a guard, and under a loop if the scope has one. The guard is likely to speak of its peers.
  static std::optional<Entry<FamilyBlock>> fit_presence(const FamilyBlock& block, const std::vector<LoopRun>& runs,
                                                        const Scope& scope) {
    std::vector<Expression> hints;
    for (const std::optional<Expression>& peer : {block.send_peer, block.receive_peer}) {
      if (peer) std::ranges::copy(peer->coordinates(), std::back_inserter(hints));
    }
    if (scope.names.size() > scope.first_loop()) {
      const auto head = fit_loop(runs, scope, hints);
      if (!head) return std::nullopt;
      return Entry<FamilyBlock>{.loop = head->first, .guard = head->second, .leaf = block};
    }
    Sides sides;
    for (const LoopRun& run : runs) sides.add(run.outer, !run.values.empty());
    const std::optional<Guard> guard = fit_guard(sides, scope, hints);
    if (!guard) return std::nullopt;
    return Entry<FamilyBlock>{.guard = *guard, .leaf = block};
  }

  /// Gives `block` its peers and its channel. False if one of them follows no pattern.
  static bool fit_ends(FamilyBlock& block, const Blocks& blocks, const std::vector<Values>& variables,
                       const Scope& scope, Misfit& misfit) {
    std::vector<TupleObservation> sends;
    std::vector<TupleObservation> receives;
    std::vector<TupleObservation> channels;
    for (std::size_t index = 0; index < blocks.size(); ++index) {
      const auto& [peers, channel, steps] = *blocks[index];
      const Values& at = variables[index];
      if (peers.first) sends.push_back({&steps.front(), at, scope.coordinates(*peers.first, at)});
      if (peers.second) receives.push_back({&steps.front(), at, scope.coordinates(*peers.second, at)});
      if (peers != Peers()) channels.push_back({&steps.front(), at, {channel}});
    }
    const auto fit_peer = [&](const std::vector<TupleObservation>& seen, std::string_view what,
                              std::optional<Expression>& peer) {
      if (seen.empty()) return true;
      const auto value = fit_tuple(seen, scope, what, misfit);
      if (!value) return false;
      peer = cell_in(shape_of_ranks(*scope.header), *value);
      // A family's peer must be another rank even where no step uses it.
      return std::ranges::all_of(variables, [&](const Values& at) { return is_other_rank(*value, at); }) &&
             (seen.size() == blocks.size() || !share_a_connection(*value, blocks, variables));
    };
    if (!fit_peer(sends, "its block's send", block.send_peer)) return false;
    if (!fit_peer(receives, "its block's recv", block.receive_peer)) return false;
    if (channels.empty()) return true;
    const auto channel = fit_tuple(channels, scope, "its block's channel", misfit);
    if (channel) block.channel = channel->front();
    return channel.has_value();
  }

  const std::vector<Size>& sizes_;
  const Scope& top_;
  Style style_;
  Misfit& misfit_;
  std::map<Blocks, std::optional<BlockFit>> fitted_;
};

}  // namespace

std::optional<BlockFit> fit_blocks(const Blocks& blocks, const std::vector<Size>& sizes, const Scope& top,
                                   const Style& style, Misfit& misfit) {
  BlockFitter fitter(sizes, top, style, misfit);
  BlockFit all;
  // From the innermost dimension out, and then the blocks without peers.
  std::map<std::size_t, Blocks> parts;
  for (const ReplicaBlock* block : blocks) {
    const std::size_t order =
        block->peers == Peers() ? top.dimensions() + 1 : top.dimensions() - Way(*block, top).dimension;
    parts[order].push_back(block);
  }
  for (const auto& [order, part] : parts) {
    const std::optional<BlockFit> more = fitter.fit_class(part, 0);
    if (!more) {
      misfit.note("its block", &part.back()->steps.front());
      return std::nullopt;
    }
    all.append(*more);
  }
  misfit = {};
  return all;
}

}  // namespace chunkproof::family::lifting
