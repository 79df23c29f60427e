#include "property/plan_sketch.hpp"

#include <numeric>

#include "support/json_writer.hpp"

namespace chunkproof::property {
namespace {

constexpr std::array peer_channels{mscclpp::ChannelType::memory, mscclpp::ChannelType::port};
constexpr int buffer_count = 3;

std::vector<int> below(int count) {
  std::vector<int> numbers(static_cast<std::size_t>(count));
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// Every block lists all of its rank's channels and remote buffers, so ids mean the same everywhere.
class SketchWriter {
 public:
  explicit SketchWriter(const PlanSketch& sketch) : sketch_(sketch), ranks_(static_cast<int>(sketch.ranks.size())) {}

  std::string write() && {
    json_.object([&] {
      json_.field("name", "random");
      json_.field("collective", sketch_.collective);
      json_.field("protocol", "LL");
      json_.field("inplace", sketch_.in_place);
      json_.field("use_double_scratch_buffer", sketch_.alternates_scratch);
      json_.field("reuse_resources", sketch_.reuses_scratch);
      json_.field("max_message_size", sketch_.most_rounds * sketch_.round_bytes * sketch_.chunks);
      objects("gpus", below(ranks_), [&](int rank) { write_rank(rank); }, JsonWriter::Lines::many);
    });
    return std::move(json_).take();
  }

 private:
  template <class Items, class Fill>
  void objects(std::string_view key, const Items& items, Fill fill, JsonWriter::Lines lines = one_line) {
    json_.key(key).array(items, [&](const auto& item) { json_.object([&] { fill(item); }, lines); }, lines);
  }

  int channel_count() const { return (ranks_ - 1) * PlanSketch::channels_per_peer; }

  void write_rank(int rank) {
    json_.field("id", rank);
    json_.field("input_chunks", sketch_.chunks);
    json_.field("output_chunks", sketch_.chunks);
    json_.field("scratch_chunks", sketch_.scratch_chunks);
    write_channels(rank);
    objects("remote_buffers", below((ranks_ - 1) * buffer_count), [&](int id) {
      json_.field("rank", (rank + 1 + id / buffer_count) % ranks_);
      json_.field("type", buffer_names[static_cast<Buffer>(id % buffer_count)]);
      json_.field("access_channel_types", std::vector<std::string>{"memory", "port"});
    });
    objects("semaphores", sketch_.semaphores, [&](int initial) { json_.field("init_value", initial); });
    int id = 0;
    objects(
        "threadblocks", sketch_.ranks[static_cast<std::size_t>(rank)],
        [&](const SketchBlock& block) { write_block(id++, block); }, JsonWriter::Lines::many);
  }

  void write_channels(int rank) {
    std::vector<int> peers = below(channel_count());
    for (int& peer : peers) peer = (rank + 1 + peer / PlanSketch::channels_per_peer) % ranks_;
    objects("channels", below(buffer_count + 2), [&](int entry) {
      if (entry < buffer_count) {
        json_.field("channel_type", "switch");
        json_.field("buffer_type", buffer_names[static_cast<Buffer>(entry)]);
        objects("rank_groups", std::array{ranks_}, [&](int size) {
          json_.field("size", 1);
          json_.field("ranks", below(size));
        });
      } else {
        json_.field("channel_type", entry == buffer_count ? "memory" : "port");
        json_.field("connected_to", peers);
      }
    });
  }

  void write_block(int id, const SketchBlock& block) {
    json_.field("id", id);
    objects("channels",
            std::array{mscclpp::ChannelType::memory, mscclpp::ChannelType::port, mscclpp::ChannelType::multicast},
            [&](mscclpp::ChannelType type) {
              json_.field("channel_type", mscclpp::channel_type_names[type]);
              json_.field("channel_ids",
                          below(type == mscclpp::ChannelType::multicast ? buffer_count : channel_count()));
            });
    objects("remote_buffer_refs", peer_channels, [&](mscclpp::ChannelType type) {
      json_.field("access_channel_type", mscclpp::channel_type_names[type]);
      json_.field("remote_buffer_ids", below((ranks_ - 1) * buffer_count));
    });
    std::vector<SketchBlock> entries;
    for (const SketchOp& op : block) {
      if (entries.empty() || !op.is_in_loop || !entries.back().back().is_in_loop) entries.emplace_back();
      entries.back().push_back(op);
    }
    json_.key("ops").array(
        entries, [&](const SketchBlock& ops) { ops.front().is_in_loop ? write_loop(ops) : write_op(ops.front()); });
  }

  void write_loop(const SketchBlock& body) {
    json_.object([&] {
      json_.field("name", "pipeline");
      json_.key("iter_context")
          .object(
              [&] {
                json_.field("unit_size", sketch_.round_bytes);
                json_.field("num_chunks", 1);
              },
              one_line);
      json_.key("ops").array(body, [&](const SketchOp& op) { write_op(op); });
    });
  }

  void write_op(const SketchOp& op) {
    json_.object(
        [&] {
          json_.field("name", mscclpp::op_type_names[op.type]);
          if (op.type == mscclpp::OpType::barrier) {
            json_.field("barrier_id", op.ids.front());
            json_.field("num_threadblocks", op.count);
          } else if (op.type == mscclpp::OpType::sem_acquire || op.type == mscclpp::OpType::sem_release) {
            json_.field("semaphore_ids", op.ids);
          } else if (op.type != mscclpp::OpType::nop) {
            json_.field("channel_type", mscclpp::channel_type_names[op.channel_type]);
            if (!op.ids.empty()) json_.field("channel_ids", op.ids);
            if (moves_data(op.type)) write_operands(op);
          }
        },
        one_line);
  }

  void write_operands(const SketchOp& op) {
    const auto write_chunks = [&](const SketchOp::Chunks& chunks) {
      const int buffer = static_cast<int>(chunks.buffer);
      if (chunks.distance == 0) json_.field("type", buffer_names[chunks.buffer]);
      if (chunks.distance > 0) json_.field("buffer_id", (chunks.distance - 1) * buffer_count + buffer);
      if (chunks.distance == PlanSketch::everyone) json_.field("switch_channel_id", buffer);
      json_.field("index", chunks.index);
      json_.field("size", chunks.size);
    };
    objects("src_buff", op.from, write_chunks);
    objects("dst_buff", op.to, write_chunks);
    if (op.slice.count == 1) return;
    json_.key("tbg_info")
        .object(
            [&] {
              json_.field("tb_id", op.slice.index);
              json_.field("tbg_size", op.slice.count);
            },
            one_line);
  }

  const PlanSketch& sketch_;
  int ranks_;
  JsonWriter json_;
};

}  // namespace

std::string plan_json(const PlanSketch& sketch) {
  return SketchWriter(sketch).write();
}

}  // namespace chunkproof::property
