#include "tools/repair/repair.hpp"

#include <algorithm>

#include "check/check.hpp"
#include "core/verdict.hpp"
#include "support/time_limit.hpp"
#include "tools/repair/advice.hpp"
#include "tools/repair/search.hpp"
#include "tools/repair/standing.hpp"

namespace chunkproof::repair {
namespace {

constexpr std::size_t work_of_repair = 12'000'000;

class Repairer {
 public:
  Repairer(const std::string& path, const std::string& output, const RepairOptions& options,
           const ProgramReader& reader)
      : path_(path),
        output_(output),
        may_narrow_(options.may_narrow),
        asked_(options.check),
        reader_(reader),
        text_(reader.text_of(path)),
        program_(reader.read(text_, path)),
        editor_(editor_of(*program_)) {}

  Repair run() && {
    Result verdict = check::check_program(*program_, asked_);
    if (verdict.is_proved_but_for_hazards()) return {std::move(verdict), std::move(text_)};
    if (verdict.verdict != Verdict::violated) return {std::move(verdict)};
    options_ = options_for_edits(*program_, asked_, verdict);
    Repair repair;
    const std::optional<std::string> reason = attempt([&] { repair = mend(verdict); });
    if (!reason) return repair;
    withdraw_blame(verdict);
    verdict.summary = *reason + "; nothing was written";
    return {std::move(verdict)};
  }

 private:
  Repair mend(const Result& verdict) {
    if (verdict.subject->collective.empty() && !options_.mapping && !options_.safety_only) {
      throw Undecided(
          "a repair must know what the outputs are to hold: pass --collective NAME or --spec FILE, or --collective "
          "none for safety alone");
    }
    if (options_.on_stage) options_.on_stage("searching for edits");
    const Budget budget(*editor_, work_of_repair);
    Search search = search_for_edits(*program_, with_range_kept(*program_, options_), {budget, false, true});
    const auto depends_on_size = [](const Finding& finding) {
      return finding.from_bytes || finding.way_out == WayOut(Promise::same_size);
    };
    const bool may_need_narrowing = std::ranges::any_of(verdict.findings, depends_on_size);
    if (search.edits.empty() && may_narrow_) search = search_for_edits(*program_, options_, {budget, true, true});
    if (search.edits.empty()) {
      throw Undecided(fmt::format(
          "no repair was found within the bound, among {}{}", counted(search.candidates_tried, "candidate"),
          may_need_narrowing && !may_narrow_ ? "; --allow-narrowing lets it make the range of sizes smaller" : ""));
    }
    return prove(search.edits);
  }

  Repair prove(const std::vector<Edit>& edits) const {
    Repair repair;
    editor_->edited(edits, repair.edits);
    const std::vector<Splice> splices = editor_->splices(text_, edits);
    repair.text = spliced(text_, splices);
    repair.diff = fmt::format("--- {}\n+++ {}\n{}", path_, output_, diff_hunks(text_, splices));
    const std::unique_ptr<Program> repaired = reader_.read(repair.text);
    repair.result = check::check_program(*repaired, options_);
    // The root of a file that could not run was not known.
    const std::vector<WayOut>& needed = repair.result.proved_with;
    if (repair.result.verdict == Verdict::proved ||
        (needed.size() == 1 && std::holds_alternative<Rank>(needed.front()))) {
      // The verdict that is shown is for all the callers that were asked about.
      repair.result = check::check_program(*repaired, asked_);
      if (repair.result.is_proved_for_some_callers()) return repair;
    }
    const std::string why =
        repair.result.verdict == Verdict::violated ? repair.result.findings.front().message : repair.result.reason;
    throw Undecided(fmt::format("no repair was found within the bound: the best candidate is not proved ({})", why));
  }

  const std::string& path_;
  const std::string& output_;
  bool may_narrow_;
  CheckOptions asked_;
  /// For the trials.
  CheckOptions options_;
  const ProgramReader& reader_;
  std::string text_;
  std::unique_ptr<Program> program_;
  std::unique_ptr<Editor> editor_;
};

}  // namespace

Repair repair_file(const std::string& path, const std::string& output, const RepairOptions& options,
                   const ProgramReader& reader) {
  Repair repair;
  repair.result = guarded(path, [&] {
    const TimeLimit limit(options.check.timeout_seconds);
    repair = Repairer(path, output, options, reader).run();
    return repair.result;
  });
  if (repair.has_output()) repair.result.file = output;
  hedge_advice(repair.result);
  return repair;
}

}  // namespace chunkproof::repair
