#include "property/regressions.hpp"

#include <filesystem>

#include "core/goal.hpp"
#include "formats/msccl/editing/edits.hpp"
#include "formats/msccl/xml.hpp"
#include "property/judges.hpp"
#include "support/files.hpp"
#include "support/json_writer.hpp"

namespace chunkproof::property {
namespace {

constexpr std::string_view slots_option = "options: slots=";

std::vector<Trial> smaller_cases(const Trial& subject) {
  std::vector<StepRef> steps;
  for_each_step(subject.schedule, [&](StepRef ref, const msccl::Step& /*step*/) { steps.push_back(ref); });
  std::vector<Trial> cases;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    erase_step(cases.emplace_back(subject).schedule, *step);
    // A send can only go together with its receive.
    for (const StepRef other : steps) {
      if (other.rank >= step->rank) break;
      erase_step(cases.emplace_back(subject).schedule, *step);
      erase_step(cases.back().schedule, other);
    }
    if (subject.schedule.step(*step).wait) cases.emplace_back(subject).schedule.step(*step).wait.reset();
  }
  const std::size_t rules = subject.options.mapping ? subject.options.mapping->rules.size() : 0;
  for (std::ptrdiff_t rule = 0; rules > 1 && rule < static_cast<std::ptrdiff_t>(rules); ++rule) {
    std::vector<Mapping::Rule>& kept = cases.emplace_back(subject).options.mapping->rules;
    kept.erase(kept.begin() + rule);
  }
  return cases;
}

std::string spec_json(const Mapping& mapping) {
  JsonWriter json;
  const auto write_chunk = [&](Rank rank, std::int32_t chunk) {
    json.field("rank", rank);
    json.field("chunk", chunk);
  };
  const auto write_rule = [&](const Mapping::Rule& rule) {
    write_chunk(rule.rank, rule.chunk);
    json.key("from").array(rule.sources,
                           [&](InputChunk input) { json.object([&] { write_chunk(input.rank, input.chunk); }); });
  };
  json.object([&] {
    json.field("spec", 1);
    json.field("ranks", mapping.ranks);
    json.key("outputs").array(mapping.rules, [&](const Mapping::Rule& rule) {
      json.object([&] { write_rule(rule); }, JsonWriter::Lines::one);
    });
  });
  return std::move(json).take();
}

}  // namespace

Trial shrink(Trial subject) {
  const std::string disagreement = judge(subject).disagreement;
  for (bool shrank = true; shrank;) {
    const std::vector<Trial> cases = smaller_cases(subject);
    const auto kept =
        std::ranges::find_if(cases, [&](const Trial& smaller) { return judge(smaller).disagreement == disagreement; });
    shrank = kept != cases.end();
    if (shrank) subject = *kept;
  }
  return subject;
}

void save_case(const Trial& subject, const std::string& stem) {
  write_file(stem + ".xml",
             fmt::format("<!-- {}{} -->\n{}", slots_option, *subject.options.slots, write_xml(subject.schedule)));
  if (subject.options.mapping) write_file(stem + ".spec.json", spec_json(*subject.options.mapping));
}

Trial load_case(const std::string& xml_path) {
  const std::string text = read_file(xml_path);
  Trial subject{msccl::read_xml(text)};
  if (const std::size_t at = text.find(slots_option); at != std::string::npos) {
    subject.options.slots = std::stoi(text.substr(at + slots_option.size()));
  }
  const std::filesystem::path spec = std::filesystem::path(xml_path).replace_extension(".spec.json");
  if (exists(spec)) subject.options.mapping = read_spec(read_file(spec.string()));
  return subject;
}

}  // namespace chunkproof::property
