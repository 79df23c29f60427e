"""Writes a case as a script in the MSCCL++ DSL. The script prints its plan."""

import re
from collections.abc import Iterator
from itertools import groupby

from .cases import PACKETS, Block, Case, Move, Place
from .ordering import Handover, ordered

MODULES = {"channel": ("MemoryChannel", "PortChannel", "SwitchChannel"), "collectives": ("TestCollective",),
           "general": ("JSON",), "internal.types": ("BufferType", "ReplicationPolicy", "SyncType"),
           "loop": ("LoopIterationContext",), "program": ("CollectiveProgram",),
           "rank": ("Buffer", "Rank", "Semaphore"), "thread_block_group": ("ThreadBlockGroup",)}
_BUFFER_TYPES = {"i": "input", "o": "output", "s": "scratch", PACKETS: "scratch"}


class _Script:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.declarations: dict[str, str] = {}

    def declared(self, name: str, value: str) -> str:
        self.declarations[name] = value
        return name

    def length(self, *buffers: str) -> int:
        return max(place.offset + move.size for move in self.case.moves for place in move.places
                   if place.buffer in buffers)

    def chunk(self, place: Place, size: int) -> str:
        kind = _BUFFER_TYPES[place.buffer]
        buffer = f"Buffer(r, {self.length(place.buffer)})" if kind == "scratch" else f"Rank(r).get_{kind}_buffer()"
        name = self.declared(kind[0], f"[{buffer} for r in range({self.case.ranks})]")
        return f"{name}[{place.rank}][{place.offset}:{place.offset + size}]"

    def channel(self, kind: str, here: Block, there: Block) -> str:
        """Each pair of blocks has its own, so that no signal can reach the wrong wait."""
        def name(start: Block, end: Block) -> str:
            return f"{kind.lower()}_r{start.rank}b{start.number}_r{end.rank}b{end.number}"

        # Channels pair up in the order in which they are made, so both ends are made together.
        low, high = sorted((here, there))
        self.declared(f"{name(low, high)}, {name(high, low)}",
                      f"{kind}Channel({high.rank}, {low.rank}), {kind}Channel({low.rank}, {high.rank})")
        return name(here, there)

    def switch(self, move: Move) -> str:
        kind = _BUFFER_TYPES[move.target.buffer]
        name = self.declared(f"switch_{kind}", f"SwitchChannel({list(range(self.case.ranks))}, BufferType.{kind})")
        return f"{name}.at_rank({move.rank})"

    def synced(self, block: Block, side: str) -> str:
        return f"(tb={block.number}{'' if self.case.default_syncs else f', data_sync=SyncType.{side}'})"

    def handover(self, first: Block, then: Block) -> list[str]:
        post, take = self.synced(first, "before"), self.synced(then, "after")
        if first.rank != then.rank:
            return [f"{self.channel('Memory', first, then)}.signal{post}",
                    f"{self.channel('Memory', then, first)}.wait{take}"]
        if first == then or not self.case.semaphores:
            return [f"Rank({first.rank}).barrier({sorted({first.number, then.number})})"]
        name = self.declared(f"semaphore_r{then.rank}b{then.number}", f"Semaphore({then.rank}, 0)")
        return [f"{name}.release{post}", f"{name}.acquire{take}"]

    def move(self, move: Move) -> list[str]:
        first, *addends, target = (self.chunk(place._replace(rank=move.rank) if place.rank < 0 else place, move.size)
                                   for place in move.places)
        here, there = move.blocks[0], Block(min(move.peers, default=move.rank), 0)
        tb = f"tb={here.number}" if len(move.blocks) == 1 else f"tb_group=ThreadBlockGroup({list(move.block_numbers)})"
        terms, span = f"{first}, [{', '.join(addends)}]", f"{move.target.offset}, {move.size}"
        match move.verb:
            case "copy" | "copy_packets" | "unpack_packets":
                return [f"Rank({move.rank}).{move.verb}({target}, {first}, {tb})"]
            case "reduce":
                return [f"Rank({move.rank}).reduce({terms}, {tb}, dst_chunk={target})"]
            case "packet reduce":
                return [f"Rank({move.rank}).reduce({terms}, {tb}, dst_chunk={target}, packet=True)"]
            case "remote reduce":
                return [f"{self.channel('Memory', here, there)}.reduce({terms}, {tb}, local_dst_chunk={target})"]
            case "port put":
                # The only put of a port that is known to be over. Its signal must be taken.
                return [f"{self.channel('Port', here, there)}.put_with_signal_and_flush({target}, {first}, {tb})",
                        f"{self.channel('Port', there, here)}.wait{self.synced(there, 'none')}"]
            case "broadcast" | "broadcast_packets":
                return [f"{self.switch(move)}.{move.verb}({first}, {span}, {tb})"]
            case "switch reduce":
                return [f"{self.switch(move)}.reduce({move.sources[0].offset}, {move.size}, {target}, {tb})",
                        f"{self.switch(move)}.broadcast({target}, {span}, {tb})"]
        return [f"{self.channel('Memory', here, there)}.{move.verb}({target}, {first}, {tb})"]

    def statements(self) -> Iterator[str]:
        for pipelined, steps in groupby(ordered(self.case), lambda step: step.pipelined):
            if pipelined:
                yield "with LoopIterationContext(unit=1024, num_chunks=1):"
            for step in steps:
                lines = self.handover(step.first, step.then) if isinstance(step, Handover) else self.move(step)
                yield from ("    " * pipelined + line for line in lines)


def source(case: Case) -> str:
    script = _Script(case)
    statements = list(script.statements())
    options = "".join(text for text, wanted in (
        (f", instances={case.instances}", case.instances > 1),
        (', protocol="LL"', any(place.buffer == PACKETS for place in case.places)),
        (", instr_fusion=False", not case.fusion), (", auto_sync=False", not case.auto_sync),
        (", replication_policy=ReplicationPolicy.none", not case.interleaved)) if wanted)
    chunks = script.length("i", "o")
    body = "\n".join([
        f"collective = TestCollective({case.ranks}, {chunks}, {chunks})",
        *["collective.inplace = True"] * case.in_place,
        f'with CollectiveProgram("case", collective, {case.ranks}{options}):',
        *(f"    {name} = {value}" for name, value in script.declarations.items()),
        *(f"    {line}" for line in statements), "    print(JSON())"])
    words = set(re.findall(r"\w+", body))
    imports = [f"from mscclpp.language.{module} import {', '.join(used)}\n" for module, names in MODULES.items()
               if (used := [name for name in names if name in words])]
    return f"{''.join(imports)}\n{body}\n"
