"""Runs `verify_passes` on many cases at once, so that they share a process of the binary."""

from collections.abc import Sequence
from typing import Any

from ... import snapshot
from ...passes import blame, compile_stages
from ...verification import judge, own_check
from ..fault import COMPILER_SECONDS, REFUSED, Fault, kind_of
from .cases import Case


def trace_if_valid(case: Case) -> Any:
    """The traced program, or None if MSCCLang itself refuses it."""
    try:
        program = case.trace()
    except (AssertionError, AttributeError, LookupError, SyntaxError, UnboundLocalError):
        return None
    return program if own_check(program) is None else None


def faults(cases: Sequence[Case], options: dict[str, Any]) -> list[Fault | None]:
    staged = [compile_stages(snapshot.in_source_order(program), COMPILER_SECONDS) if program else []
              for program in map(trace_if_valid, cases)]
    results = iter(judge([stage.compiled for stages in staged for stage in stages], options))
    errors = [blame(stages, [next(results) for _ in stages]) for stages in staged]
    return [Fault(error.pass_name, kind_of(error.result)) if error else None if stages else REFUSED
            for stages, error in zip(staged, errors)]
