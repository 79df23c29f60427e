// Puts one case to the Z3 engine, the graph engine, the whole-question encoding and the exploring interpreter.
#pragma once

#include <string>
#include <vector>

#include "core/result.hpp"
#include "property/random_case.hpp"

namespace chunkproof::property {

struct Judgement {
  /// Empty if all agree.
  std::string disagreement;
  /// The verdict, each kind of finding, and each judge that had to pass.
  std::vector<std::string> labels;
};

constexpr const char* before_all_judges = "seen by all four judges";

bool reports(const Result& result, std::initializer_list<Kind> kinds);
bool reports_wrong_sum(const Result& result);
std::vector<std::string> labels_of(const Result& result);

Judgement judge(const Trial& subject);

}  // namespace chunkproof::property
