"""`verify_passes`: switches the compiler's passes on one at a time, and names the first that breaks a program."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from . import snapshot
from .compiling import Compiled, compile_copy
from .errors import PassError
from .loading import is_mscclpp, load
from .results import Result
from .verification import judge, own_check

_CHANNELS = 32  # The most that a runtime has.
_BLOCKS = 64  # For each rank; the loaders misread waits on much higher block numbers.


@dataclass(frozen=True)
class Compilation:
    pass_name: str  # The pass that this one adds to the one before.
    compiled: Compiled
    stand_in: bool = False  # Its blocks are chunkproof's choice and not the program's.


def _assign_plain_blocks(program: Any) -> None:
    """Stands in for automatic assignment: as far as the limits allow, no two steps share a block or a channel."""
    lanes = max(1, min(_CHANNELS, _BLOCKS // (2 * program.num_ranks - 1)))
    used: Counter[tuple[int, int]] = Counter()
    blocks: list[dict[tuple[str, int, int], int]] = [{} for _ in range(program.num_ranks)]

    def place(op: Any, role: str, peer: int, lane: int) -> None:
        op.tb = blocks[op.rank].setdefault((role, peer, lane), len(blocks[op.rank]))
        op.channel = 0 if role == "local" else lane

    for op in sorted(snapshot.operations(program), key=lambda op: getattr(op, "chunkproof_serial", 0)):
        if op.is_send() or op.is_local():
            peer = op.dst.rank
            lane = used[op.rank, peer] % lanes
            used[op.rank, peer] += 1
            place(op, "send" if op.is_send() else "local", peer, lane)
            if op.is_send():
                place(op.recv_match, "receive", op.rank, lane)


def compile_stages(program: Any, seconds: float | None = None) -> list[Compilation]:
    """From no optional pass up to the program's own options.

    Blocks come before fusion, though the compiler runs them after it: fused steps need blocks that suit them, and only
    the compiler's own assignment can choose those.
    """
    policy = type(program.threadblock_policy)
    automatic = program.threadblock_policy is policy.auto
    settings = {"threadblock_policy": policy.manual, "instr_fusion": False, "instances": 1, "dependence_nop": False}
    stages = []
    for name, option in (("lowering", None), ("block assignment", "threadblock_policy"), ("fusion", "instr_fusion"),
                         ("replication", "instances"), ("dependence_nop", "dependence_nop")):
        if option:
            if settings[option] == getattr(program, option):
                continue
            settings[option] = getattr(program, option)
        variant = snapshot.take(program)
        vars(variant).update(settings)
        stand_in = automatic and not option
        if stand_in:
            _assign_plain_blocks(variant)
        stages.append(Compilation(name, compile_copy(variant, seconds), stand_in))
    return stages


def blame(stages: Sequence[Compilation], results: Sequence[Result]) -> PassError | None:
    """The error for the first stage that counts and is not proved."""
    pairs = list(zip(stages, results, strict=True))
    # Stand-in blocks may not suit a program, and some programs compile only with a pass on. Neither is a fault.
    while len(pairs) > 1 and not pairs[0][1] and (pairs[0][0].stand_in or pairs[0][0].compiled.xml is None):
        del pairs[0]
    for position, (stage, result) in enumerate(pairs):
        if result:
            continue
        # With no proved stage before it, nothing separates the fault from lowering itself.
        name = stage.pass_name if position else "lowering"
        if result.verdict in ("unknown", "internal-error"):
            headline = f"{result.file} is undecided after {name}"
        else:
            headline = f"{name} broke {result.file}"
        proved = ", ".join(earlier.pass_name for earlier, _ in pairs[:position])
        headline += f" (proved after {proved})" if proved else " (no stage before it is proved)"
        return PassError(f"{headline}\n{result.report}", result, name)
    return None


def verify_passes(build: Any = None, **options: Any) -> Result:
    """Proves every stage of a program's compilation, or raises PassError, whose `pass_name` names the culprit.

    The arguments are those of `verify`. The program is traced once, and only the passes that its options ask for
    are tried; `instances=2` or `dependence_nop=True` here asks for more. Returns the result of the last stage.
    """
    __tracebackhide__ = True
    program, options = load(build, options)
    if is_mscclpp(program):
        raise TypeError("verify_passes() knows only MSCCLang's passes; verify() takes MSCCL++ programs")
    if (wrong := own_check(program)) is not None:
        raise PassError(wrong.report, wrong, "program")
    stages = compile_stages(program)
    results = judge([stage.compiled for stage in stages], options)
    if error := blame(stages, results):
        raise error
    return results[-1]
