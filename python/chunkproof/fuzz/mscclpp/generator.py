"""Makes random MSCCL++ programs: any moves that have a meaning, mostly on what the last ones touched."""

import random
from collections import Counter
from dataclasses import replace

from .cases import ALL, CHUNKS, PACKETS, VERBS, Case, Move, Operand, Place
from .meaning import effect, inputs, outputs
from .ordering import ordered

_TRIES = 20  # To find operands for a verb. There are none, for one, before the first packet is written.
_BLOCKS: list[tuple[int, ...]] = [(0,), (1,), (0, 1)]
_OPERATIONS = 64  # The most that the executor takes in a block.
_OPERATIONS_PER_STEP = 3  # With a sync on each side. A move can cost one more: a pipeline's header, or a port's wait.


class _Writer:
    def __init__(self, chance: random.Random) -> None:
        self.chance = chance
        # Swarm testing: each feature is off in most programs, so that a common fault does not hide the others.
        self.case = Case(ranks=chance.choice((2, 2, 3)), moves=(), in_place=chance.random() < 0.3,
                         instances=chance.choice((1, 1, 1, 2, 2, 3)), fusion=chance.random() < 0.9,
                         auto_sync=chance.random() < 0.85, semaphores=chance.random() < 0.5,
                         default_syncs=chance.random() < 0.3)
        if self.case.instances == 1 and chance.random() < 0.02:
            self.case = replace(self.case, interleaved=False)
        self.pipelining = chance.choice((0, 0, 0, 0, 0.7))
        packets = chance.random() < 0.4
        self.verbs = chance.sample([name for name, verb in VERBS.items() if not verb.uses_packets],
                                   chance.randint(0, 1) if packets else chance.randint(1, 3))
        if packets:
            self.verbs += chance.sample([name for name, verb in VERBS.items() if verb.uses_packets],
                                        chance.randint(3, 4))
        names = chance.choice((["i"], ["o"], ["i", "o"])) if self.case.in_place else ["i", "o"]
        self.buffers = names if packets else [*names, "s"]
        self.sizes = chance.choice(([1], [1], [2], [1, 2], [1, 2, 3]))
        self.block_numbers = _BLOCKS[:chance.choice((1, 1, 2, 3))]
        self.memory = inputs(self.case)

    def place(self, operand: Operand, rank: int, peer: int, size: int) -> Place:
        owner = {"here": rank, "peer": peer, "all": ALL}[operand.reach]
        buffers = [PACKETS] if operand.packets else self.buffers
        recent = [place for move in self.case.moves[-1:] for place in move.places if place.buffer in buffers]
        if recent and self.chance.random() < 0.5:
            return self.chance.choice(recent)._replace(rank=owner)
        # Operands of one size do not overlap in part.
        stride = size if len(self.sizes) == 1 else 1
        room = 2 * CHUNKS if operand.packets else CHUNKS
        return Place(owner, self.chance.choice(buffers), self.chance.randrange(0, room - size + 1, stride))

    def propose(self, name: str) -> Move:
        chance, verb = self.chance, VERBS[name]
        if self.case.moves and chance.random() < 0.7:
            rank, numbers = self.case.moves[-1].rank, self.case.moves[-1].block_numbers
        else:
            rank, numbers = chance.randrange(self.case.ranks), chance.choice(self.block_numbers)
        peer = chance.choice([other for other in range(self.case.ranks) if other != rank])
        size = chance.choice(self.sizes)
        operands = [verb.first, *([verb.addends] * chance.choice((1, 1, 2)) if verb.addends else []), verb.target]
        *sources, target = (self.place(operand, rank, peer, size) for operand in operands)
        if chance.random() < 0.25:
            target = sources[0]._replace(rank=target.rank)
        # A port in a pipeline can take the checker as long as hundreds of other programs.
        pipelined = chance.random() < self.pipelining and name != "port put"
        return Move(name, rank, tuple(sources), target, size, numbers, pipelined)

    def add(self, name: str) -> None:
        for _ in range(_TRIES):
            move = self.propose(name)
            if changes := effect(self.case, move, self.memory):
                self.memory |= changes
                self.case = replace(self.case, moves=(*self.case.moves, move))
                return


def _fits_the_executor(case: Case) -> bool:
    """Even if the compiler fuses nothing and spares no sync."""
    steps = Counter(block for step in ordered(case) for block in set(step.blocks))
    return _OPERATIONS_PER_STEP * max(steps.values()) + len(case.moves) <= _OPERATIONS


def generate(seed: int, number: int) -> Case:
    """Program `number` of a seed. It does not depend on the programs before it."""
    chance = random.Random(f"{seed}/{number}")
    while True:
        writer = _Writer(chance)
        for _ in range(chance.randint(2, 9)):
            writer.add(chance.choice(writer.verbs))
        if len(writer.case.moves) > 1 and outputs(writer.case) and _fits_the_executor(writer.case):
            return writer.case
