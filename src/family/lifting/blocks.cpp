#include "family/lifting/blocks.hpp"

#include <algorithm>
#include <map>

#include "family/lifting/guards.hpp"
#include "family/lifting/loops.hpp"

namespace chunkproof::family::lifting {
namespace {

/// A number for each block.
using Labels = std::vector<std::int64_t>;

template <class Label>
Labels labelled(const Blocks& blocks, Label&& label) {
  Labels labels;
  for (const SampleBlock* block : blocks) labels.push_back(label(*block));
  return labels;
}

std::int64_t peer_of(const SampleBlock& block) {
  return block.peers.first.value_or(block.peers.second.value_or(Rank(block.rank()))).value;
}

std::int64_t ends_of(const SampleBlock& block) {
  return (block.peers.first ? 0 : 2) + (block.peers.second ? 0 : 1);
}

/// To the peer, the shorter way around the ring.
std::int64_t nearest_distance(const SampleBlock& block) {
  const std::int64_t half = (block.ranks() - 1) / 2;
  return wrapped(peer_of(block) - block.rank() + half, block.ranks()) - half;
}

Labels places_in_rank(const Blocks& blocks) {
  std::map<std::pair<std::int32_t, std::int32_t>, std::int64_t> counts;
  return labelled(blocks, [&](const SampleBlock& block) { return counts[{block.ranks(), block.rank()}]++; });
}

/// What may tell the blocks of one rank apart, each with the name of its variable.
std::vector<std::pair<std::string, Labels>> block_variables(const Blocks& blocks) {
  const auto distance = [](std::int64_t direction) {
    return
        [=](const SampleBlock& block) { return wrapped(direction * (peer_of(block) - block.rank()), block.ranks()); };
  };
  return {{"p", labelled(blocks, peer_of)},
          {"h", labelled(blocks, [](const SampleBlock& block) { return block.channel; })},
          {"d", labelled(blocks, distance(1))},
          {"d", labelled(blocks, distance(-1))},
          {"c", labelled(blocks, [](const SampleBlock& block) { return chunk_of(block.steps.front().work); })},
          {"b", places_in_rank(blocks)}};
}

class BlockFitter {
 public:
  BlockFitter(const std::vector<std::int32_t>& sizes, const Style& style, Misfit& misfit)
      : sizes_(sizes), style_(style), misfit_(misfit) {}

  /// As one block of the family, or else split by one of the traits from `first_trait` on.
  std::optional<Drafts> fit_class(const Blocks& blocks, std::size_t first_trait) {
    const std::array traits{
        labelled(blocks, ends_of),
        labelled(blocks, [](const SampleBlock& block) { return block.channel; }),
        labelled(blocks, [](const SampleBlock& block) { return kind_of(block.steps.front(), false); }),
        labelled(blocks, [](const SampleBlock& block) { return peer_of(block) < block.rank() ? 0 : 1; }),
        labelled(blocks, nearest_distance),
        places_in_rank(blocks)};
    constexpr std::size_t plain_traits = 3;
    for (std::size_t trait = first_trait; trait < plain_traits && style_.splits_blocks; ++trait) {
      if (std::optional<Drafts> apart = fit_apart(blocks, traits[trait], trait + 1)) return apart;
    }
    std::optional<Drafts> best = fit_as_one(blocks);
    // Blocks that differ in their ends often read better apart, even if they fit as one.
    for (std::size_t trait = first_trait; trait < traits.size() && (!best || trait == 0); ++trait)
      keep_shorter(best, fit_apart(blocks, traits[trait], trait + 1));
    return best;
  }

 private:
  std::optional<Drafts> fit_apart(const Blocks& blocks, const Labels& labels, std::size_t next_trait) {
    constexpr std::size_t most_classes = 16;
    std::map<std::int64_t, Blocks> classes;
    for (std::size_t block = 0; block < blocks.size(); ++block) classes[labels[block]].push_back(blocks[block]);
    // If the largest size has a class of its own, the next size would have another.
    const auto is_new = [&](const auto& entry) { return entry.second.front()->ranks() == sizes_.back(); };
    if (classes.size() < 2 || classes.size() > most_classes || std::ranges::any_of(classes, is_new))
      return std::nullopt;
    Drafts drafts;
    for (const auto& [label, members] : classes) {
      const std::optional<Drafts> more = fit_class(members, next_trait);
      if (!more) return std::nullopt;
      drafts.insert(drafts.end(), more->begin(), more->end());
    }
    return drafts;
  }

  std::optional<Drafts> fit_as_one(const Blocks& blocks) {
    const auto [known, is_new] = fitted_.try_emplace(blocks);
    if (!is_new) return known->second;
    // The last class that fails is the narrowest, and so says the most.
    Misfit misfit;
    known->second = fit_by_any_variable(blocks, misfit);
    if (!known->second && misfit.step) misfit_ = std::move(misfit);
    return known->second;
  }

  std::optional<Drafts> fit_by_any_variable(const Blocks& blocks, Misfit& misfit) const {
    std::vector<Word> words;
    for (const SampleBlock* block : blocks) {
      Word& word = words.emplace_back();
      for (const SampleStep& step : block->steps) word.push_back(kind_of(step, style_.by_waits));
    }
    const std::optional<Pattern> pattern = common_pattern(words, style_.keeps_first_apart);
    if (!pattern) {
      misfit.note("the order of the steps in its block", &blocks.back()->steps.front());
      return std::nullopt;
    }
    if (std::ranges::max(places_in_rank(blocks)) == 0) return fit_block(blocks, *pattern, {"n", "r"}, {}, misfit);
    std::optional<Drafts> best;
    std::set<Labels> tried;
    std::vector<std::pair<std::string, Labels>> variables = block_variables(blocks);
    std::ranges::stable_sort(variables, {}, [&](const auto& variable) { return variable.first != style_.variable; });
    for (const auto& [name, labels] : variables) {
      if (tried.insert(labels).second)
        keep_shorter(best, fit_block(blocks, *pattern, {"n", "r", name}, labels, misfit));
      if (best && name == style_.variable) break;
    }
    return best;
  }

  /// For each rank of each size, the labels of its blocks.
  std::vector<Turns> turns_by_rank(const Blocks& blocks, const Labels& labels) const {
    std::vector<Turns> runs;
    std::size_t next = 0;
    for (const std::int32_t ranks : sizes_) {
      for (std::int32_t rank = 0; rank < ranks; ++rank) {
        Turns& run = runs.emplace_back(Turns{{ranks, rank}});
        for (; next < blocks.size() && blocks[next]->ranks() == ranks && blocks[next]->rank() == rank; ++next)
          run.values.push_back(labels.empty() ? 0 : labels[next]);
        std::ranges::sort(run.values);
      }
    }
    return runs;
  }

  /// Without `labels`, no rank has more than one of the blocks.
  std::optional<Drafts> fit_block(const Blocks& blocks, const Pattern& pattern, const VariableNames& names,
                                  const Labels& labels, Misfit& misfit) const {
    const std::vector<Turns> runs = turns_by_rank(blocks, labels);
    for (const Turns& run : runs) {
      if (std::ranges::adjacent_find(run.values) != run.values.end()) return std::nullopt;
    }
    std::vector<Values> variables;
    for (std::size_t block = 0; block < blocks.size(); ++block) {
      variables.push_back({blocks[block]->ranks(), blocks[block]->rank()});
      if (!labels.empty()) variables.back().push_back(labels[block]);
    }
    Draft draft;
    if (!fit_ends(draft, blocks, variables, names, misfit)) return std::nullopt;
    if (!(labels.empty() ? fit_ranks(draft, runs, names) : fit_loop(draft, runs, names))) {
      misfit.note("the ranks that have a block like its own", &blocks.back()->steps.front());
      return std::nullopt;
    }
    std::optional<Drafts> steps = fit_steps(blocks, pattern, variables, names, misfit);
    if (!steps) return std::nullopt;
    draft.steps = std::move(*steps);
    return Drafts{std::move(draft)};
  }

  static bool fit_ranks(Draft& draft, const std::vector<Turns>& runs, const VariableNames& names) {
    std::vector<Values> inside;
    std::vector<Values> outside;
    for (const Turns& run : runs) (run.values.empty() ? outside : inside).push_back(run.outer);
    const std::optional<std::string> guard = fit_guard(inside, outside, names, draft.hints);
    draft.guard = guard.value_or("");
    return guard.has_value();
  }

  static bool fit_ends(Draft& draft, const Blocks& blocks, const std::vector<Values>& variables,
                       const VariableNames& names, Misfit& misfit) {
    for (const std::string_view key : {"send", "recv", "channel"}) {
      std::vector<Observation> seen;
      std::vector<const SampleStep*> steps;
      for (std::size_t index = 0; index < blocks.size(); ++index) {
        const SampleBlock& block = *blocks[index];
        const std::optional<Rank> peer = key == "send" ? block.peers.first : block.peers.second;
        if (key == "channel" ? block.peers == Peers() : !peer) continue;
        seen.push_back({variables[index], key == "channel" ? block.channel : peer->value});
        steps.push_back(&block.steps.front());
      }
      if (seen.empty()) continue;
      const std::optional<Expression> value =
          fit_or_note(std::move(seen), std::move(steps), fmt::format("its block's {}", key), misfit);
      if (!value) return false;
      if (key == "channel") {
        if (value->text(names) != "0") draft.members.push_back(member(key, *value, names));
        continue;
      }
      // A family's peer must be another rank even where no step uses it.
      const auto is_other_rank = [&](const Values& at) {
        const std::int64_t peer = value->evaluate(at);
        return peer >= 0 && peer < at[variable_n] && peer != at[variable_r];
      };
      if (!std::ranges::all_of(variables, is_other_rank)) return false;
      draft.members.push_back(member(key, *value, names));
      draft.hints.push_back(*value);
    }
    return true;
  }

  const std::vector<std::int32_t>& sizes_;
  Style style_;
  Misfit& misfit_;
  std::map<Blocks, std::optional<Drafts>> fitted_;
};

}  // namespace

std::optional<Drafts> fit_blocks(const Blocks& blocks, const std::vector<std::int32_t>& sizes, const Style& style,
                                 Misfit& misfit) {
  BlockFitter fitter(sizes, style, misfit);
  Drafts drafts;
  for (const bool has_peers : {true, false}) {
    Blocks part = blocks;
    std::erase_if(part, [&](const SampleBlock* block) { return (block->peers != Peers()) != has_peers; });
    if (part.empty()) continue;
    const std::optional<Drafts> more = fitter.fit_class(part, 0);
    if (!more) {
      misfit.note("its block", &part.back()->steps.front());
      return std::nullopt;
    }
    drafts.insert(drafts.end(), more->begin(), more->end());
  }
  misfit = {};
  return drafts;
}

}  // namespace chunkproof::family::lifting
