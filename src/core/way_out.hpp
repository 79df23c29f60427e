// The options that lift an error, because they leave out the callers or runtimes that it harms.
#pragma once

#include <string>

#include "core/finding.hpp"
#include "core/options.hpp"

namespace chunkproof::inline core {

/// As it is typed, such as "--assume eager".
std::string option_text(const WayOut& way_out);

void take(const WayOut& way_out, CheckOptions& options);

/// Ends the message of a finding that has a way out with that option.
void name_way_out(Finding& finding);
std::string message_without_way_out(const Finding& finding);

}  // namespace chunkproof::inline core
