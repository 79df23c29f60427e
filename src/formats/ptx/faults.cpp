// Words the faults of kernels that the shared analyses do not find: stops, hangs, lost inputs and missing fences.
#include <algorithm>
#include <map>

#include "formats/ptx/memory_rule.hpp"
#include "formats/ptx/narrator.hpp"

namespace chunkproof::ptx {
namespace {

StepRef step_of(const Thread& thread) {
  return step_of(*thread.launch, thread.actor, thread.instruction());
}

std::string look_text(const Host& host, const Touch& look) {
  std::vector<std::string> words;
  const std::size_t size = std::min<std::size_t>(look.size, 4);
  for (std::size_t at = 0; at < look.size; at += size) {
    const std::optional<std::uint64_t> number = number_in(std::span(look.bytes).subspan(at, size));
    const std::string other = look.bytes[at] == undefined_byte ? "undefined" : "payload";
    words.push_back(!number ? other : *number < 0x10000 ? std::to_string(*number) : fmt::format("{:#x}", *number));
  }
  return fmt::format("{} of rank {}, which stays {}{}{}", address_text(look.address, host),
                     owner_of(look.address, host), words.size() > 1 ? "(" : "", join(words, ", "),
                     words.size() > 1 ? ")" : "");
}

std::string hang_text(const KernelNarrator& narrator, Machine& machine, const Thread& thread) {
  const std::string call = narrator.call_text(thread.launch->call);
  if (!thread.is_parting() && thread.instruction().opcode == Opcode::await_earlier_grid)
    return "waits for the kernel before it in " + call;
  if (thread.is_parting() || !thread.is_at_wait()) return "waits for other threads in " + call;
  const WaitAttempt attempt = try_wait(machine.world(), thread, setup_record);
  const auto poll = std::find_if(attempt.looks.rbegin(), attempt.looks.rend(),
                                 [](const Touch& look) { return look.role == Touch::Role::poll; });
  return fmt::format("spins in {} on {}", call, look_text(narrator.host(), *poll));
}

/// The thread's last load of undefined memory, as the end of the run.
void lead_to_undefined_read(const KernelNarrator& narrator, ActorId actor, Finding& finding) {
  const std::unique_ptr<KernelInterpreter> replay = narrator.fresh_interpreter();
  Trace& trace = finding.counterexample->trace;
  std::optional<std::pair<std::size_t, Address>> last;
  for (std::size_t at = 0; at < trace.size(); ++at) {
    const Record record = replay->machine().perform(*actor_of(narrator.host(), trace[at])).value();
    const auto read = std::ranges::find_if(record.touches, &Touch::is_undefined);
    // A shuffle can bring the value from another thread of the block.
    if (read != record.touches.end() && narrator.host().distance(record.actor, actor) <= Scope::cta)
      last = {at, read->address};
  }
  if (!last) return;
  const std::span<const Cells::Piece> pieces = narrator.events().cells().overlapping(last->second, 1);
  if (pieces.empty()) return;
  trace.resize(last->first + 1);
  trace.back().part = {Operation::load_src, pieces.front().cell.value};
  finding.steps.insert(finding.steps.begin(), narrator.show_lane(trace.back()));
  finding.location = narrator.accessed(trace.back());
}

Finding explain_breach(const KernelNarrator& narrator, const EventGraph& graph, const Linearization& run,
                       const Breach& breach) {
  const std::string cell = narrator.cell_text(breach.cell);
  const std::string_view scope = scope_names[breach.distance];
  Action write = narrator.action_of(graph, breach.write);
  Action access = narrator.action_of(graph, breach.access);
  write.part = {Operation::store, breach.cell.value};
  access.part = {access.part ? access.part->operation : Operation::load_src, breach.cell.value};
  std::vector<EventId> past = run.past_of(narrator.events().last(narrator.events()[breach.access].record), graph.edges);
  past.push_back(narrator.events().last(narrator.events()[breach.access].record));
  Finding finding{.steps = {narrator.show_lane(write), narrator.show_lane(access)},
                  .placement = narrator.events().cells().layout().placement(),
                  .location = narrator.accessed(write),
                  .counterexample = narrator.run_of(graph, past),
                  .way_out = Kind::weak_ordering};
  if (breach.rule == Breach::Rule::scope) {
    finding.message = fmt::format("two threads meet on {} with accesses whose scope is narrower than .{}", cell, scope);
    finding.advice =
        fmt::format("give both the scope .{}; an atomic has .gpu unless it is one of the _system functions", scope);
  } else if (breach.rule == Breach::Rule::release && breach.distance == Scope::cta) {
    finding.message =
        fmt::format("no barrier or fence follows the write of {}, so the next access may not see it", cell);
    finding.advice =
        "put a __syncwarp() or a __syncthreads() between them, or a __threadfence_block() after the write; a shuffle "
        "or a vote is no fence";
  } else if (breach.rule == Breach::Rule::release) {
    finding.message =
        fmt::format("no release of scope .{} follows the write of {}, so the next access may not see it", scope, cell);
    finding.advice = fmt::format(
        "set the flag with st.release.{0}, or put a fence.acq_rel.{0} before it, after a barrier with the threads that "
        "write",
        scope);
  } else if (breach.rule == Breach::Rule::read_only) {
    finding.message =
        fmt::format("{} is loaded as read-only, though it can be written after that kernel has begun", cell);
    finding.advice = "do not load it through __ldg or a const __restrict__ pointer";
  } else {
    finding.message =
        fmt::format("no acquire precedes the load of {}, whose cache line may be in L1 from an earlier load", cell);
    finding.advice =
        "poll with ld.acquire or put a fence after the wait, and do not load through __ldg or a const __restrict__ "
        "pointer";
  }
  return finding;
}

}  // namespace

Finding explain_stop(const KernelNarrator& narrator, const Machine& machine, Counterexample run) {
  const Halt& halt = machine.stop()->halt;
  const Thread& thread = *machine.thread(machine.stop()->actor);
  const StepRef step = step_of(thread);
  if (halt.cause == Halt::Cause::unmodelled) {
    throw Undecided(fmt::format("at {}, thread {} of block {} on rank {} {}; {}", thread.place(), step.thread,
                                step.block, step.rank, halt.message, halt.advice));
  }
  const bool is_undefined = halt.cause == Halt::Cause::undefined;
  Finding finding{.kind = is_undefined ? Kind::read_before_write : Kind::out_of_bounds,
                  .message = fmt::format("rank {} {}", step.rank, halt.message),
                  .advice = is_undefined ? narrator.advice_on_undefined_read() : halt.advice,
                  .steps = {narrator.show(step, "stops here in " + narrator.call_text(thread.launch->call))},
                  .occurrences = {Occurrence::at(step)},
                  .placement = narrator.events().cells().layout().placement(),
                  .counterexample = std::move(run)};
  if (is_undefined) lead_to_undefined_read(narrator, thread.actor, finding);
  return finding;
}

Finding explain_hang(const KernelNarrator& narrator, Machine& machine, Counterexample run) {
  // Spins come first, since barriers only wait for those. Threads of a rank that hang alike are shown once.
  std::map<std::tuple<bool, Rank, std::int32_t>, std::vector<const Thread*>> groups;
  for (const ActorId actor : machine.unfinished()) {
    if (narrator.host().is_stream(actor)) continue;
    const Thread& thread = *machine.thread(actor);
    groups[{!thread.is_at_wait(), thread.launch->rank, thread.instruction().step}].push_back(&thread);
  }
  Finding finding{.kind = Kind::deadlock,
                  .placement = narrator.events().cells().layout().placement(),
                  .counterexample = std::move(run)};
  std::size_t spinning = 0;
  for (const auto& [place, threads] : groups) {
    std::string text = hang_text(narrator, machine, *threads.front());
    if (threads.size() > 1) text += fmt::format(", like {}", counted(threads.size() - 1, "more thread"));
    finding.steps.push_back(narrator.show(step_of(*threads.front()), text));
    finding.occurrences.push_back(Occurrence::at(finding.steps.back().ref));
    if (!std::get<bool>(place)) spinning += threads.size();
  }
  shorten(finding.steps);
  finding.message = spinning == 0 ? "threads wait at barriers that can never complete"
                                  : fmt::format("the run hangs, since no write comes that would end the spin of {}",
                                                counted(spinning, "thread"));
  finding.advice = spinning == 0 ? "let all threads of a block come to the same barriers in the same order"
                                 : "compare the value that is awaited with the one that is there. If that is older, "
                                   "see that all ranks launch the same blocks, and that each signals before it waits. "
                                   "If it is newer, wait with >=, or let two buffers take turns";
  return finding;
}

void report_overwritten_input(const KernelNarrator& narrator, Findings& findings) {
  const Host& host = narrator.host();
  const Events& events = narrator.events();
  if (host.is_in_place()) return;
  for (EventId event(0); event.index() < events.count(); ++event.value) {
    const Record& record = events.record_of(event);
    const bool is_call = record.kind > Record::Kind::order || record.is_order(Order::Kind::copy);
    if (events[event].role != Events::Lane::Role::store || !is_call) continue;
    const Address address = events.cells().piece_of(*events[event].cell)->address;
    const Call& call = host.call(record.order->call);
    if (address - call.inputs[owner_of(address, host).index()] >=
        static_cast<Address>(call.input_elements) * size_of(host.element))
      continue;
    const Action store = events.action_of(event);
    findings.add(Kind::input_overwritten, "", Occurrence::at(store.step), [&] {
      return Finding{
          .severity = Severity::warning,
          .message = fmt::format("an out-of-place call writes {}, so its caller loses that input",
                                 narrator.cell_text(*events[event].cell)),
          .advice = "keep partial sums in a buffer of their own, unless callers know that they give up the input",
          .steps = {narrator.show_lane(store)}};
    });
  }
}

void report_weak_ordering(const KernelNarrator& narrator, const EventGraph& graph, const Linearization& run,
                          Findings& findings) {
  // A screen holds no more, and one fence mostly mends them all.
  constexpr std::size_t most_groups = 3;
  std::vector<std::string> groups;
  std::map<std::pair<std::int32_t, std::int32_t>, std::string> group_of_steps;
  for (const Breach& breach : breaches_of_memory_rule(narrator.events(), graph, run)) {
    const auto [entry, is_new] =
        group_of_steps.try_emplace({graph.step(breach.write).step, graph.step(breach.access).step});
    if (is_new) {
      const std::string group = narrator.group_of(graph, {breach.write, breach.access});
      if (groups.size() < most_groups && std::ranges::count(groups, group) == 0) groups.push_back(group);
      entry->second = std::ranges::count(groups, group) > 0 ? group : groups.back();
    }
    findings.add(Kind::weak_ordering, entry->second, Occurrence::at(graph.step(breach.write)),
                 [&] { return explain_breach(narrator, graph, run, breach); });
  }
}

}  // namespace chunkproof::ptx
