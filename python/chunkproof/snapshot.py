"""Copies a traced MSCCLang program, because lowering rewrites a program and works only once."""

import copy
from typing import Any


def operations(program: Any) -> list[Any]:
    """Every node of the instruction graph. Not recursive: a ring's graph is deeper than Python's stack."""
    found = dict.fromkeys(program.instr_dag.operations.values())
    pending = list(found)
    while pending:
        last = pending.pop()
        for op in (*last.next, last.recv_match):
            if op is not None and op not in found:
                found[op] = None
                pending.append(op)
    return list(found)


def _shallow(thing: Any) -> Any:
    twin = object.__new__(type(thing))
    twin.__dict__.update(thing.__dict__)
    return twin


def take(program: Any) -> Any:
    """A copy that can be lowered without touching `program`."""
    program = getattr(program, "chunkproof_traced", None) or program
    if any(program.instr_dag.tbs):
        raise ValueError("this program was compiled before chunkproof was imported, and compiling destroys it: "
                         "import chunkproof first, or verify before XML()")
    twins = {op: _shallow(op) for op in operations(program)}
    for op, twin in twins.items():
        # The compiler's output depends on the order of this set, so the copy keeps it.
        twin.next = [twins[other] for other in op.next]
        twin.prev = {twins[other] for other in op.prev}
        twin.depends = []
        twin.recv_match, twin.send_match = twins.get(op.recv_match), twins.get(op.send_match)

    result = _shallow(program)
    result.chunkproof_traced = False  # A copy is lowered once and dropped, so the hook need not keep it.
    result.buffers = [{name: copy.copy(buffer) for name, buffer in rank.items()} for rank in program.buffers]
    dag = result.instr_dag = _shallow(program.instr_dag)
    dag.buffers = result.buffers
    dag.operations = {slot: twins[op] for slot, op in dag.operations.items()}
    dag.tbs = [{} for _ in dag.tbs]
    dag.num_channels = list(dag.num_channels)
    return result


def in_source_order(program: Any) -> Any:
    """A copy that compiles alike in every process. The compiler's own order follows memory addresses."""
    result = take(program)
    for op in operations(result):
        op.next.sort(key=lambda other: other.chunkproof_serial)
    return result
