// In-place AllGather plans with one block a rank, as JSON text with an operation on each line.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "support/text.hpp"

namespace chunkproof::harness::small_plans {

using Ops = std::vector<std::string>;

/// Each rank has a channel of type `channel` to the next, which is 0, and one to the one before, which is 1. Remote
/// buffers 0 and 1 are the next rank's output and scratch. A switch channel joins all outputs.
inline std::string all_gather(int ranks, const std::function<Ops(int rank)>& ops_of,
                              const std::string& channel = "memory") {
  std::vector<std::string> members;
  members.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank) members.push_back(std::to_string(rank));
  std::vector<std::string> gpus;
  gpus.reserve(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    gpus.push_back(fmt::format(
        R"({{"id": {rank}, "input_chunks": 1, "output_chunks": {ranks}, "scratch_chunks": 1,
"channels": [{{"channel_type": "{channel}", "connected_to": [{peers}]}},
  {{"channel_type": "switch", "buffer_type": "o", "rank_groups": [{{"size": {ranks}, "ranks": [{members}]}}]}}],
"remote_buffers": [{{"rank": {next}, "type": "o", "access_channel_types": ["{channel}"]}},
  {{"rank": {next}, "type": "s", "access_channel_types": ["{channel}"]}}],
"threadblocks": [{{"id": 0,
  "channels": [{{"channel_type": "{channel}", "channel_ids": [0, {back}]}}, {{"channel_type": "switch", "channel_ids": [0]}}],
  "remote_buffer_refs": [{{"access_channel_type": "{channel}", "remote_buffer_ids": [0, 1]}}], "ops": [
{ops}]}}]}})",
        fmt::arg("rank", rank), fmt::arg("ranks", ranks), fmt::arg("channel", channel),
        fmt::arg("next", (rank + 1) % ranks), fmt::arg("back", ranks == 2 ? 0 : 1),
        fmt::arg("peers", ranks == 2 ? members[1 - rank]
                                     : members[(rank + 1) % ranks] + ", " + members[(rank + ranks - 1) % ranks]),
        fmt::arg("members", join(members, ", ")), fmt::arg("ops", join(ops_of(rank), ",\n"))));
  }
  return R"({"name": "small", "collective": "allgather", "protocol": "LL", "inplace": true, "gpus": [)" +
         join(gpus, ",\n") + "]}";
}

inline std::string nop() {
  return R"({"name": "nop"})";
}

inline std::string signal_next(const std::string& channel = "memory") {
  return fmt::format(R"({{"name": "signal", "channel_type": "{}", "channel_ids": [0]}})", channel);
}

inline std::string wait_for_previous(const std::string& channel = "memory") {
  return fmt::format(R"({{"name": "wait", "channel_type": "{}", "channel_ids": [1]}})", channel);
}

/// `from` and `to` are members such as `"type": "o"` or `"buffer_id": 0`.
inline std::string transfer(const std::string& name, const std::string& channel, const std::string& from, int source,
                            const std::string& to, int destination) {
  return fmt::format(R"({{"name": "{}", "channel_type": "{}", "channel_ids": [0], )"
                     R"("src_buff": [{{{}, "index": {}, "size": 1}}], "dst_buff": [{{{}, "index": {}, "size": 1}}]}})",
                     name, channel, from, source, to, destination);
}

inline std::string put_next(int chunk, const std::string& channel = "memory") {
  return transfer("put", channel, R"("type": "o")", chunk, R"("buffer_id": 0)", chunk);
}

/// It writes to a peer that may not have launched yet, which is a race and costs nothing.
inline std::string ring_all_gather(int ranks, const std::string& channel = "memory") {
  const auto ops_of = [&](int rank) {
    Ops ops;
    for (int hop = 0; hop + 1 < ranks; ++hop) {
      ops.insert(ops.end(), {put_next((rank + ranks - hop) % ranks, channel), nop(), signal_next(channel),
                             wait_for_previous(channel), nop()});
    }
    return ops;
  };
  return all_gather(ranks, ops_of, channel);
}

}  // namespace chunkproof::harness::small_plans
