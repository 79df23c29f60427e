// Answers a question about the order of two steps, or about the content of a chunk.
#pragma once

#include <string>
#include <vector>

#include "core/options.hpp"
#include "tools/why/answer.hpp"

namespace chunkproof {

/// Two steps or one chunk, as the user typed them.
struct WhyQuestion {
  std::vector<std::string> steps;
  std::optional<std::string> chunk;
};

/// Throws nothing.
Answer answer_for_file(const std::string& path, const WhyQuestion& question, const CheckOptions& options);

}  // namespace chunkproof
