// Symmetric parts of a program give equal queries, and Z3 gets each distinct one once.
#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "encodings/solver.hpp"
#include "support/parallel.hpp"

namespace chunkproof::obligations {

/// A second thread needs a Z3 context of its own, which takes longer to make than this much takes to solve.
constexpr std::size_t least_size_for_threads = 4000;

std::size_t size_of(const auto& query) {
  return query.graph.size();
}
inline std::size_t size_of(const SumQuery& query) {
  return query.unknowns + query.additions.size();
}

/// Queries are the same only if they are equal in full.
template <class Query, class Model = std::monostate>
class DistinctQueries {
 public:
  using Answer = encodings::Answer<Model>;
  using Encoding = Answer (*)(const Query&, const encodings::SolverCall&);

  DistinctQueries(const char* name, Encoding encoding) : name_(name), encoding_(encoding) {}

  /// Where the answer will be once ask_all has run.
  const Answer* add(Query query) {
    const auto [entry, is_new] = answers_.try_emplace(std::move(query));
    if (is_new) unasked_.push_back(&*entry);
    return &entry->second;
  }

  void ask_all(encodings::QueryLog& queries, unsigned jobs) {
    std::size_t size = 0;
    std::vector<std::string> scripts(unasked_.size());
    std::vector<encodings::SolverCall> calls;
    for (const auto* entry : unasked_) {
      size += size_of(entry->first);
      calls.push_back(queries.call(&scripts[calls.size()]));
    }
    parallel_for(unasked_.size(), size < least_size_for_threads ? 1 : jobs,
                 [&](std::size_t index) { unasked_[index]->second = encoding_(unasked_[index]->first, calls[index]); });
    for (const std::string& script : scripts) queries.keep(name_, script);
    unasked_.clear();
  }

 private:
  const char* name_;
  Encoding encoding_;
  std::map<Query, Answer> answers_;
  std::vector<std::pair<const Query, Answer>*> unasked_;
};

}  // namespace chunkproof::obligations
