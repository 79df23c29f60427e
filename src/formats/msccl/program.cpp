#include "formats/msccl/program.hpp"

#include "formats/msccl/task.hpp"
#include "formats/msccl/xml.hpp"
#include "formats/msccl/xml_text.hpp"
#include "support/lists.hpp"

namespace chunkproof::msccl {

std::vector<std::size_t> ScheduleProgram::block_lengths(Rank rank) const {
  return transformed(schedule_.gpus[rank.index()].blocks, [](const Block& block) { return block.steps.size(); });
}

std::unique_ptr<Task> ScheduleProgram::prepare(const CheckOptions& options, Subject& subject,
                                               Findings& findings) const {
  std::optional<ScheduleTask> task = msccl::prepare(schedule_, options, subject, findings);
  return task ? std::make_unique<ScheduleTask>(std::move(*task)) : nullptr;
}

Format format() {
  return {.extension = ".xml",
          .recognises = [](std::string_view text) { return !is_json_instead(text); },
          .read = [](std::string text, const std::string& /*path*/) -> std::unique_ptr<Program> {
            return std::make_unique<ScheduleProgram>(read_xml(std::move(text)));
          }};
}

}  // namespace chunkproof::msccl
