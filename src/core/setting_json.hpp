// A setting as members of a JSON object, in a finding or a certificate.
#pragma once

#include "core/trace.hpp"
#include "support/json_input.hpp"
#include "support/json_writer.hpp"

namespace chunkproof::inline core {

void write_setting(JsonWriter& json, const Setting& setting);
/// The members that differ from eager calls on the main branch.
void write_launching(JsonWriter& json, const Launching& launching);

/// Throws InputError.
Setting read_setting(const JsonInput& entry);

}  // namespace chunkproof::inline core
