"""Reads MSCCL XML for the Coq checker, by docs/model.md and with no code of chunkproof's.

It expects plain files with ids in order, and knows nothing of the loaders.
"""
import json
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

Chunk = tuple[int, int]
"""A rank and an offset."""
Goal = list[tuple[Chunk, list[Chunk]]]


@dataclass(frozen=True)
class Step:
    type: str
    src: tuple[str, int]
    dst: tuple[str, int]
    cnt: int
    wait: tuple[int, int] | None
    hasdep: bool


@dataclass(frozen=True)
class Block:
    send: int | None
    recv: int | None
    chan: int
    steps: list[Step]


@dataclass(frozen=True)
class Claim:
    """What the caller adds to the file. A `custom` file without a specification is only to be safe."""
    root: int = 0
    specification: Path | None = None


@dataclass(frozen=True)
class Task:
    gpus: list[list[Block]]
    addresses: list[dict[str, int]]
    sizes: list[dict[str, int]]
    goal: Goal


def number(element: ElementTree.Element, name: str) -> int:
    return int(element.attrib[name])


def read_step(step: ElementTree.Element) -> Step:
    def operand(name: str) -> tuple[str, int]:
        return ("i", 0) if step.attrib["type"] == "nop" else (step.attrib[name + "buf"], number(step, name + "off"))

    wait = (number(step, "depid"), max(0, number(step, "deps"))) if number(step, "depid") >= 0 else None
    return Step(step.attrib["type"], operand("src"), operand("dst"), number(step, "cnt"), wait,
                number(step, "hasdep") != 0)


def read_block(block: ElementTree.Element) -> Block:
    send, recv = (None if number(block, end) == -1 else number(block, end) for end in ("send", "recv"))
    return Block(send, recv, number(block, "chan"), [read_step(step) for step in block])


def read_gpus(algo: ElementTree.Element) -> list[list[Block]]:
    for parent in (algo, *algo):
        if [number(child, "id") for child in parent] != list(range(len(parent))):
            raise ValueError("the ids do not count up from 0")
    return [[read_block(block) for block in gpu] for gpu in algo]


def sizes_of(collective: str, ranks: int, n: int, is_root: bool) -> tuple[int, int]:
    at_root = ranks * n if is_root else 0
    return {"allgather": (n // ranks, n), "reducescatter": (n, n // ranks), "gather": (n, at_root),
            "scatter": (at_root, n)}.get(collective, (n, n))


def outputs_of(collective: str, ranks: int, n: int, root: int, rank: int) -> list[list[Chunk]]:
    """For each output chunk of the rank, the inputs that it sums."""
    everyone, share = range(ranks), n // ranks
    own_share = range(rank * share, (rank + 1) * share)
    sums = [[(other, chunk) for other in everyone] for chunk in range(n)]
    outputs: dict[str, list[list[Chunk]]] = {
        "allreduce": sums,
        "reduce": sums if rank == root else [],
        "broadcast": [[(root, chunk)] for chunk in range(n)],
        "allgather": [[(other, chunk)] for other in everyone for chunk in range(share)],
        "reducescatter": [sums[chunk] for chunk in own_share],
        "alltoall": [[(other, chunk)] for other in everyone for chunk in own_share],
        "gather": [[(other, chunk)] for other in everyone for chunk in range(n)] if rank == root else [],
        "scatter": [[(root, rank * n + chunk)] for chunk in range(n)],
        "custom": [],
    }
    return outputs[collective]


def read_task(text: str, claim: Claim, in_place: bool) -> Task:
    algo = ElementTree.fromstring(text)
    collective, ranks, n = algo.attrib["coll"], number(algo, "ngpus"), number(algo, "nchunksperloop")
    specification = json.loads(claim.specification.read_text()) if claim.specification else {}
    task = Task(read_gpus(algo), [], [], [])
    for rank, gpu in enumerate(algo):
        inputs, outputs = sizes_of(collective, ranks, n, rank == claim.root)
        inputs = specification.get("input_chunks", [inputs] * ranks)[rank]
        outputs = specification.get("output_chunks", [outputs] * ranks)[rank]
        task.sizes.append({"i": inputs, "o": outputs, "s": number(gpu, "s_chunks")})
        addresses = {"i": 0, "o": 0 if in_place else inputs, "s": inputs + outputs}
        if in_place and inputs != outputs and not specification:
            addresses["i" if inputs < outputs else "o"] = rank * min(inputs, outputs)
        task.addresses.append(addresses)
        for chunk, sources in enumerate(outputs_of(collective, ranks, n, claim.root, rank)):
            task.goal.append(((rank, chunk), sources))
    for rule in specification.get("outputs", []):
        for more in range(rule.get("count", 1)):
            task.goal.append(((rule["rank"], rule["chunk"] + more),
                              [(source["rank"], source["chunk"] + more) for source in rule["from"]]))
    return task
