#include "formats/program_reader.hpp"

#include "formats/msccl/reader.hpp"
#include "formats/msccl/xml_text.hpp"
#include "formats/mscclpp/other_formats.hpp"
#include "formats/mscclpp/reader.hpp"
#include "support/files.hpp"

namespace chunkproof {

Program read_program(std::string text) {
  if (!is_json_instead(text)) return read_xml(std::move(text));
  refuse_other_json(text);
  return read_plan(text);
}

Program load_program(const std::string& path) {
  return read_program(read_file(path));
}

}  // namespace chunkproof
