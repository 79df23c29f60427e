#include "check/check.hpp"
#include "check/check_files.hpp"
#include "core/verdict.hpp"
#include "family/matching/matching.hpp"
#include "family/prove.hpp"
#include "family/size_checks.hpp"
#include "family/syntax/syntax.hpp"
#include "formats/msccl/xml.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/lists.hpp"
#include "support/parallel.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::family {
namespace {

CheckOptions options_for(const ProofRequest& request, std::size_t index, CheckOptions options) {
  const std::string& file = request.families[index];
  if (request.on_progress) {
    options.on_stage = [&request, &file](std::string_view stage) { request.on_progress(file, stage); };
  }
  if (request.query_directory) {
    options.on_query = check::query_writer(*request.query_directory, file, index, request.families.size() == 1);
    if (request.sizes) options.engine = Engine::smt;
  }
  return options;
}

std::vector<Result> match_files(const ProofRequest& request, const std::optional<Family>& family, const Result& proof,
                                const CheckOptions& options) {
  std::vector<Result> results(request.matches.size());
  parallel_for(results.size(), options.jobs, [&](std::size_t index) {
    const std::string& path = request.matches[index];
    results[index] = guarded(path, [&] {
      const TimeLimit limit(options.timeout_seconds);
      if (request.on_progress) request.on_progress(path, "comparing");
      const msccl::Schedule file = msccl::read_xml(read_file(path));
      if (!family) throw Undecided("there is no family to compare it with");
      return match(*family, proof, file, options);
    });
  });
  return results;
}

}  // namespace

std::vector<Result> prove_files(const ProofRequest& request, const CheckOptions& options) {
  if (!request.matches.empty() && request.families.size() != 1) throw InputError("--matches needs exactly one family");
  if (!request.matches.empty() && request.sizes) {
    throw InputError("--matches needs the proof for all sizes, so it cannot go with --sizes");
  }
  if (request.query_directory) make_directory(*request.query_directory);

  std::vector<Result> results;
  std::optional<Family> family;
  results.reserve(request.families.size());
  for (std::size_t index = 0; index < request.families.size(); ++index) {
    results.push_back(guarded(request.families[index], [&] {
      const TimeLimit limit(options.timeout_seconds);
      family = read_family(read_file(request.families[index]));
      const CheckOptions own = options_for(request, index, options);
      if (!request.sizes) return prove_all_sizes(*family, own);
      return check::with_ways_out(
          own, [&](const CheckOptions& narrowed) { return sweep(*family, *request.sizes, narrowed); });
    }));
  }
  if (request.matches.empty()) return results;
  return concatenated(results, match_files(request, family, results.front(), options));
}

}  // namespace chunkproof::family
