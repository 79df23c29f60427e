// Any bytes are refused or read as a specification, which can then be applied.
#include "core/goal.hpp"
#include "fuzz/target.hpp"
#include "harness/checking.hpp"

void chunkproof::fuzz::spec_fuzzer(std::string_view text) {
  const CheckOptions options{.mapping = read_spec(text), .engine = Engine::graph};
  const auto is_large = [](std::int32_t chunks) { return chunks > 1000; };
  if (options.mapping->ranks > 64 || std::ranges::any_of(options.mapping->input_chunks, is_large) ||
      std::ranges::any_of(options.mapping->output_chunks, is_large)) {
    return;
  }
  msccl::Schedule idle{.ranks = options.mapping->ranks, .chunks_per_loop = 8};
  for (int rank = 0; rank < idle.ranks; ++rank) idle.gpus.push_back({Rank(rank)});
  ensure(harness::check(idle, options).verdict == Verdict::violated, "a schedule without steps meets no specification");
}
