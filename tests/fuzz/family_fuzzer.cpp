// Any bytes are refused or read as a family. Its small sizes trip no guard, and each right one is its own instance.
#include "family/instantiate.hpp"
#include "family/matching/matching.hpp"
#include "family/size_checks.hpp"
#include "family/syntax/syntax.hpp"
#include "formats/msccl/xml.hpp"
#include "fuzz/target.hpp"
#include "report/report.hpp"

void chunkproof::fuzz::family_fuzzer(std::string_view text) {
  const Family family = family::read_family(text);
  std::vector<Size> sizes;
  for (const std::int32_t ranks : {2, 3, 4}) std::ranges::copy(family.sizes_with(ranks), std::back_inserter(sizes));
  for (const Size& size : sizes) {
    const msccl::Schedule schedule = family::instantiate(family, size);
    // Larger ones are legal, and would only slow the search.
    if (schedule.step_count() > 2000 || schedule.chunks_per_loop + schedule.gpus[0].scratch_chunks > 500) return;
    const Result result = family::check_size(family, size, {.engine = Engine::graph});
    ensure(!report::text_report({result}).empty() && !report::json_report({result}).empty(), "a result has a report");
    if (result.verdict != Verdict::proved || size.extents.size() > 1) continue;
    // Without a proof for all sizes, an instance is unknown.
    ensure(family::match(family, result, msccl::read_xml(family::generate_xml(family, size)), {}).verdict ==
               Verdict::unknown,
           "what a family generates is an instance of it");
  }
}
