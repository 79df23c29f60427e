// Runs a counterexample and says what happened. Each function gives nothing if the trace is no run of the program,
// or does not end as its kind of counterexample must.
#pragma once

#include <optional>
#include <vector>

#include "ir/interpreter.hpp"

namespace chunkproof::inline ir {

/// The steps at which blocks hang once the trace has been run and then continued as far as it goes.
std::optional<std::vector<StepRef>> replay_hang(Interpreter& machine, const Trace& trace);

/// The cell on which the trace's last two actions conflict, either of which can go first.
std::optional<CellId> replay_race(Interpreter& machine, const Trace& trace);

/// The cell that the trace's last action reads while it is undefined.
std::optional<CellId> replay_undefined_read(Interpreter& machine, const Trace& trace);

/// What `cell` holds once the trace has been run and then continued to the end.
std::optional<Sum> replay_output(Interpreter& machine, const Trace& trace, CellId cell);

}  // namespace chunkproof::inline ir
