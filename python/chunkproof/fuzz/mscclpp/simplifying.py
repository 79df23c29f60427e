"""The ways to make an MSCCL++ program a little simpler, and what is left that is not simple."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations

from ..shrinker import shorter
from .cases import ALL, CHUNKS, PACKETS, Case, Move, Place
from .meaning import outputs


def _with_places(case: Case, change: Callable[[Place], Place]) -> Case:
    return replace(case, moves=tuple(replace(move, sources=tuple(map(change, move.sources)), target=change(move.target))
                                     for move in case.moves))


def _without_rank(case: Case, gone: int) -> Case:
    def lowered(rank: int) -> int:
        return rank - (rank > gone)

    kept = tuple(replace(move, rank=lowered(move.rank)) for move in case.moves if gone not in {move.rank, *move.peers})
    return _with_places(replace(case, ranks=case.ranks - 1, moves=kept),
                        lambda place: place._replace(rank=lowered(place.rank)))


def _plainer(case: Case, move: Move) -> Iterator[Move]:
    def local(place: Place, instead: str) -> Place:
        return Place(move.rank, instead, 0) if place.buffer == PACKETS else place._replace(rank=move.rank)

    for source in move.sources:
        yield replace(move, verb="copy", sources=(local(source, "i"),), target=local(move.target, "o"))
    if move.target.buffer == PACKETS and move.target.rank != ALL:
        yield replace(move, verb="copy_packets", rank=move.target.rank, sources=(Place(move.target.rank, "i", 0),))
    yield replace(move, block_numbers=(0,))
    yield replace(move, pipelined=False)
    yield replace(move, size=max(1, move.size - 1))
    if case.reads(move) & case.writes(move):
        elsewhere = (replace(move, target=move.target._replace(offset=offset)) for offset in range(CHUNKS))
        yield from (other for other in elsewhere if case.reads(other).isdisjoint(case.writes(other)))
    for position, source in enumerate(move.sources):
        before, after = move.sources[:position], move.sources[position + 1:]
        if before or after:
            yield replace(move, sources=before + after)
        # An input needs no move to write it, so that move can go next.
        yield replace(move, sources=(*before, source._replace(buffer="i"), *after))


def _candidates(case: Case) -> Iterator[Case]:
    yield from (replace(case, moves=moves) for moves in shorter(case.moves))
    yield replace(case, instances=1)
    yield replace(case, instances=min(case.instances, 2))
    yield replace(case, fusion=True)
    yield replace(case, auto_sync=True)
    yield replace(case, semaphores=False)
    yield replace(case, default_syncs=False)
    yield replace(case, interleaved=True)
    yield replace(case, in_place=False)
    if case.in_place:
        yield _with_places(case, lambda place: place._replace(buffer="i") if place.buffer == "o" else place)
    yield replace(case, moves=tuple(replace(move, block_numbers=(0,)) for move in case.moves))
    yield replace(case, moves=tuple(replace(move, size=1) for move in case.moves))
    if case.ranks > 2:
        yield from (_without_rank(case, rank) for rank in range(case.ranks))
    for position, move in enumerate(case.moves):
        for plain in _plainer(case, move):
            yield replace(case, moves=(*case.moves[:position], plain, *case.moves[position + 1:]))


def simpler(case: Case) -> Iterator[Case]:
    """Only programs that have a meaning."""
    return filter(outputs, _candidates(case))


def ingredients(case: Case) -> frozenset[str]:
    """What a program has besides plain copies in one block."""
    operands = [set(case.chunks(place, move.size)) for move in case.moves for place in move.places]
    traits = {
        "operands that overlap in part": any(
            one & other and {chunk.offset for chunk in one} != {chunk.offset for chunk in other}
            for one, other in combinations(operands, 2)),
        "a target that is a source": any(case.reads(move) & case.writes(move) for move in case.moves),
        "both names of one buffer": case.in_place and {"i", "o"} <= {place.buffer for place in case.places},
        "two blocks": any(move.block_numbers != (0,) for move in case.moves),
        "a pipeline": any(move.pipelined for move in case.moves),
        "the default data_sync": case.default_syncs,
        "instr_fusion=False": not case.fusion,
    }
    return frozenset({move.verb for move in case.moves} - {"copy"} | {name for name in traits if traits[name]})
