// Lists made from other lists, which C++20 has no short way to write.
#pragma once

#include <algorithm>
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

/// Sorts the items and drops repeats.
template <class Item>
void make_set(std::vector<Item>& items) {
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

}  // namespace chunkproof::inline support
