#include "formats/msccl/editing/excerpt_text.hpp"

#include <algorithm>
#include <sstream>

#include "formats/msccl/writer.hpp"
#include "support/text.hpp"

namespace chunkproof::shrink {
namespace {

struct Element {
  SourcePosition position;
  std::string comment;
};

/// In the order in which they are written.
std::vector<Element> elements_of(const Outline& outline, const Excerpt& excerpt) {
  std::vector<Element> elements{{excerpt.schedule.position}};
  for (const msccl::Gpu& gpu : excerpt.schedule.gpus) {
    elements.push_back({gpu.position});
    for (const msccl::Block& block : gpu.blocks) {
      elements.push_back({block.position});
      StepRef ref{gpu.rank, block.id};
      for (const msccl::Step& step : block.steps) {
        const Outline::Entry& origin = outline[excerpt.origins.at(ref)];
        const std::string type =
            origin.step->type == step.type ? "" : fmt::format(", type {}", step_type_names[origin.step->type]);
        elements.push_back({step.position, fmt::format(" <!-- was {}, line {}{} -->", step_text(origin.ref),
                                                       step.position.line, type)});
        ++ref.step;
      }
    }
  }
  return elements;
}

/// From the `<` at `byte` to the end of the tag's last attribute.
std::string_view open_tag(std::string_view text, std::size_t byte) {
  std::size_t end = text.find_first_of("\"'/>", byte);
  while (text[end] == '"' || text[end] == '\'') end = text.find_first_of("\"'/>", text.find(text[end], end + 1) + 1);
  return text.substr(byte, end - byte);
}

/// Empty unless the element's tag touches the quoted line.
std::string_view quoted_tag(const Quotation& quotation, SourcePosition position) {
  if (position.line > quotation.line) return {};
  const std::string_view tag = open_tag(quotation.text, position.byte);
  return position.line + std::ranges::count(tag, '\n') >= quotation.line ? tag : std::string_view();
}

}  // namespace

std::string excerpt_text(const Outline& outline, const Excerpt& excerpt, const Quotation& quotation) {
  const std::vector<Element> elements = elements_of(outline, excerpt);
  auto element = elements.begin();
  std::istringstream lines(write_xml(excerpt.schedule));
  std::string text;
  for (std::string line; std::getline(lines, line); text += line + '\n') {
    const std::size_t start = line.find('<');
    if (line[start + 1] == '/') continue;
    if (const std::string_view tag = quoted_tag(quotation, element->position); !tag.empty()) {
      line.replace(start, open_tag(line, start).size(), tag);
    }
    line += (element++)->comment;
  }
  return text;
}

}  // namespace chunkproof::shrink
