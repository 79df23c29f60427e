"""Runs `verify_passes` on many cases at once, so that they share a process of the binary."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from .. import snapshot
from ..errors import PassError
from ..passes import blame, compile_stages
from ..verification import judge, own_check
from .cases import Case

# A small program compiles in milliseconds, and some make the compiler loop for ever.
COMPILER_SECONDS = 0.5


class Fault(NamedTuple):
    """What failures are grouped by."""

    pass_name: str
    kind: str


def _fault(error: PassError) -> Fault:
    if not error.result.errors:
        return Fault(error.pass_name, error.result.verdict)
    finding = error.result.errors[0]
    if finding.kind != "compiler-crash":
        return Fault(error.pass_name, finding.kind)
    # Where the time runs out is chance, but where an exception comes from is not.
    hangs = finding.message.startswith("TimeoutError")
    return Fault(error.pass_name, "compiler-hang" if hangs else f"compiler-crash: {finding.message.split(' (')[0]}")


def trace_if_valid(case: Case) -> Any:
    """The traced program, or None if MSCCLang itself refuses it."""
    try:
        program = case.trace()
    except (AssertionError, AttributeError, LookupError, SyntaxError, UnboundLocalError):
        return None
    return program if own_check(program) is None else None


def faults(programs: Sequence[Any], options: dict[str, Any]) -> list[Fault | None]:
    staged = [compile_stages(snapshot.in_source_order(program), COMPILER_SECONDS) for program in programs]
    results = iter(judge([stage.compiled for stages in staged for stage in stages], options))
    errors = [blame(stages, [next(results) for _ in stages]) for stages in staged]
    return [_fault(error) if error else None for error in errors]
