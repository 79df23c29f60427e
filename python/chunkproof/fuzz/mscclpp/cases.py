"""An MSCCL++ program as data: the moves of its thread blocks in one order that it could run in."""

from dataclasses import dataclass
from typing import NamedTuple

ALL = -1  # The rank of a switch operand.
CHUNKS = 4  # The most in a buffer of plain data.
PACKETS = "p"  # Scratch that holds packets. A program has this or plain scratch, since the two share their bytes.


class Place(NamedTuple):
    rank: int
    buffer: str  # "i", "o", "s" or PACKETS.
    offset: int


class Operand(NamedTuple):
    reach: str  # "here", "peer" or "all".
    packets: bool = False


class Verb(NamedTuple):
    """A call of the DSL that moves data."""

    first: Operand
    target: Operand
    addends: Operand | None = None
    takes_group: bool = True

    @property
    def uses_packets(self) -> bool:
        return any(operand and operand.packets for operand in (self.first, self.target, self.addends))


_HERE, _PEER, _ALL = Operand("here"), Operand("peer"), Operand("all")
_PACKETS_HERE, _PACKETS_PEER, _PACKETS_ALL = Operand("here", True), Operand("peer", True), Operand("all", True)
VERBS = {
    "copy": Verb(_HERE, _HERE),
    "reduce": Verb(_HERE, _HERE, addends=_HERE),
    "put": Verb(_HERE, _PEER),
    "get": Verb(_PEER, _HERE),
    "remote reduce": Verb(_HERE, _HERE, addends=_PEER),
    "port put": Verb(_HERE, _PEER, takes_group=False),
    "broadcast": Verb(_HERE, _ALL, takes_group=False),
    "switch reduce": Verb(_ALL, _ALL, takes_group=False),  # With its broadcast: the executor has none without.
    "copy_packets": Verb(_HERE, _PACKETS_HERE),
    "unpack_packets": Verb(_PACKETS_HERE, _HERE),
    "put_packets": Verb(_HERE, _PACKETS_PEER),
    "read_put_packets": Verb(_PACKETS_HERE, _PACKETS_PEER),
    "packet reduce": Verb(_HERE, _HERE, addends=_PACKETS_HERE),
    "broadcast_packets": Verb(_PACKETS_HERE, _PACKETS_ALL, takes_group=False),
}


class Block(NamedTuple):
    rank: int
    number: int


@dataclass(frozen=True)
class Move:
    """Leaves the sum of its sources in its target."""

    verb: str
    rank: int
    sources: tuple[Place, ...]
    target: Place
    size: int = 1
    block_numbers: tuple[int, ...] = (0,)  # More than one is a ThreadBlockGroup.
    pipelined: bool = False  # Consecutive such moves share one pipeline.

    @property
    def places(self) -> tuple[Place, ...]:
        return *self.sources, self.target

    @property
    def blocks(self) -> list[Block]:
        return [Block(self.rank, number) for number in self.block_numbers]

    @property
    def peers(self) -> set[int]:
        return {place.rank for place in self.places} - {self.rank, ALL}


@dataclass(frozen=True)
class Case:
    """Signals, barriers and channels are no part of it. They follow from the moves, so any move can be dropped."""

    ranks: int
    moves: tuple[Move, ...]
    in_place: bool = False
    instances: int = 1
    fusion: bool = True
    auto_sync: bool = True
    semaphores: bool = False  # Between the blocks of a rank, in place of barriers.
    default_syncs: bool = False  # Signals and waits leave out `data_sync`, and so ask for more than they need.
    interleaved: bool = True  # The other replication policy has a meaning only for one instance.

    @property
    def places(self) -> list[Place]:
        return [place for move in self.moves for place in move.places]

    def chunks(self, place: Place, size: int = 1) -> list[Place]:
        """The memory behind an operand. In place, the input is the output."""
        buffer = "o" if self.in_place and place.buffer == "i" else place.buffer
        return [Place(rank, buffer, place.offset + piece)
                for rank in (range(self.ranks) if place.rank == ALL else [place.rank]) for piece in range(size)]

    def reads(self, move: Move) -> set[Place]:
        return {chunk for source in move.sources for chunk in self.chunks(source, move.size)}

    def writes(self, move: Move) -> set[Place]:
        return set(self.chunks(move.target, move.size))
