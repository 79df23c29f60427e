#include "core/way_out.hpp"

#include <fmt/format.h>

namespace chunkproof::inline core {

namespace {

constexpr std::string_view before_way_out = " (lifted by ";

}  // namespace

std::string option_text(const WayOut& way_out) {
  if (const auto* promise = std::get_if<Promise>(&way_out)) return fmt::format("--assume {}", promise_names[*promise]);
  if (const auto* root = std::get_if<Rank>(&way_out)) return fmt::format("--root {}", root->value);
  if (const auto* kind = std::get_if<Kind>(&way_out)) return fmt::format("--allow {}", kind_names[*kind]);
  if (const auto* runtime = std::get_if<Runtime>(&way_out)) return fmt::format("--runtime {}", runtime_names[*runtime]);
  return fmt::format("--executor {}", executor_names[std::get<Executor>(way_out)]);
}

void take(const WayOut& way_out, CheckOptions& options) {
  if (const auto* promise = std::get_if<Promise>(&way_out)) options.promises.insert(*promise);
  if (const auto* root = std::get_if<Rank>(&way_out)) options.root = *root;
  if (const auto* kind = std::get_if<Kind>(&way_out)) options.allowed.insert(*kind);
  if (const auto* runtime = std::get_if<Runtime>(&way_out)) options.runtime = *runtime;
  if (const auto* executor = std::get_if<Executor>(&way_out)) options.executors = {*executor};
}

void name_way_out(Finding& finding) {
  if (finding.way_out) finding.message += fmt::format("{}{})", before_way_out, option_text(*finding.way_out));
}

std::string message_without_way_out(const Finding& finding) {
  return finding.way_out ? finding.message.substr(0, finding.message.rfind(before_way_out)) : finding.message;
}

}  // namespace chunkproof::inline core
