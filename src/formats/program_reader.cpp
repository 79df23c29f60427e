#include "formats/program_reader.hpp"

#include "formats/plan_reader.hpp"
#include "formats/xml_reader.hpp"

namespace chunkproof {

Program read_program(std::string text) {
  // A schedule may have a compiler's log before it, and that may hold braces.
  const bool has_schedule = text.find("<algo") != std::string::npos && !trimmed(text).ends_with('}');
  if (text.find('{') < text.find('<') && !has_schedule) return read_plan(text);
  return read_xml(std::move(text));
}

}  // namespace chunkproof
