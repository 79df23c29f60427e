// The yardstick for start-up: a process that asks Z3 one trivial query.
#include <z3++.h>

int main() {
  try {
    z3::context context;
    z3::solver solver(context);
    solver.add(context.int_const("x") > 0);
    return solver.check() == z3::sat ? 0 : 1;
  } catch (const z3::exception&) {
    return 2;
  }
}
