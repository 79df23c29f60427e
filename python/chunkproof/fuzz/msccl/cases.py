"""An MSCCLang program as data, and as source code."""

from dataclasses import dataclass
from typing import Any, NamedTuple

IMPORTS = """\
from msccl.language import Buffer, MSCCLProgram, chunk
from msccl.language.collectives import {collective}
from msccl.topologies import fully_connected
"""
_BUFFERS = {"i": "Buffer.input", "o": "Buffer.output"}


class Place(NamedTuple):
    rank: int
    buffer: str  # "i", "o" or the name of a scratch buffer.
    offset: int

    def __str__(self) -> str:
        buffer = _BUFFERS.get(self.buffer, f'"{self.buffer}"')
        return f"{self.rank}, {buffer}, {self.offset}"


@dataclass(frozen=True)
class Move:
    source: Place
    target: Place
    size: int = 1
    reduces: bool = False
    channel: int | None = None

    def __str__(self) -> str:
        size = f", {self.size}" if self.size > 1 else ""
        channel = "" if self.channel is None else f", ch={self.channel}"
        if self.reduces:
            return f"chunk({self.target}{size}).reduce(chunk({self.source}{size}){channel})"
        return f"chunk({self.source}{size}).copy({self.target}{channel})"


@dataclass(frozen=True)
class Case:
    collective: str
    ranks: int
    chunks: int
    in_place: bool
    moves: tuple[Move, ...]
    custom: bool = False  # Only the collective's buffers are used, and the moves say what the outputs must be.
    instances: int = 1
    interleaved: bool = True
    fusion: bool = True
    dependence_nop: bool = False

    def source(self) -> str:
        """Runnable code that leaves the traced program in `program`."""
        lines = [IMPORTS.format(collective=self.collective),
                 f"collective = {self.collective}({self.ranks}, {self.chunks}, {self.in_place})"]
        if self.custom:
            lines.append('collective.name, collective.check = "custom", lambda program: True')
        options = "".join(text for text, wanted in ((", interleaved_replication=False", not self.interleaved),
                                                    (", instr_fusion=False", not self.fusion),
                                                    (", dependence_nop=True", self.dependence_nop)) if wanted)
        lines += [f'program = MSCCLProgram("case", fully_connected({self.ranks}), collective, {self.instances}'
                  f"{options})", "with program:", *(f"    {move}" for move in self.moves)]
        return "\n".join(lines) + "\n"

    def trace(self) -> Any:
        """Runs `source`, so that what is printed is what was tested."""
        names: dict[str, Any] = {}
        exec(compile(self.source(), "<case>", "exec"), names)
        return names["program"]
