#include "family/guessing.hpp"

#include <algorithm>
#include <set>

#include "family/fitting.hpp"

namespace chunkproof::family {
namespace {

using Op = Expression::Op;
using Relation = Comparison::Relation;
using SampleList = std::vector<const ResultSample*>;

/// The nonlinear parts of `expressions`, each spelling once.
std::vector<Expression> nonlinear_parts(const std::vector<Expression>& expressions, const Site& site) {
  std::vector<Expression> parts;
  for (const Expression& expression : expressions) collect_nonlinear_parts(expression, parts);
  std::set<std::string> seen;
  std::erase_if(parts, [&](const Expression& part) { return !seen.insert(part.text(site.variables)).second; });
  return parts;
}

/// What a step's place in time can depend on, besides its variables.
std::vector<Expression> timing_expressions(const Family& family, const StepSite& site) {
  std::vector<Expression> expressions = domain_expressions(site);
  const bool root_is_zero = family.root.is_constant() && family.root.evaluate({}) == 0;
  if (has_root(family.collective)) {
    const Expression r = Expression::variable(variable_r);
    if (!root_is_zero)
      expressions.emplace_back(Op::modulo, 0, std::vector{Expression(Op::subtract, 0, {r, family.root})});
    expressions.emplace_back(Op::modulo, 0, std::vector{Expression(Op::subtract, 0, {family.root, r})});
  }
  return expressions;
}

class ResultGuesser {
 public:
  ResultGuesser(const Family& family, const StepSite& site) {
    std::vector<Expression> expressions = timing_expressions(family, site);
    if (effects_of(site.step->type).reads_src) expressions.push_back(site.step->src.index);
    if (effects_of(site.step->type).writes_dst) expressions.push_back(site.step->dst.index);
    extra_terms_ = nonlinear_parts(expressions, site);
    add_splits(site);
  }

  /// Peels off the largest part that one arc describes, a few times at most.
  std::vector<ArcGuess> guess(SampleList left) const {
    constexpr std::size_t most_cases = 4;
    std::vector<ArcGuess> cases;
    while (!left.empty() && cases.size() < most_cases) {
      if (const std::optional<ArcGuess> all = fit_arc(left)) {
        cases.push_back(*all);
        return cases;
      }
      const std::optional<ArcGuess> part = fit_largest_part(left);
      if (!part) break;
      cases.push_back(*part);
      std::erase_if(left, [&](const ResultSample* sample) { return part->when.front().holds(sample->variables); });
    }
    return {};
  }

 private:
  /// The places where a step is apt to change its behaviour: the ends of its loops and of the ring.
  void add_splits(const StepSite& site) {
    const Expression n = Expression::variable(variable_n);
    const Expression r = Expression::variable(variable_r);
    const Expression last_rank(Op::subtract, 0, {n, Expression::constant(1)});
    const auto compare = [&](const Expression& one, const Expression& other) {
      splits_.insert(splits_.end(), {{one, Relation::less, other},
                                     {other, Relation::less, one},
                                     {one, Relation::at_most, other},
                                     {other, Relation::at_most, one}});
    };
    std::size_t next_variable = first_loop_variable;
    for (const Level& level : site.levels) {
      if (level.loop == nullptr) continue;
      const Expression variable = Expression::variable(next_variable++);
      for (const Expression& end : {level.loop->from, level.loop->to, last_rank, r}) compare(variable, end);
    }
    compare(r, Expression());
    compare(r, last_rank);
    for (const Expression& term : extra_terms_)
      compare(term.operands().front(), term.op() == Op::modulo ? term : term.operands().back());
  }

  std::optional<ArcGuess> fit_arc(const SampleList& samples) const {
    std::vector<Point> chunks;
    std::vector<Point> starts;
    std::vector<Point> lengths;
    for (const ResultSample* sample : samples) {
      if (sample->length == 0) return std::nullopt;
      chunks.push_back({sample->variables, sample->chunk});
      lengths.push_back({sample->variables, sample->length});
      // The whole ring starts anywhere.
      if (sample->length < sample->variables[variable_n]) starts.push_back({sample->variables, sample->start});
    }
    const std::optional<Expression> length = fit(lengths, extra_terms_);
    const std::optional<Expression> chunk = length ? fit(chunks, extra_terms_) : std::nullopt;
    if (!chunk) return std::nullopt;
    const std::optional<Expression> start = starts.empty() ? Expression() : fit(starts, extra_terms_);
    return start ? std::optional(ArcGuess{{}, *chunk, *start, *length}) : std::nullopt;
  }

  std::optional<ArcGuess> fit_largest_part(const SampleList& samples) const {
    std::optional<ArcGuess> best;
    std::size_t best_size = 0;
    for (const Comparison& split : splits_) {
      SampleList part = samples;
      std::erase_if(part, [&](const ResultSample* sample) { return !split.holds(sample->variables); });
      if (part.size() <= best_size || part.size() == samples.size()) continue;
      if (std::optional<ArcGuess> arc = fit_arc(part)) {
        arc->when = {split};
        best = arc;
        best_size = part.size();
      }
    }
    return best;
  }

  std::vector<Expression> extra_terms_;
  std::vector<Comparison> splits_;
};

}  // namespace

Guesses guess(const Sites& sites, Samples samples) {
  Guesses guesses{.waits = std::move(samples.waits)};
  for (const StepSite& site : sites.steps()) {
    SampleList all;
    for (const ResultSample& sample : samples.results[site.index]) all.push_back(&sample);
    guesses.results.push_back(ResultGuesser(sites.family(), site).guess(all));

    std::vector<Expression>& terms = guesses.clock_terms.emplace_back(linear_terms(site.variables.size()));
    for (const Expression& part : nonlinear_parts(timing_expressions(sites.family(), site), site))
      terms.push_back(part);
  }
  return guesses;
}

}  // namespace chunkproof::family
