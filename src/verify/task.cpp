#include "verify/task.hpp"

#include "formats/loader_mismatch.hpp"
#include "support/error.hpp"
#include "verify/root.hpp"
#include "verify/runtime_findings.hpp"
#include "verify/structure.hpp"

namespace chunkproof {
namespace {

void refuse_unfitting_options(const Schedule& schedule, const CheckOptions& options, std::optional<Collective> shape) {
  if (options.mapping && options.mapping->ranks != schedule.ranks) {
    throw InputError(fmt::format("the specification is for {} ranks, and the schedule has {}", options.mapping->ranks,
                                 schedule.ranks));
  }
  if (options.root && shape && has_root(*shape) && options.root->value >= schedule.ranks) {
    throw InputError(fmt::format("--root {} is not one of the schedule's {} ranks", *options.root, schedule.ranks));
  }
}

void take_sizes_from(const Mapping& mapping, std::vector<BufferSizes>& sizes) {
  for (std::size_t rank = 0; rank < sizes.size(); ++rank) {
    BufferSizes& size = sizes[rank];
    const BufferSizes before = size;
    if (!mapping.input_chunks.empty()) size.input = mapping.input_chunks[rank];
    if (!mapping.output_chunks.empty()) size.output = mapping.output_chunks[rank];
    if (size.input != before.input || size.output != before.output) size.overlay_offset = 0;
  }
}

void report_uneven_shares(const Schedule& schedule, Collective collective, Findings& findings) {
  findings.add({.kind = Kind::bad_structure,
                .message = fmt::format("{} ranks cannot share nchunksperloop={} evenly, as {} needs", schedule.ranks,
                                       schedule.chunks_per_loop, collective_names[collective]),
                .advice = "make nchunksperloop a multiple of ngpus",
                .line = schedule.position.line});
}

}  // namespace

Specification Task::specification(const Layout& layout) const {
  if (mapping != nullptr) return {*mapping, layout};
  return collective ? Specification(*collective, root, layout) : Specification();
}

std::optional<Task> prepare(const Schedule& schedule, const CheckOptions& options, Subject& subject,
                            Findings& findings) {
  // The collective sizes and overlays the buffers even where it does not say what they must hold.
  const std::optional<Collective> shape =
      options.collective ? options.collective : collective_named(schedule.collective);
  refuse_unfitting_options(schedule, options, shape);
  Task task;
  if (options.mapping) task.mapping = &*options.mapping;
  if (!options.mapping && !options.safety_only) task.collective = shape;
  subject = {.name = schedule.name.value_or(""),
             .ranks = schedule.ranks,
             .steps = schedule.step_count(),
             .placements =
                 options.placement ? std::vector{*options.placement} : allowed_placements(schedule, options.runtime)};
  if (task.collective) subject.collective = collective_names[*task.collective];
  if (options.mapping) subject.collective = options.mapping->name;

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
