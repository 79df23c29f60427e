// No wait cycle at any size and with any number of rounds.
//
// A cycle can pass through the packets of several classes of positions, so it is sought among whole operations: each
// polls for all that it polls for in any class before it sends anything. That waits more than any real call does.
// Waiting more hides no hang if each class settles which post ends which wait, since the outline then has the matching
// of every real call. If one does not, see absent_packets.cpp.
//
// For rounds, a regular plan (see rounds.hpp) is unrolled far enough to show every kind of edge, and then folded so
// that an operation's rounds are one node. An edge between pipelines of one pace that does not go back to an earlier
// round is uniform. A cycle of uniform edges stays within one round, and so shows in the unrolled graph. Any other
// cycle, at any number of rounds, folds to one with an edge that is not uniform.
#pragma once

#include <set>

#include "formats/mscclpp/every_caller/abstract_call.hpp"
#include "formats/mscclpp/every_caller/rounds.hpp"
#include "formats/mscclpp/every_caller/size_questions.hpp"

namespace chunkproof::mscclpp {

struct AbsentPackets {
  /// Whether some run of the outline is stuck, once its waits for packets order nothing.
  bool may_hang = false;
  /// For each wait that some calls lack, the smallest such call.
  std::set<std::int64_t> sizes;
};

class HangSearch {
 public:
  HangSearch(const PlanTask& task, obligations::Obligations& engine)
      : plan_(task.plan()), task_(task), engine_(engine), senders_(plan_.op_count()) {}

  /// Takes in which operations wait for which in a class of positions.
  void add(const AbstractCall& call);

  /// How the pipelines use counters, as an outline with two rounds shows. It needs no class.
  RoundSurvey survey() const;

  enum class Outcome : std::uint8_t { never_hangs, may_hang, matching_varies };
  /// Looks for a wait cycle at any number of rounds. Needs every class, and a regular plan.
  Outcome search(const RoundSurvey& survey);
  /// Looks for a hang of the calls that lack some packets. Needs every class.
  AbsentPackets try_absent_packets(SizeQuestions& questions);

 private:
  struct Sender {
    StepRef step;
    /// Which of its requests, if it queues them.
    std::size_t entry = 0;

    auto operator<=>(const Sender&) const = default;
  };

  /// One call in which only the waits for packets are left of the data operations. No pipeline has more rounds than
  /// the range allows.
  AbstractCall outline(std::int64_t most_rounds) const;
  bool always_ends(const AbstractCall& call) { return call.lowered && !engine_.can_hang(*call.lowered); }
  bool has_only_uniform_cycles(const AbstractCall& call) const;

  const Plan& plan_;
  const PlanTask& task_;
  obligations::Obligations& engine_;
  /// For each operation, in ascending order, those whose packets it polls for.
  std::vector<std::vector<Sender>> senders_;
  /// Whether in some class so far it can depend on a counter's matching whether a run hangs.
  bool has_shared_counters_ = false;
  /// Whether some class so far polls for a packet.
  bool has_packets_ = false;
  /// False if some poll can be ended by either of two packets, and so need not wait for its sender in the outline.
  bool has_fixed_senders_ = true;
};

}  // namespace chunkproof::mscclpp
