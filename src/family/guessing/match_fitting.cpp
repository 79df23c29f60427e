#include "family/guessing/fitting.hpp"
#include "family/guessing/guessing.hpp"
#include "family/guessing/linear_span.hpp"
#include "support/lists.hpp"

namespace chunkproof::family {
namespace {

/// The values of the receive's terms, the first of which is 1, and then of the send's; or their factors.
using Vector = LinearSpan::Row;
using Vectors = std::vector<Vector>;

/// Each cut doubles the pieces, and with them the cases in every obligation about messages.
constexpr int most_cuts = 2;

LinearSpan hull_of(const Vectors& points) {
  // An equation with a larger factor is an accident of few samples.
  constexpr std::int64_t largest_factor = 1 << 20;
  LinearSpan hull(points.front().size(), largest_factor);
  for (const Vector& point : points) hull.add(point);
  return hull;
}

Vectors on_hull(const LinearSpan& hull, Vectors points) {
  std::erase_if(points, [&](const Vector& point) { return !hull.contains(point); });
  return points;
}

Vectors side_of(Vectors points, const Vector& cut, bool is_above) {
  std::erase_if(points, [&](const Vector& point) { return (dot(cut, point) > 0) != is_above; });
  return points;
}

/// Whether no index of the rank and no loop variable stands in `term`.
bool is_of_sizes(const Expression& term, std::size_t first_loop) {
  if (term.op() != Expression::Op::variable)
    return std::ranges::all_of(term.operands(), [&](const auto& operand) { return is_of_sizes(operand, first_loop); });
  const auto variable = static_cast<std::size_t>(term.number());
  return variable < first_loop && variable % variables_per_dimension == variable_n;
}

class MatchFitter {
 public:
  MatchFitter(std::vector<Expression> send_terms, std::vector<Expression> receive_terms, std::size_t first_loop)
      : send_terms_(std::move(send_terms)), receive_terms_(std::move(receive_terms)), first_loop_(first_loop) {
    // A cut compares two terms, give or take the turn or two by which the ends of a loop are shifted.
    const std::size_t size = send_terms_.size() + receive_terms_.size();
    for (std::size_t one = 1; one < size; ++one) {
      for (std::size_t other = 0; other < one; ++other) {
        for (const std::int64_t offset : {0, 1, -1, 2}) {
          Vector& cut = cuts_.emplace_back(size);
          cut[one] = 1;
          cut[other] = -1;
          cut[0] += offset;
        }
      }
    }
  }

  Vectors points_of(const std::vector<PairSample>& pairs) const {
    Vectors points;
    for (const auto& [send, receive] : pairs) {
      Vector& point = points.emplace_back();
      for (const Expression& term : receive_terms_) point.push_back(term.evaluate(receive));
      for (const Expression& term : send_terms_) point.push_back(term.evaluate(send));
    }
    return points;
  }

  void add_pieces(const Vectors& meeting, const Vectors& apart, std::vector<Comparison> when, int cuts_left) {
    if (meeting.empty()) return;
    const LinearSpan hull = hull_of(meeting);
    const Vectors wrong = on_hull(hull, apart);
    if (const Vector* cut = wrong.empty() || cuts_left == 0 ? nullptr : best_cut(meeting, wrong)) {
      const Comparison at_most = compared(*cut, Comparison::Relation::at_most);
      const Comparison above = compared(transformed(*cut, std::negate()), Comparison::Relation::less);
      for (const bool is_above : {false, true}) {
        const std::vector<Comparison> narrower = concatenated(when, {is_above ? above : at_most});
        add_pieces(side_of(meeting, *cut, is_above), side_of(wrong, *cut, is_above), narrower, cuts_left - 1);
      }
      return;
    }
    for (const Vector& factors : without_accidents(hull.equations(), apart))
      when.push_back(compared(factors, Comparison::Relation::equal));
    pieces.push_back(std::move(when));
  }

  std::vector<std::vector<Comparison>> pieces;

 private:
  /// Two sites that meet at only a few of the sampled sizes seem to need just those. So an equation about sizes alone
  /// is kept only if it tells some pair apart.
  Vectors without_accidents(Vectors equations, const Vectors& apart) const {
    const auto is_about_sizes = [&](const Vector& factors) {
      for (std::size_t term = 0; term < factors.size(); ++term) {
        if (factors[term] != 0 && (term >= receive_terms_.size() || !is_of_sizes(receive_terms_[term], first_loop_)))
          return false;
      }
      return true;
    };
    for (std::size_t index = equations.size(); index-- > 0;) {
      const auto needs_it = [&](const Vector& point) {
        const auto fails = [&](const Vector& factors) { return dot(factors, point) != 0; };
        return fails(equations[index]) && std::ranges::count_if(equations, fails) == 1;
      };
      if (is_about_sizes(equations[index]) && std::ranges::none_of(apart, needs_it))
        equations.erase(equations.begin() + static_cast<std::ptrdiff_t>(index));
    }
    return equations;
  }

  /// The cut that leaves the fewest of `wrong` on the hulls of its two sides, if any leaves fewer than all.
  const Vector* best_cut(const Vectors& meeting, const Vectors& wrong) const {
    const Vector* best = nullptr;
    std::size_t fewest = wrong.size();
    for (const Vector& cut : cuts_) {
      std::size_t left = 0;
      for (const bool is_above : {false, true}) {
        const Vectors part = side_of(meeting, cut, is_above);
        if (!part.empty()) left += on_hull(hull_of(part), side_of(wrong, cut, is_above)).size();
      }
      if (left >= fewest) continue;
      best = &cut;
      fewest = left;
      if (fewest == 0) break;
    }
    return best;
  }

  /// The product of the factors and the terms against 0, with the receive's terms moved to the right.
  Comparison compared(const Vector& factors, Comparison::Relation relation) const {
    const auto first_of_send = factors.begin() + std::ssize(receive_terms_);
    const Vector of_receive = transformed(std::span(factors.begin(), first_of_send), std::negate());
    const Vector of_send(first_of_send, factors.end());
    return {combination(send_terms_, of_send), relation, combination(receive_terms_, of_receive)};
  }

  std::vector<Expression> send_terms_;
  std::vector<Expression> receive_terms_;
  std::size_t first_loop_;
  Vectors cuts_;
};

}  // namespace

std::vector<std::vector<Comparison>> fit_matches(const MatchSamples& samples, const std::vector<Expression>& send_terms,
                                                 const std::vector<Expression>& receive_terms, std::size_t first_loop) {
  if (samples.meeting.empty()) return {};
  auto of_receive = concatenated(linear_terms(samples.meeting.front().second.size()), receive_terms);
  std::vector<Expression> of_send = send_terms;
  // A second size comes twice, which only adds an equation that always holds.
  for (std::size_t variable = variable_r; variable < samples.meeting.front().first.size(); ++variable)
    of_send.push_back(Expression::variable(variable));
  MatchFitter fitter(std::move(of_send), std::move(of_receive), first_loop);
  fitter.add_pieces(fitter.points_of(samples.meeting), fitter.points_of(samples.apart), {}, most_cuts);
  return std::move(fitter.pieces);
}

}  // namespace chunkproof::family
