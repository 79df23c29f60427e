// Each function adds a subcommand, which leaves its exit status in `status` when it has run.
#pragma once

#include <CLI/CLI.hpp>

namespace chunkproof::cli {

void add_check(CLI::App& app, int& status);
void add_recheck(CLI::App& app, int& status);
void add_equiv(CLI::App& app, int& status);
void add_prove(CLI::App& app, int& status);
void add_lift(CLI::App& app, int& status);
void add_generate(CLI::App& app, int& status);
void add_simulate(CLI::App& app, int& status);
void add_mutate(CLI::App& app, int& status);
void add_cost(CLI::App& app, int& status);
void add_optimize(CLI::App& app, int& status);
void add_tune(CLI::App& app, int& status);
void add_repair(CLI::App& app, int& status);
void add_why(CLI::App& app, int& status);
void add_shrink(CLI::App& app, int& status);

}  // namespace chunkproof::cli
