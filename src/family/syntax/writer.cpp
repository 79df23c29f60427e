#include <algorithm>
#include <type_traits>

#include "family/syntax/syntax.hpp"
#include "ir/family/sites.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace chunkproof::family {
namespace {

/// The members of a JSON object. No text in a family needs an escape.
using Members = std::vector<std::string>;

std::string member(std::string_view key, std::string_view text) {
  return fmt::format(R"("{}": "{}")", key, text);
}

std::string member(std::string_view key, const Expression& value, std::span<const std::string> variables) {
  return fmt::format(R"("{}": {})", key, write_value(value, variables));
}

std::string object_of(const Members& members) {
  return "{" + join(members, ", ") + "}";
}

class EntryWriter {
 public:
  /// A wait names the loop variables of its step, which it finds among `steps`.
  explicit EntryWriter(std::vector<std::string> variables, std::span<const StepSite> steps = {})
      : variables_(std::move(variables)), steps_(steps) {}

  template <class Leaf>
  std::string list(const std::vector<Entry<Leaf>>& entries, std::size_t indent) {
    const auto lines = transformed(entries, [&](const Entry<Leaf>& entry) { return line(entry, indent + 2); });
    return fmt::format("[\n{}\n{}]", join(lines, ",\n"), std::string(indent, ' '));
  }

 private:
  template <class Leaf>
  std::string line(const Entry<Leaf>& entry, std::size_t indent) {
    Members members;
    if (entry.loop) {
      members = {member("for", entry.loop->variable), member("from", entry.loop->from, variables_),
                 member("to", entry.loop->to, variables_)};
      variables_.push_back(entry.loop->variable);
    }
    if (!entry.guard.empty()) members.push_back(member("if", guard_text(entry.guard, variables_)));
    if (entry.leaf) {
      add_leaf(*entry.leaf, indent, members);
    } else {
      const std::string_view key = std::is_same_v<Leaf, FamilyStep> ? "steps" : "blocks";
      members.push_back(fmt::format(R"("{}": {})", key, list(entry.body, indent)));
    }
    if (entry.loop) variables_.pop_back();
    return std::string(indent, ' ') + object_of(members);
  }

  void add_leaf(const FamilyBlock& block, std::size_t indent, Members& members) {
    if (block.send_peer) members.push_back(member("send", *block.send_peer, variables_));
    if (block.receive_peer) members.push_back(member("recv", *block.receive_peer, variables_));
    if (block.channel != Expression()) members.push_back(member("channel", block.channel, variables_));
    members.push_back(R"("steps": )" + list(block.steps, indent));
  }

  void add_leaf(const FamilyStep& step, std::size_t /*indent*/, Members& members) const {
    const auto chunk_text = [&](const ChunkExpression& chunk) {
      return fmt::format("{}[{}]", buffer_names[chunk.buffer], chunk.index.text(variables_));
    };
    members.push_back(member("type", step_type_names[step.type]));
    if (step.effects().reads_src) members.push_back(member("src", chunk_text(step.src)));
    if (step.effects().writes_dst) members.push_back(member("dst", chunk_text(step.dst)));
    if (step.count) members.push_back(member("cnt", *step.count, variables_));
    if (!step.name.empty()) members.push_back(member("name", step.name));
    const auto waits = transformed(step.after, [&](const Dependency& dependency) { return wait_object(dependency); });
    if (waits.size() == 1) members.push_back(R"("after": )" + waits.front());
    if (waits.size() > 1) members.push_back(fmt::format(R"("after": [{}])", join(waits, ", ")));
  }

  std::string wait_object(const Dependency& dependency) const {
    const StepSite& awaited =
        *std::ranges::find(steps_, dependency.name, [](const StepSite& site) { return site.step->name; });
    Members members{member("step", dependency.name)};
    for (std::size_t loop = 0; loop < dependency.turns.size(); ++loop) {
      const auto& [from, to] = dependency.turns[loop];
      const std::string turns = to ? object_of({member("from", from, variables_), member("to", *to, variables_)})
                                   : write_value(from, variables_);
      members.push_back(fmt::format(R"("{}": {})", awaited.variables[awaited.first_loop + loop], turns));
    }
    return object_of(members);
  }

  std::vector<std::string> variables_;
  std::span<const StepSite> steps_;
};

std::string dimensions_member(const std::vector<Dimension>& dimensions) {
  if (dimensions.size() == 1) return fmt::format(R"("min_ranks": {})", dimensions.front().least);
  const auto object = [](const Dimension& one) {
    return object_of({member("index", one.index), member("size", one.size), fmt::format(R"("min": {})", one.least)});
  };
  return fmt::format(R"("ranks": [{}])", join(transformed(dimensions, object), ", "));
}

}  // namespace

std::string write_value(const Expression& value, std::span<const std::string> variables) {
  if (value.is_constant() && value.coordinates().size() == 1) return std::to_string(value.evaluate({}));
  return fmt::format(R"("{}")", value.text(variables));
}

template <class Leaf>
std::string write_entries(const std::vector<Entry<Leaf>>& entries, const std::vector<std::string>& variables) {
  return EntryWriter(variables).list(entries, 0);
}

template std::string write_entries(const std::vector<Entry<FamilyBlock>>&, const std::vector<std::string>&);
template std::string write_entries(const std::vector<Entry<FamilyStep>>&, const std::vector<std::string>&);

std::string write_blocks(const Family& family, std::size_t indent) {
  const Sites sites(family);
  return EntryWriter(family.rank_variables(), sites.steps()).list(family.blocks, indent);
}

std::string write_family(const Family& family) {
  const std::vector<std::string> variables = family.rank_variables();
  Members members{fmt::format(R"("family": {})", latest_family_version), member("name", family.name),
                  member("collective", collective_names[family.collective]),
                  fmt::format(R"("inplace": {})", family.placement == Placement::in_place),
                  member("protocol", protocol_names[family.protocol])};
  if (family.replicas > 1) members.push_back(fmt::format(R"("replicas": {})", family.replicas));
  if (family.max_bytes < Family::largest_call) members.push_back(fmt::format(R"("max_bytes": {})", family.max_bytes));
  members.push_back(member("chunks", family.chunks, variables));
  if (family.scratch != Expression()) members.push_back(member("scratch", family.scratch, variables));
  if (family.is_root_open) members.emplace_back(R"("root": "any")");
  if (has_root(family.collective) && !family.is_root_open) members.push_back(member("root", family.root, variables));
  members.push_back(dimensions_member(family.dimensions));
  if (!family.sizes.empty()) members.push_back(member("sizes", guard_text(family.sizes, variables)));
  members.push_back(R"("blocks": )" + write_blocks(family, 2));
  return fmt::format("{{\n  {}\n}}\n", join(members, ",\n  "));
}

}  // namespace chunkproof::family
