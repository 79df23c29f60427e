#include "verify/task.hpp"

#include "formats/loader_mismatch.hpp"
#include "verify/root.hpp"
#include "verify/runtime_findings.hpp"
#include "verify/structure.hpp"

namespace chunkproof {
namespace {

void report_uneven_shares(const Schedule& schedule, Collective collective, Findings& findings) {
  findings.add({.kind = Kind::bad_structure,
                .message = fmt::format("{} ranks cannot share nchunksperloop={} evenly, as {} needs", schedule.ranks,
                                       schedule.chunks_per_loop, collective_names[collective]),
                .advice = "make nchunksperloop a multiple of ngpus",
                .line = schedule.position.line});
}

}  // namespace

std::optional<Task> prepare(const Schedule& schedule, const CheckOptions& options, Subject& subject,
                            Findings& findings) {
  Task task{goal_of(schedule.collective, schedule.ranks, options)};
  const std::optional<Collective> shape = task.shape;
  subject = {.name = schedule.name.value_or(""),
             .collective = task.name(),
             .ranks = schedule.ranks,
             .steps = schedule.step_count(),
             .placements =
                 options.placement ? std::vector{*options.placement} : allowed_placements(schedule, options.runtime)};

  note_what_was_skipped(schedule, options, findings);
  if (!check_structure(schedule, findings)) return std::nullopt;
  report_runtime_refusals(schedule, options.runtime, findings);

  task.root = options.root ? *options.root : root_by_buffer_use(schedule, shape);
  std::vector<BufferSizes> sizes = buffer_sizes(schedule, shape, task.root);
  if (sizes.empty()) {
    report_uneven_shares(schedule, *shape, findings);
    return std::nullopt;
  }
  if (options.mapping) take_sizes_from(*options.mapping, sizes);
  for (const Placement placement : subject.placements) {
    task.layouts.emplace_back(schedule, sizes, placement);
    if (placement == Placement::out_of_place) warn_of_overwritten_input(schedule, findings);
  }

  find_loader_mismatches(schedule, task.layouts, options.runtime, findings);
  const bool in_bounds = check_bounds(schedule, task.layouts.front(), findings);
  std::optional<Wiring> wiring = wire(schedule, findings);
  const bool can_run = in_bounds && wiring;
  if (can_run) task.wiring = std::move(*wiring);
  const bool root_shows_in_values = task.collective == Collective::broadcast || task.collective == Collective::reduce;
  if (can_run && root_shows_in_values && !options.root) task.root = root_by_values(schedule, task);
  if (task.collective && has_root(*task.collective) && (can_run || !root_shows_in_values)) subject.root = task.root;
  return can_run ? std::optional(std::move(task)) : std::nullopt;
}

}  // namespace chunkproof
