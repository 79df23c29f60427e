// The machine that a schedule is costed on. Times are in seconds, and bandwidths in bytes a second, one way.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/steps.hpp"
#include "ir/step_types.hpp"

namespace chunkproof::cost {

constexpr double unlimited = std::numeric_limits<double>::infinity();

template <class Value>
struct ByProtocol {
  /// Simple, LL, LL128.
  std::array<Value, protocol_names.spellings.size()> values{};

  const Value& operator[](Protocol protocol) const { return values[static_cast<std::size_t>(protocol)]; }
  Value& operator[](Protocol protocol) { return values[static_cast<std::size_t>(protocol)]; }
};

struct LinkFigures {
  /// From a message's last byte leaving to its arrival.
  ByProtocol<double> alpha;
  double bandwidth = 0;
};

struct ProtocolFigures {
  /// Paid once a call.
  double launch = 0;
  /// The share of the bytes on a link that are data.
  double efficiency = 1;
  /// The most data that one rank can send.
  double send_bandwidth = unlimited;
  /// The data that one block can send or receive. Nothing takes the topology's figure times the efficiency.
  std::optional<double> block_bandwidth;
  /// What a block spends on each message that it sends, receives or forwards, whatever its size.
  double message_overhead = 0;
  /// The share of a message that a waiting block can take in before the rest has arrived.
  double streaming = 0;

  bool operator==(const ProtocolFigures&) const = default;
};

/// One direction of a wire. All that crosses it shares its bandwidth.
struct Link {
  enum class Kind : std::uint8_t { direct, to_switch, from_switch, to_network, from_network };

  Kind kind = Kind::direct;
  /// Only a direct link has two different ends.
  Rank from;
  Rank to;
  double bandwidth = 0;

  /// "rank 0 -> rank 1", "switch -> rank 3".
  std::string name() const;
};

struct Route {
  ByProtocol<double> alpha;
  std::vector<Link> links;
};

/// Equal nodes of consecutive ranks. No rank forwards for another, so two ranks have one route or none.
struct Topology {
  /// How the ranks of one node are joined.
  enum class Shape : std::uint8_t { full, ring, switched, listed };

  std::string name;
  /// Where the figures come from.
  std::string source;
  /// Nothing takes any number that fits the nodes.
  std::optional<std::int32_t> ranks;
  /// Nothing puts all ranks in one node.
  std::optional<std::int32_t> ranks_per_node;
  /// Where a preset has kin: the name of the one that takes so many ranks.
  std::function<std::string(std::int32_t)> preset_for;

  Shape shape = Shape::full;
  /// Each link inside a node, unless they are listed.
  LinkFigures link;
  /// By the places of the two ends in their node.
  std::map<std::pair<std::int32_t, std::int32_t>, LinkFigures> listed_links;
  /// Each rank's own port to the other nodes.
  std::optional<LinkFigures> network;

  double block_bandwidth = unlimited;
  double memory_bandwidth = unlimited;
  ByProtocol<ProtocolFigures> protocols;

  /// This topology with both its rank counts set. Throws InputError if it cannot have `count` ranks.
  Topology with_ranks(std::int32_t count) const;
  /// Needs both rank counts.
  std::optional<Route> route(Rank from, Rank to) const;
  /// Whether every pair has a link like `link`, and nothing else costs time.
  bool is_ideal() const;
  /// Gives every link, the network's too, those figures that are set.
  void override_links(std::optional<double> alpha, std::optional<double> bandwidth);
};

/// A user's own topology, in JSON; docs/cost.md has the format. Throws InputError.
Topology read_topology(std::string_view text);

}  // namespace chunkproof::cost
