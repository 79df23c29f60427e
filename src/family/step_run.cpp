#include "family/step_run.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "family/instantiate.hpp"
#include "formats/msccl/step_graph.hpp"
#include "formats/msccl/wiring.hpp"
#include "support/error.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::family {
namespace {

/// Follows the cells along the run.
void follow_cells(StepRun& run, const std::vector<const msccl::Step*>& written, const Layout& layout) {
  msccl::CellUses cells(layout.cell_count());
  for (const std::size_t index : run.order) {
    tick();
    StepRun::Step& step = run.steps[index];
    const auto cell_of = [&](Operand first) { return layout.cell(step.rank, first + step.lane); };
    const auto add_use = [&](CellId cell, bool writes) {
      for (const auto& earlier : cells.add(cell.index(), {index, writes})) {
        if (run.steps[earlier.user].block != step.block)
          run.conflicts.push_back({earlier.user, index, earlier.writes, writes});
      }
    };
    const auto read = [&](CellId cell) {
      step.operands.push_back({cells.writer(cell.index()), layout.initial_content(cell).value_or(InputChunk())});
      add_use(cell, false);
    };
    const msccl::Step& text = *written[index];
    const Effects effects = text.effects();
    if (effects.reads_src) read(cell_of(text.src));
    if (effects.reads_dst) read(cell_of(text.dst));
    if (step.sender) step.operands.push_back({step.sender});
    if (!effects.writes_dst) continue;
    step.copies_onto_itself = text.type == StepType::cpy && cell_of(text.src) == cell_of(text.dst);
    if (!step.copies_onto_itself) add_use(cell_of(text.dst), true);
  }
}

}  // namespace

StepRun::StepRun(const Sites& sites, const Size& size) {
  const Family& family = sites.family();
  std::map<const FamilyStep*, std::size_t> site_of;
  for (const StepSite& site : sites.steps()) site_of[site.written] = site.index;
  std::vector<StepSample> sources;
  const msccl::Schedule schedule =
      instantiate(family, size, [&](StepRef /*ref*/, const FamilyStep& step, std::span<const std::int64_t> variables) {
        sources.push_back({site_of.at(&step), {variables.begin(), variables.end()}});
      });
  Findings none;
  const std::optional<msccl::Wiring> wiring = wire(schedule, none);
  ensure(wiring.has_value(), "only sizes that are proved are sampled");

  // Of each step's first lane. A nop counts as part of the step that it stands before.
  std::vector<std::size_t> number_of;
  std::vector<const msccl::Step*> written;
  auto source = sources.begin();
  std::size_t block = 0;
  for_each_step(schedule, [&](StepRef ref, const msccl::Step& step) {
    if (ref.step == 0) block = written.size();
    number_of.push_back(written.size());
    if (step.type == StepType::nop) return;
    for (std::int32_t lane = 0; lane < step.count; ++lane) {
      steps.push_back({*source, ref.rank, lane, block});
      if (sites.steps()[source->site].has_lanes()) steps.back().sample.variables.push_back(lane);
      written.push_back(&step);
    }
    ++source;
  });
  const auto lanes_from = [&](std::size_t first) { return std::views::iota(first, first + written[first]->count); };
  for (std::size_t index = 0; index < number_of.size(); ++index) {
    for (const std::size_t lane : lanes_from(number_of[index])) {
      Step& step = steps[lane];
      if (const auto sender = wiring->sender[index]) step.sender = number_of[sender->index()] + step.lane;
      if (const auto awaited = wiring->awaited[index])
        step.awaited.push_back(lanes_from(number_of[awaited->index()]).back());
    }
  }
  for (const std::vector<msccl::Wiring::Message>& connection : wiring->connections) {
    fifos.emplace_back();
    for (const auto [send, receive] : connection)
      std::ranges::copy(lanes_from(number_of[receive.index()]), std::back_inserter(fifos.back()));
  }

  for (const std::size_t index : step_order(schedule)) {
    const bool is_nop = index + 1 < number_of.size() && number_of[index + 1] == number_of[index];
    if (!is_nop) std::ranges::copy(lanes_from(number_of[index]), std::back_inserter(order));
  }
  const Rank root(value_at(family.root, size));
  const Layout layout = msccl::layout_of(schedule, buffer_sizes(schedule, family.collective, root), family.placement);
  follow_cells(*this, written, layout);
}

}  // namespace chunkproof::family
