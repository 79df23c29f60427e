#include "tools/view/sources.hpp"

#include "support/files.hpp"

namespace chunkproof::view {

std::string Sources::read(const std::string& path) {
  std::string text = read_file(path);
  {
    const std::scoped_lock lock(mutex_);
    texts_.try_emplace(path, text);
  }
  return text;
}

const std::string* Sources::text_of(const std::string& path) const {
  const auto kept = texts_.find(path);
  return kept == texts_.end() ? nullptr : &kept->second;
}

}  // namespace chunkproof::view
