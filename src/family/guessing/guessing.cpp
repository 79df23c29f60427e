#include "family/guessing/guessing.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "family/guessing/fitting.hpp"
#include "support/lists.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::family {
namespace {

using Op = Expression::Op;
using Relation = Comparison::Relation;
using SampleList = std::vector<const ValueSample*>;

/// The nonlinear parts of the coordinates of `expressions`, each spelling once.
std::vector<Expression> terms_in(const std::vector<Expression>& expressions, const Site& site) {
  std::vector<Expression> parts;
  for (const Expression& expression : expressions)
    parts = concatenated(parts, nonlinear_parts(expression.coordinates()));
  std::set<std::string> seen;
  std::erase_if(parts, [&](const Expression& part) { return !seen.insert(part.text(site.variables)).second; });
  return parts;
}

/// With `values` for the variables, of which the sizes keep their own.
Expression substituted(const Expression& expression, const std::vector<Expression>& values) {
  if (expression.op() == Op::variable) return values.at(static_cast<std::size_t>(expression.number()));
  const auto replaced = [&](const Expression& operand) { return substituted(operand, values); };
  return {expression.op(), expression.number(), transformed(expression.operands(), replaced)};
}

std::vector<Expression> first_variables(std::size_t count) {
  return transformed(std::views::iota(std::size_t{0}, count), Expression::variable);
}

/// What a step's place in time can depend on, besides its variables.
std::vector<Expression> timing_expressions(const Family& family, const StepSite& site) {
  std::vector<Expression> expressions = domain_expressions(site);
  if (!has_root(family.collective)) return expressions;
  std::size_t size = variable_n;
  for (const Expression& root : family.root.coordinates()) {
    const Expression r = Expression::variable(size + variable_r);
    if (!root.is_constant() || root.evaluate({}) != 0) expressions.push_back((r - root).modulo(size));
    expressions.push_back((root - r).modulo(size));
    size += variables_per_dimension;
  }
  return expressions;
}

/// Where each chunk has a block of its own on a ring, its steps come as late as the chunk has come far.
std::vector<Expression> distances_from_block(const Sites& sites, const StepSite& site) {
  const BlockSite& block = sites.block_of(site);
  std::vector<Expression> distances;
  if (site.first_loop != first_loop_variable || !block.block->send_peer) return distances;
  for (std::size_t variable = site.first_loop; variable < block.variables.size(); ++variable) {
    if (block.block->send_peer->mentions(variable) || !block.block->send_peer->mentions(variable_n)) continue;
    const Expression r = Expression::variable(variable_r);
    const Expression turn = Expression::variable(variable);
    distances.insert(distances.end(), {(r - turn).modulo(variable_n), (turn - r).modulo(variable_n)});
  }
  return distances;
}

/// Around turn k of a butterfly, a value is about the 2**k or 2**(k+1) ranks that share the higher bits of a number.
void add_butterfly_terms(const Expression& part, const Site& site, std::vector<Expression>& terms) {
  if (part.op() != Op::power && part.op() != Op::flip && part.op() != Op::low_bits) return;
  const Expression& k = part.operands().back();
  std::vector<Expression> numbers;
  if (part.op() != Op::power) numbers.push_back(part.operands().front());
  for (std::size_t index = variable_r; index < site.first_loop; index += variables_per_dimension)
    numbers.push_back(Expression::variable(index));
  terms.emplace_back(Op::power, std::vector{k});
  for (const Expression& number : numbers)
    terms.insert(terms.end(), {{Op::low_bits, {number, k}}, {Op::low_bits, {number, plus(k, 1)}}});
}

/// The nonlinear terms of which what a step computes may be a combination.
std::vector<Expression> value_terms(const Sites& sites, const StepSite& site) {
  const FamilyBlock& block = *sites.block_of(site).block;
  std::vector<Expression> expressions = concatenated(timing_expressions(sites.family(), site), site.step->indices());
  for (const auto& peer : {block.send_peer, block.receive_peer}) expressions.push_back(peer.value_or(Expression()));
  for (const Expression& part : terms_in(expressions, site)) add_butterfly_terms(part, site, expressions);
  return terms_in(expressions, site);
}

bool mentions_loop(const Expression& part, const Site& site) {
  if (part.op() == Op::variable) return static_cast<std::size_t>(part.number()) >= site.first_loop;
  return std::ranges::any_of(part.operands(), [&](const Expression& operand) { return mentions_loop(operand, site); });
}

/// The nonlinear terms of the whole text that mean the same in every place.
std::vector<Expression> terms_of_rank(const Sites& sites) {
  const Site top = sites.top();
  std::vector<Expression> terms = nonlinear_parts(sites.expressions());
  std::erase_if(terms, [&](const Expression& term) { return mentions_loop(term, top); });
  return terms_in(terms, top);
}

class ResultGuesser {
 public:
  ResultGuesser(const Sites& sites, const Site& site, std::vector<Expression> extra_terms)
      : dimensions_(sites.family().dimensions.size()), extra_terms_(std::move(extra_terms)) {
    add_splits(site);
    for (const StepSite& other : sites.steps()) {
      const auto shared = std::ranges::mismatch(other.variables, site.variables).in1 - other.variables.begin();
      add_guards(other, site, first_variables(static_cast<std::size_t>(shared)));
    }
  }

  /// Also splits on whether the steps exist that `site` waits for.
  void add_awaited(const Sites& sites, const StepSite& site) {
    for (const Dependency& dependency : site.step->after) {
      const auto named = std::ranges::find(sites.steps(), dependency.name, [](auto& one) { return one.step->name; });
      const std::vector<Expression> turns = transformed(dependency.turns, &Dependency::Turns::from);
      add_guards(*named, site, concatenated(first_variables(site.first_loop), turns));
    }
  }

  /// Peels off the largest part that one arc describes, a few times at most.
  ValueGuess guess(const std::vector<ValueSample>& samples) const {
    // Enough for both ends of a loop and of the ring, and the rest. More would only list the samples.
    constexpr std::size_t most_cases = 5;
    SampleList left;
    for (const ValueSample& sample : samples) {
      if (sample.kind == ValueKind::undefined) return {};
      left.push_back(&sample);
    }
    std::vector<ArcGuess> cases;
    while (!left.empty() && cases.size() < most_cases) {
      if (const std::optional<ArcGuess> all = fit_arc(left)) {
        cases.push_back(*all);
        return cases;
      }
      const std::optional<ArcGuess> part = fit_largest_part(left);
      if (!part) break;
      cases.push_back(*part);
      std::erase_if(left, [&](const ValueSample* sample) { return part->when.front().holds(sample->variables); });
    }
    return {};
  }

 private:
  void compare(const Expression& one, const Expression& other) {
    splits_.insert(splits_.end(), {{one, Relation::less, other},
                                   {other, Relation::less, one},
                                   {one, Relation::at_most, other},
                                   {other, Relation::at_most, one}});
  }

  /// The places where a step is apt to change its behaviour: the ends of its loops and of the ring.
  void add_splits(const Site& site) {
    // For each dimension, its last index and the rank's own.
    std::vector<Expression> ends;
    for (std::size_t size = 0; size < site.first_loop; size += variables_per_dimension)
      ends.insert(ends.end(), {plus(Expression::variable(size), -1), Expression::variable(size + variable_r)});
    const Expression one = Expression::constant(1);
    std::size_t next_variable = site.first_loop;
    for (const Level& level : site.levels) {
      if (level.loop == nullptr) continue;
      const Expression variable = Expression::variable(next_variable++);
      for (const Expression& end : {level.loop->from, level.loop->to}) compare(variable, end);
      for (const Expression& end : ends) compare(variable, end);
      for (const Expression& end : {level.loop->from + one, level.loop->to - one}) compare(variable, end);
    }
    for (std::size_t last = 0; last < ends.size(); last += 2) {
      compare(ends[last + 1], Expression());
      compare(ends[last + 1], ends[last]);
    }
    for (const Expression& term : extra_terms_) {
      if (term.op() == Op::remainder || term.op() == Op::low_bits) compare(term, Expression());
      if (term.op() == Op::modulo || term.op() == Op::flip) compare(term.operands().front(), term);
      if (term.op() == Op::min || term.op() == Op::max) compare(term.operands().front(), term.operands().back());
    }
  }

  /// What a step gets can depend on whether another exists. `values` are the first variables of that one, in the terms
  /// of `site`. Its other loops stand at their first turn.
  void add_guards(const StepSite& other, const Site& site, std::vector<Expression> values) {
    // Away from its own place, such a remainder may wrap around without bound.
    const auto wraps = [&](const Expression& part) { return part.op() == Op::modulo && mentions_loop(part, site); };
    std::size_t variable = other.first_loop;
    for (const Level& level : other.levels) {
      Guard tests = *level.guard;
      if (level.loop != nullptr) {
        if (variable == values.size()) values.push_back(substituted(level.loop->from, values));
        tests.push_back({Expression::variable(variable++), Relation::at_most, level.loop->to});
      }
      for (const Comparison& test : tests) {
        const Comparison own{substituted(test.left, values), test.relation, substituted(test.right, values)};
        if (std::ranges::any_of(nonlinear_parts(sides_of({own})), wraps)) continue;
        if (guards_.insert(own.text(site.variables)).second) compare(own.left, own.right);
      }
    }
  }

  std::optional<ArcGuess> fit_arc(const SampleList& samples) const {
    check_time();
    const ValueKind kind = samples.front()->kind;
    if (std::ranges::count(samples, kind, &ValueSample::kind) != std::ssize(samples)) return std::nullopt;
    const auto extents = fit_tuple(samples, &ValueSample::extents);
    const auto chunk = extents ? fit_tuple(samples, &ValueSample::chunk) : std::nullopt;
    const auto start = chunk ? fit_tuple(samples, &ValueSample::start) : std::nullopt;
    if (!start) return std::nullopt;
    return ArcGuess{.kind = kind, .chunk = *chunk, .start = *start, .extents = *extents};
  }

  std::optional<std::vector<Expression>> fit_tuple(const SampleList& samples,
                                                   ValueSample::Coordinates ValueSample::* tuple) const {
    std::vector<Expression> fitted;
    while (fitted.size() < (samples.front()->*tuple).size()) {
      std::vector<Point> points;
      for (const ValueSample* sample : samples) {
        if (const auto value = (sample->*tuple)[fitted.size()]) points.push_back({sample->variables, *value});
      }
      const std::optional<Expression> part = points.empty() ? Expression() : fit(points, extra_terms_, dimensions_);
      if (!part) return std::nullopt;
      fitted.push_back(*part);
    }
    return fitted;
  }

  std::optional<ArcGuess> fit_largest_part(const SampleList& samples) const {
    std::optional<ArcGuess> best;
    std::size_t best_size = 0;
    for (const Comparison& split : splits_) {
      SampleList part = samples;
      std::erase_if(part, [&](const ValueSample* sample) { return !split.holds(sample->variables); });
      if (part.size() <= best_size || part.size() == samples.size()) continue;
      if (std::optional<ArcGuess> arc = fit_arc(part)) {
        arc->when = {split};
        best = arc;
        best_size = part.size();
      }
    }
    return best;
  }

  std::size_t dimensions_;
  std::vector<Expression> extra_terms_;
  std::vector<Comparison> splits_;
  std::set<std::string> guards_;
};

/// Adds the `results` that the samples `values` of each site give, and the `leaves` where uses are counted.
Guesses with_values(Guesses guesses, const Sites& sites, const Samples& samples,
                    std::vector<ValueSample> Samples::OfSite::* values) {
  for (const StepSite& site : sites.steps()) {
    const std::vector<Expression> of_seats = guesses.seats.empty() ? std::vector<Expression>() : terms_of_rank(sites);
    ResultGuesser guesser(sites, site, terms_in(concatenated(value_terms(sites, site), of_seats), site));
    guesser.add_awaited(sites, site);
    const auto guess_from = [&](const std::vector<ValueSample>& seen) {
      ValueGuess cases = guesses.undescribed ? ValueGuess() : guesser.guess(seen);
      if (!seen.empty() && cases.empty() && !guesses.undescribed) guesses.undescribed = site.index;
      return cases;
    };
    const Samples::OfSite& own = samples.sites[site.index];
    guesses.results.push_back(guess_from(own.*values));
    guesses.leaves.emplace_back();
    if (guesses.counts_uses) guesses.leaves.back() = {guess_from(own.leaves[0]), guess_from(own.leaves[1])};
  }
  return guesses;
}

Guesses guess_values(const Sites& sites, const Samples& samples) {
  // Arcs need fewer obligations, but only counting shows that a sum's parts come before its end.
  Guesses arcs = with_values({}, sites, samples, &Samples::OfSite::arcs);
  if (!arcs.undescribed && !samples.lacks_paths) return arcs;
  Guesses counting = with_values({.counts_uses = true}, sites, samples, &Samples::OfSite::parts);
  if (!counting.undescribed) return counting;
  if (!arcs.undescribed) return arcs;
  ValueGuess seats = ResultGuesser(sites, sites.top(), terms_of_rank(sites)).guess(samples.seats);
  if (seats.empty()) return arcs;
  return with_values({.seats = std::move(seats)}, sites, samples, &Samples::OfSite::seated_arcs);
}

}  // namespace

Guesses guess(const Sites& sites, Samples samples) {
  Guesses guesses = guess_values(sites, samples);
  guesses.packing = samples.packing;
  guesses.paths = std::move(samples.paths);
  guesses.waits = std::move(samples.waits);
  const auto terms_of = [&](std::size_t site) {
    return terms_in(domain_expressions(sites.steps()[site]), sites.steps()[site]);
  };
  for (const auto& [ends, pairs] : samples.matches) {
    for (std::vector<Comparison>& when :
         fit_matches(pairs, terms_of(ends.first), terms_of(ends.second), sites.top().first_loop))
      guesses.matches.push_back({ends.first, ends.second, std::move(when)});
  }
  for (const StepSite& site : sites.steps()) {
    const auto timing = concatenated(timing_expressions(sites.family(), site), distances_from_block(sites, site));
    guesses.clock_terms.push_back(concatenated(linear_terms(site.variables.size()), terms_in(timing, site)));
  }
  return guesses;
}

}  // namespace chunkproof::family
