#include "family/generate.hpp"

#include "family/instantiate.hpp"
#include "formats/msccl/writer.hpp"
#include "support/error.hpp"

namespace chunkproof::family {

std::string generate_xml(Family family, std::int32_t ranks, std::optional<std::int32_t> replicas) {
  if (ranks < family.min_ranks) {
    throw InputError(fmt::format("n = {} is below the family's min_ranks, {}", ranks, family.min_ranks));
  }
  if (!family.has_size(ranks))
    throw InputError(fmt::format("n = {} is not among the family's sizes, {}", ranks, family.sizes_text()));
  family.replicas = replicas.value_or(family.replicas);
  msccl::Schedule schedule = instantiate(family, ranks);
  for (msccl::Gpu& gpu : schedule.gpus) {
    for (msccl::Block& block : gpu.blocks) {
      // In XML, -1 means no peer, which would turn a wrong family into a right file.
      if (block.send_peer == Rank(-1)) block.send_peer = Rank(-2);
      if (block.receive_peer == Rank(-1)) block.receive_peer = Rank(-2);
    }
  }
  return write_xml(schedule);
}

}  // namespace chunkproof::family
