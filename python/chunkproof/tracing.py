"""Hooks into MSCCLang that remember what it forgets: source lines, and the program as it was before lowering.

They change nothing that the compiler emits. They must be in place before a program is traced, so importing chunkproof
installs them.
"""

import contextlib
import itertools
from typing import Any

from . import hooks, snapshot

LANGUAGE = "msccl.language"
_GRAPHS = ("InstructionDAG", "MscclInstructionDAG")  # Azure's fork has the adders in the second.
_ADDERS = ("add_copy", "add_reduce", "add_send", "add_recv", "add_recv_reduce_copy")
_serials = itertools.count()


def _tag(add: Any, /, *arguments: Any, **options: Any) -> Any:
    op = add(*arguments, **options)
    if op is not None:
        op.chunkproof_source, op.chunkproof_serial = hooks.statement(LANGUAGE), next(_serials)
    return op


def _keep_traced(lower: Any, program: Any, /, *arguments: Any, **options: Any) -> Any:
    # A version of the compiler that cannot be copied must still compile.
    with contextlib.suppress(Exception):
        if program.chunkproof_traced is None:
            program.chunkproof_traced = snapshot.take(program)
    return hooks.note_crash(lower, program, *arguments, **options)


def _patch(language: Any) -> None:
    program = getattr(language, "MSCCLProgram", None)
    if program is None or hasattr(program, "chunkproof_traced"):
        return
    program.chunkproof_traced = None
    for graph, adder in itertools.product(_GRAPHS, _ADDERS):
        if adder in getattr(getattr(language, graph, None), "__dict__", ()):
            hooks.around(getattr(language, graph), adder, _tag)
    hooks.around(program, "__enter__", hooks.note_entry)
    hooks.around(program, "lower", _keep_traced)
    hooks.around(program, "generate_xml", hooks.note_crash)


def install() -> None:
    hooks.on_import(LANGUAGE, _patch)
