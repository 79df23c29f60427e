#include "tools/repair/repair.hpp"

#include <algorithm>

#include "check/check.hpp"
#include "core/verdict.hpp"
#include "formats/msccl/editing/xml_splices.hpp"
#include "formats/msccl/placement.hpp"
#include "formats/msccl/program.hpp"
#include "formats/msccl/reader.hpp"
#include "support/files.hpp"
#include "tools/repair/search.hpp"

namespace chunkproof::repair {
namespace {

class Repairer {
 public:
  Repairer(const std::string& path, const std::string& output, const RepairOptions& options)
      : path_(path),
        output_(output),
        may_narrow_(options.may_narrow),
        options_(options.check),
        deadline_(options.check.timeout_seconds),
        text_(read_file(path)),
        schedule_(msccl::read_xml(text_)) {}

  Repair run() && {
    Result verdict = check::check_program(msccl::ScheduleProgram(schedule_), with_time_left());
    if (verdict.verdict == Verdict::proved) return {std::move(verdict), std::move(text_)};
    if (verdict.verdict != Verdict::violated) return {std::move(verdict)};
    // Otherwise an edit could pass by moving the root.
    if (!options_.root) options_.root = verdict.subject->root;
    keep_chosen_placement(schedule_, *verdict.subject, options_);
    try {
      return mend(verdict);
    } catch (const Undecided& undecided) {
      verdict.summary = fmt::format("{}; nothing was written", undecided.what());
      return {std::move(verdict)};
    }
  }

 private:
  CheckOptions with_time_left() const {
    CheckOptions options = options_;
    options.timeout_seconds = deadline_.seconds_left();
    return options;
  }

  Repair mend(const Result& verdict) {
    if (verdict.subject->collective.empty() && !options_.mapping && !options_.safety_only) {
      throw Undecided(
          "a repair must know what the outputs are to hold: pass --collective NAME or --spec FILE, or --collective "
          "none for safety alone");
    }
    if (options_.on_stage) options_.on_stage("searching for edits");
    Search search = search_for_edits(schedule_, options_, false, deadline_);
    const bool depends_on_size =
        std::ranges::any_of(verdict.findings, [](const Finding& finding) { return finding.from_bytes.has_value(); });
    if (!search.edits && may_narrow_) search = search_for_edits(schedule_, options_, true, deadline_);
    if (!search.edits) {
      throw Undecided(fmt::format("no repair was found within the bound, among {}{}",
                                  counted(search.candidates_tried, "candidate"),
                                  depends_on_size && !may_narrow_ ? "; --allow-narrowing lets it lower maxBytes" : ""));
    }
    return prove(*search.edits);
  }

  Repair prove(const std::vector<Edit>& edits) const {
    Repair repair;
    msccl::Schedule mended = schedule_;
    for (const Edit& edit : edits) {
      ensure(edit.apply(mended), "the edits that were found apply");
      repair.edits.push_back(edit.text);
    }
    const std::vector<Splice> splices = splices_between(text_, schedule_, mended);
    repair.xml = spliced(text_, splices);
    repair.diff = fmt::format("--- {}\n+++ {}\n{}", path_, output_, diff_hunks(text_, splices));
    const msccl::Schedule written = msccl::read_xml(repair.xml);
    repair.result = check::check_program(msccl::ScheduleProgram(written), with_time_left());
    if (repair.result.verdict == Verdict::proved) return repair;
    const std::string why =
        repair.result.verdict == Verdict::violated ? repair.result.findings.front().message : repair.result.reason;
    throw Undecided(fmt::format("no repair was found within the bound: the best candidate is not proved ({})", why));
  }

  const std::string& path_;
  const std::string& output_;
  bool may_narrow_;
  CheckOptions options_;
  Deadline deadline_;
  std::string text_;
  msccl::Schedule schedule_;
};

}  // namespace

Repair repair_file(const std::string& path, const std::string& output, const RepairOptions& options) {
  Repair repair;
  repair.result = guarded(path, [&] {
    repair = Repairer(path, output, options).run();
    return repair.result;
  });
  if (repair.result.verdict == Verdict::proved) repair.result.file = output;
  return repair;
}

}  // namespace chunkproof::repair
