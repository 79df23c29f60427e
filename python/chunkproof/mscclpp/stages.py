"""Compiles an MSCCL++ program with one more of its passes on each time.

A program needs some of what fusion and sync insertion do, so the stages before them get a plain substitute. It does no
more than the pass promises: otherwise it would hide the author's mistakes, and the pass would be blamed for them.
"""

import functools
import sys
from typing import Any

from ..compiling import Compilation
from .compiling import compile_copy
from .tracing import OPERATIONS

_ALL, _REST, _NONE = slice(None), slice(1, None), slice(0)
# Which of an operation's sources, and which of its destinations, are packets.
_PACKETS = {"cpkt": (_NONE, _ALL), "upkt": (_ALL, _NONE), "ppkt": (_NONE, _ALL), "rppkt": (_ALL, _ALL),
            "gstorepkt": (_ALL, _ALL), **dict.fromkeys(("repkt", "respkt", "recpkt", "recspkt"), (_REST, _REST))}
Chunks = set[tuple[str, int]]  # By buffer and index.


def _chunks(op: Any, operands: list[dict[str, Any]], input_at: int | None) -> Chunks:
    """Those on the operation's own rank. In place, the input begins at `input_at` of the output."""
    chunks = set()
    for operand in operands:
        buffer = op.buffer_type.value if "switch_channel_id" in operand else operand.get("type")
        buffer, start = ("o", input_at) if buffer == "i" and input_at is not None else (buffer, 0)
        if buffer:
            chunks |= {(buffer, start + operand["index"] + piece) for piece in range(operand["size"])}
    return chunks


def _packet_operands(op: dict[str, Any]) -> tuple[list[Any], list[Any]]:
    """Its sources and its destinations that are packets."""
    is_forwarded = op["name"] == "ppkt" and op.get("channel_type") == "port"
    sources, destinations = (_ALL, _ALL) if is_forwarded else _PACKETS.get(op["name"], (_NONE, _NONE))
    return op.get("src_buff", [])[sources], op.get("dst_buff", [])[destinations]


def _accesses(op: Any, input_at: int | None) -> tuple[Chunks, Chunks]:
    """What it reads, and what it writes."""
    if hasattr(op, "operations"):
        inner = [_accesses(other, input_at) for other in op.operations]
        return set().union(*(reads for reads, _ in inner)), set().union(*(writes for _, writes in inner))
    fields = op.to_dict()
    # Packets carry their own flags and need no sync.
    reads, writes = ([operand for operand in fields.get(side, []) if not any(operand is other for other in flagged)]
                     for side, flagged in zip(("src_buff", "dst_buff"), _packet_operands(fields)))
    return _chunks(op, reads, input_at), _chunks(op, writes, input_at)


def _with_syncs(ops: list[Any], input_at: int | None) -> list[Any]:
    """A sync goes before each operation that conflicts with one since the last sync."""
    result = []
    read: Chunks = set()
    written: Chunks = set()
    for op in ops:
        if hasattr(op, "operations"):
            op.operations = _with_syncs(op.operations, input_at)
        reads, writes = _accesses(op, input_at)
        conflicts = writes & read or (reads | writes) & written
        if conflicts:
            result.append(sys.modules[OPERATIONS].SyncOperation())
        if conflicts or op.name.value in ("nop", "barrier"):
            read, written = set(), set()
        read |= reads
        written |= writes
        result.append(op)
    return result


def _insert_syncs(gpu: Any, in_place: bool) -> None:
    # The smaller buffer is the rank's share of the larger.
    inputs, outputs = gpu.input_chunks, gpu.output_chunks
    input_at = gpu.id * (inputs if inputs < outputs else -outputs if outputs < inputs else 0)
    for block in gpu.threadblocks:
        block.ops = _with_syncs(block.ops, input_at if in_place else None)


def _with_switch_sums(ops: list[Any]) -> list[Any]:
    """The executor has a switch's reduce only together with its broadcast."""
    result: list[Any] = []
    for op in ops:
        if hasattr(op, "operations"):
            op.operations = _with_switch_sums(op.operations)
        if result and result[-1].name.value == "glre" and (fused := result[-1] + op) is not None:
            result[-1] = fused
        else:
            result.append(op)
    return result


def _fuse_switch_sums(gpu: Any) -> None:
    for block in gpu.threadblocks:
        block.ops = _with_switch_sums(block.ops)


def _switch_off(passes: list[str], program: Any) -> None:
    if "replication" in passes:
        program.instances = 1
    for gpu in program.gpus:
        if "fusion" in passes:
            gpu.optimize_operations = functools.partial(_fuse_switch_sums, gpu)
        if "sync insertion" in passes:
            gpu.resolve_data_dependency = functools.partial(_insert_syncs, gpu, program.collective.inplace)


def compile_stages(program: Any) -> list[Compilation]:
    """From no optional pass up to the program's own options."""
    wanted = {"fusion": program.instr_fusion, "sync insertion": program.auto_sync,
              "replication": program.instances != 1}
    names = ["lowering", *(name for name, is_on in wanted.items() if is_on)]
    stages = []
    for position, name in enumerate(names):
        later = names[position + 1:]
        compiled = compile_copy(program, functools.partial(_switch_off, later))
        stages.append(Compilation(name, compiled, stand_in=bool(set(later) - {"replication"})))
    return stages
