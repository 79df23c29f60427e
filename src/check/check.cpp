#include "check/check.hpp"

namespace chunkproof::check {

Result check_program(const Program& program, const CheckOptions& options, const Extras& extras) {
  Driver driver(program.step_count(), options, extras);
  try {
    const std::unique_ptr<Task> task = program.prepare(options, driver.result.subject.emplace(), driver.findings);
    if (!task)
      throw Undecided(fmt::format("an allowed finding leaves the {} without a meaning to check", program.noun()));
    task->cover(driver);
  } catch (const Undecided& undecided) {
    driver.result.reason = undecided.what();
  }
  return std::move(driver).conclude();
}

}  // namespace chunkproof::check
