// Any bytes are refused or read as certificates, which prove no wrong file and trip no guard on a right one.
#include "certificate/certificate.hpp"
#include "check/check.hpp"
#include "cli/formats.hpp"
#include "core/verdict.hpp"
#include "fuzz/target.hpp"
#include "harness/samples.hpp"

void chunkproof::fuzz::certificate_fuzzer(std::string_view text) {
  static const std::vector<std::pair<std::shared_ptr<const Program>, bool>> programs = [] {
    std::vector<std::pair<std::shared_ptr<const Program>, bool>> read;
    for (const std::string path : {"schedules/allpairs_allreduce_2.xml", "schedules/plans/port_alltoall_2.json",
                                   "schedules/plans/packet_allreduce_2.json", "mutants/race_harmless.xml",
                                   "mutants/deadlock.xml", "mutants/plans/duplicated.json"})
      read.emplace_back(cli::program_reader().read(harness::sample_text(path)), path.starts_with("schedules"));
    return read;
  }();
  const std::vector<certificate::Certificate> certificates = certificate::read_certificates(text);
  for (const auto& [program, is_right] : programs) {
    const Program& file = *program;
    const Verdict verdict =
        guarded("", [&] { return check::recheck(file, certificates, {.max_bytes = 1 << 16}); }).verdict;
    ensure(verdict != Verdict::internal_error && (is_right || verdict != Verdict::proved),
           "no certificate proves a wrong file");
  }
}
