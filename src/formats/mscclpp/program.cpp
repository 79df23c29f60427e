#include "formats/mscclpp/program.hpp"

#include "formats/mscclpp/argument.hpp"
#include "formats/mscclpp/deployment/argument.hpp"
#include "formats/mscclpp/task.hpp"
#include "support/json_document.hpp"
#include "support/lists.hpp"

namespace chunkproof::mscclpp {

namespace {

/// Specifications, families and baselines lie beside the plans that they go with. A file that does not parse may be a
/// broken plan.
bool is_other_json(std::string_view text) {
  return text.find(R"("threadblocks")") == std::string_view::npos && is_well_formed_json(text);
}

}  // namespace

PlanProgram::PlanProgram(std::string text) : plan_(read_plan(text)), text_(std::move(text)) {}

std::vector<std::size_t> PlanProgram::block_lengths(Rank rank) const {
  return transformed(plan_.gpus[rank.index()].blocks, [](const PlanBlock& block) { return block.ops.size(); });
}

std::unique_ptr<Task> PlanProgram::prepare(const CheckOptions& options, Subject& subject, Findings& findings) const {
  std::optional<PlanTask> task = mscclpp::prepare(plan_, options, subject, findings);
  return task ? std::make_unique<PlanTask>(std::move(*task)) : nullptr;
}

std::unique_ptr<Argument> PlanTask::argument(obligations::Obligations& engine, Findings& findings) const {
  if (!options_->graph_calls) return argument_alone(*this, engine, findings);
  return argument_for_sequences({{.task = this}}, engine, findings);
}

Format format() {
  return {.extension = ".json",
          .is_something_else = is_other_json,
          .recognises = [](std::string_view /*text*/) { return true; },
          .read = [](std::string text, const std::string& /*path*/) -> std::unique_ptr<Program> {
            refuse_other_json(text);
            return std::make_unique<PlanProgram>(std::move(text));
          }};
}

}  // namespace chunkproof::mscclpp
