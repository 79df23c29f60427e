"""Runs the MSCCLang compiler on a copy of a program, and keeps the way back from steps to source lines."""

import contextlib
import io
import os
import signal
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from . import hooks, snapshot

Sources = Mapping[Any, Sequence[hooks.Place]]  # By rank, block and step, or for a plan by JSON path.


@dataclass(frozen=True)
class Compiled:
    program: Any  # As traced, with the options of this compilation.
    xml: str | None = None
    sources: Sources = field(default_factory=dict)
    crash: str = ""
    plan: str | None = None


@dataclass(frozen=True)
class Compilation:
    pass_name: str  # The pass that this one adds to the one before.
    compiled: Compiled
    stand_in: bool = False  # chunkproof did the work of a later pass, which may not suit the program.


@contextlib.contextmanager
def _processor_limit(seconds: float | None) -> Iterator[None]:
    if seconds is None:
        yield
        return

    def expire(*_: object) -> None:
        raise TimeoutError(f"still running after {seconds} s of processor time")

    previous = signal.signal(signal.SIGVTALRM, expire)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def _sources(lowered: Any, ir: Any) -> Sources:
    # Replicas are new objects that know only their original's block and position. Nops have moved positions since.
    originals = {(rank, number, op.step): op for rank, blocks in enumerate(lowered.instr_dag.tbs)
                 for number, block in blocks.items() for op in block.ops}
    sources = {}
    for gpu in ir.gpus:
        for number, block in enumerate(gpu.threadblocks):
            waiting: list[hooks.Place] = []
            for position, op in reversed(list(enumerate(block.ops))):
                original = originals.get((op.rank, op.tb // lowered.instances, op.step))
                parts = (original, original.recv_match) if original else ()
                lines = (getattr(part, "chunkproof_source", None) for part in parts)
                # A nop has no original. It waits on behalf of the step that follows it.
                waiting = [line for line in dict.fromkeys(lines) if line] if original else waiting
                sources[gpu.rank, number, position] = waiting
    return sources


def _describe(error: BaseException, printed: str) -> str:
    frames = traceback.extract_tb(error.__traceback__)
    frame = [frame for frame in frames if frame.filename not in (__file__, hooks.__file__)][-1:]
    place = "".join(f" in {last.name} ({os.path.basename(last.filename)}:{last.lineno})" for last in frame)
    # The compiler prints its reason before it exits.
    reason = printed.strip() if isinstance(error, SystemExit) else str(error)
    return f"{type(error).__name__}{place}: {reason}"


def run_compiler(generate: Callable[[], Any], seconds: float | None = None) -> tuple[Any, str]:
    """Its output, or else how it crashed. `seconds` limits its processor time, and works only in the main thread."""
    printed = io.StringIO()
    try:
        with contextlib.redirect_stdout(printed), _processor_limit(seconds):
            return generate(), ""
    except (Exception, SystemExit) as error:
        return None, _describe(error, printed.getvalue())


def compile_copy(program: Any, seconds: float | None = None) -> Compiled:
    lowered = snapshot.take(program)
    lower, irs = lowered.lower, []

    def keep_ir() -> Any:
        irs.append(lower())
        return irs[-1]

    lowered.lower = keep_ir
    xml, crash = run_compiler(lowered.generate_xml, seconds)
    return Compiled(program, xml, _sources(lowered, irs[-1]) if irs and not crash else {}, crash)
