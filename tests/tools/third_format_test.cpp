// A format that the tools have no code for.
#include "check/check_files.hpp"
#include "cost/presets.hpp"
#include "formats/msccl/program.hpp"
#include "harness/assertions.hpp"
#include "harness/samples.hpp"
#include "tools/cost/cost_file.hpp"
#include "tools/view/view.hpp"

namespace chunkproof::harness {
namespace {

/// A schedule under another type.
class DisguisedProgram : public Program {
 public:
  explicit DisguisedProgram(std::string text) : inner_(msccl::format().read(std::move(text))) {}

  std::string_view noun() const override { return "recipe"; }
  std::int32_t ranks() const override { return inner_->ranks(); }
  std::int32_t chunks() const override { return inner_->chunks(); }
  std::size_t step_count() const override { return inner_->step_count(); }
  std::vector<std::size_t> block_lengths(Rank rank) const override { return inner_->block_lengths(rank); }
  bool names_placement(const CheckOptions& options) const override { return inner_->names_placement(options); }
  Figures figures(const CheckOptions& options) const override { return inner_->figures(options); }
  std::unique_ptr<Task> prepare(const CheckOptions& options, Subject& subject, Findings& findings) const override {
    return inner_->prepare(options, subject, findings);
  }

 private:
  std::unique_ptr<Program> inner_;
};

ProgramReader disguising_reader() {
  Format format = msccl::format();
  format.read = [](std::string text) -> std::unique_ptr<Program> {
    return std::make_unique<DisguisedProgram>(std::move(text));
  };
  return {{format}};
}

TEST_CASE("cost refuses a format that it has no model for") {
  const cost::CostReport report =
      cost::cost_files(source_path("schedules/ring_allreduce_4.xml"), {},
                       {disguising_reader(), {1024}, cost::topology_named("ideal").value()});
  CHECK(report.file.result.verdict == Verdict::invalid);
  CHECK(report.file.result.reason == "cost has no model for the format of this recipe");
}

TEST_CASE("a view of a format that it cannot draw has the findings' steps and a note") {
  view::Sources sources;
  const CheckOptions options{.engine = Engine::graph};
  ProgramReader reader = disguising_reader();
  reader.text_of = [&](const std::string& file) { return sources.read(file); };
  const auto results = check::check_files({.paths = {source_path("mutants/race.xml")}, .reader = reader}, options);
  const view::View picture = view::views_of(results, reader, sources, options).at(0);
  CHECK(picture.steps.contains(results.at(0).findings.at(0).steps.at(0).ref));
  CHECK_FALSE(picture.lines.empty());
  CHECK(picture.notes.at(0) == Holds{"does not draw the format of this recipe"});
}

}  // namespace
}  // namespace chunkproof::harness
