#include "family/generate.hpp"

#include "family/instantiate.hpp"
#include "formats/msccl/writer.hpp"
#include "support/error.hpp"

namespace chunkproof::family {

std::string generate_xml(Family family, const Size& size, std::optional<std::int32_t> replicas) {
  if (size.extents.size() != family.dimensions.size())
    throw InputError(family.dimensions.size() == 1 ? "this family's size is one number, such as 8"
                                                   : fmt::format("this family's size is {} x {}, such as 2x8",
                                                                 family.dimensions[0].size, family.dimensions[1].size));
  if (size.ranks() < family.min_ranks())
    throw InputError(fmt::format("n = {} is below the family's min_ranks, {}", size.ranks(), family.min_ranks()));
  if (!family.has_size(size))
    throw InputError(
        fmt::format("{} is not among the family's sizes, {}", family.size_text(size), family.sizes_text()));
  family.replicas = replicas.value_or(family.replicas);
  msccl::Schedule schedule = instantiate(family, size);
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
