#include <algorithm>
#include <numeric>

#include "family/guessing/fitting.hpp"
#include "family/guessing/guessing.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::family {
namespace {

/// The values of the receive's terms, the first of which is 1, and then of the send's; or their factors.
using Vector = std::vector<std::int64_t>;
using Vectors = std::vector<Vector>;

constexpr int most_cuts = 2;
/// An equation with a larger factor is an accident of few samples.
constexpr std::int64_t largest_factor = 1 << 20;

std::int64_t dot(const Vector& one, const Vector& other) {
  // Wraps around for huge values, which can only spoil the guess.
  std::uint64_t sum = 0;
  for (std::size_t index = 0; index < one.size(); ++index)
    sum += static_cast<std::uint64_t>(one[index]) * static_cast<std::uint64_t>(other[index]);
  return static_cast<std::int64_t>(sum);
}

/// A basis of the factors whose product with each point is 0.
Vectors equations_of(const Vectors& points) {
  Vectors equations(points.front().size(), Vector(points.front().size()));
  for (std::size_t index = 0; index < equations.size(); ++index) equations[index][index] = 1;
  for (const Vector& point : points) {
    tick();
    const auto broken =
        std::ranges::find_if(equations, [&](const Vector& factors) { return dot(factors, point) != 0; });
    if (broken == equations.end()) continue;
    const Vector pivot = std::move(*broken);
    equations.erase(broken);
    for (Vector& factors : equations) {
      const Vector weights{dot(pivot, point), dot(factors, point)};
      std::int64_t common = 0;
      for (std::size_t index = 0; index < factors.size(); ++index) {
        factors[index] = std::clamp(dot(weights, {factors[index], -pivot[index]}), -largest_factor * largest_factor,
                                    largest_factor * largest_factor);
        common = std::gcd(common, factors[index]);
      }
      for (std::int64_t& factor : factors) factor /= std::max<std::int64_t>(1, common);
    }
    std::erase_if(equations, [](const Vector& factors) {
      return std::ranges::any_of(factors, [](std::int64_t factor) { return std::abs(factor) > largest_factor; });
    });
  }
  return equations;
}

Vectors those(Vectors points, const auto& is_kept) {
  std::erase_if(points, std::not_fn(is_kept));
  return points;
}

Vectors on_hull(const Vectors& equations, const Vectors& points) {
  return those(points, [&](const Vector& point) {
    return std::ranges::all_of(equations, [&](const Vector& factors) { return dot(factors, point) == 0; });
  });
}

class MatchFitter {
 public:
  MatchFitter(std::vector<Expression> send_terms, std::vector<Expression> receive_terms)
      : send_terms_(std::move(send_terms)), receive_terms_(std::move(receive_terms)) {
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
    const Vectors equations = equations_of(meeting);
    const Vectors wrong = on_hull(equations, apart);
    if (const Vector* cut = wrong.empty() || cuts_left == 0 ? nullptr : best_cut(meeting, wrong)) {
      for (const bool is_above : {false, true}) {
        std::vector<Comparison> narrower = when;
        narrower.push_back(is_above ? compared(*cut, Comparison::Relation::less, -1)
                                    : compared(*cut, Comparison::Relation::at_most, 1));
        add_pieces(side_of(meeting, *cut, is_above), side_of(wrong, *cut, is_above), narrower, cuts_left - 1);
      }
      return;
    }
    for (const Vector& factors : equations) when.push_back(compared(factors, Comparison::Relation::equal, 1));
    pieces.push_back(std::move(when));
  }

  std::vector<std::vector<Comparison>> pieces;

 private:
  static Vectors side_of(const Vectors& points, const Vector& cut, bool is_above) {
    return those(points, [&](const Vector& point) { return (dot(cut, point) > 0) == is_above; });
  }

  const Vector* best_cut(const Vectors& meeting, const Vectors& wrong) const {
    const Vector* best = nullptr;
    std::size_t fewest = wrong.size();
    for (const Vector& cut : cuts_) {
      std::size_t left = 0;
      for (const bool is_above : {false, true}) {
        const Vectors part = side_of(meeting, cut, is_above);
        if (!part.empty()) left += on_hull(equations_of(part), side_of(wrong, cut, is_above)).size();
      }
      if (left >= fewest) continue;
      best = &cut;
      if ((fewest = left) == 0) break;
    }
    return best;
  }

  /// `sign` times the product of the factors and the terms, against 0.
  Comparison compared(const Vector& factors, Comparison::Relation relation, std::int64_t sign) const {
    Vector of_receive;
    Vector of_send;
    for (const std::int64_t factor : factors)
      of_receive.size() < receive_terms_.size() ? of_receive.push_back(-sign * factor)
                                                : of_send.push_back(sign * factor);
    return {combination(send_terms_, of_send), relation, combination(receive_terms_, of_receive)};
  }

  std::vector<Expression> send_terms_;
  std::vector<Expression> receive_terms_;
  Vectors cuts_;
};

}  // namespace

std::vector<std::vector<Comparison>> fit_matches(const MatchSamples& samples, const std::vector<Expression>& send_terms,
                                                 const std::vector<Expression>& receive_terms) {
  if (samples.meeting.empty()) return {};
  std::vector<Expression> of_receive = linear_terms(samples.meeting.front().second.size());
  of_receive.insert(of_receive.end(), receive_terms.begin(), receive_terms.end());
  std::vector<Expression> of_send = send_terms;
  // A second size comes twice, which only adds an equation that always holds.
  for (std::size_t variable = variable_r; variable < samples.meeting.front().first.size(); ++variable)
    of_send.push_back(Expression::variable(variable));
  MatchFitter fitter(std::move(of_send), std::move(of_receive));
  fitter.add_pieces(fitter.points_of(samples.meeting), fitter.points_of(samples.apart), {}, most_cuts);
  return std::move(fitter.pieces);
}

}  // namespace chunkproof::family
