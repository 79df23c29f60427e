#include "tools/repair/repair.hpp"

#include <algorithm>

#include "check/check.hpp"
#include "core/verdict.hpp"
#include "support/time_limit.hpp"
#include "tools/repair/advice.hpp"
#include "tools/repair/search.hpp"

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
        options_(options.check),
        reader_(reader),
        text_(reader.text_of(path)),
        program_(reader.read(text_)),
        editor_(editor_of(*program_)) {}

  Repair run() && {
    Result verdict = check::check_program(*program_, options_);
    if (verdict.verdict == Verdict::proved) return {std::move(verdict), std::move(text_)};
    if (verdict.verdict != Verdict::violated) return {std::move(verdict)};
    keep_choices(*program_, *verdict.subject, options_);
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
    Search search = search_for_edits(*program_, options_, {budget, false, true});
    const bool depends_on_size =
        std::ranges::any_of(verdict.findings, [](const Finding& finding) { return finding.from_bytes.has_value(); });
    if (!search.edits && may_narrow_) search = search_for_edits(*program_, options_, {budget, true, true});
    if (!search.edits) {
      throw Undecided(fmt::format("no repair was found within the bound, among {}{}",
                                  counted(search.candidates_tried, "candidate"),
                                  depends_on_size && !may_narrow_ && editor_->case_remedies() != nullptr
                                      ? "; --allow-narrowing lets it lower maxBytes"
                                      : ""));
    }
    return prove(*search.edits);
  }

  Repair prove(const std::vector<Edit>& edits) const {
    Repair repair;
    repair.edits = instructions_of(edits);
    const std::vector<Splice> splices = editor_->splices(text_, edits);
    repair.text = spliced(text_, splices);
    repair.diff = fmt::format("--- {}\n+++ {}\n{}", path_, output_, diff_hunks(text_, splices));
    repair.result = check::check_program(*reader_.read(repair.text), options_);
    if (repair.result.verdict == Verdict::proved) return repair;
    const std::string why =
        repair.result.verdict == Verdict::violated ? repair.result.findings.front().message : repair.result.reason;
    throw Undecided(fmt::format("no repair was found within the bound: the best candidate is not proved ({})", why));
  }

  const std::string& path_;
  const std::string& output_;
  bool may_narrow_;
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
  if (repair.result.verdict == Verdict::proved) repair.result.file = output;
  hedge_advice(repair.result);
  return repair;
}

}  // namespace chunkproof::repair
