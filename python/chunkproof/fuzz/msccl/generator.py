"""Makes random programs that are right by construction."""

import random
from collections.abc import Iterator

from .cases import Case, Move, Place


def _cover(first: Place, size: int) -> list[Place]:
    return [first._replace(offset=first.offset + piece) for piece in range(size)]


class _Writer:
    """Writes one program as independent tasks, each a list of moves on its own chunks."""

    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        self.ranks = chance.randint(2, 4)
        self.chunks = chance.randint(1, 3 if self.ranks < 4 else 2)
        self.in_place = chance.random() < 0.6
        # Each feature is off in most programs, so that one common fault does not hide the others.
        self.wide = chance.random() < 0.35
        self.staging = chance.choice((0, 0, 0.3, 1))
        self.relaying = chance.choice((0, 0, 0.3))
        self.channels = chance.choice((0, 0, 0, 2))
        self.reuses_scratch = chance.random() < 0.3
        self.scratch_used = 0
        self.tasks: list[list[Move]] = []

    def start_task(self) -> None:
        self.tasks.append([])
        if self.reuses_scratch:
            self.scratch_used = 0

    def scratch(self, size: int) -> int:
        self.scratch_used += size
        return self.scratch_used - size

    def spans(self) -> Iterator[tuple[int, int]]:
        start = 0
        while start < self.chunks:
            size = self.chance.randint(1, self.chunks - start) if self.wide else 1
            yield start, size
            start += size

    def emit(self, source: Place, target: Place, size: int, reduces: bool = False) -> None:
        if source == target:
            return
        channel = self.chance.randrange(self.channels) if self.channels and source.rank != target.rank else None
        pieces = [(0, size)] if size == 1 or self.chance.random() < 0.8 else [(piece, 1) for piece in range(size)]
        for start, length in pieces:
            self.tasks[-1].append(Move(source._replace(offset=source.offset + start),
                                       target._replace(offset=target.offset + start), length, reduces, channel))

    def copy(self, source: Place, target: Place, size: int) -> None:
        if source.rank != target.rank and self.chance.random() < self.relaying:
            offset = self.scratch(size)
            for rank in self.chance.sample(range(self.ranks), self.chance.randint(1, 2)):
                self.emit(source, Place(rank, "t", offset), size)
                source = Place(rank, "t", offset)
        self.emit(source, target, size)

    def sum_to(self, root: int, buffer: str, offset: int, size: int) -> None:
        """Adds every rank's chunks into the root's, along a random tree."""
        others = [rank for rank in range(self.ranks) if rank != root]
        self.chance.shuffle(others)
        while others:
            source = Place(others.pop(), buffer, offset)
            target = source._replace(rank=self.chance.choice([root, *others]))
            if self.chance.random() < self.staging:
                staged = Place(target.rank, "t", self.scratch(size))
                self.copy(source, staged, size)
                source = staged
            self.emit(source, target, size, reduces=True)

    def spread(self, first: Place, size: int) -> None:
        holders = [first.rank]
        for rank in self.chance.sample(range(self.ranks), self.ranks):
            if rank != first.rank:
                self.copy(first._replace(rank=self.chance.choice(holders)), first._replace(rank=rank), size)
                holders.append(rank)

    def all_reduce(self) -> None:
        buffer = "i" if self.in_place else "o"
        for offset, size in self.spans():
            self.start_task()
            for rank in range(self.ranks):
                self.emit(Place(rank, "i", offset), Place(rank, buffer, offset), size)
            root = self.chance.randrange(self.ranks)
            self.sum_to(root, buffer, offset, size)
            self.spread(Place(root, buffer, offset), size)

    def reduce_scatter(self) -> None:
        for root in range(self.ranks):
            for offset, size in self.spans():
                self.start_task()
                share = root * self.chunks + offset
                if self.in_place:
                    self.sum_to(root, "i", share, size)
                    continue
                work = self.scratch(size)
                for rank in range(self.ranks):
                    self.emit(Place(rank, "i", share), Place(rank, "t", work), size)
                self.sum_to(root, "t", work, size)
                self.emit(Place(root, "t", work), Place(root, "o", offset), size)

    def all_gather(self) -> None:
        for rank in range(self.ranks):
            for offset, size in self.spans():
                self.start_task()
                home = Place(rank, "o", rank * self.chunks + offset)
                if not self.in_place:
                    self.emit(Place(rank, "i", offset), home, size)
                self.spread(home, size)

    def all_to_all(self) -> None:
        for one in range(self.ranks):
            for other in range(one + self.in_place, self.ranks):
                for offset, size in self.spans():
                    self.start_task()
                    here = Place(one, "i", other * self.chunks + offset)
                    there = Place(other, "i", one * self.chunks + offset)
                    saved = here
                    if self.in_place:
                        saved = Place(one, "t", self.scratch(size))
                        self.emit(here, saved, size)
                    if one != other:
                        self.copy(there, here._replace(buffer="o"), size)
                    self.copy(saved, there._replace(buffer="o"), size)

    def anything(self) -> None:
        """Any moves that read only what is written, for a custom collective on AllReduce's buffers."""
        self.start_task()
        if self.wide:
            self.chunks = 3  # Room for moves of two chunks that overlap in part.
        buffers = ("i", "t") if self.in_place else ("o", "t")
        written = [Place(rank, "i", offset) for rank in range(self.ranks) for offset in range(self.chunks)]
        for _ in range(self.chance.randint(2, 9)):
            source = self.chance.choice(written[-2:] if self.chance.random() < 0.5 else written)
            size = 2 if self.wide and set(_cover(source, 2)) <= set(written) else 1
            target = Place(self.chance.randrange(self.ranks), self.chance.choice(buffers),
                           self.chance.randint(0, self.chunks - size))
            if self.tasks[-1] and self.tasks[-1][-1].size >= size and self.chance.random() < 0.4:
                # Fusion looks for consecutive moves to the same place on different ranks.
                target = self.tasks[-1][-1].target._replace(rank=target.rank)
            covered = _cover(target, size)
            # MSCCLang traces an overlapping move chunk by chunk, which no author means.
            if not set(covered) & set(_cover(source, size)):
                self.emit(source, target, size, reduces=set(covered) <= set(written) and self.chance.random() < 0.4)
                written += covered
        last = written[-1]
        self.emit(last, Place((last.rank + 1) % self.ranks, buffers[0], 0), 1)

    def moves(self) -> tuple[Move, ...]:
        self.chance.shuffle(self.tasks)
        turns = [number for number, task in enumerate(self.tasks) for _ in task]
        if not self.reuses_scratch:  # Tasks that share scratch must not overlap.
            self.chance.shuffle(turns)
        remaining = [iter(task) for task in self.tasks]
        return tuple(next(remaining[number]) for number in turns)


def generate(seed: int, number: int) -> Case:
    """Program `number` of a seed. It does not depend on the programs before it."""
    chance = random.Random(f"{seed}/{number}")
    writer = _Writer(chance)
    collective, write = chance.choices(
        [("AllReduce", writer.all_reduce), ("ReduceScatter", writer.reduce_scatter), ("AllGather", writer.all_gather),
         ("AllToAll", writer.all_to_all), (None, writer.anything)], weights=(8, 3, 4, 2, 3))[0]
    write()
    instances = chance.choice((1, 1, 2, 3))
    return Case(collective or "AllReduce", writer.ranks, writer.chunks, writer.in_place, writer.moves(),
                custom=collective is None, instances=instances, interleaved=instances == 1 or chance.random() < 0.85,
                dependence_nop=chance.random() < 0.4)
