#include "check/check.hpp"
#include "check/driver.hpp"
#include "support/lists.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::check {

namespace {

[[noreturn]] void refuse(std::string_view why) {
  throw InputError(fmt::format("the certificate does not hold for this file: {}", why));
}

void refuse_any_fault(const Findings& findings, const CheckOptions& options) {
  for (const Finding& finding : findings.all()) {
    if (is_fault(finding, options) && !finding.way_out)
      refuse(fmt::format("{}: {}", kind_names[finding.kind], finding.message));
  }
}

void state_what_is_left(const certificate::Proof& proof, Result& result, Findings& findings) {
  if (proof.is_for_one_matching())
    result.reason =
        "the certificate holds for one way in which posts end waits, and only `chunkproof check` covers the others, "
        "with Z3";
  if (proof.waived().contains(Kind::race))
    result.reason =
        "the certificate holds for one run, and only `chunkproof check` looks behind an allowed race, with Z3";
  for (const auto& [kind, what] : proof.waived())
    findings.add(kind, "", {}, [&message = what] { return Finding{.message = message}; });
}

}  // namespace

Result recheck(const Program& program, const std::vector<certificate::Certificate>& certificates,
               const CheckOptions& options) {
  const TimeLimit limit(options.timeout_seconds);
  Result result{.engine = Engine::certificate};
  Findings findings;
  const std::unique_ptr<Task> task = program.prepare(options, result.subject.emplace(), findings);
  refuse_any_fault(findings, options);
  if (!task) refuse(fmt::format("an allowed finding leaves the {} without a meaning", program.noun()));

  const std::vector<Setting> settings = transformed(certificates, &certificate::Certificate::setting);
  try {
    state(task->claim_of(settings, findings), result);
  } catch (const InputError& error) {
    refuse(error.what());
  }

  std::vector<certificate::Proof> proofs;
  for (const certificate::Certificate& certificate : certificates) {
    const std::unique_ptr<Instance> instance = task->instance(certificate.setting, findings);
    refuse_any_fault(findings, options);
    if (!instance && certificate.setting.kernels.ranks != 0)
      refuse(fmt::format("it has a case for {} ranks that is not asked for", certificate.setting.kernels.ranks));
    if (!instance)
      refuse(fmt::format("it has a case for a call {} that is not asked for",
                         placement_names[certificate.setting.placement]));
    try {
      proofs.push_back(
          certificate::Proof::of(*instance->replay(), instance->specification(), certificate, options.allowed));
    } catch (const certificate::Rejection& rejection) {
      refuse(rejection.what());
    }
    state_what_is_left(proofs.back(), result, findings);
  }
  if (result.subject->collective.empty() && !options.mapping && !options.safety_only &&
      !result.subject->is_for_safety_alone)
    result.reason =
        "the file does not say what the outputs must hold; pass the --collective or --spec that it was checked with";
  conclude_from(proofs, result, std::move(findings), options);
  return result;
}

}  // namespace chunkproof::check
