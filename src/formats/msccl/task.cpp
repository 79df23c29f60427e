#include "formats/msccl/task.hpp"

#include <algorithm>

#include "core/needs.hpp"
#include "formats/msccl/coverage.hpp"
#include "formats/msccl/loader_mismatch.hpp"
#include "formats/msccl/placement.hpp"
#include "formats/msccl/root.hpp"
#include "formats/msccl/runtime_findings.hpp"
#include "formats/msccl/structure.hpp"

namespace chunkproof::msccl {
namespace {

void report_uneven_shares(const Schedule& schedule, Collective collective, Findings& findings) {
  findings.add({.kind = Kind::bad_structure,
                .message = fmt::format("{} ranks cannot share nchunksperloop={} evenly, as {} needs", schedule.ranks,
                                       schedule.chunks_per_loop, collective_names[collective]),
                .advice = "make nchunksperloop a multiple of ngpus",
                .line = schedule.position.line});
}

bool stays_within(const Schedule& schedule, const std::vector<BufferSizes>& sizes) {
  Findings ignored;
  return check_bounds(schedule, layout_of(schedule, sizes, Placement::in_place), ignored);
}

/// Whether the file declares and uses more of the plain buffers than `sizes` give it.
bool outgrows(const Schedule& schedule, const std::vector<BufferSizes>& sizes) {
  std::vector<BufferSizes> declared = sizes;
  for (const Gpu& gpu : schedule.gpus) {
    BufferSizes& size = declared[gpu.rank.index()];
    size = {std::min(schedule.chunks_per_loop, std::max(size.input, gpu.input_chunks)),
            std::min(schedule.chunks_per_loop, std::max(size.output, gpu.output_chunks))};
  }
  return !stays_within(schedule, sizes) && stays_within(schedule, declared);
}

/// A runtime lays out the buffers by `coll`, so that layout holds even where the caller sets the collective aside.
/// But some files only borrow the name to get loaded, and those are not held to a layout that they cannot have.
bool only_borrows_its_collective(const Schedule& schedule, const Goal& goal, const CheckOptions& options,
                                 const std::vector<BufferSizes>& sizes) {
  if (!goal.shape || goal.collective || options.collective) return false;
  return sizes.empty() || (!options.mapping && outgrows(schedule, sizes));
}

void note_assumption(const Schedule& schedule, std::string message, Findings& findings) {
  findings.add({.kind = Kind::assumed,
                .severity = Severity::note,
                .message = std::move(message),
                .line = schedule.position.line});
}

/// Empty, with a finding, if the ranks cannot share the chunks.
std::vector<BufferSizes> size_buffers(const Schedule& schedule, Goal& goal, const CheckOptions& options,
                                      Findings& findings) {
  std::vector<BufferSizes> sizes = buffer_sizes(schedule, goal.shape, goal.root);
  if (only_borrows_its_collective(schedule, goal, options, sizes)) {
    note_assumption(schedule,
                    fmt::format("the file does not fit the buffers of {}, so it is checked as if coll were \"custom\"",
                                collective_names[*goal.shape]),
                    findings);
    goal.shape.reset();
    sizes = buffer_sizes(schedule, goal.shape, goal.root);
  }
  if (sizes.empty()) report_uneven_shares(schedule, *goal.shape, findings);
  if (options.mapping) take_sizes_from(*options.mapping, sizes);
  return sizes;
}

}  // namespace

std::optional<ScheduleTask> prepare(const Schedule& schedule, const CheckOptions& options, Subject& subject,
                                    Findings& findings) {
  ScheduleTask task{goal_of(schedule.collective, schedule.ranks, options)};
  subject = {.name = schedule.name.value_or(""),
             .collective = task.name(),
             .ranks = schedule.ranks,
             .steps = schedule.step_count(),
             .placements =
                 options.placement ? std::vector{*options.placement} : allowed_placements(schedule, options.runtime)};

  note_what_was_skipped(schedule, options, findings);
  if (!check_structure(schedule, findings)) return std::nullopt;
  report_runtime_refusals(schedule, options.runtime, findings);
  check_residency(needs_of(schedule), options, findings);

  task.root = options.root ? *options.root : root_by_buffer_use(schedule, task.shape);
  const std::vector<BufferSizes> sizes = size_buffers(schedule, task, options, findings);
  if (sizes.empty()) return std::nullopt;
  if (!options.placement && !has_placement(schedule, options.runtime)) {
    subject.placements = {placement_by_faults(schedule, task, sizes, options)};
    note_assumption(schedule,
                    fmt::format("the file names no placement, so it is checked {}, which fits it best; see --placement",
                                placement_names[subject.placements.front()]),
                    findings);
  }
  for (const Placement placement : subject.placements) {
    task.layouts.push_back(layout_of(schedule, sizes, placement));
    if (placement == Placement::out_of_place) warn_of_overwritten_input(schedule, findings);
  }

  find_loader_mismatches(schedule, task.layouts, options.runtime, findings);
  const bool in_bounds = check_bounds(schedule, task.layouts.front(), findings);
  std::optional<Wiring> wiring = wire(schedule, findings);
  const bool can_run = in_bounds && wiring;
  if (can_run) task.wiring = std::move(*wiring);
  if (can_run && root_shows_in_values(task) && !options.root) task.root = root_by_values(schedule, task);
  if (task.collective && has_root(*task.collective) && (can_run || !root_shows_in_values(task)))
    subject.root = task.root;
  return can_run ? std::optional(std::move(task)) : std::nullopt;
}

}  // namespace chunkproof::msccl
