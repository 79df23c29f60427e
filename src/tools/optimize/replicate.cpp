// A step over `cnt` chunks covers `cnt * instances` of the finer ones, and instance j takes the j-th run of `cnt`.
// Where steps of different `cnt` share a chunk, a part of it then passes from one instance to another, which must wait.
#include <algorithm>

#include "core/limits.hpp"
#include "support/error.hpp"
#include "tools/optimize/passes.hpp"

namespace chunkproof::optimize {
namespace {

class Replicator {
 public:
  Replicator(const Draft& draft, std::int32_t instances)
      : draft_(draft), instances_(instances), channels_(draft.channel_count()) {}

  Draft run(const Dataflow& flow) && {
    refuse_if_too_large(flow.layouts());
    scale_frame();
    for (const Track& track : draft_.tracks) {
      for (std::int32_t instance = 0; instance < instances_; ++instance) add_track(track, instance);
    }
    for (const Node& node : draft_.nodes) {
      for (std::int32_t instance = 0; instance < instances_; ++instance) add_node(node, instance);
    }
    for (const Layout& layout : flow.layouts()) add_waits_between_instances(flow, layout);
    return std::move(copy_);
  }

 private:
  template <class Tag>
  Id<Tag> in_instance(Id<Tag> id, std::int32_t instance) const {
    return Id<Tag>(id.value * instances_ + instance);
  }

  std::int32_t scaled(std::int32_t chunks) const {
    const std::int64_t product = std::int64_t{chunks} * instances_;
    if (std::abs(product) > limits::chunks) {
      throw InputError(fmt::format("{} instances pass the limit of {}", instances_, counted(limits::chunks, "chunk")));
    }
    return static_cast<std::int32_t>(product);
  }

  void refuse_if_too_large(const std::vector<Layout>& layouts) const {
    std::int64_t size = 0;
    for (const Node& node : draft_.nodes) size += std::max(1, node.step.lanes());
    for (const Layout& layout : layouts) size = std::max(size, static_cast<std::int64_t>(layout.cell_count()));
    if (size * instances_ <= limits::total_chunks) return;
    throw InputError(
        fmt::format("{} instances pass the limit of {} in all", instances_, counted(limits::total_chunks, "chunk")));
  }

  void scale_frame() {
    copy_.frame = draft_.frame;
    copy_.frame.chunks_per_loop = scaled(copy_.frame.chunks_per_loop);
    for (msccl::Gpu& gpu : copy_.frame.gpus) {
      for (std::int32_t* size : {&gpu.input_chunks, &gpu.output_chunks, &gpu.scratch_chunks}) *size = scaled(*size);
    }
    copy_.frame.channels = scaled(channels_);
  }

  void add_track(Track track, std::int32_t instance) {
    track.channel.value += instance * channels_;
    for (NodeId& id : track.nodes) id = in_instance(id, instance);
    copy_.tracks.push_back(std::move(track));
  }

  void add_node(Node node, std::int32_t instance) {
    for (Operand* operand : {&node.step.src, &node.step.dst}) {
      // An operand that the step does not use may hold anything.
      if (operand->offset < 0 || operand->offset > limits::chunks / instances_) continue;
      operand->offset = operand->offset * instances_ + instance * node.step.lanes();
    }
    node.track = in_instance(node.track, instance);
    for (NodeId& awaited : node.waits) awaited = in_instance(awaited, instance);
    if (node.sender) node.sender = in_instance(*node.sender, instance);
    if (node.receiver) node.receiver = in_instance(*node.receiver, instance);
    copy_.nodes.push_back(std::move(node));
  }

  void add_waits_between_instances(const Dataflow& flow, const Layout& layout) {
    msccl::CellUses uses(layout.cell_count() * static_cast<std::size_t>(instances_));
    for (const NodeId id : flow.order()) {
      const msccl::Step& step = draft_[id].step;
      for (const Access& access : accesses_of(step)) {
        const CellId first = in_instance(layout.cell(draft_.track_of(id).rank, access.first), 0);
        for (std::int32_t part = 0; part < step.count * instances_; ++part) {
          const std::int32_t instance = part / step.count;
          const NodeId piece = in_instance(id, instance);
          for (const auto& use : uses.add(CellId(first.value + part).index(), {piece.index(), access.writes})) {
            const NodeId earlier(use.user);
            if (earlier.value % instances_ != instance) copy_[piece].waits.push_back(earlier);
          }
        }
      }
    }
  }

  const Draft& draft_;
  std::int32_t instances_;
  std::int32_t channels_;
  Draft copy_;
};

}  // namespace

std::vector<msccl::Schedule> replications(const Draft& draft, const Dataflow& flow, std::int32_t instances) {
  const msccl::Schedule whole = schedule_of(Replicator(draft, instances).run(flow));
  const std::optional<Draft> aligned = align_steps(draft, flow);
  if (!aligned) return {whole};
  return {schedule_of(Replicator(*aligned, instances).run(Dataflow(*aligned, flow.layouts()))),
          without_implied_waits(whole)};
}

}  // namespace chunkproof::optimize
