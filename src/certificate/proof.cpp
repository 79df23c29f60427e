#include "certificate/proof.hpp"

#include "certificate/memory_model.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::certificate {

class Proof::Check {
 public:
  Check(Replay& replay, const Certificate& certificate, const std::set<Kind>& waivable)
      : replay_(replay),
        machine_(replay.machine()),
        layout_(replay.layout()),
        certificate_(certificate),
        waivable_(waivable),
        proof_(replay.setting(), certificate.is_for_one_matching) {}

  Proof make(const Specification& specification) && {
    check_run();
    // Guard: the outputs are as specified.
    check_outputs(specification);
    return std::move(proof_);
  }

 private:
  void check_run() {
    // Guard: the order has as many events as the file.
    if (certificate_.order.size() != replay_.event_count())
      throw Rejection(fmt::format("it orders {}, and the file has {}", counted(certificate_.order.size(), "event"),
                                  replay_.event_count()));
    HappensBefore order(replay_, certificate_);
    MemoryModel memory(replay_, order, [&](Kind kind, CellId cell, Conflict pair) {
      fault(kind, [&] {
        return fmt::format("nothing is shown to order {} and {}, which both use {}", event_text(replay_, pair.earlier),
                           event_text(replay_, pair.later), cell_text(cell));
      });
    });
    std::vector<std::int32_t> positions(replay_.event_count(), -1);
    std::int32_t position = 0;
    for (const EventId event : certificate_.order) {
      tick();
      // Guard: it has each event once.
      if (event.index() >= positions.size() || positions[event.index()] >= 0)
        throw Rejection("its order does not hold each event once");
      positions[event.index()] = position++;
      perform(event, memory);
    }
    if (!machine_.unfinished().empty() || replay_.leaves_messages())
      throw Rejection("its run leaves a step or a message over");
    // Guard: each hop is a wait.
    order.check_hops(positions);
  }

  void perform(EventId event, MemoryModel& memory) {
    const std::optional<Access> access = replay_.access_of(event);
    const bool is_stamp = access && access->operation == Operation::stamp;
    const Maybe<SymbolicValue> before = is_stamp ? machine_.content(access->cell) : Maybe<SymbolicValue>();
    if (!replay_.perform(event)) {
      // Guard: each event can happen.
      throw Rejection(fmt::format("{} cannot go on where the order has it", event_text(replay_, event)));
    }
    if (!access) return;
    // Guard: reads are defined.
    if (!access->writes && machine_.is_undefined(access->cell)) {
      fault(Kind::read_before_write, [&] {
        return fmt::format("{} reads {} while it is undefined", event_text(replay_, event), cell_text(access->cell));
      });
    }
    memory.add(event, *access, is_stamp && machine_.content(access->cell) == *before);
  }

  void check_outputs(const Specification& specification) {
    // The outputs of one goal mostly hold one value, which is expanded once.
    std::vector<Maybe<SymbolicValue>> last_seen(specification.goal_count());
    for (const Specification::Output& output : specification.outputs()) {
      const SymbolicValue value = machine_.content(output.cell(layout_));
      if (std::exchange(last_seen[output.goal.index()], value) == Maybe(value)) continue;
      const Terms expected = specification.terms(output.goal);
      const Sum found = machine_.expand(value);
      if (std::ranges::equal(found, expected)) continue;
      for (const WrongContribution& wrong : wrong_contributions(expected, found, layout_)) {
        fault(wrong.kind, [&] {
          return fmt::format("{} ends as {}, not as {}", cell_text(output.cell(layout_)), sum_text(found, layout_),
                             sum_text(specification.sum(output.goal), layout_));
        });
      }
    }
  }

  template <class Describe>
  void fault(Kind kind, Describe&& describe) {
    if (!waivable_.contains(kind)) throw Rejection(describe());
    if (!proof_.waived_.contains(kind)) proof_.waived_.emplace(kind, describe());
  }

  std::string cell_text(CellId cell) const {
    const Location location = layout_.location(cell);
    return fmt::format("{} of rank {}", layout_.text_of(location), location.rank);
  }

  Replay& replay_;
  const Interpreter& machine_;
  const Layout& layout_;
  const Certificate& certificate_;
  const std::set<Kind>& waivable_;
  Proof proof_;
};

Proof Proof::of(Replay& replay, const Specification& specification, const Certificate& certificate,
                const std::set<Kind>& waivable) {
  return Check(replay, certificate, waivable).make(specification);
}

}  // namespace chunkproof::certificate
