"""Compiles a case with the MSCCL++ DSL, proves the plan, and names the pass without which a failure goes away."""

import contextlib
import io
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ...commands import check
from ...compiling import _describe, _processor_limit
from ...results import Finding, Result
from ..fault import COMPILER_SECONDS, Fault, kind_of
from .cases import Case
from .meaning import specification
from .source import source


def _result(case: Case, options: dict[str, Any]) -> Result:
    """Runs the script, so that what is shown is what was tested."""
    script = compile(source(case), "<case>", "exec")
    plans: list[str] = []
    printed = io.StringIO()
    try:
        with contextlib.redirect_stdout(printed), _processor_limit(COMPILER_SECONDS):
            exec(script, {"print": plans.append})
    except (Exception, SystemExit) as error:
        return Result("case", "violated", (Finding("compiler-crash", "error", _describe(error, printed.getvalue())),))
    return check(plans[0].encode(), spec=specification(case), **options)


def _fault(case: Case, options: dict[str, Any]) -> Fault | None:
    if result := _result(case, options):
        return None
    if (single := replace(case, instances=1, interleaved=True)) != case:
        return _fault(single, options) or Fault("replication", kind_of(result))
    # Without auto_sync the script has syncs of its own. Those also keep statements from fusing, so fusion comes first.
    tried = {case}
    for name, variant in (("fusion", replace(case, fusion=False)), ("sync insertion", replace(case, auto_sync=False)),
                          ("fusion", replace(case, fusion=False, auto_sync=False))):
        if variant not in tried and _result(variant, options):
            return Fault(name, kind_of(result))
        tried.add(variant)
    return Fault("lowering", kind_of(result))


def faults(cases: Sequence[Case], options: dict[str, Any]) -> list[Fault | None]:
    # What a random program asks of its callers, or of a release of the executor, is no fault of the compiler.
    for_careful_callers = options | {"executor": "main", "assume": ["eager", "fixed-buffers", "whole-allocations"],
                                     "allow": ["caller-contract", "input-overwritten", "weak-ordering"]}
    return [_fault(case, for_careful_callers) for case in cases]
