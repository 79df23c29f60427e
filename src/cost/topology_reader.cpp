#include "core/limits.hpp"
#include "cost/topology.hpp"
#include "support/error.hpp"
#include "support/json_input.hpp"
#include "support/quantities.hpp"

namespace chunkproof::cost {
namespace {

/// Each is the key that holds the links of that shape.
constexpr Names<Topology::Shape, 4> shape_keys{{"full", "ring", "switch", "links"}};
constexpr double least_efficiency = 0.001;

double read_quantity(const JsonInput& value, double (*parse)(std::string_view)) {
  if (!value.is_text()) value.reject(R"(must be text with a unit, such as "2us" or "100GB/s")");
  try {
    return parse(value.text());
  } catch (const InputError& error) {
    value.reject(error.what());
  }
}

void read_if_given(const JsonInput& object, std::string_view key, double (*parse)(std::string_view), auto& target) {
  if (const auto value = object.find(key)) target = read_quantity(*value, parse);
}

void read_share_if_given(const JsonInput& object, std::string_view key, double least, double& target) {
  const auto value = object.find(key);
  if (!value) return;
  target = value->number();
  if (target < least || target > 1) value->reject(fmt::format("must be from {} to 1", least));
}

void allow_only_protocols(const JsonInput& object) {
  object.allow_only(std::vector(protocol_names.spellings.begin(), protocol_names.spellings.end()));
}

LinkFigures read_figures(const JsonInput& entry) {
  LinkFigures figures{.bandwidth = read_quantity(entry["bandwidth"], parse_bandwidth)};
  const JsonInput alpha = entry["alpha"];
  if (alpha.is_object()) allow_only_protocols(alpha);
  for (const std::string_view name : protocol_names.spellings) {
    figures.alpha[*protocol_names.find(name)] = read_quantity(alpha.is_object() ? alpha[name] : alpha, parse_time);
  }
  return figures;
}

LinkFigures read_uniform_links(const JsonInput& entry) {
  entry.allow_only({"alpha", "bandwidth"});
  return read_figures(entry);
}

void read_listed_links(const JsonInput& list, Topology& topology) {
  const std::optional<std::int32_t> node = topology.ranks_per_node ? topology.ranks_per_node : topology.ranks;
  if (!node) list.reject(R"(needs "ranks" or "ranks_per_node")");
  for (const JsonInput& entry : list.items()) {
    entry.allow_only({"from", "to", "alpha", "bandwidth", "both_ways"});
    const auto add = [&](std::string_view from, std::string_view to) {
      const std::pair ends(entry[from].integer(0, *node - 1), entry[to].integer(0, *node - 1));
      if (ends.first == ends.second) entry.reject("joins a rank to itself");
      if (topology.listed_links.emplace(ends, read_figures(entry)).second) return;
      entry.reject(fmt::format("repeats the link from rank {} to rank {}", ends.first, ends.second));
    };
    add("from", "to");
    if (const auto both_ways = entry.find("both_ways"); both_ways && both_ways->boolean()) add("to", "from");
  }
}

void read_node(const JsonInput& root, Topology& topology) {
  const auto is_given = [&](std::string_view key) { return root.find(key).has_value(); };
  if (std::ranges::count_if(shape_keys.spellings, is_given) != 1) {
    root.reject(fmt::format("needs exactly one of the keys {}", shape_keys.choices()));
  }
  const std::string_view key = *std::ranges::find_if(shape_keys.spellings, is_given);
  topology.shape = *shape_keys.find(key);
  if (topology.shape == Topology::Shape::listed) return read_listed_links(root[key], topology);
  topology.link = read_uniform_links(root[key]);
}

void read_network(const JsonInput& root, Topology& topology) {
  if (const auto network = root.find("network")) {
    if (!topology.ranks_per_node) network->reject(R"(needs "ranks_per_node")");
    topology.network = read_uniform_links(*network);
  }
  if (!topology.ranks || !topology.ranks_per_node || topology.ranks == topology.ranks_per_node) return;
  if (*topology.ranks % *topology.ranks_per_node != 0) root["ranks"].reject(R"(is no multiple of "ranks_per_node")");
  if (!topology.network) root["ranks"].reject(R"(makes several nodes, which need a "network")");
}

ProtocolFigures read_protocol(const JsonInput& entry) {
  entry.allow_only({"launch", "efficiency", "send_bandwidth", "block_bandwidth", "message_overhead", "streaming"});
  ProtocolFigures figures;
  read_if_given(entry, "launch", parse_time, figures.launch);
  read_if_given(entry, "send_bandwidth", parse_bandwidth, figures.send_bandwidth);
  read_if_given(entry, "block_bandwidth", parse_bandwidth, figures.block_bandwidth);
  read_if_given(entry, "message_overhead", parse_time, figures.message_overhead);
  read_share_if_given(entry, "efficiency", least_efficiency, figures.efficiency);
  read_share_if_given(entry, "streaming", 0, figures.streaming);
  return figures;
}

}  // namespace

Topology read_topology(std::string_view text) {
  const JsonInput root = JsonInput::parse(text);
  root.require_format("topology");
  root.allow_only({"topology", "name", "source", "ranks", "ranks_per_node", "full", "ring", "switch", "links",
                   "network", "block_bandwidth", "memory_bandwidth", "protocols"});
  Topology topology;
  if (const auto name = root.find("name")) topology.name = name->text();
  if (const auto source = root.find("source")) topology.source = source->text();
  if (const auto ranks = root.find("ranks")) topology.ranks = ranks->integer(1, limits::ranks);
  if (const auto ranks = root.find("ranks_per_node")) topology.ranks_per_node = ranks->integer(1, limits::ranks);
  read_node(root, topology);
  read_network(root, topology);
  read_if_given(root, "block_bandwidth", parse_bandwidth, topology.block_bandwidth);
  read_if_given(root, "memory_bandwidth", parse_bandwidth, topology.memory_bandwidth);
  if (const auto protocols = root.find("protocols")) {
    allow_only_protocols(*protocols);
    for (const std::string_view name : protocol_names.spellings) {
      if (const auto entry = protocols->find(name))
        topology.protocols[*protocol_names.find(name)] = read_protocol(*entry);
    }
  }
  return topology;
}

}  // namespace chunkproof::cost
