"""`verify`: proves what the compiler makes of an MSCCLang or MSCCL++ program."""

import contextlib
import io
import json
import linecache
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from . import specification
from .commands import check, check_all
from .compiling import Compiled, compile_copy
from .errors import VerificationError
from .loading import is_mscclpp, load
from .results import Finding, Result, SourceLine, Step


def _failure(program: Any, kind: str, message: str, details: Sequence[str] = ()) -> Result:
    return Result(program.name, "violated", (Finding(kind, "error", message, tuple(details)),))


def own_check(program: Any) -> Result | None:
    """The failure of the collective's `check`, if any. A traced specification would take a wrong program's word."""
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed):
        try:
            verdict = program.check()
            if verdict is None or verdict:  # The base class checks nothing and returns None.
                return None
        except (AssertionError, AttributeError, TypeError) as error:
            # The built-in checks raise where they meet a sum in place of a chunk, or the reverse.
            print(f"{type(error).__name__}: {error}")
    return _failure(program, "wrong-program", "the program fails its collective's own check, before any compiling",
                    printed.getvalue().splitlines()[:10])


def _with_sources(result: Result, compiled: Compiled) -> Result:
    def located(step: Step) -> Step:
        places = compiled.sources.get((step.rank, step.block, step.step), ())
        return replace(step, sources=tuple(SourceLine(*place, linecache.getline(*place).strip()) for place in places))

    findings = tuple(replace(finding, steps=tuple(map(located, finding.steps))) for finding in result.findings)
    return replace(result, file=compiled.program.name, findings=findings, xml=compiled.xml)


def judge(compilations: Sequence[Compiled], options: dict[str, Any]) -> list[Result]:
    """One result for each. All that share a specification share a process of the binary."""
    results: dict[int, Result] = {}
    groups = defaultdict(list)
    for number, compiled in enumerate(compilations):
        program = compiled.program
        if compiled.xml is None:
            first, *rest = compiled.crash.splitlines()
            results[number] = _failure(program, "compiler-crash", first, rest[:10])
        elif options.get("spec") or options.get("collective") or program.collective.name in specification.BUILT_IN:
            groups[""].append(number)
        elif (spec := specification.traced(program, program.instances))["outputs"]:
            groups[json.dumps(spec)].append(number)
        else:
            results[number] = Result(program.name, "unknown", reason="the program writes no output", xml=compiled.xml)
    for text, numbers in groups.items():
        chosen = options | {"spec": json.loads(text)} if text else options
        answers = check_all([compilations[number].xml or "" for number in numbers], **chosen)
        for number, answer in zip(numbers, answers, strict=True):
            results[number] = _with_sources(answer, compilations[number])
    return [results[number] for number in range(len(compilations))]


def _judge_plan(program: Any, options: dict[str, Any]) -> Result:
    plan = program.to_json()
    result = check(plan, **options)
    return replace(result, file=result.name or result.file, plan=plan if isinstance(plan, str) else json.dumps(plan))


def verify(program: Any = None, **options: Any) -> Result:
    """Compiles a copy of an MSCCLang program and proves the XML, or raises VerificationError with the report.

    `program` is an MSCCLProgram, a function that traces one, the path of a script that does, or nothing inside a
    `with` block. The options are those of `check`, and those of MSCCLProgram such as `instances=4`.

    An MSCCL++ program, or anything else with `to_json()`, is taken in the same forms except as a script.
    """
    __tracebackhide__ = True
    traced, options = load(program, options)
    result = _judge_plan(traced, options) if is_mscclpp(traced) else own_check(traced)
    if result is None:
        [result] = judge([compile_copy(traced)], options)
    if not result:
        raise VerificationError(result.report, result)
    return result
