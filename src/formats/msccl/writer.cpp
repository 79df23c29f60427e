#include "formats/msccl/writer.hpp"

#include <pugixml.hpp>

namespace chunkproof::msccl {
namespace {

class StringWriter : public pugi::xml_writer {
 public:
  void write(const void* data, std::size_t size) override { text.append(static_cast<const char*>(data), size); }

  std::string text;
};

template <class Value>
void set(pugi::xml_node node, const char* name, const Value& value) {
  node.append_attribute(name).set_value(fmt::format("{}", value).c_str());
}

template <class Value>
void set(pugi::xml_node node, const char* name, const std::optional<Value>& value) {
  if (value) set(node, name, *value);
}

void set(pugi::xml_node node, const char* name, bool value) {
  set(node, name, value ? 1 : 0);
}

void set(pugi::xml_node node, const char* name, std::optional<bool> value) {
  if (value.has_value()) set(node, name, *value);
}

void write_step(pugi::xml_node node, const Step& step, std::size_t position) {
  set(node, "s", position);
  set(node, "type", step_type_names[step.type]);
  set(node, "srcbuf", buffer_names[step.src.buffer]);
  set(node, "srcoff", step.src.offset);
  set(node, "dstbuf", buffer_names[step.dst.buffer]);
  set(node, "dstoff", step.dst.offset);
  set(node, "cnt", step.count);
  const int no_wait = step.refuses_merge ? -2 : -1;
  set(node, "depid", step.wait ? step.wait->block.value : no_wait);
  set(node, "deps", step.wait ? step.wait->step : -1);
  set(node, "hasdep", step.publishes);
}

void write_gpu(pugi::xml_node node, const Gpu& gpu) {
  set(node, "id", gpu.rank);
  set(node, "i_chunks", gpu.input_chunks);
  set(node, "o_chunks", gpu.output_chunks);
  set(node, "s_chunks", gpu.scratch_chunks);
  for (const Block& block : gpu.blocks) {
    pugi::xml_node tb = node.append_child("tb");
    set(tb, "id", block.id);
    set(tb, "send", block.send_peer.value_or(Rank(-1)));
    set(tb, "recv", block.receive_peer.value_or(Rank(-1)));
    set(tb, "chan", block.channel);
    for (std::size_t position = 0; position < block.steps.size(); ++position) {
      write_step(tb.append_child("step"), block.steps[position], position);
    }
  }
}

}  // namespace

std::string write_xml(const Schedule& schedule) {
  pugi::xml_document document;
  pugi::xml_node root = document.append_child("algo");
  set(root, "name", schedule.name);
  set(root, "proto", protocol_names[schedule.protocol]);
  set(root, "nchannels", schedule.channels);
  set(root, "nchunksperloop", schedule.chunks_per_loop);
  set(root, "ngpus", schedule.ranks);
  if (!schedule.collective.empty()) set(root, "coll", schedule.collective);
  set(root, "inplace", schedule.in_place);
  set(root, "outofplace", schedule.out_of_place);
  set(root, "minBytes", schedule.min_bytes);
  set(root, "maxBytes", schedule.max_bytes);
  set(root, "nthreads", schedule.threads);
  for (const Gpu& gpu : schedule.gpus) write_gpu(root.append_child("gpu"), gpu);

  StringWriter writer;
  document.save(writer, "  ", pugi::format_indent | pugi::format_no_declaration);
  return std::move(writer.text);
}

}  // namespace chunkproof::msccl
