"""What an MSCCL++ program means: its moves take effect one after another."""

from typing import Any

from .cases import ALL, CHUNKS, PACKETS, VERBS, Case, Move, Operand, Place

Sum = tuple[tuple[int, int], ...]  # Of input chunks, by rank and offset.


def _fits(case: Case, move: Move, place: Place, operand: Operand | None) -> bool:
    reach = "all" if place.rank == ALL else "here" if place.rank == move.rank else "peer"
    return (operand == Operand(reach, place.buffer == PACKETS) and place.rank < case.ranks
            and (place.buffer == PACKETS or place.offset + move.size <= CHUNKS))


def _is_well_formed(case: Case, move: Move) -> bool:
    verb, first, target = VERBS[move.verb], move.sources[0], move.target
    operands = (verb.first, *[verb.addends] * (len(move.sources) - 1), verb.target)
    return (all(_fits(case, move, place, operand) for place, operand in zip(move.places, operands))
            and move.rank < case.ranks and len(move.peers) <= 1
            and (len(move.sources) > 1 or not verb.addends)
            and (len(move.block_numbers) == 1 or verb.takes_group)
            # Each round must cover the same part of every chunk.
            and not (move.pipelined and (move.size > 1 or len(move.block_numbers) > 1 or verb.uses_packets))
            and (move.verb != "copy" or case.reads(move) != case.writes(move))
            and (target.buffer != "i" or case.in_place)
            and (move.verb != "switch reduce" or first.buffer == target.buffer)
            # The executor swaps the two offsets of a get, which is not the compiler's fault.
            and (move.verb != "get" or first.offset == target.offset)
            # Threads work side by side, so a target must not overlap a source in part.
            and all(source.offset == target.offset or case.writes(move).isdisjoint(case.chunks(source, move.size))
                    for source in move.sources))


def inputs(case: Case) -> dict[Place, Sum]:
    return {chunk: ((chunk.rank, chunk.offset),) for chunk in case.chunks(Place(ALL, "i", 0), CHUNKS)}


def effect(case: Case, move: Move, memory: dict[Place, Sum]) -> dict[Place, Sum] | None:
    """What a move writes, or None if it has no meaning here."""
    if not _is_well_formed(case, move) or not case.reads(move) <= memory.keys():
        return None
    # A poll cannot tell a second packet from the first.
    if move.target.buffer == PACKETS and not case.writes(move).isdisjoint(memory):
        return None

    def total(piece: int) -> Sum:
        chunks = (chunk for source in move.sources
                  for chunk in case.chunks(source._replace(offset=source.offset + piece)))
        return tuple(sorted(term for chunk in chunks for term in memory[chunk]))

    return {chunk: total(chunk.offset - move.target.offset) for chunk in case.chunks(move.target, move.size)}


def outputs(case: Case) -> dict[Place, Sum]:
    """The outputs that the program writes. A program without a meaning has none."""
    memory = inputs(case)
    written: dict[Place, Sum] = {}
    for move in case.moves:
        if (changes := effect(case, move, memory)) is None:
            return {}
        memory |= changes
        written |= changes
    if {"s", PACKETS} <= {chunk.buffer for chunk in written}:
        return {}
    return {chunk: terms for chunk, terms in sorted(written.items()) if chunk.buffer == "o"}


def specification(case: Case) -> dict[str, Any]:
    """For `--spec`. Replication cuts each chunk into `instances` consecutive ones."""
    def at(rank: int, offset: int) -> dict[str, Any]:
        return {"rank": rank, "chunk": offset * case.instances}

    rules = [at(chunk.rank, chunk.offset) | {"count": case.instances, "from": [at(*term) for term in terms]}
             for chunk, terms in outputs(case).items()]
    return {"spec": 1, "ranks": case.ranks, "outputs": rules}
