"""Compiles a copy of an MSCCL++ program, and keeps the way back from the plan's operations to statements."""

import copy
import json
from collections.abc import Callable, Iterator
from typing import Any

from ..compiling import Compiled, Sources, run_compiler
from ..hooks import Place
from .tracing import sources_of


def is_traced(program: Any) -> bool:
    """Whether it is a program of the DSL, and not just something with `to_json`."""
    return hasattr(program, "chunkproof_compiled")


def _has_sync(ops: list[Any]) -> bool:
    return any(op.name.value == "nop" or _has_sync(getattr(op, "operations", [])) for op in ops)


def _looks_compiled(program: Any) -> bool:
    declared = [sum(buffer.size for buffer in buffers.values()) for buffers in program.buffers]
    return (declared != [gpu.input_chunks + gpu.output_chunks for gpu in program.gpus]
            or any(_has_sync(block.ops) for gpu in program.gpus for block in gpu.threadblocks))


def take(program: Any, must_be_unfused: bool) -> Any:
    """A copy that has not been through the compiler, whose passes work in place and run again on each call."""
    compiled = getattr(program, "chunkproof_compiled", False)
    if compiled:
        raise ValueError("this program was already compiled, and compiling it again would give another plan: verify "
                         "it before to_json() or JSON(), or check() the text that those returned")
    # Syncs and replicas show. Fusion does not, but does no harm unless it is to be left out.
    if compiled is None and (must_be_unfused or _looks_compiled(program)):
        raise ValueError("this program was made before chunkproof was imported, and may already be compiled: "
                         "import chunkproof first")
    return copy.deepcopy(program)


def _places(ops: list[Any], position: int) -> tuple[Place, ...]:
    """A sync that the compiler inserted belongs to the statement that asked for it, or that it protects."""
    if sources_of(ops[position]) or ops[position].name.value != "nop":
        return sources_of(ops[position])
    asked = getattr(ops[position - 1], "data_sync", None) if position else None
    if asked and asked.name in ("after", "both"):
        return sources_of(ops[position - 1])
    return next(filter(None, map(sources_of, ops[position:])), ())


def _walk(ops: list[Any], path: str) -> Iterator[tuple[str, tuple[Place, ...]]]:
    for position, op in enumerate(ops):
        yield f"{path}.ops[{position}]", _places(ops, position)
        yield from _walk(getattr(op, "operations", []), f"{path}.ops[{position}]")


def _sources(compiled: Any) -> Sources:
    return {path: places for rank, gpu in enumerate(compiled.gpus) for number, block in enumerate(gpu.threadblocks)
            for path, places in _walk(block.ops, f"$.gpus[{rank}].threadblocks[{number}]")}


def compile_copy(program: Any, adjust: Callable[[Any], None] | None = None) -> Compiled:
    """`adjust` may change the copy before it is compiled."""
    lowered = copy.deepcopy(program)
    if adjust:
        adjust(lowered)
    plan, crash = run_compiler(lowered.to_json)
    if crash:
        return Compiled(program, crash=crash)
    return Compiled(program, plan=plan if isinstance(plan, str) else json.dumps(plan),
                    sources=_sources(lowered) if is_traced(program) else {})


def compile_unvalidated(program: Any) -> Compiled:
    """The DSL refuses unequal numbers of signals and waits, but does not say where they are. A finding does."""
    return compile_copy(program, lambda lowered: setattr(lowered, "validate_signal_wait_pairing", lambda: None))
