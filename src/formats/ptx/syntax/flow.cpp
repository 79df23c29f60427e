#include <algorithm>

#include "formats/ptx/limits.hpp"
#include "formats/ptx/syntax/kernel.hpp"
#include "support/error.hpp"
#include "support/time_limit.hpp"

namespace chunkproof::ptx {
namespace {

using Places = std::vector<std::uint32_t>;

bool ends_thread(const Instruction& instruction) {
  return instruction.opcode == Opcode::exit || instruction.opcode == Opcode::trap ||
         instruction.opcode == Opcode::unmodelled;
}

class FlowAnalysis {
 public:
  explicit FlowAnalysis(const Kernel& kernel)
      : code_(kernel.code), after_(code_.size()), before_(code_.size()), is_doomed_(code_.size()) {
    flow_.resize(code_.size(), {.is_live = std::vector<bool>(kernel.register_count)});
    for (std::uint32_t at = 0; at < code_.size(); ++at) {
      const Instruction& instruction = code_[at];
      const bool branches = instruction.opcode == Opcode::branch;
      if (branches) after_[at].push_back(instruction.target);
      if (instruction.is_guarded() || (!branches && !ends_thread(instruction))) after_[at].push_back(at + 1);
      for (const std::uint32_t next : after_[at]) before_[next].push_back(at);
    }
    find_local_pointers(kernel.register_count);
  }

  std::vector<Flow> run() && {
    find_doomed();
    find_spins();
    find_live_registers();
    for (std::uint32_t at = 0; at < code_.size(); ++at) {
      if (code_[at].opcode == Opcode::barrier && code_[at].has(Modifier::aligned))
        flow_[at].parting = parting_after(at);
    }
    return std::move(flow_);
  }

 private:
  /// Unoptimised code keeps variables on the stack, and a store to those ends no spin.
  void find_local_pointers(std::uint32_t register_count) {
    points_to_local_.resize(register_count);
    for (const Instruction& instruction : code_) {
      if (instruction.opcode == Opcode::move && instruction.has(Modifier::local) &&
          instruction.results[0].is_register())
        points_to_local_[instruction.results[0].index] = true;
    }
  }

  bool can_be_in_spin(std::uint32_t at) const {
    const Instruction& instruction = code_[at];
    if (instruction.opcode == Opcode::store) {
      const Operand& address = instruction.sources[0];
      return instruction.has(Modifier::local) || instruction.has(Modifier::param) ||
             (address.is_register() && points_to_local_[address.index]);
    }
    return !instruction.is_meeting() && (instruction.opcode != Opcode::atomic || instruction.is_poll());
  }

  /// From these, every path ends in a trap.
  void find_doomed() {
    Places pending;
    for (std::uint32_t at = 0; at < code_.size(); ++at) {
      if (code_[at].opcode == Opcode::trap && !code_[at].is_guarded()) pending.push_back(at);
    }
    while (!pending.empty()) {
      const std::uint32_t at = pending.back();
      pending.pop_back();
      if (is_doomed_[at]) continue;
      is_doomed_[at] = true;
      for (const std::uint32_t earlier : before_[at]) {
        const bool may_exit = ends_thread(code_[earlier]) && code_[earlier].opcode != Opcode::trap;
        if (!may_exit && std::ranges::all_of(after_[earlier], [&](std::uint32_t next) { return is_doomed_[next]; }))
          pending.push_back(earlier);
      }
    }
    for (std::uint32_t at = 0; at < code_.size(); ++at) {
      const Instruction& instruction = code_[at];
      if (!instruction.is_guarded() || is_doomed_[at]) continue;
      const bool branches = instruction.opcode == Opcode::branch;
      if (instruction.opcode == Opcode::trap || (branches && is_doomed_[instruction.target]))
        flow_[at].fallback = Flow::Fallback::skips;
      if (branches && is_doomed_[at + 1]) flow_[at].fallback = Flow::Fallback::obeys;
    }
  }

  /// Appends what `start` leads to by `edges` and is not yet seen, each after all that it leads to.
  void walk(std::uint32_t start, const std::vector<Places>& edges, std::vector<bool>& is_seen, Places& order) const {
    if (is_seen[start] || !can_be_in_spin(start)) return;
    is_seen[start] = true;
    for (std::vector<std::pair<std::uint32_t, std::size_t>> path{{start, 0}}; !path.empty();) {
      auto& [at, edge] = path.back();
      if (edge == edges[at].size()) {
        order.push_back(at);
        path.pop_back();
      } else if (const std::uint32_t next = edges[at][edge++]; !is_seen[next] && can_be_in_spin(next)) {
        is_seen[next] = true;
        path.emplace_back(next, 0);
      }
    }
  }

  /// By Kosaraju's strongly connected components.
  void find_spins() {
    Places finished;
    std::vector<bool> is_seen(code_.size());
    for (std::uint32_t at = 0; at < code_.size(); ++at) walk(at, after_, is_seen, finished);
    is_seen.assign(code_.size(), false);
    for (auto start = finished.rbegin(); start != finished.rend(); ++start) {
      Places cycle;
      walk(*start, before_, is_seen, cycle);
      if (cycle.size() < 2 || std::ranges::none_of(cycle, [&](std::uint32_t at) { return code_[at].is_poll(); }))
        continue;
      for (const std::uint32_t at : cycle) flow_[at].is_in_spin = true;
    }
    Places leading;
    is_seen.assign(code_.size(), false);
    for (std::uint32_t at = 0; at < code_.size(); ++at) {
      if (flow_[at].is_in_spin) walk(at, before_, is_seen, leading);
    }
    for (const std::uint32_t at : leading) flow_[at].leads_to_spin = true;
  }

  static bool writes_any(const Instruction& instruction, const std::vector<bool>& is_live) {
    return std::ranges::any_of(instruction.results,
                               [&](const Operand& result) { return result.is_register() && is_live[result.index]; });
  }

  /// A branch in a spin that only jumps over a sleep, or over what nothing uses.
  bool skips_nothing(std::uint32_t at) const {
    const Instruction& branch = code_[at];
    if (branch.opcode != Opcode::branch || !flow_[at].is_in_spin || branch.target <= at) return false;
    return std::all_of(&code_[at + 1], &code_[branch.target], [&](const Instruction& skipped) {
      return skipped.is_pure() && !writes_any(skipped, flow_[branch.target].is_live);
    });
  }

  std::vector<bool> live_before(std::uint32_t at) const {
    const Instruction& instruction = code_[at];
    std::vector<bool> is_live(flow_[at].is_live.size());
    if (is_doomed_[at]) return is_live;
    for (const std::uint32_t next : after_[at]) {
      for (std::size_t index = 0; index < is_live.size(); ++index) {
        if (flow_[next].is_live[index]) is_live[index] = true;
      }
    }
    const bool is_timeout = flow_[at].is_in_spin && flow_[at].fallback != Flow::Fallback::stops;
    const bool matters = instruction.is_pure() ? writes_any(instruction, is_live) : !is_timeout && !skips_nothing(at);
    for (const Operand& result : instruction.results) {
      if (result.is_register() && !instruction.is_guarded()) is_live[result.index] = false;
    }
    if (matters) for_each_read_register(instruction, [&](const Operand& operand) { is_live[operand.index] = true; });
    return is_live;
  }

  void find_live_registers() {
    for (bool has_grown = true; has_grown;) {
      has_grown = false;
      for (auto at = static_cast<std::uint32_t>(code_.size()); at-- > 0;) {
        tick(flow_[at].is_live.size());
        std::vector<bool> is_live = live_before(at);
        has_grown = has_grown || is_live != flow_[at].is_live;
        flow_[at].is_live = std::move(is_live);
      }
    }
    for (std::uint32_t at = 0; at < code_.size(); ++at) {
      if (flow_[at].fallback == Flow::Fallback::stops && skips_nothing(at)) flow_[at].fallback = Flow::Fallback::obeys;
    }
  }

  std::optional<std::uint32_t> parting_after(std::uint32_t barrier) const {
    bool has_access = false;
    for (std::uint32_t at = barrier + 1; !code_[at].is_meeting();) {
      const Instruction& instruction = code_[at];
      const bool steers = instruction.opcode == Opcode::branch || ends_thread(instruction);
      if (instruction.is_poll() || (steers && instruction.is_guarded()))
        return has_access ? std::optional(at) : std::nullopt;
      if (steers && (after_[at].empty() || instruction.target <= at)) break;
      has_access = has_access || (!instruction.is_pure() && !steers);
      at = after_[at].front();
    }
    return std::nullopt;
  }

  const std::vector<Instruction>& code_;
  std::vector<Places> after_;
  std::vector<Places> before_;
  std::vector<bool> is_doomed_;
  std::vector<bool> points_to_local_;
  std::vector<Flow> flow_;
};

}  // namespace

std::vector<Flow> analyse_flow(const Kernel& kernel) {
  if (kernel.code.size() * kernel.register_count > limits::instructions_times_registers)
    throw InputError("the kernel has too many instructions and registers; compile it with optimisation");
  return FlowAnalysis(kernel).run();
}

}  // namespace chunkproof::ptx
