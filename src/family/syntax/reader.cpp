#include <algorithm>
#include <map>

#include "core/limits.hpp"
#include "family/syntax/syntax.hpp"
#include "ir/family/shapes.hpp"
#include "support/byte_size.hpp"
#include "support/error.hpp"
#include "support/json_input.hpp"
#include "support/lists.hpp"
#include "support/text.hpp"

namespace chunkproof::family {
namespace {

using Keys = std::vector<std::string_view>;

/// A loop variable is also a key of `after`, beside "step" and "comment".
constexpr std::array<std::string_view, 5> reserved_words{"min", "max", "and", "step", "comment"};

template <class Parse>
auto with_path(const JsonInput& json, Parse&& parse) {
  try {
    return parse();
  } catch (const InputError& error) {
    json.reject(error.what());
  }
}

std::string read_identifier(const JsonInput& json) {
  std::string name = json.text();
  if (name.size() > longest_name || !is_identifier(name)) {
    json.reject(fmt::format("{} is no name: use up to {} letters, digits and _, with no digit first", in_quotes(name),
                            longest_name));
  }
  return name;
}

/// The name goes into XML, and the runtimes' loaders know no escapes.
std::string read_family_name(const JsonInput& json) {
  std::string name = json.text();
  const auto is_plain = [](char character) {
    return character >= ' ' && character <= '~' && std::string_view("\"'<>&").find(character) == std::string_view::npos;
  };
  if (name.empty() || name.size() > longest_name || !std::ranges::all_of(name, is_plain)) {
    json.reject(fmt::format("must be 1 to {} ASCII characters, without quotes, <, > and &", longest_name));
  }
  return name;
}

Collective read_collective(const JsonInput& json) {
  const std::optional<Collective> collective = collective_named(json.text());
  return collective ? *collective : json.choice(collective_names);
}

class Reader {
 public:
  Family read(const JsonInput& json) && {
    syntax_.version = json.require_format("family", latest_family_version);
    json.allow_only({"family", "name", "collective", "inplace", "protocol", "min_ranks", "ranks", "sizes", "root",
                     "chunks", "scratch", "replicas", "max_bytes", "blocks"});
    read_dimensions(json);
    read_header(json);
    variables_ = family_.rank_variables();
    // A step may wait for one that comes later in the file, so a first pass learns the names.
    read_entries<FamilyBlock>(json["blocks"]);
    knows_names_ = true;
    entries_ = 0;
    family_.blocks = read_entries<FamilyBlock>(json["blocks"]);
    return std::move(family_);
  }

 private:
  struct NamedStep {
    std::string path;
    std::vector<std::string> loop_variables;
  };

  void read_dimensions(const JsonInput& json) {
    if (const auto least = json.find("min_ranks")) family_.dimensions.front().least = least->integer(2, limits::ranks);
    if (const auto ranks = json.find("ranks")) {
      need_version_2(*ranks);
      if (json.find("min_ranks")) ranks->reject("cannot go with min_ranks: give each dimension its min");
      if (ranks->items().size() != 2) ranks->reject("must list two dimensions, such as nodes and their GPUs");
      family_.dimensions.clear();
      for (const JsonInput& entry : ranks->items()) {
        entry.allow_only({"index", "size", "min"});
        Dimension& dimension = family_.dimensions.emplace_back();
        dimension.size = read_variable(entry["size"]);
        variables_.push_back(dimension.size);
        dimension.index = read_variable(entry["index"]);
        variables_.push_back(dimension.index);
        if (const auto least = entry.find("min")) dimension.least = least->integer(1, limits::ranks);
      }
      if (family_.min_ranks() < 2) ranks->reject("allows a single rank; raise a min");
    }
    syntax_.dimensions = family_.dimensions.size();
    variables_.clear();
    for (const Dimension& dimension : family_.dimensions) variables_.insert(variables_.end(), {dimension.size, ""});
  }

  void read_header(const JsonInput& json) {
    family_.collective = read_collective(json["collective"]);
    family_.placement = json["inplace"].boolean() ? Placement::in_place : Placement::out_of_place;
    family_.chunks = read_shape(json["chunks"]);
    const bool is_divided =
        gathers(family_.collective) || scatters(family_.collective) || family_.collective == Collective::alltoall;
    if (is_divided)
      need_parts(json["chunks"], family_.chunks.coordinates(), has_root(family_.collective) ? 1 : syntax_.dimensions);
    if (const auto name = json.find("name")) family_.name = read_family_name(*name);
    if (const auto protocol = json.find("protocol")) family_.protocol = protocol->choice(protocol_names);
    if (const auto sizes = json.find("sizes")) read_sizes(*sizes);
    if (const auto scratch = json.find("scratch")) family_.scratch = read_shape(*scratch);
    if (const auto replicas = json.find("replicas")) family_.replicas = replicas->integer(1, limits::replicas);
    if (const auto most = json.find("max_bytes")) read_max_bytes(*most);
    const std::optional<JsonInput> root = json.find("root");
    if (root && !has_root(family_.collective))
      root->reject(fmt::format("{} has no root", collective_names[family_.collective]));
    family_.is_root_open = root && syntax_.dimensions == 1 && root->is_text() && root->text() == "any";
    if (family_.is_root_open) {
      need_version_2(*root);
      if (is_divided) root->reject("can be left open only in a broadcast or a reduce");
      return;
    }
    family_.root =
        root ? read_rank(*root) : cell_in(shape_of_ranks(family_), std::vector<Expression>(syntax_.dimensions));
  }

  void read_max_bytes(const JsonInput& json) {
    need_version_2(json);
    const std::optional<std::string> text = json.is_text() ? std::optional(json.text()) : std::nullopt;
    family_.max_bytes = text ? with_path(json, [&] { return parse_byte_size(*text); }) : json.unsigned_integer();
    if (family_.max_bytes == 0 || family_.max_bytes > Family::largest_call)
      json.reject(fmt::format("must be from 1 B to {}", byte_size_text(Family::largest_call)));
  }

  void read_sizes(const JsonInput& json) {
    need_version_2(json);
    family_.sizes = read_guard(json);
    if (std::ranges::count(nonlinear_parts(sides_of(family_.sizes)), Expression::Op::modulo, &Expression::op) > 0)
      json.reject("cannot take a remainder by a size");
  }

  std::vector<Expression> read_tuple(const JsonInput& json) const {
    if (!json.is_text()) return {read_expression(json)};
    return with_path(json, [&] { return parse_tuple(json.text(), variables_, syntax_); });
  }

  static void need_parts(const JsonInput& json, const std::vector<Expression>& parts, std::size_t count) {
    if (parts.size() != count)
      json.reject(fmt::format("has {}, and needs {}", counted(parts.size(), "coordinate"), count));
  }

  Expression read_shape(const JsonInput& json) const {
    const std::vector<Expression> extents = read_tuple(json);
    Expression shape = extents.front();
    for (std::size_t inner = 1; inner < extents.size(); ++inner)
      shape = {Expression::Op::shape, {shape, extents[inner]}};
    return shape;
  }

  static Expression checked_cell(const std::vector<Expression>& extents, const JsonInput& json,
                                 const std::vector<Expression>& parts) {
    need_parts(json, parts, extents.size());
    return cell_in(extents, parts);
  }

  Expression read_rank(const JsonInput& json) const {
    return checked_cell(shape_of_ranks(family_), json, read_tuple(json));
  }

  Expression read_expression(const JsonInput& json) const {
    if (!json.is_text()) return Expression::constant(json.integer(-limits::literal, limits::literal));
    return with_path(json, [&] { return parse_expression(json.text(), variables_, syntax_); });
  }

  Guard read_guard(const JsonInput& json) const {
    const std::string text = json.text();
    return with_path(json, [&] { return parse_guard(text, variables_, syntax_); });
  }

  void need_version_2(const JsonInput& json) const {
    if (syntax_.version < 2) json.reject(R"(needs "family": 2)");
  }

  template <class Leaf>
  std::vector<Entry<Leaf>> read_entries(const JsonInput& list) {
    if (++depth_ > limits::entry_nesting) {
      list.reject(fmt::format("nests deeper than the limit of {} lists", limits::entry_nesting));
    }
    auto entries = transformed(list.items(), [&](const JsonInput& item) { return read_entry<Leaf>(item); });
    --depth_;
    return entries;
  }

  template <class Leaf>
  Entry<Leaf> read_entry(const JsonInput& json) {
    if (++entries_ > limits::entries) json.reject(fmt::format("passes the limit of {} entries", limits::entries));
    constexpr bool is_step = std::is_same_v<Leaf, FamilyStep>;
    const std::string_view list_key = is_step ? "steps" : "blocks";
    const std::optional<JsonInput> body = json.find(list_key);
    Keys keys = is_step ? Keys{"type", "src", "dst", "cnt", "name", "after"} : Keys{"send", "recv", "channel", "steps"};
    if (body) keys = {list_key};
    keys.insert(keys.end(), {"for", "from", "to", "if"});
    json.allow_only(keys);

    Entry<Leaf> entry{.path = json.path()};
    if (json.find("for") || json.find("from") || json.find("to")) {
      entry.loop = read_loop(json);
      variables_.push_back(entry.loop->variable);
    }
    if (const auto guard = json.find("if")) entry.guard = read_guard(*guard);
    if (body) {
      entry.body = read_entries<Leaf>(*body);
    } else {
      read_leaf(json, entry.leaf.emplace());
    }
    if (entry.loop) variables_.pop_back();
    return entry;
  }

  std::string read_variable(const JsonInput& json) const {
    std::string variable = read_identifier(json);
    if (std::ranges::count(reserved_words, variable) > 0 || (syntax_.version > 1 && variable == "or"))
      json.reject(in_quotes(variable) + " is reserved");
    if (std::ranges::count(variables_, variable) > 0)
      json.reject(in_quotes(variable) + " shadows a variable of that name");
    return variable;
  }

  Loop read_loop(const JsonInput& json) const {
    return {read_variable(json["for"]), read_expression(json["from"]), read_expression(json["to"])};
  }

  void read_leaf(const JsonInput& json, FamilyBlock& block) {
    if (const auto peer = json.find("send")) block.send_peer = read_rank(*peer);
    if (const auto peer = json.find("recv")) block.receive_peer = read_rank(*peer);
    if (const auto channel = json.find("channel")) block.channel = read_expression(*channel);
    can_send_ = block.send_peer.has_value();
    can_receive_ = block.receive_peer.has_value();
    block.steps = read_entries<FamilyStep>(json["steps"]);
  }

  void read_leaf(const JsonInput& json, FamilyStep& step) {
    // These come first in StepType. A family has no use for nop, as `after` takes a list.
    constexpr Names<StepType, 8> types{{"s", "r", "rcs", "rrs", "rrc", "rrcs", "cpy", "re"}};
    step.type = json["type"].choice(types);
    const Effects effects = step.effects();
    if (effects.sends && !can_send_) json.reject("sends, but its block lacks the key \"send\"");
    if (effects.receives && !can_receive_) json.reject("receives, but its block lacks the key \"recv\"");
    if (effects.reads_src || json.find("src")) step.src = read_chunk(json["src"]);
    if (effects.writes_dst || json.find("dst")) step.dst = read_chunk(json["dst"]);
    if (const auto count = json.find("cnt")) {
      need_version_2(*count);
      if (family_.replicas > 1) count->reject("cannot go with replicas, whose chunks are interleaved");
      step.count = read_expression(*count);
      family_.has_counts = true;
    }
    if (const auto name = json.find("name")) {
      step.name = read_identifier(*name);
      if (!knows_names_) learn_name(step.name, json);
    }
    const std::optional<JsonInput> after = json.find("after");
    if (!after || !knows_names_) return;
    const std::vector<JsonInput> items = after->is_array() ? after->items() : std::vector{*after};
    if (items.size() > limits::dependencies) {
      after->reject(fmt::format("passes the limit of {} dependencies", limits::dependencies));
    }
    for (const JsonInput& item : items) step.after.push_back(read_dependency(item));
  }

  ChunkExpression read_chunk(const JsonInput& json) const {
    const std::string whole = json.text();
    const std::string_view text = trimmed(whole);
    const std::size_t bracket = text.find('[');
    const std::optional<Buffer> buffer = buffer_names.find(trimmed(text.substr(0, bracket)));
    if (!buffer || !text.ends_with(']')) json.reject(in_quotes(text) + " is not of the form i[...], o[...] or s[...]");
    const std::string_view index = text.substr(bracket + 1, text.size() - bracket - 2);
    return {*buffer, checked_cell(shape_of(family_, *buffer), json,
                                  with_path(json, [&] { return parse_tuple(index, variables_, syntax_); }))};
  }

  void learn_name(const std::string& name, const JsonInput& step) {
    const auto [known, is_new] = names_.emplace(
        name, NamedStep{step.path(), {variables_.begin() + std::ssize(family_.rank_variables()), variables_.end()}});
    if (!is_new) step["name"].reject(fmt::format("{} already names {}", in_quotes(name), known->second.path));
  }

  Dependency read_dependency(const JsonInput& json) const {
    Dependency dependency{.name = json["step"].text()};
    const auto target = names_.find(dependency.name);
    if (target == names_.end()) json["step"].reject("no step has the name " + in_quotes(dependency.name));
    const std::vector<std::string>& loop_variables = target->second.loop_variables;
    Keys keys{"step"};
    keys.insert(keys.end(), loop_variables.begin(), loop_variables.end());
    json.allow_only(keys);
    for (const std::string& variable : loop_variables) {
      const auto own = std::ranges::find(variables_, variable);
      dependency.turns.push_back(
          json.find(variable) || own == variables_.end()
              ? read_turns(json[variable])
              : Dependency::Turns{Expression::variable(static_cast<std::size_t>(own - variables_.begin()))});
    }
    return dependency;
  }

  Dependency::Turns read_turns(const JsonInput& json) const {
    if (!json.is_object()) return {read_expression(json)};
    need_version_2(json);
    json.allow_only({"from", "to"});
    return {read_expression(json["from"]), read_expression(json["to"])};
  }

  Family family_{.name = "family"};
  Syntax syntax_;
  std::vector<std::string> variables_;
  std::map<std::string, NamedStep> names_;
  bool knows_names_ = false;
  bool can_send_ = false;
  bool can_receive_ = false;
  int depth_ = 0;
  std::size_t entries_ = 0;
};

}  // namespace

Family read_family(std::string_view text) {
  return Reader().read(JsonInput::parse(text));
}

}  // namespace chunkproof::family
