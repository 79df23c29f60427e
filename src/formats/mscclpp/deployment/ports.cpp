// What the plans of a set share through the executor's one proxy: the ids that a port request names.
#include "formats/mscclpp/deployment/deployment.hpp"
#include "formats/mscclpp/limits.hpp"
#include "formats/mscclpp/narrator.hpp"

namespace chunkproof::mscclpp {
namespace {

struct Ids {
  std::size_t memories = 0;
  std::size_t channels = 0;
};

/// What one set-up takes on each rank. A channel that only one side lists takes an id on both.
std::vector<Ids> ids_of(const Plan& plan) {
  std::vector<Ids> ids(plan.gpus.size(), {.memories = own_memory_ids});
  std::map<std::pair<Rank, Rank>, std::size_t> counts;
  for (Rank rank(0); rank.value < plan.ranks(); ++rank.value) {
    const PlanGpu& gpu = plan.gpus[rank.index()];
    if (gpu.remote_buffers.contains(ChannelType::port))
      ids[rank.index()].memories += gpu.remote_buffers.at(ChannelType::port).size();
    if (!gpu.channels.contains(ChannelType::port)) continue;
    for (const ChannelEnd& end : gpu.channels.at(ChannelType::port)) {
      if (++counts[{rank, end.peer}] <= counts[{end.peer, rank}]) continue;
      ++ids[rank.index()].channels;
      ++ids[end.peer.index()].channels;
    }
  }
  return ids;
}

}  // namespace

void check_port_ids(std::vector<Member>& members, const CheckOptions& options) {
  // Of all plans, and of those that are set up anew for other allocations.
  std::vector<Ids> total(members.front().task->plan().gpus.size());
  std::vector<Ids> renewed(total.size());
  std::vector<std::string> with_own_scratch;
  for (const Member& member : members) {
    const Plan& plan = member.task->plan();
    const std::vector<Ids> ids = ids_of(plan);
    for (std::size_t rank = 0; rank < ids.size(); ++rank) {
      total[rank] = {total[rank].memories + ids[rank].memories, total[rank].channels + ids[rank].channels};
      if (!plan.reuses_scratch) renewed[rank] = {ids[rank].memories, renewed[rank].channels + ids[rank].channels};
    }
    if (!plan.reuses_scratch) with_own_scratch.push_back(plan.name);
  }
  for (Member& member : members) {
    const Plan& plan = member.task->plan();
    for_each_op(plan, [&](StepRef step, const PlanOp& op) {
      if (!makes_port_request(op) || (op.is_in_loop && op.loop.chunks == 0)) return;
      const auto report = [&](Kind kind, Finding finding) {
        const std::string group = finding.advice;
        report_at(plan, step, kind, group, std::move(finding), member.findings);
      };
      if (op.type == OpType::ppkt && members.size() > 1 && !with_own_scratch.empty()) {
        report(Kind::runtime_limit,
               {.message = "a ppkt on a port always reads the scratch of the executor's first set-up, which can be "
                           "another plan's",
                .advice = "use rppkt, or set reuse_resources in " + listed(with_own_scratch),
                .details = {"another plan is called first, and this step then sends what lies in that one's scratch"}});
      }
      const Ids& all = total[step.rank.index()];
      const Ids& anew = renewed[step.rank.index()];
      if (all.channels > channel_ids || (op.is_queued() && all.memories > memory_ids)) {
        report(Kind::runtime_limit,
               {.message = fmt::format("the plans together take {} memory ids and {} channel ids on rank {}, and a "
                                       "request can name {} and {}",
                                       all.memories, all.channels, step.rank, memory_ids, channel_ids),
                .advice = "use fewer plans, port channels or remote buffers",
                .details = {"an id of the plan that is called last wraps, and a request goes to another plan's"}});
      } else if (plan.reuses_scratch && !options.assumes(Promise::fixed_buffers) &&
                 (anew.channels > 0 || (op.is_queued() && anew.memories > 0))) {
        report(Kind::caller_contract,
               {.message = "the other plans take further port ids for each new pair of allocations, until none is left",
                .advice = "set reuse_resources in " + listed(with_own_scratch),
                .details = {"they are called with ever new allocations before its first call, and its ids then wrap"},
                .way_out = Promise::fixed_buffers});
      }
    });
  }
}

}  // namespace chunkproof::mscclpp
