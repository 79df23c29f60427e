#include <map>
#include <type_traits>

#include "family/syntax/syntax.hpp"
#include "support/text.hpp"

namespace chunkproof::family {
namespace {

/// Of a JSON object. No text in a family needs an escape.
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
  explicit EntryWriter(std::vector<std::string> variables) : variables_(std::move(variables)) {}

  /// A wait names the loop variables of its step, which may come later in the text.
  template <class Leaf>
  void learn_loops(const std::vector<Entry<Leaf>>& entries, const std::vector<std::string>& around) {
    for (const Entry<Leaf>& entry : entries) {
      std::vector<std::string> loops = around;
      if (entry.loop) loops.push_back(entry.loop->variable);
      learn_loops(entry.body, loops);
      if (!entry.leaf) continue;
      if constexpr (std::is_same_v<Leaf, FamilyStep>) {
        loops_by_step_[entry.leaf->name] = loops;
      } else {
        learn_loops(entry.leaf->steps, loops);
      }
    }
  }

  template <class Leaf>
  std::string list(const std::vector<Entry<Leaf>>& entries, std::size_t indent) {
    std::vector<std::string> lines;
    lines.reserve(entries.size());
    for (const Entry<Leaf>& entry : entries) lines.push_back(line(entry, indent + 2));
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
    if (block.channel.text(variables_) != "0") members.push_back(member("channel", block.channel, variables_));
    members.push_back(R"("steps": )" + list(block.steps, indent));
  }

  void add_leaf(const FamilyStep& step, std::size_t /*indent*/, Members& members) const {
    const auto chunk_text = [&](const ChunkExpression& chunk) {
      return fmt::format("{}[{}]", buffer_names[chunk.buffer], chunk.index.text(variables_));
    };
    members.push_back(member("type", step_type_names[step.type]));
    if (effects_of(step.type).reads_src) members.push_back(member("src", chunk_text(step.src)));
    if (effects_of(step.type).writes_dst) members.push_back(member("dst", chunk_text(step.dst)));
    if (step.count) members.push_back(member("cnt", *step.count, variables_));
    if (!step.name.empty()) members.push_back(member("name", step.name));
    std::vector<std::string> waits;
    waits.reserve(step.after.size());
    for (const Dependency& dependency : step.after) waits.push_back(wait_object(dependency));
    if (waits.size() == 1) members.push_back(R"("after": )" + waits.front());
    if (waits.size() > 1) members.push_back(fmt::format(R"("after": [{}])", join(waits, ", ")));
  }

  std::string wait_object(const Dependency& dependency) const {
    Members members{member("step", dependency.name)};
    for (std::size_t loop = 0; loop < dependency.turns.size(); ++loop) {
      const auto& [from, to] = dependency.turns[loop];
      const std::string turns = to ? object_of({member("from", from, variables_), member("to", *to, variables_)})
                                   : write_value(from, variables_);
      members.push_back(fmt::format(R"("{}": {})", loops_by_step_.at(dependency.name)[loop], turns));
    }
    return object_of(members);
  }

  std::vector<std::string> variables_;
  std::map<std::string, std::vector<std::string>> loops_by_step_;
};

std::string dimensions_member(const std::vector<Dimension>& dimensions) {
  if (dimensions.size() == 1) return fmt::format(R"("min_ranks": {})", dimensions.front().least);
  std::vector<std::string> objects;
  objects.reserve(dimensions.size());
  for (const auto& [size, index, least] : dimensions)
    objects.push_back(object_of({member("index", index), member("size", size), fmt::format(R"("min": {})", least)}));
  return fmt::format(R"("ranks": [{}])", join(objects, ", "));
}

}  // namespace

std::string write_value(const Expression& value, std::span<const std::string> variables) {
  if (value.is_constant() && value.coordinates().size() == 1) return std::to_string(value.evaluate({}));
  return fmt::format(R"("{}")", value.text(variables));
}

template <class Leaf>
std::string write_entries(const std::vector<Entry<Leaf>>& entries, const std::vector<std::string>& variables,
                          std::size_t indent) {
  EntryWriter writer(variables);
  writer.learn_loops(entries, {});
  return writer.list(entries, indent);
}

template std::string write_entries(const std::vector<Entry<FamilyBlock>>&, const std::vector<std::string>&,
                                   std::size_t);
template std::string write_entries(const std::vector<Entry<FamilyStep>>&, const std::vector<std::string>&, std::size_t);

std::string write_family(const Family& family) {
  const std::vector<std::string> variables = family.rank_variables();
  Members members{fmt::format(R"("family": {})", latest_family_version), member("name", family.name),
                  member("collective", collective_names[family.collective]),
                  fmt::format(R"("inplace": {})", family.placement == Placement::in_place),
                  member("protocol", protocol_names[family.protocol])};
  if (family.replicas > 1) members.push_back(fmt::format(R"("replicas": {})", family.replicas));
  if (family.max_bytes < Family::largest_call) members.push_back(fmt::format(R"("max_bytes": {})", family.max_bytes));
  members.push_back(member("chunks", family.chunks, variables));
  if (family.scratch.text(variables) != "0") members.push_back(member("scratch", family.scratch, variables));
  if (has_root(family.collective)) members.push_back(member("root", family.root, variables));
  members.push_back(dimensions_member(family.dimensions));
  if (!family.sizes.empty()) members.push_back(member("sizes", guard_text(family.sizes, variables)));
  members.push_back(R"("blocks": )" + write_entries(family.blocks, variables, 2));
  return fmt::format("{{\n  {}\n}}\n", join(members, ",\n  "));
}

}  // namespace chunkproof::family
