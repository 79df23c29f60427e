#include "formats/mscclpp/program.hpp"
#include "harness/plan_text.hpp"
#include "harness/samples.hpp"

namespace chunkproof::harness {
namespace {

std::string plan_refusal_of(const std::string& text) {
  return rejection([&] { mscclpp::read_plan(text); });
}

TEST_CASE("a plan's ids lead through the block's list and then the rank's") {
  const mscclpp::Plan plan =
      mscclpp::read_plan(R"({"name": "ids", "collective": "test", "protocol": "Simple", "inplace": false, "gpus": [
    {"id": 0, "input_chunks": 1, "output_chunks": 1, "scratch_chunks": 0,
     "channels": [{"channel_type": "memory", "connected_to": [1, 2]}, {"channel_type": "port", "connected_to": [1]},
                  {"channel_type": "memory", "connected_to": [1]}],
     "remote_buffers": [{"rank": 1, "type": "i", "access_channel_types": ["memory"]},
                        {"rank": 2, "type": "o", "access_channel_types": ["memory"]}],
     "threadblocks": [{"id": 0, "channels": [{"channel_type": "memory", "channel_ids": [2, 1]}],
       "remote_buffer_refs": [{"access_channel_type": "memory", "remote_buffer_ids": [1, 0]}], "ops": [
         {"name": "signal", "channel_type": "memory", "channel_ids": [0, 1]},
         {"name": "put", "channel_type": "memory", "src_buff": [{"type": "i", "index": 0, "size": 1}],
          "dst_buff": [{"buffer_id": 0, "index": 0, "size": 1}]}]}]},
    {"id": 1, "input_chunks": 1, "output_chunks": 1, "scratch_chunks": 0, "threadblocks": []},
    {"id": 2, "input_chunks": 1, "output_chunks": 1, "scratch_chunks": 0, "threadblocks": []}]})");
  const std::vector<mscclpp::PlanOp>& ops = plan.gpus.at(0).blocks.at(0).ops;
  Words ends;
  for (const mscclpp::ChannelEnd& end : ops.at(0).channels)
    ends.push_back(fmt::format("{} to rank {}", end.ordinal, end.peer));
  CHECK(join(ends, ", ") == "1 to rank 1, 0 to rank 2");
  CHECK(ops.at(1).destinations.at(0).ranks.at(0).value == 2);
  CHECK(ops.at(1).destinations.at(0).first.buffer == Buffer::output);
  CHECK(ops.at(1).line == 10);
}

TEST_CASE("a plan's largest size may be the largest unsigned number") {
  CHECK(mscclpp::read_plan(PlanText{.more = R"("max_message_size": 18446744073709551615)"}.json()).max_bytes ==
        mscclpp::Plan::unbounded);
}

TEST_CASE("a plan with a wrong table is refused with the path") {
  struct Edit {
    std::string from;
    std::string to;
    std::string refusal;
  };
  const std::vector<Edit> edits{
      {R"("gpus")", R"("ranks")", "no MSCCL++ plan"},
      {R"("inplace": false)", R"("inplace": "no")", "$.inplace"},
      {R"("inplace": false)", R"("inplace": false, "min_message_size": 2, "max_message_size": 1)",
       "$.min_message_size: is above"},
      {R"("id": 1)", R"("id": 0)", "$.gpus[1].id: must be 1"},
      {R"("id": 0, "ops")", R"("id": 1, "ops")", "$.gpus[0].threadblocks[0].id: must be 0"},
      {R"("input_chunks": 4)", R"("input_chunks": -4)", "$.gpus[0].input_chunks"},
      {R"("connected_to": [1])", R"("connected_to": [2])", "$.gpus[0].channels[0].connected_to[0]"},
      {R"("connected_to": [1])", R"("connected_to": [0])", "connected_to[0]: connects the rank to itself"},
      {R"("ranks": [0, 1])", R"("ranks": [1])", "$.gpus[0].channels[2].rank_groups[0].ranks: lacks its own rank"},
      {R"("ranks": [0, 1])", R"("ranks": [0, 0])", "ranks: lists a rank twice"},
      {R"("channel_ids": [0])", R"("channel_ids": [1])", "channels[0].channel_ids[0]: is 1, but the rank lists 1"},
      {R"(["memory", "port"])", R"(["memory"])", "names $.gpus[0].remote_buffers[0], which no port channel may"}};
  for (const Edit& edit : edits) {
    CHECK(plan_refusal_of(replaced(PlanText().json(), edit.from, edit.to)) == Holds{edit.refusal});
  }
}

TEST_CASE("a plan with a wrong operation is refused with the path") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {op_json("copy peer.i0 -> o0"), R"(.src_buff[0]: lacks the key "type")"},
      {op_json("put i0 -> o0"), R"(.dst_buff[0]: lacks the key "buffer_id")"},
      {op_json("gstore i0 -> peer.o0"), R"(.dst_buff[0]: lacks the key "switch_channel_id")"},
      {op_json("get port peer.i0 -> o0"), ".src_buff[0]: is remote, so its get needs the channel_type memory"},
      {op_json("copy i0 ->"), ": copy needs a source and 1 destination"},
      {op_json("recpkt i0 s0 -> o0"), ": recpkt needs a source and 2 destinations"},
      {op_json("put i0 i1 -> peer.o0"), ": put needs as many sources as destinations"},
      {op_json("copy i-1 -> o0"), ".src_buff[0].index"},
      {op_json("copy i0 -> o0", R"("tbg_info": {"tb_id": 2, "tbg_size": 2})"), ".tbg_info.tb_id"},
      {op_json("sem_acquire", R"("semaphore_ids": [0])"), ".semaphore_ids[0]: is 0, but the rank lists 0 semaphores"},
      {R"({"name": "wait", "channel_type": "port", "channel_ids": [1]})", ".channel_ids[0]: is 1, but the block lists"},
      {R"({"name": "signal", "channel_ids": [0]})", ": needs the channel_type memory or port"},
      {pipeline_json(0, ""), ".iter_context.unit_size"},
      {pipeline_json(16, pipeline_json(16, "")), ".ops[0]: is a pipeline inside a pipeline"}};
  for (const auto& one : cases) {
    CHECK(plan_refusal_of(PlanText{.rank1 = one.first}.json()) ==
          Holds{"$.gpus[1].threadblocks[0].ops[0]" + one.second});
  }
}

TEST_CASE("a plan is read as an editor saves it, and refused if it is cut off") {
  const std::string text = sample_text("schedules/plans/put_allgather_2.json");
  CHECK(run_binary({"check", "-"}, "\xEF\xBB\xBF\r\n" + replaced_everywhere(text, "\n", "\r\n")).status == 0);
  CHECK(run_binary({"check", "-"}, text.substr(0, text.size() / 2)).status == 2);
}

}  // namespace
}  // namespace chunkproof::harness
