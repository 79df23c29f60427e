#include "family/guessing/guessing.hpp"
#include "ir/family/shapes.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace chunkproof::family {
namespace {

std::string tuple_text(const std::vector<Expression>& parts, const Site& site) {
  const std::string text = join(transformed(parts, [&](const auto& part) { return part.text(site.variables); }), ", ");
  return parts.size() == 1 ? text : fmt::format("({})", text);
}

std::string arc_words(const ArcGuess& arc, const Sites& sites, const Site& site, bool has_seats) {
  const std::string start = tuple_text(arc.start, site);
  const bool is_one_seat = std::ranges::count(arc.extents, Expression::constant(1)) == std::ssize(arc.extents);
  std::string words = "input chunk " + tuple_text(arc.chunk, site);
  if (arc.kind == ValueKind::single || (is_one_seat && !has_seats)) {
    words += " of rank " + start;
  } else if (arc.kind == ValueKind::whole_sum || arc.extents == shape_of_ranks(sites.family())) {
    words += " summed over all ranks";
  } else if (arc.kind == ValueKind::part_of_sum) {
    words = fmt::format("a part of sum {} of {}", start, words);
  } else {
    words += fmt::format(" summed over the {} {} from {} on", tuple_text(arc.extents, site),
                         has_seats ? "seats" : "ranks", start);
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
    if (!level.guard->empty()) parts.push_back(guard_text(*level.guard, site.variables));
  }
  return parts.empty() ? "" : fmt::format("for {}, ", listed(parts));
}

}  // namespace

std::vector<std::string> invariant_words(const Sites& sites, const Guesses& guesses, const Clocks& clocks) {
  std::vector<std::string> sentences;
  const auto seat_words = [top = sites.top()](const ArcGuess& seat) {
    return tuple_text(seat.start, top) + (seat.when.empty() ? "" : " if " + guard_text(seat.when, top.variables));
  };
  if (!guesses.seats.empty())
    sentences.push_back("rank r has the seat " + join(transformed(guesses.seats, seat_words), ", else "));
  for (const StepSite& site : sites.steps()) {
    std::vector<std::string> cases;
    for (const ArcGuess& arc : guesses.results[site.index])
      cases.push_back(arc_words(arc, sites, site, !guesses.seats.empty()));
    if (cases.empty()) continue;
    const Effects effects = site.step->effects();
    std::vector<std::string> verbs;
    if (effects.writes_dst) verbs.emplace_back("stores");
    if (effects.sends) verbs.emplace_back("sends");
    const auto clock = transformed(clocks[site.index], [&](const auto& part) { return part.text(site.variables); });
    sentences.push_back(fmt::format("{} ({}): {}{} {} {} (clock {})", site.path, step_type_names[site.step->type],
                                    domain_words(site), site.first_loop == first_loop_variable ? "rank r" : "each rank",
                                    listed(verbs), join(cases, ", else "), join(clock, ", ")));
  }
  if (guesses.counts_uses)
    sentences.emplace_back("each part is used once, and each sum takes in each rank's input once and has one end");
  return sentences;
}

}  // namespace chunkproof::family
