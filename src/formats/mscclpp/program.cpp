#include "formats/mscclpp/program.hpp"

#include "core/other_formats.hpp"
#include "formats/mscclpp/figures.hpp"
#include "formats/mscclpp/instance.hpp"
#include "formats/mscclpp/range.hpp"
#include "formats/mscclpp/reader.hpp"
#include "support/json_document.hpp"

namespace chunkproof::mscclpp {

namespace {

class Callers : public Task {
 public:
  Callers(const Plan& plan, PlanTask task, const CheckOptions& options)
      : plan_(plan), task_(std::move(task)), options_(options) {}

  void cover(Checker& checker) const override { check_range(plan_, task_, checker); }

  void claim(std::span<const Setting> settings, Result& result, Findings& findings) const override {
    claim_samples(plan_, task_, options_, settings, result, findings);
  }

  std::optional<std::uint64_t> largest_call() const override { return plan_.call_bytes(task_.sizes.most); }

  std::vector<Setting> settings(Sample sample) const override {
    const CallSizes calls = sample == Sample::simplest
                                ? CallSizes{task_.sizes.first}
                                : CallSizes(calls_checked, telling_sizes(plan_, task_.sizes).back());
    return {{.placement = task_.placement, .chunk_bytes = calls, .launching = task_.launching}};
  }

  std::unique_ptr<Instance> instance(const Setting& setting, Findings& findings) const override {
    if (setting.placement != task_.placement || setting.chunk_bytes.empty()) return nullptr;
    auto calls = std::make_unique<PlanInstance>(plan_, task_, setting.chunk_bytes, setting.launching);
    return check_bounds(plan_, task_, calls->execution(), findings) ? std::move(calls) : nullptr;
  }

 private:
  const Plan& plan_;
  PlanTask task_;
  const CheckOptions& options_;
};

/// Specifications, families and baselines lie beside the plans that they go with. A file that does not parse may be a
/// broken plan.
bool is_other_json(std::string_view text) {
  return text.find(R"("threadblocks")") == std::string_view::npos && is_well_formed_json(text);
}

}  // namespace

PlanProgram::PlanProgram(std::string text) : plan_(read_plan(text)), text_(std::move(text)) {}

std::vector<std::size_t> PlanProgram::block_lengths(Rank rank) const {
  std::vector<std::size_t> lengths;
  for (const PlanBlock& block : plan_.gpus[rank.index()].blocks) lengths.push_back(block.ops.size());
  return lengths;
}

bool PlanProgram::names_placement(const CheckOptions& /*options*/) const {
  return true;
}

Figures PlanProgram::figures(const CheckOptions& options) const {
  return figures_of(plan_, options);
}

std::unique_ptr<Task> PlanProgram::prepare(const CheckOptions& options, Subject& subject, Findings& findings) const {
  std::optional<PlanTask> task = mscclpp::prepare(plan_, options, subject, findings);
  return task ? std::make_unique<Callers>(plan_, std::move(*task), options) : nullptr;
}

Format format() {
  return {.extension = ".json",
          .is_something_else = is_other_json,
          .recognises = [](std::string_view /*text*/) { return true; },
          .read = [](std::string text) -> std::unique_ptr<Program> {
            refuse_other_json(text);
            return std::make_unique<PlanProgram>(std::move(text));
          }};
}

}  // namespace chunkproof::mscclpp
