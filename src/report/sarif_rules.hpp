// The rules of a SARIF report: one for each kind of finding, and one for each verdict that decides nothing.
#pragma once

#include "support/json_writer.hpp"

namespace chunkproof::report {

void write_sarif_rules(JsonWriter& json);

}  // namespace chunkproof::report
