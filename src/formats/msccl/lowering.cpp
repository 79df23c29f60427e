#include "formats/msccl/instance.hpp"
#include "support/error.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::msccl {
namespace {

/// Where a step's events lie, known before any is made so that edges can point ahead.
struct Shape {
  std::int32_t first_lane = 0;
  std::int32_t lanes = 0;
  std::int32_t last = 0;
  std::uint8_t loads = 0;
  std::uint8_t lane_length = 0;

  EventId transfer(std::int32_t lane) const { return EventId(first_lane + lane * lane_length + loads); }
};

bool opens_with_join(const Step& step) {
  return step.wait || step.lanes() == 0;
}

std::vector<Shape> shapes_of(const Schedule& schedule) {
  std::vector<Shape> shapes;
  shapes.reserve(schedule.step_count());
  std::int32_t next = 0;
  for_each_step(schedule, [&](StepRef /*ref*/, const Step& step) {
    const Effects effects = step.effects();
    const int loads = (effects.reads_src ? 1 : 0) + (effects.reads_dst ? 1 : 0);
    const int length = loads + (effects.sends || effects.receives ? 1 : 0) + (effects.writes_dst ? 1 : 0);
    const std::int32_t first_lane = next + (opens_with_join(step) ? 1 : 0);
    next = first_lane + step.lanes() * length + (step.lanes() > 1 ? 1 : 0);
    shapes.push_back(
        {first_lane, step.lanes(), next - 1, static_cast<std::uint8_t>(loads), static_cast<std::uint8_t>(length)});
  });
  return shapes;
}

class Lowering {
 public:
  Lowering(const Schedule& schedule, const Wiring& wiring, const Layout& layout)
      : schedule_(schedule), wiring_(wiring), layout_(layout), shapes_(shapes_of(schedule)) {}

  EventGraph run() && {
    const std::size_t events = shapes_.empty() ? 0 : static_cast<std::size_t>(shapes_.back().last) + 1;
    graph_.cell_count = layout_.cell_count();
    graph_.events.reserve(events);
    graph_.origins.reserve(shapes_.size());
    graph_.edges.reserve(events, 2 * events);
    for_each_step(schedule_, [&](StepRef ref, const Step& step) { add_step(ref, step); });
    for (const std::vector<Wiring::Message>& messages : wiring_.connections) add_fifo(messages);
    return std::move(graph_);
  }

 private:
  void add_step(StepRef ref, const Step& step) {
    if (ref.step == 0) {
      ++graph_.strand_count;
      previous_ = {};
    }
    const std::size_t index = graph_.origins.size();
    graph_.origins.push_back({ref, StrandId(graph_.strand_count - 1), EventId(graph_.events.size())});
    if (opens_with_join(step)) {
      if (const Maybe<StepIndex> awaited = wiring_.awaited[index]) {
        graph_.edges.add_edge({EventId(shapes_[awaited->index()].last), EdgeKind::flag});
      }
      follow(previous_);
      previous_ = add({.kind = EventKind::join, .phase = phase_++});
    }
    const Shape& shape = shapes_[index];
    for (std::int32_t lane = 0; lane < shape.lanes; ++lane) add_lane(step, lane, wiring_.sender[index]);
    if (shape.lanes > 1) {
      for (int lane = 1; lane <= shape.lanes; ++lane) follow(EventId(shape.first_lane + lane * shape.lane_length - 1));
      add({.kind = EventKind::join, .phase = ++phase_});
      ++phase_;
    }
    previous_ = EventId(shape.last);
    ensure(previous_->index() + 1 == graph_.events.size(), "a step has the events that were planned for it");
  }

  void add_lane(const Step& step, std::int32_t lane, Maybe<StepIndex> sender) {
    const Effects effects = step.effects();
    const Rank rank = graph_.origins.back().step.rank;
    const auto add_in_lane = [&](EventKind kind, std::optional<Operand> operand, std::uint8_t which = 0) {
      Event event{.kind = kind, .operand = which, .lane = lane, .phase = step.lanes() == 1 ? phase_++ : phase_};
      if (operand) event.cell = layout_.cell(rank, *operand + lane);
      event.writes_back =
          kind == EventKind::store && step.type == StepType::cpy && event.cell == layout_.cell(rank, step.src + lane);
      return add(event);
    };

    Maybe<EventId> value;
    const auto follow_lane = [&] { value ? take_value(*value, EdgeKind::program) : follow(previous_); };
    if (effects.reads_src) {
      follow(previous_);
      value = add_in_lane(EventKind::load, step.src);
    }
    if (effects.reads_dst) {
      follow(value);
      take_value(add_in_lane(EventKind::load, step.dst, 1), EdgeKind::program);
    }
    if (effects.receives || effects.sends) {
      follow_lane();
      if (effects.receives) take_value(shapes_[sender->index()].transfer(lane), EdgeKind::message);
      value = add_in_lane(EventKind::transfer, std::nullopt);
    }
    if (effects.writes_dst) {
      follow_lane();
      add_in_lane(EventKind::store, step.dst);
    }
  }

  void add_fifo(const std::vector<Wiring::Message>& messages) {
    Fifo& fifo = graph_.fifos.emplace_back();
    fifo.chunks.reserve(messages.size());
    for (const Wiring::Message& message : messages) {
      const Shape& send = shapes_[message.send.index()];
      for (std::int32_t lane = 0; lane < send.lanes; ++lane) {
        fifo.chunks.push_back({send.transfer(lane), shapes_[message.receive.index()].transfer(lane)});
      }
    }
  }

  void follow(Maybe<EventId> earlier) {
    if (earlier) graph_.edges.add_edge({*earlier});
  }

  void take_value(EventId from, EdgeKind kind) { graph_.edges.add_edge({from, kind, Strength::visible, true}); }

  EventId add(Event event) {
    tick();
    event.origin = OriginId(graph_.origins.size() - 1);
    graph_.events.push_back(event);
    graph_.edges.add_event();
    return EventId(graph_.events.size() - 1);
  }

  const Schedule& schedule_;
  const Wiring& wiring_;
  const Layout& layout_;
  std::vector<Shape> shapes_;
  EventGraph graph_;
  Maybe<EventId> previous_;
  std::int32_t phase_ = 0;
};

}  // namespace

EventGraph lower(const Schedule& schedule, const Wiring& wiring, const Layout& layout) {
  return Lowering(schedule, wiring, layout).run();
}

}  // namespace chunkproof::msccl
