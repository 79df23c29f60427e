#include "formats/msccl/editing/xml_splices.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "support/error.hpp"

namespace chunkproof::repair {
namespace {

using Attributes = std::vector<std::pair<std::string_view, std::string>>;
constexpr std::string_view blanks = " \t\r\n";

Attributes attributes_of(const msccl::Step& step, std::size_t position) {
  return {{"s", fmt::to_string(position)},
          {"type", std::string(step_type_names[step.type])},
          {"srcbuf", std::string(buffer_names[step.src.buffer])},
          {"srcoff", fmt::to_string(step.src.offset)},
          {"dstbuf", std::string(buffer_names[step.dst.buffer])},
          {"dstoff", fmt::to_string(step.dst.offset)},
          {"cnt", fmt::to_string(step.count)},
          {"depid", fmt::to_string(step.wait ? step.wait->block.value : -1)},
          {"deps", fmt::to_string(step.wait ? step.wait->step : -1)},
          {"hasdep", step.publishes ? "1" : "0"}};
}

Attributes attributes_of(const msccl::Block& block) {
  return {{"id", fmt::to_string(block.id.value)},
          {"send", fmt::to_string(block.send_peer.value_or(Rank(-1)).value)},
          {"recv", fmt::to_string(block.receive_peer.value_or(Rank(-1)).value)},
          {"chan", fmt::to_string(block.channel.value)}};
}

Attributes attributes_of(const msccl::Schedule& schedule) {
  return {{"nchannels", fmt::to_string(schedule.channels.value_or(-1))},
          {"maxBytes", schedule.max_bytes ? fmt::to_string(*schedule.max_bytes) : ""}};
}

std::string tag_text(std::string_view name, const Attributes& attributes, std::string_view closing) {
  std::string text = fmt::format("<{}", name);
  for (const auto& [key, value] : attributes) text += fmt::format(" {}=\"{}\"", key, value);
  return text.append(closing);
}

/// Where the parts of a well-formed start tag lie.
struct Tag {
  Tag(std::string_view text, std::size_t begin) : attributes_end(text.find_first_of(" \t\r\n/>", begin)) {
    for (end = text.find_first_not_of(blanks, attributes_end); text[end] != '/' && text[end] != '>';
         end = text.find_first_not_of(blanks, attributes_end)) {
      const std::size_t quote = text.find_first_of("\"'", end);
      attributes_end = text.find(text[quote], quote + 1) + 1;
      values.try_emplace(text.substr(end, text.find_first_of(" \t\r\n=", end) - end), quote + 1, attributes_end - 1);
    }
    is_empty = text[end] == '/';
    end = text.find('>', end) + 1;
  }

  std::map<std::string_view, std::pair<std::size_t, std::size_t>> values;
  std::size_t attributes_end;
  std::size_t end = 0;
  bool is_empty = false;
};

class Splicer {
 public:
  explicit Splicer(std::string_view text) : text_(text) {}

  std::vector<Splice> run(const msccl::Schedule& before, const msccl::Schedule& after) && {
    add_changes(before.position.byte, attributes_of(before), attributes_of(after), splices_);
    for (std::size_t rank = 0; rank < before.gpus.size(); ++rank) splice_gpu(before.gpus[rank], after.gpus[rank]);
    sort(splices_);
    return std::move(splices_);
  }

 private:
  struct OldStep {
    const msccl::Step* step = nullptr;
    BlockId block;
    std::size_t position = 0;
    bool stays = false;
  };

  static void sort(std::vector<Splice>& splices) {
    std::ranges::stable_sort(splices, {}, [](const Splice& splice) { return std::pair(splice.begin, splice.end); });
  }

  void add_changes(std::size_t begin, const Attributes& before, const Attributes& after,
                   std::vector<Splice>& splices) const {
    if (before == after) return;
    const Tag tag(text_, begin);
    for (std::size_t index = 0; index < before.size(); ++index) {
      const auto& [name, value] = after[index];
      if (value == before[index].second) continue;
      const auto old = tag.values.find(name);
      splices.push_back(old != tag.values.end()
                            ? Splice{old->second.first, old->second.second, value}
                            : Splice{tag.attributes_end, tag.attributes_end, fmt::format(" {}=\"{}\"", name, value)});
    }
  }

  std::size_t find_outside_comments(std::string_view what, std::size_t from) const {
    while (text_.find("<!--", from) < text_.find(what, from)) from = text_.find("-->", text_.find("<!--", from));
    return text_.find(what, from);
  }

  std::size_t end_of(const msccl::Step& step) const {
    const Tag tag(text_, step.position.byte);
    return tag.is_empty ? tag.end : text_.find('>', find_outside_comments("</step", tag.end)) + 1;
  }

  /// The line break and indentation before an element, if it opens its line.
  std::string lead_of(std::size_t begin) const {
    std::size_t start = text_.find_last_not_of(" \t", begin - 1);
    if (text_[start] != '\n') return "";
    if (text_[start - 1] == '\r') --start;
    return std::string(text_.substr(start, begin - start));
  }

  /// A step that has moved keeps its own text.
  std::string text_of(const msccl::Step& step, std::size_t position) const {
    if (step.position.line == 0) return tag_text("step", attributes_of(step, position), "/>");
    const OldStep& old = old_steps_.at(step.position.byte);
    std::vector<Splice> changes{{0, step.position.byte}, {end_of(step), text_.size()}};
    add_changes(step.position.byte, attributes_of(*old.step, old.position), attributes_of(step, position), changes);
    sort(changes);
    return spliced(text_, changes);
  }

  void splice_steps(const msccl::Block& block) {
    const OldStep* last = nullptr;
    std::vector<std::string> pending;
    for (std::size_t position = 0; position < block.steps.size(); ++position) {
      const msccl::Step& step = block.steps[position];
      OldStep* const old = step.position.line == 0 ? nullptr : &old_steps_.at(step.position.byte);
      if (old == nullptr || old->block != block.id || (last != nullptr && old->position < last->position)) {
        pending.push_back(text_of(step, position));
        continue;
      }
      for (const std::string& text : std::exchange(pending, {}))
        splices_.push_back({step.position.byte, step.position.byte, text + lead_of(step.position.byte)});
      add_changes(step.position.byte, attributes_of(*old->step, old->position), attributes_of(step, position),
                  splices_);
      old->stays = true;
      last = old;
    }
    for (const std::string& text : pending)
      splices_.push_back({end_of(*last->step), end_of(*last->step), lead_of(last->step->position.byte) + text});
  }

  /// It goes last, laid out like the rank's last step and that step's block.
  void add_block(const msccl::Gpu& before, const msccl::Block& block) {
    const OldStep& model = old_steps_.rbegin()->second;
    const std::string block_lead = lead_of(before.blocks[model.block.index()].position.byte);
    std::string text = block_lead + tag_text("tb", attributes_of(block), ">");
    for (std::size_t position = 0; position < block.steps.size(); ++position)
      text += lead_of(model.step->position.byte) + text_of(block.steps[position], position);
    const std::size_t closing = find_outside_comments("</gpu", model.step->position.byte);
    const std::size_t place = closing - lead_of(closing).size();
    splices_.push_back({place, place, text + block_lead + "</tb>"});
  }

  void splice_gpu(const msccl::Gpu& before, const msccl::Gpu& after) {
    add_changes(before.position.byte, {{"s_chunks", fmt::to_string(before.scratch_chunks)}},
                {{"s_chunks", fmt::to_string(after.scratch_chunks)}}, splices_);
    old_steps_.clear();
    for (const msccl::Block& block : before.blocks) {
      for (std::size_t position = 0; position < block.steps.size(); ++position)
        old_steps_[block.steps[position].position.byte] = {&block.steps[position], block.id, position};
    }
    for (const msccl::Block& block : after.blocks) {
      if (block.position.line == 0) {
        add_block(before, block);
        continue;
      }
      add_changes(block.position.byte, attributes_of(before.blocks[block.id.index()]), attributes_of(block), splices_);
      splice_steps(block);
    }
    for (const auto& [byte, old] : old_steps_) {
      if (!old.stays) splices_.push_back({byte - lead_of(byte).size(), end_of(*old.step)});
    }
  }

  std::string_view text_;
  std::vector<Splice> splices_;
  /// Those of the current rank, by their first byte.
  std::map<std::uint32_t, OldStep> old_steps_;
};

}  // namespace

std::vector<Splice> splices_between(std::string_view text, const msccl::Schedule& before,
                                    const msccl::Schedule& after) {
  // In another encoding, positions count in the parser's converted copy.
  const auto require_tag = [&](SourcePosition position, std::string_view opening) {
    if (position.byte < text.size() && text.substr(position.byte).starts_with(opening)) return;
    throw InputError("only ASCII or UTF-8 can be edited in place, and the runtimes load nothing else: save it as that");
  };
  require_tag(before.position, "<algo");
  for_each_step(before, [&](StepRef /*ref*/, const msccl::Step& step) { require_tag(step.position, "<step"); });
  return Splicer(text).run(before, after);
}

}  // namespace chunkproof::repair
