#include "family/invariant_words.hpp"

namespace chunkproof::family {
namespace {

std::string arc_words(const ArcGuess& arc, const Site& site) {
  const auto text = [&](const Expression& expression) { return expression.text(site.variables); };
  std::string words = "input chunk " + text(arc.chunk);
  if (text(arc.length) == "1") {
    words += " of rank " + text(arc.start);
  } else if (text(arc.length) == "n") {
    words += " summed over all ranks";
  } else {
    words += fmt::format(" summed over the {} ranks from {} on", text(arc.length), text(arc.start));
  }
  return arc.when.empty() ? words : fmt::format("{} if {}", words, arc.when.front().text(site.variables));
}

std::string domain_words(const Site& site) {
  std::vector<std::string> parts;
  for (const Level& level : site.levels) {
    if (level.loop != nullptr) {
      parts.push_back(fmt::format("{} = {}..{}", level.loop->variable, level.loop->from.text(site.variables),
                                  level.loop->to.text(site.variables)));
    }
    for (const Comparison& comparison : *level.guard) parts.push_back(comparison.text(site.variables));
  }
  return parts.empty() ? "" : fmt::format("for {}, ", listed(parts));
}

}  // namespace

std::vector<std::string> invariant_words(const Sites& sites, const Guesses& guesses,
                                         const std::vector<Expression>& clocks) {
  std::vector<std::string> sentences;
  for (const StepSite& site : sites.steps()) {
    std::vector<std::string> cases;
    for (const ArcGuess& arc : guesses.results[site.index]) cases.push_back(arc_words(arc, site));
    if (cases.empty()) continue;
    const Effects effects = effects_of(site.step->type);
    std::vector<std::string> verbs;
    if (effects.writes_dst) verbs.emplace_back("stores");
    if (effects.sends) verbs.emplace_back("sends");
    sentences.push_back(fmt::format("{} ({}): {}rank r {} {} (clock {})", site.path, step_type_names[site.step->type],
                                    domain_words(site), listed(verbs), join(cases, ", else "),
                                    clocks[site.index].text(site.variables)));
  }
  return sentences;
}

}  // namespace chunkproof::family
