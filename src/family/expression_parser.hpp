// Expressions and guards from text. Each function throws InputError with the cause.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ir/family/expression.hpp"

namespace chunkproof::family {

constexpr int latest_family_version = 2;

/// `variables` names those in scope, in the order of their numbers.
Expression parse_expression(std::string_view text, std::span<const std::string> variables,
                            int version = latest_family_version);

/// Comparisons joined by `and`.
Guard parse_guard(std::string_view text, std::span<const std::string> variables, int version = latest_family_version);

/// A letter or `_`, then letters, digits and `_`.
bool is_identifier(std::string_view text);

}  // namespace chunkproof::family
