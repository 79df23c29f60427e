"""`verify`: proves what the compiler makes of an MSCCLang or MSCCL++ program."""

import contextlib
import io
import json
import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from . import report, specification
from .commands import check, check_all
from .compiling import Compiled, compile_copy
from .errors import ChunkproofWarning, VerificationError
from .loading import Loaded, is_mscclpp, load_all
from .mscclpp import compiling as mscclpp_compiling
from .mscclpp.explaining import explained, explained_set
from .results import Finding, Result
from .sources import located


def _failure(program: Any, kind: str, message: str, details: Sequence[str] = ()) -> Result:
    name = getattr(program, "name", None) or "<program>"
    return Result(name, "violated", (Finding(kind, "error", message, tuple(details)),))


def crashed(program: Any, crash: str) -> Result:
    first, *rest = crash.splitlines()
    return _failure(program, "compiler-crash", first, rest[:10])


def complaint(program: Any) -> list[str] | None:
    """What the collective's own `check` prints, if it fails."""
    printed = io.StringIO()
    with contextlib.redirect_stdout(printed):
        try:
            verdict = program.check()
            if verdict is None or verdict:  # The base class checks nothing and returns None.
                return None
        except (AssertionError, AttributeError, TypeError) as error:
            # The built-in checks raise where they meet a sum in place of a chunk, or the reverse.
            print(f"{type(error).__name__}: {error}")
    return printed.getvalue().splitlines()


def own_check(program: Any, options: dict[str, Any]) -> Result | None:
    """The failure of the collective's `check`, if any. A traced specification would take a wrong program's word."""
    if is_mscclpp(program) or (printed := complaint(program)) is None:
        return None
    # That check names no statement. The faults of the compiled file do, where the collective says what is right.
    faults: tuple[Finding, ...] = ()
    if program.collective.name in specification.BUILT_IN and (compiled := compile_copy(program)).xml:
        [judged] = judge([compiled], {name: options[name] for name in ("binary", "timeout") if name in options})
        faults = tuple(finding for finding in judged.errors if finding.expected or finding.kind == "read-before-write")
    failure = _failure(program, "wrong-program", "the program fails its collective's own check, before any compiling",
                       [] if faults else printed[:10])
    return replace(failure, findings=failure.findings + faults)


def with_sources(result: Result, compiled: Compiled) -> Result:
    findings = tuple(located(finding, compiled.sources) for finding in result.findings)
    return replace(result, file=compiled.program.name, findings=findings, xml=compiled.xml)


def _in_own_chunks(options: dict[str, Any], instances: int) -> dict[str, Any]:
    """An author writes a specification in the program's chunks, and replication multiplies those."""
    return options | {"spec_instances": instances} if options.get("spec") else options


def _judge_plan(compiled: Compiled, options: dict[str, Any]) -> Result:
    if compiled.plan is None:
        result = crashed(compiled.program, compiled.crash)
        if (unvalidated := mscclpp_compiling.compile_unvalidated(compiled.program)).plan is None:
            return result
        return replace(result, findings=result.findings + _judge_plan(unvalidated, options).errors)
    result = check(compiled.plan.encode(), **_in_own_chunks(options, getattr(compiled.program, "instances", 1)))
    if mscclpp_compiling.is_traced(compiled.program):
        result = explained(result, compiled)
    return replace(result, file=result.name or result.file, plan=compiled.plan)


def _judge_set(compilations: Sequence[Compiled], options: dict[str, Any]) -> Result:
    if not all(is_mscclpp(compiled.program) for compiled in compilations):
        raise TypeError("only MSCCL++ programs share an executor; verify each MSCCLang program by itself")
    for compiled in compilations:
        if compiled.plan is None:
            return _judge_plan(compiled, options)
    instances = {getattr(compiled.program, "instances", 1) for compiled in compilations}
    if options.get("spec") and len(instances) > 1:
        raise ValueError("one spec cannot count the chunks of programs that differ in their instances")
    texts = tuple(compiled.plan or "" for compiled in compilations)
    result = check([text.encode() for text in texts], **_in_own_chunks(options, min(instances)))
    result = explained_set(result, {plan["file"]: compiled for plan, compiled in zip(result.plans, compilations)
                                    if mscclpp_compiling.is_traced(compiled.program)})
    return replace(result, file=" + ".join(plan["name"] for plan in result.plans) or result.file, plan_texts=texts)


def judge(compilations: Sequence[Compiled], options: dict[str, Any]) -> list[Result]:
    """One result for each. All that share a specification share a process of the binary."""
    results: dict[int, Result] = {}
    groups = defaultdict(list)
    for number, compiled in enumerate(compilations):
        program = compiled.program
        if is_mscclpp(program):
            results[number] = _judge_plan(compiled, options)
        elif compiled.xml is None:
            results[number] = crashed(program, compiled.crash)
        elif options.get("spec") or options.get("collective") or program.collective.name in specification.BUILT_IN:
            groups["", program.instances if options.get("spec") else 1].append(number)
        elif (spec := specification.traced(program))["outputs"]:
            groups[json.dumps(spec), program.instances].append(number)
        else:
            results[number] = Result(program.name, "unknown", reason="the program writes no output", xml=compiled.xml)
    for (text, instances), numbers in groups.items():
        chosen = _in_own_chunks(options | {"spec": json.loads(text)} if text else options, instances)
        answers = check_all([compilations[number].xml or "" for number in numbers], **chosen)
        for number, answer in zip(numbers, answers, strict=True):
            results[number] = with_sources(answer, compilations[number])
    return [results[number] for number in range(len(compilations))]


def warn(result: Result) -> None:
    """Nobody reads the report of a test that passes, so what limits a proof goes to the caller's warnings."""
    for finding in result.findings:
        if finding.severity == "warning":
            warnings.warn(f"{result.file}: {report.render_finding(finding)}", ChunkproofWarning, stacklevel=3)


def result_of(loaded: Sequence[Loaded]) -> Result:
    """Of one program, or of a set of MSCCL++ programs."""
    if not loaded:
        raise ValueError("the list has no program")
    options = loaded[0].options
    if len(loaded) == 1 and (wrong := own_check(loaded[0].program, options)) is not None:
        return wrong
    programs = [one.program for one in loaded]
    compilations = [mscclpp_compiling.compile_copy(program) if is_mscclpp(program) else compile_copy(program)
                    for program in programs]
    result = judge(compilations, options)[0] if len(loaded) == 1 else _judge_set(compilations, options)
    return next((crashed(one.program, one.crash) for one in loaded if result and one.crash), result)


def verify(program: Any = None, **options: Any) -> Result:
    """Compiles a copy of a program and proves the XML or plan, or raises VerificationError with the report.

    `program` is an MSCCLProgram or a CollectiveProgram, a function that traces one, the path of a script that does, or
    nothing inside a `with` block. A list of MSCCL++ programs is proved as one set, in which any may follow any other.
    The options are those of `check`, those of the program such as `instances=4`, and `args`, a script's command line.
    Warnings are raised as ChunkproofWarning.
    """
    __tracebackhide__ = True
    result = result_of(load_all(program, options))
    if not result:
        raise VerificationError(result.report, result)
    warn(result)
    return result
