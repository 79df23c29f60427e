// The variables at some place in a family that is being fitted, and what its header says of them.
#pragma once

#include <map>
#include <memory>

#include "ir/family/family.hpp"

namespace chunkproof::family::lifting {

/// Of the variables in a scope.
using Values = std::vector<std::int64_t>;

struct Scope {
  using Fits = std::map<std::size_t, std::optional<Expression>>;

  /// Outside all loops.
  Scope(std::shared_ptr<const Family> of, bool is_for_powers)
      : header(std::move(of)), has_powers(is_for_powers), names(header->rank_variables()) {}

  /// A family without blocks.
  std::shared_ptr<const Family> header;
  /// Whether powers of two and xor are tried.
  bool has_powers;
  std::vector<std::string> names;
  /// Fits by the hash of their observations, since most recur in every style.
  std::shared_ptr<Fits> fits = std::make_shared<Fits>();

  std::size_t dimensions() const { return header->dimensions.size(); }
  std::size_t first_loop() const { return variables_per_dimension * dimensions(); }
  /// The numbers of the variables. A rank's index follows each size.
  std::vector<std::size_t> sizes() const;
  std::vector<std::size_t> indices_and_loops(std::size_t variable_count) const;
  /// The variables up to the last size, with the rank at 0.
  Values size_in(const Values& variables) const;

  /// Inside one more loop.
  Scope with(std::string name) const;
  /// Of a rank, and of a chunk.
  Values coordinates(Rank rank, const Values& variables) const;
  Values coordinates(Operand chunk, const Values& variables) const;
};

}  // namespace chunkproof::family::lifting
