"""Adds the synchronisation that the DSL leaves to a program's author.

The DSL promises to order the statements of one block. Its author must order those of different blocks, and keep every
access to a rank between that rank's launch and its return. Each handover below is placed in the one order of the moves,
and so is each packet's write before its polls, so nothing can wait in a cycle. A handover in a pipeline happens in
every round: the first orders what came before the pipeline, and the last what comes after it.
"""

from collections import defaultdict
from typing import NamedTuple

from .cases import PACKETS, Block, Case, Move, Place


class Handover(NamedTuple):
    """All that `first` has done comes before all that `then` does next. They can be one block."""

    first: Block
    then: Block
    pipelined: bool = False

    @property
    def blocks(self) -> list[Block]:
        return [self.first, self.then]


def _conflicts(case: Case, one: Move, other: Move) -> set[Place]:
    shared = case.writes(one) & (case.reads(other) | case.writes(other)) | case.reads(one) & case.writes(other)
    return {chunk for chunk in shared if chunk.buffer != PACKETS}  # A poll waits by itself.


def _other_ranks(case: Case, move: Move) -> list[int]:
    return sorted({chunk.rank for chunk in case.reads(move) | case.writes(move)} - {move.rank})


def ordered(case: Case) -> list[Move | Handover]:
    steps: list[Move | Handover] = []
    begun: list[tuple[int, Block]] = []  # Each block's part in a move, by the move's position.
    finished: dict[Block, set[tuple[int, Block]]] = defaultdict(set)  # As far as each block knows.

    def hand_over(first: Block, then: Block, pipelined: bool = False) -> None:
        steps.append(Handover(first, then, pipelined))
        for block in (first, then):
            finished[block] |= {part for part in begun if part[1] == block}
        finished[then] |= finished[first]

    for rank, block in sorted({(rank, block) for move in case.moves
                               for rank in _other_ranks(case, move) for block in move.blocks}):
        hand_over(Block(rank, 0), block)

    for position, move in enumerate(case.moves):
        for block in move.blocks:
            for earlier, owner in reversed(begun):
                conflicts = _conflicts(case, case.moves[earlier], move)
                # The promise is read narrowly, as one about the block's own rank's memory.
                promised = case.auto_sync and owner == block and any(chunk.rank == block.rank for chunk in conflicts)
                if conflicts and not promised and (earlier, owner) not in finished[block]:
                    hand_over(owner, block, move.pipelined)
        steps.append(move)
        begun += [(position, block) for block in move.blocks]

    for position, owner in reversed(begun):
        for rank in _other_ranks(case, case.moves[position]):
            if (position, owner) not in finished[Block(rank, 0)]:
                hand_over(owner, Block(rank, 0))

    # The executor cannot launch a rank that has no block.
    busy = {rank for move in case.moves for rank in (move.rank, *_other_ranks(case, move))}
    return steps + [Handover(Block(rank, 0), Block(rank, 0)) for rank in range(case.ranks) if rank not in busy]
