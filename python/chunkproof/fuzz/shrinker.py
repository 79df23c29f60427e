"""Makes a failing case smaller while it keeps failing in the same way."""

from collections.abc import Callable, Iterator
from dataclasses import replace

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


def _candidates(case: Case) -> Iterator[Case]:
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
    length = len(case.moves) // 2
    while length:
        for start in reversed(range(0, len(case.moves), length)):
            yield replace(case, moves=case.moves[:start] + case.moves[start + length:])
        length //= 2
    for position, move in enumerate(case.moves):
        for plain in _plainer(move):
            yield replace(case, moves=(*case.moves[:position], plain, *case.moves[position + 1:]))


def shrink(case: Case, still_fails: Callable[[Case], bool]) -> Case:
    """Ends at a case of which no single move, rank or option can go."""
    tried = {case}
    position = 0
    while True:
        candidates = list(_candidates(case))
        # Carry on from the last success, since what failed before it will mostly fail again.
        for offset in range(len(candidates)):
            candidate = candidates[(position + offset) % len(candidates)]
            if candidate not in tried:
                tried.add(candidate)
                if still_fails(candidate):
                    case, position = candidate, (position + offset) % len(candidates)
                    break
        else:
            return case
