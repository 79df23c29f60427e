#include "formats/ptx/machine/input_sets.hpp"

#include <algorithm>

#include "support/time_limit.hpp"

namespace chunkproof::ptx {

std::size_t Input::number(const Host& host) const {
  return static_cast<std::size_t>((rank.value * host.input_elements + element) * std::ssize(host.calls) + call);
}

Input Input::numbered(std::size_t number, const Host& host) {
  const auto in_call = static_cast<std::int64_t>(number / host.calls.size());
  return {Rank(in_call / host.input_elements), in_call % host.input_elements,
          static_cast<std::int32_t>(number % host.calls.size())};
}

std::uint32_t Input::place(const Host& host) const {
  return static_cast<std::uint32_t>((call * host.input_elements + element) * host.ranks + rank.value);
}

Input Input::placed(std::uint32_t place, const Host& host) {
  const std::int64_t on_rank = std::int64_t{place} / host.ranks;
  return {Rank(std::int64_t{place} % host.ranks), on_rank % host.input_elements,
          static_cast<std::int32_t>(on_rank / host.input_elements)};
}

std::vector<Input> contributions_to(Rank rank, std::int64_t element, std::int32_t call, const Host& host) {
  using enum Collective;
  const std::int64_t count = host.call(call).count;
  const bool adds = host.collective == allreduce || host.collective == reducescatter;
  const bool takes_own_piece = host.collective == reducescatter || host.collective == alltoall;
  const std::int64_t source = element % count + (takes_own_piece ? rank.value * count : 0);
  std::vector<Input> inputs{{Rank(element / count), source, call}};
  for (Rank other(1); adds && other.value < host.ranks; ++other.value) inputs.push_back({other, source, call});
  return inputs;
}

void InputSet::add(std::uint32_t place) {
  InputSet alone;
  alone.runs_ = {{place, place + 1}};
  add(alone);
}

void InputSet::add(const InputSet& other) {
  tick(runs_.size());
  std::vector<Run> all;
  std::ranges::merge(runs_, other.runs_, std::back_inserter(all));
  runs_.clear();
  for (const Run& run : all) {
    if (runs_.empty() || runs_.back().second < run.first) runs_.push_back(run);
    runs_.back().second = std::max(runs_.back().second, run.second);
  }
}

std::optional<std::uint32_t> InputSet::first_outside(const InputSet& other) const {
  for (const auto& [first, end] : runs_) {
    const auto covering = std::ranges::upper_bound(other.runs_, first, {}, &Run::second);
    if (covering == other.runs_.end() || covering->first > first) return first;
    if (covering->second < end) return covering->second;
  }
  return std::nullopt;
}

InputSetId InputSets::id_of(InputSet set) {
  const auto [entry, is_new] = ids_.try_emplace(set, InputSetId(sets_.size()));
  if (is_new) sets_.push_back(std::move(set));
  return entry->second;
}

InputSetId InputSets::unite(InputSetId one, InputSetId other) {
  if (one == other || other == InputSetId()) return one;
  if (one == InputSetId()) return other;
  const auto [entry, is_new] = unions_.try_emplace(std::minmax(one, other));
  if (!is_new) return entry->second;
  InputSet both = (*this)[one];
  both.add((*this)[other]);
  return entry->second = id_of(std::move(both));
}

}  // namespace chunkproof::ptx
