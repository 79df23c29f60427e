#include "core/finding.hpp"

#include <algorithm>
#include <set>

#include "support/byte_size.hpp"
#include "support/error.hpp"
#include "support/lists.hpp"

namespace chunkproof::inline core {
namespace {

constexpr std::string_view before_way_out = " (lifted by ";

}  // namespace

std::size_t Finding::ranks_of_others() const {
  std::set<Rank> others;
  for (std::size_t other = 1; other < occurrences.size(); ++other) {
    if (occurrences[other].rank) others.insert(*occurrences[other].rank);
  }
  return others.size();
}

const ShownStep* Finding::main_step() const {
  auto step = std::ranges::find_if(steps, [](const ShownStep& shown) { return shown.first_wrong && shown.line != 0; });
  if (step == steps.end()) step = std::ranges::find_if(steps, &ShownStep::line);
  return step == steps.end() ? nullptr : &*step;
}

std::vector<WrongContribution> wrong_contributions(Terms expected, const Sum& found, const Layout& layout) {
  std::vector<WrongContribution> faults;
  faults.reserve(3);
  // Each search ends within the length of `found`, however long the goal is.
  const auto add_first = [&](Kind kind, Terms terms, const auto& is_wrong) {
    if (const auto term = std::ranges::find_if(terms, is_wrong); term != terms.end())
      faults.push_back({kind, term->source});
  };
  const auto is_foreign = [&](const Term& term) { return times_in(expected, term.source) == 0; };
  add_first(Kind::duplicated, found,
            [&](const Term& term) { return !is_foreign(term) && term.times > times_in(expected, term.source); });
  add_first(Kind::lost, expected, [&](const Term& term) { return times_in(found, term.source) < term.times; });
  // Undefined memory in place of a contribution is that contribution's loss, not a second fault.
  add_first(Kind::foreign, found,
            [&](const Term& term) { return is_foreign(term) && layout.initial_content(term.source); });
  if (faults.empty()) add_first(Kind::foreign, found, is_foreign);
  ensure(!faults.empty(), "a sum that is refuted differs from its goal");
  return faults;
}

std::string chunk_sizes_text(const std::vector<std::int64_t>& calls) {
  const std::vector<std::string> sizes = transformed(calls, byte_size_text);
  if (std::ranges::count(calls, calls.front()) == std::ssize(calls)) return "chunks of " + sizes.front();
  return fmt::format("chunks of {} in calls 1 to {}", listed(sizes), calls.size());
}

std::string option_text(const WayOut& way_out) {
  if (const auto* promise = std::get_if<Promise>(&way_out)) return fmt::format("--assume {}", promise_names[*promise]);
  if (const auto* root = std::get_if<Rank>(&way_out)) return fmt::format("--root {}", root->value);
  if (const auto* kind = std::get_if<Kind>(&way_out)) return fmt::format("--allow {}", kind_names[*kind]);
  if (const auto* runtime = std::get_if<Runtime>(&way_out)) return fmt::format("--runtime {}", runtime_names[*runtime]);
  return fmt::format("--executor {}", executor_names[std::get<Executor>(way_out)]);
}

void name_way_out(Finding& finding) {
  if (finding.way_out) finding.message += fmt::format("{}{})", before_way_out, option_text(*finding.way_out));
}

std::string message_without_way_out(const Finding& finding) {
  return finding.way_out ? finding.message.substr(0, finding.message.rfind(before_way_out)) : finding.message;
}

}  // namespace chunkproof::inline core
