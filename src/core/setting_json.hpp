// A setting as members of a JSON object, in a finding or a certificate.
#pragma once

#include "core/trace.hpp"
#include "support/json_input.hpp"
#include "support/json_writer.hpp"

namespace chunkproof::inline core {

void write_setting(JsonWriter& json, const Setting& setting);

/// Throws InputError.
Setting read_setting(const JsonInput& entry);

}  // namespace chunkproof::inline core
