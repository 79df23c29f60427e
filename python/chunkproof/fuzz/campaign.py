"""Spreads the search and the shrinking over processes."""

import functools
import hashlib
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

from ..errors import ChunkproofError
from .compilers import COMPILERS, load
from .fault import REFUSED, Fault
from .shrinker import shrink

BATCH = 50  # Programs for each task of a worker.

Failures = dict[Fault, list[int]]  # The numbers of the programs in each group.


class Series(NamedTuple):
    """The programs of one run."""

    compiler: str
    seed: int
    programs: int

    def case(self, number: int) -> Any:
        return COMPILERS[self.compiler].generate(self.seed, number)

    def fingerprint(self) -> str:
        sources = (COMPILERS[self.compiler].source(self.case(number)) for number in range(self.programs))
        return hashlib.sha256("".join(sources).encode()).hexdigest()[:16]


class Example(NamedTuple):
    fault: Fault
    number: int
    case: Any


def _spread(series: Series, jobs: int, work: Callable[[Any], Any], tasks: Iterable[Any]) -> Iterator[Any]:
    if jobs == 1:
        yield from map(work, tasks)
        return
    with ProcessPoolExecutor(jobs, initializer=load, initargs=(series.compiler,)) as pool:
        yield from pool.map(work, tasks)


def _run_batch(series: Series, options: dict[str, Any], numbers: range) -> list[Fault | None]:
    compiler = COMPILERS[series.compiler]
    found = compiler.faults([series.case(number) for number in numbers], options)
    if REFUSED in found:
        raise ChunkproofError(f"{compiler.title} refuses program {numbers[found.index(REFUSED)]} of seed {series.seed}")
    return found


def search(series: Series, jobs: int, options: dict[str, Any]) -> Failures:
    failures = defaultdict(list)
    batches = [range(start, min(start + BATCH, series.programs)) for start in range(0, series.programs, BATCH)]
    results = _spread(series, jobs, functools.partial(_run_batch, series, options), batches)
    for numbers, found in zip(batches, results, strict=True):
        for number, fault in zip(numbers, found):
            if fault:
                failures[fault].append(number)
        if sys.stderr.isatty():
            print(f"{numbers.stop} of {series.programs}", end="\r", file=sys.stderr)
    return dict(sorted(failures.items()))


def _shrink_group(series: Series, count: int | None, options: dict[str, Any],
                  group: tuple[Fault, list[int]]) -> list[Example]:
    """A group can hold several causes. A program that lacks an ingredient of each example so far may show another."""
    compiler, (fault, numbers) = COMPILERS[series.compiler], group
    waiting = sorted(numbers, key=lambda number: len(series.case(number).moves))
    unexplained = {number: compiler.ingredients(series.case(number)) for number in waiting}
    examples: list[Example] = []
    while waiting and (len(examples) < count if count else unexplained):
        number = next(iter(unexplained or waiting))
        case = shrink(series.case(number), compiler.simpler, lambda case: compiler.faults([case], options) == [fault])
        examples.append(Example(fault, number, case))
        waiting.remove(number)
        needed = compiler.ingredients(case)
        unexplained = {other: has for other, has in unexplained.items() if other != number and not needed <= has}
    return examples


def examples(series: Series, failures: Failures, count: int | None, jobs: int,
             options: dict[str, Any]) -> Iterator[Example]:
    """`count` for each group, or as many as seem to differ."""
    for found in _spread(series, jobs, functools.partial(_shrink_group, series, count, options), failures.items()):
        yield from found
