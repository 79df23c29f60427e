// The record of what one check asks of Z3.
#pragma once

#include <map>
#include <string>

#include "core/options.hpp"
#include "support/deadline.hpp"

namespace chunkproof::inline ir {

struct SolverCall {
  Deadline deadline;
  /// If given, receives the query as an SMT-LIB script that states the answer found.
  std::string* script = nullptr;
};

class QueryLog {
 public:
  QueryLog(const CheckOptions& options, const Deadline& deadline) : options_(options), deadline_(deadline) {}

  /// Gives what `question(const SolverCall&)` does, and keeps its script under `name`.
  template <class Question>
  auto ask(const char* name, Question&& question) {
    std::string script;
    auto answer = question(call(&script));
    keep(name, script);
    return answer;
  }

  /// The two halves of `ask`. `script` stays empty unless the caller of the check wants the queries.
  SolverCall call(std::string* script) {
    is_empty_ = false;
    return {deadline_, options_.on_query ? script : nullptr};
  }
  void keep(const char* name, const std::string& script) {
    if (!script.empty()) options_.on_query(fmt::format("{}-{}", name, ++kept_[name]), script);
  }

  bool is_empty() const { return is_empty_; }

 private:
  const CheckOptions& options_;
  Deadline deadline_;
  std::map<std::string, std::size_t> kept_;
  bool is_empty_ = true;
};

}  // namespace chunkproof::inline ir
