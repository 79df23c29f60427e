// Lists made from other lists, which C++20 has no short way to write.
#pragma once

#include <functional>
#include <type_traits>
#include <vector>

namespace chunkproof::inline support {

/// What `function` gives for each of `items`, in their order.
template <class Items, class Function>
auto transformed(const Items& items, const Function& function) {
  std::vector<std::decay_t<decltype(std::invoke(function, *items.begin()))>> results;
  results.reserve(items.size());
  for (const auto& item : items) results.push_back(std::invoke(function, item));
  return results;
}

template <class Item>
std::vector<Item> concatenated(std::vector<Item> first, const std::vector<Item>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace chunkproof::inline support
