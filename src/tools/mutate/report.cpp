#include "support/json_writer.hpp"
#include "tools/mutate/mutate.hpp"

namespace chunkproof::mutate {

std::string mutation_text(const std::string& file, const std::string& output, const Mutation& mutation) {
  return printable(fmt::format("{}:{}: {}; written to {}", file, mutation.line, mutation.description, output)) + '\n';
}

std::string mutation_json(const std::string& file, const std::string& output, const Mutation& mutation) {
  JsonWriter json;
  json.object([&] {
    json.field("schema", 1);
    json.field("file", file);
    json.field("output", output);
    json.key("edit").object([&] {
      json.field("kind", fault_names[mutation.kind]);
      json.field("rank", mutation.step.rank);
      json.field("block", mutation.step.block);
      json.field("step", mutation.step.step);
      json.field("line", mutation.line);
      json.field("description", mutation.description);
    });
  });
  return std::move(json).take();
}

}  // namespace chunkproof::mutate
