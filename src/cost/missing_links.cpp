#include "cost/missing_links.hpp"

namespace chunkproof::cost {

void report_missing_links(const EventGraph& graph, const Workload& workload, const Topology& topology,
                          const std::function<ShownStep(StepRef)>& show, Findings& findings) {
  for (const MissingLink& missing : workload.missing_links()) {
    const StepRef ref = graph.step(missing.event);
    findings.add(Kind::missing_link, "", Occurrence::at(ref), [&] {
      ShownStep step = show(ref);
      step.text = ref.rank == missing.from ? fmt::format("sends to rank {}", missing.to)
                                           : fmt::format("reads from rank {}", missing.from);
      return Finding{.message = fmt::format("the topology {} has no link from rank {} to rank {}",
                                            in_quotes(topology.name), missing.from, missing.to),
                     .advice = "send by way of ranks that are linked, or choose a topology that has this link",
                     .steps = {step}};
    });
  }
}

}  // namespace chunkproof::cost
