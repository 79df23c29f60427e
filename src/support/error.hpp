// The three ways in which the library gives up. It never prints or exits.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace chunkproof::inline support {

/// The user's file or call is wrong. `line` is 0 where no line applies.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& cause, std::uint32_t line = 0) : std::runtime_error(cause), line_(line) {}
  std::uint32_t line() const { return line_; }

 private:
  std::uint32_t line_;
};

/// No answer could be reached, as when time runs out. Never a pass.
class Undecided : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Two parts of chunkproof disagree. Never a verdict.
class InternalError : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

/// Guards soundness, so it stays on in release builds.
inline void ensure(bool holds, const char* what_must_hold) {
  if (!holds) throw InternalError(what_must_hold);
}

}  // namespace chunkproof::inline support
