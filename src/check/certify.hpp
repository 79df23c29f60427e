// From what the analyses have found to a certificate, and from the certificate checker's proofs to a verdict.
#pragma once

#include "analysis/race_scan.hpp"
#include "certificate/proof.hpp"
#include "core/options.hpp"
#include "ir/case.hpp"

namespace chunkproof::check {

/// `scan` is that of the case's graph. Nothing if a poll can meet plain data and `waives_exposed_polls` is false.
std::optional<certificate::Certificate> certificate_for(const Case& lowered, analysis::RaceScan scan,
                                                        bool waives_exposed_polls);

/// The only way to the verdict `proved` on a file, which needs no error, no open question, and a proof for each
/// placement. A claim about some calls only is `completed`.
void conclude_from(std::span<const certificate::Proof> proofs, Result& result, Findings findings,
                   const CheckOptions& options);

}  // namespace chunkproof::check
