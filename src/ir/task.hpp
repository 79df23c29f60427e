// What there is to prove of a program under the caller's options.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "ir/checker.hpp"

namespace chunkproof::inline ir {

class Task {
 public:
  /// One call of the first size, or the calls that show the most. Where both cost the same, a format gives the latter.
  enum class Sample : std::uint8_t { simplest, hardest };

  virtual ~Task() = default;

  /// Has `checker` decide each case that a proof must cover, and states the bounds and assumptions that follow.
  virtual void cover(Checker& checker) const = 0;

  /// States what is proved by these settings alone, with no argument from Z3. Throws InputError if no call has one
  /// of them, or if they leave out more than the options allow.
  virtual void claim(std::span<const Setting> settings, Result& result, Findings& findings) const = 0;

  /// The largest call that a proof would cover, where a change of the program can lower that unasked.
  virtual std::optional<std::uint64_t> largest_call() const { return std::nullopt; }

  /// One for each placement.
  virtual std::vector<Setting> settings(Sample sample) const = 0;

  /// Null if no call has this setting, or with findings if its operands are out of bounds. Throws Undecided.
  virtual std::unique_ptr<Instance> instance(const Setting& setting, Findings& findings) const = 0;
};

}  // namespace chunkproof::inline ir
