#include "check/check.hpp"

#include "check/ways_out.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::check {

Result check_once(const Program& program, const CheckOptions& options, const Extras& extras) {
  const TimeLimit limit(options.timeout_seconds);
  Driver driver(options, extras);
  const std::optional<std::string> reason = attempt([&] {
    const std::unique_ptr<Task> task = program.prepare(options, driver.result.subject.emplace(), driver.findings);
    if (!task)
      throw Undecided(fmt::format("an allowed finding leaves the {} without a meaning to check", program.noun()));
    task->cover(driver);
  });
  if (reason) driver.result.reason = *reason;
  return std::move(driver).conclude();
}

Result check_program(const Program& program, const CheckOptions& options,
                     std::vector<certificate::Certificate>* certificates) {
  const TimeLimit limit(options.timeout_seconds);
  return with_ways_out(
      options, [&](const CheckOptions& own) { return check_once(program, own, {.certificates = certificates}); });
}

}  // namespace chunkproof::check
