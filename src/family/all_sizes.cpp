// Rounds of: check a few sizes one by one, guess from them, and prove the guesses for all larger sizes. A proof that
// stops at some size has still covered those below it, so the next round starts there, and the first size that a
// check refutes is the smallest that fails.
#include "family/all_sizes.hpp"

#include <map>

#include "encodings/family/induction.hpp"
#include "family/guessing.hpp"
#include "family/invariant_words.hpp"
#include "family/sizes.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::family {
namespace {

/// Below this, loops are empty and neighbours coincide, which misleads a fit.
constexpr std::int32_t first_typical_size = 6;
constexpr std::int32_t sizes_per_round = 4;
constexpr int most_rounds = 8;
constexpr int most_rounds_without_progress = 3;
constexpr std::int64_t largest_checked_size = 1200;
constexpr std::int32_t largest_size_that_must_load = 24;
constexpr std::int32_t largest_size_for_smt = 64;
constexpr std::size_t most_sites = 200;

class AllSizes {
 public:
  AllSizes(const Family& family, const CheckOptions& options) : family_(family), options_(options), sites_(family) {}

  Result prove() {
    Result result{.engine = Engine::smt,
                  .subject = Subject{.name = family_.name,
                                     .collective = std::string(collective_names[family_.collective]),
                                     .placements = {family_.placement},
                                     .min_ranks = family_.min_ranks}};
    std::optional<Result> refutation;
    const std::optional<std::string> reason = attempt([&] { refutation = run_rounds(); });
    if (refutation) return std::move(*refutation);
    if (reason) {
      result.asked_z3 = asked_z3_;
      result.reason = *reason;
      if (proved_below_ > family_.min_ranks)
        result.reason += fmt::format("; it is right for n = {}..{}", family_.min_ranks, proved_below_ - 1);
      return result;
    }
    result.asked_z3 = asked_z3_;
    result.verdict = Verdict::proved;
    result.findings = warnings_;
    result.invariant = invariant_;
    result.assumptions = assumptions_;
    result.assumptions.emplace_back("the size fits the loaders' fields");
    if (options_.strict)
      result.assumptions.emplace_back("no warning first occurs past the sizes that are checked one by one");
    return result;
  }

 private:
  std::optional<Result> run_rounds() {
    proved_below_ = family_.min_ranks;
    int stalls = 0;
    for (int round = 1;; ++round) {
      const std::int32_t checked_from = proved_below_;
      const std::int32_t sampled_from = std::max(checked_from, first_typical_size);
      while (proved_below_ < sampled_from + sizes_per_round) {
        if (std::optional<Result> refutation = check_next_size()) return refutation;
      }
      invariant_.push_back(fmt::format("n = {}..{}: each size is checked by itself", checked_from, proved_below_ - 1));
      const std::optional<encodings::Gap> gap = induct(sampled_from);
      if (!gap) return std::nullopt;

      stalls = gap->ranks == proved_below_ ? stalls + 1 : 0;
      proved_below_ =
          static_cast<std::int32_t>(std::min<std::int64_t>(gap->ranks, std::numeric_limits<std::int32_t>::max()));
      if (gap->ranks > largest_checked_size) {
        throw Undecided(fmt::format("at n = {}, which is too large to check, there is no proof that {}", gap->ranks,
                                    gap->obligation));
      }
      if (round < most_rounds && stalls < most_rounds_without_progress) continue;
      if (std::optional<Result> refutation = check_next_size()) return refutation;
      throw Undecided("no proof for every n that " + gap->obligation);
    }
  }

  std::optional<Result> check_next_size() {
    check_time();
    if (options_.on_stage) options_.on_stage(fmt::format("checking {} ranks", proved_below_));
    // Every family outgrows the loaders' 8- and 16-bit fields, so at large sizes only the plain reading counts.
    std::set<Kind> allowed;
    if (proved_below_ > largest_size_that_must_load) allowed.insert(Kind::loader_mismatch);
    Result result = check_size(family_, proved_below_,
                               {.allowed = allowed,
                                .strict = options_.strict,
                                .engine = proved_below_ > largest_size_for_smt ? Engine::graph : Engine::smt,

                                .jobs = options_.jobs});
    if (result.verdict == Verdict::violated) return result;
    asked_z3_ = asked_z3_ || result.asked_z3;
    if (result.verdict != Verdict::proved) throw Undecided(result.reason);
    // One chunk a step is one message at any size, so a right size has no bound.
    ensure(!result.bounds.any(), "a family's schedule is right for calls of every size or of none");
    for (const Finding& finding : result.findings) {
      const bool is_new = std::ranges::count(warnings_, finding.kind, &Finding::kind) == 0;
      if (is_new && finding.severity == Severity::warning && finding.kind != Kind::loader_mismatch)
        warnings_.push_back(finding);
    }
    assumptions_ = result.assumptions;
    ++proved_below_;
    return std::nullopt;
  }

  std::optional<encodings::Gap> induct(std::int32_t sampled_from) {
    if (sites_.steps().size() > most_sites || sites_.blocks().size() > most_sites) {
      throw Undecided(
          fmt::format("a proof for every n takes at most {} steps and blocks in the family's text", most_sites));
    }
    if (options_.on_stage) options_.on_stage(fmt::format("proving n >= {}", proved_below_));
    Samples samples;
    for (std::int32_t ranks = sampled_from; ranks < proved_below_; ++ranks) add_samples(sites_, ranks, samples);
    const Guesses guesses = guess(sites_, std::move(samples));
    encodings::ObligationSink sink;
    if (options_.on_query) {
      sink = [&](const std::string& name, const std::string& script) {
        options_.on_query(fmt::format("{}-{}", name, ++emitted_[name]), script);
      };
    }
    asked_z3_ = true;
    const encodings::Induction induction = encodings::prove_by_induction(sites_, guesses, proved_below_, sink);
    if (induction.gap && induction.gap->ranks == proved_below_) return induction.gap;
    invariant_.push_back(
        induction.gap ? fmt::format("n = {}..{}, by induction on the clock:", proved_below_, induction.gap->ranks - 1)
                      : fmt::format("n >= {}, by induction on a clock that grows along every wait:", proved_below_));
    for (const std::string& sentence : invariant_words(sites_, guesses, induction.clocks))
      invariant_.push_back(sentence);
    return induction.gap;
  }

  const Family& family_;
  const CheckOptions& options_;
  Sites sites_;
  std::int32_t proved_below_ = 0;
  bool asked_z3_ = false;
  std::vector<std::string> invariant_;
  std::vector<std::string> assumptions_;
  std::vector<Finding> warnings_;
  std::map<std::string, int> emitted_;
};

}  // namespace

Result prove_all_sizes(const Family& family, const CheckOptions& options) {
  return AllSizes(family, options).prove();
}

}  // namespace chunkproof::family
