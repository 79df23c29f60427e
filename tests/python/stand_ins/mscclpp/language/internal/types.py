import enum
from typing import NamedTuple

SyncType = enum.Enum("SyncType", "none before after both")
Chunk = NamedTuple("Chunk", [("rank", int), ("buffer", str), ("start", int), ("size", int)])


class Memory(NamedTuple):
    rank: int
    buffer: str
    size: int

    def __getitem__(self, span):
        return Chunk(self.rank, self.buffer, span.start, span.stop - span.start)
