// The certificate checker: the only maker of a Proof.
//
// It replays the certificate's order in the format's interpreter, which must reach the end. No event ever disables
// another: a flag stays set, a message or a free slot is there for one step alone, a counter's takes come one by one,
// and nothing overwrites a packet before its polls. So any run that stopped early could go on with the first event of
// this order that it lacks, and one run that ends shows that all do. memory_model.hpp then carries this run's values
// over to all runs, and they are compared with the specification.
#pragma once

#include <map>
#include <set>

#include "certificate/certificate.hpp"
#include "core/finding.hpp"
#include "core/specification.hpp"
#include "ir/replay.hpp"
#include "support/error.hpp"

namespace chunkproof::certificate {

class Proof {
 public:
  /// `replay` is at its start. Faults of the kinds in `waivable` are recorded, and any other throws Rejection. Throws
  /// Undecided if time runs out.
  static Proof of(Replay& replay, const Specification& specification, const Certificate& certificate,
                  const std::set<Kind>& waivable);

  const Setting& setting() const { return setting_; }
  /// The first fault of each kind. Behind a race, the rest holds of one run only.
  const std::map<Kind, std::string>& waived() const { return waived_; }
  bool is_for_one_matching() const { return is_for_one_matching_; }

 private:
  class Check;

  Proof(Setting setting, bool is_for_one_matching)
      : setting_(std::move(setting)), is_for_one_matching_(is_for_one_matching) {}

  Setting setting_;
  std::map<Kind, std::string> waived_;
  bool is_for_one_matching_;
};

}  // namespace chunkproof::certificate
