"""A poll that hangs may be right, and the wrong index in the statement that was to feed it. This finds that one."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..results import Step

_ALL, _REST, _NONE = slice(None), slice(1, None), slice(0)
# Which of an operation's sources, and which of its destinations, are packets.
_PACKETS = {"cpkt": (_NONE, _ALL), "upkt": (_ALL, _NONE), "ppkt": (_NONE, _ALL), "rppkt": (_ALL, _ALL),
            "gstorepkt": (_ALL, _ALL), **dict.fromkeys(("repkt", "respkt", "recpkt", "recspkt"), (_REST, _REST))}
Json = dict[str, Any]


def operands(op: Json) -> tuple[list[Json], list[Json]]:
    """Its sources and its destinations that are packets."""
    is_forwarded = op["name"] == "ppkt" and op.get("channel_type") == "port"
    sources, destinations = (_ALL, _ALL) if is_forwarded else _PACKETS.get(op["name"], (_NONE, _NONE))
    return op.get("src_buff", [])[sources], op.get("dst_buff", [])[destinations]


def _walk(ops: list[Json], path: str) -> Iterator[tuple[str, Json]]:
    for position, op in enumerate(ops):
        yield f"{path}.ops[{position}]", op
        yield from _walk(op.get("ops", []), f"{path}.ops[{position}]")


def _owners(operand: Json, op: Json, block: Json, gpu: Json) -> list[int]:
    if "buffer_id" in operand:
        ids = {refs["access_channel_type"]: refs["remote_buffer_ids"] for refs in block["remote_buffer_refs"]}
        return [gpu["remote_buffers"][ids[op["channel_type"]][operand["buffer_id"]]]["rank"]]
    if "switch_channel_id" in operand:
        ids = {listed["channel_type"]: listed["channel_ids"] for listed in block["channels"]}
        groups = [group["ranks"] for channel in gpu["channels"] for group in channel.get("rank_groups", [])]
        return list(groups[ids["switch"][operand["switch_channel_id"]]])
    return [gpu["id"]]


def stray_writes(plan: str, rank: int) -> list[Step]:
    """The steps whose packets land on `rank` where nothing reads them, or else where other packets land too."""
    read: set[int] = set()
    writes: list[tuple[Step, int, int]] = []  # With the chunk, and the slice of it that a block of a group writes.
    for gpu in json.loads(plan)["gpus"]:
        for number, block in enumerate(gpu["threadblocks"]):
            for step, (path, op) in enumerate(_walk(block["ops"], f"$.gpus[{gpu['id']}].threadblocks[{number}]")):
                sources, destinations = (
                    [operand["index"] + piece for operand in side if rank in _owners(operand, op, block, gpu)
                     for piece in range(operand["size"])] for side in operands(op))
                read.update(sources)
                sender = Step(gpu["id"], number, step, op["name"], path=path)
                writes += [(sender, chunk, op.get("tbg_info", {}).get("tb_id", 0)) for chunk in destinations]
    counts = Counter((chunk, share) for _, chunk, share in writes)
    unread = [(sender, chunk, "which nothing polls") for sender, chunk, _ in writes if chunk not in read]
    doubled = [(sender, chunk, "as another step does") for sender, chunk, share in writes if counts[chunk, share] > 1]
    return [replace(sender, text=f"sends packets to s[{chunk}] of rank {rank}, {why}")
            for sender, chunk, why in unread or doubled]
