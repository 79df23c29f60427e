"""The ways to make an MSCCLang program a little simpler."""

from collections.abc import Iterator
from dataclasses import replace

from ..shrinker import shorter
from .cases import Case, Move, Place


def _without_rank(case: Case, gone: int) -> Case:
    def lowered(place: Place) -> Place:
        return place._replace(rank=place.rank - (place.rank > gone))

    moves = (replace(move, source=lowered(move.source), target=lowered(move.target))
             for move in case.moves if gone not in (move.source.rank, move.target.rank))
    return replace(case, ranks=case.ranks - 1, moves=tuple(moves))


def _plainer(move: Move) -> Iterator[Move]:
    yield replace(move, channel=None)
    yield replace(move, size=1)
    yield replace(move, reduces=False)


def simpler(case: Case) -> Iterator[Case]:
    # A built-in collective needs every move. A custom one is whatever the remaining moves compute.
    yield replace(case, custom=True)
    yield replace(case, dependence_nop=False)
    yield replace(case, instances=1, interleaved=True)
    yield replace(case, instances=min(case.instances, 2))
    yield replace(case, interleaved=True)
    if case.ranks > 2:
        yield from (_without_rank(case, rank) for rank in range(case.ranks))
    if case.chunks > 1:
        yield replace(case, chunks=case.chunks - 1)
    yield from (replace(case, moves=moves) for moves in shorter(case.moves))
    for position, move in enumerate(case.moves):
        for plain in _plainer(move):
            yield replace(case, moves=(*case.moves[:position], plain, *case.moves[position + 1:]))
