"""Makes a failing case smaller while it keeps failing in the same way."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Case = TypeVar("Case")
Move = TypeVar("Move")


def shorter(moves: tuple[Move, ...]) -> Iterator[tuple[Move, ...]]:
    """Without a half, then without a quarter, down to without one move."""
    length = len(moves) // 2
    while length:
        for start in reversed(range(0, len(moves), length)):
            yield moves[:start] + moves[start + length:]
        length //= 2


def shrink(case: Case, simpler: Callable[[Case], Iterable[Case]], still_fails: Callable[[Case], bool]) -> Case:
    """Ends at a case none of whose `simpler` ones fails."""
    tried = {case}
    position = 0
    while True:
        candidates = list(simpler(case))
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
