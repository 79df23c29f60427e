"""A rank's blocks and the passes over them. Every block lists all channels and all remote buffers."""

import copy
from types import SimpleNamespace

from .operations import SyncOperation


def fused(ops):
    result = ops[:1]
    for op in ops[1:]:
        both = result[-1] + op
        result[-1:] = [both] if both else [result[-1], op]
    return result


def with_asked_syncs(ops):
    result = []
    for op in ops:
        asked = op.data_sync.name if hasattr(op, "data_sync") else ""
        result += [SyncOperation()] * (asked in ("before", "both")) + [op]
        result += [SyncOperation()] * (asked in ("after", "both"))
    return result


def with_syncs_between_moves(ops):
    result = ops[:1]
    for op in ops[1:]:
        result += [SyncOperation()] * ("src_buff" in op.fields and "src_buff" in result[-1].fields) + [op]
    return result


def shift(ops, instance, instances):
    for op in ops:
        for operand in op.fields.get("src_buff", []) + op.fields.get("dst_buff", []):
            operand["index"] = operand["index"] * instances + instance * operand["size"]
        if "channel_ids" in op.fields:
            op.fields["channel_ids"] = [number * instances + instance for number in op.fields["channel_ids"]]
        shift(getattr(op, "operations", []), instance, instances)


class Gpu:
    def __init__(self, rank, inputs, outputs):
        self.id, self.input_chunks, self.output_chunks, self.scratch_chunks = rank, inputs, outputs, 0
        self.threadblocks, self.remote_buffers, self.peers = [], [], {"memory": [], "port": []}

    def block(self, number):
        self.threadblocks += [SimpleNamespace(ops=[]) for _ in range(len(self.threadblocks), number + 1)]
        return self.threadblocks[number]

    def operand(self, chunk):
        span = {"index": chunk.start, "size": chunk.size}
        if chunk.rank == self.id:
            return {"type": chunk.buffer, **span}
        if (chunk.rank, chunk.buffer) not in self.remote_buffers:
            self.remote_buffers.append((chunk.rank, chunk.buffer))
        return {"buffer_id": self.remote_buffers.index((chunk.rank, chunk.buffer)), **span}

    def rewrite(self, change):
        for block in self.threadblocks:
            for loop in (op for op in block.ops if hasattr(op, "operations")):
                loop.operations = change(loop.operations)
            block.ops = change(block.ops)

    def optimize_operations(self):
        self.rewrite(fused)

    def adding_data_sync(self):
        self.rewrite(with_asked_syncs)

    def resolve_data_dependency(self):
        self.rewrite(with_syncs_between_moves)

    def replicate_instances(self, instances):
        for size in ("input_chunks", "output_chunks", "scratch_chunks"):
            vars(self)[size] *= instances
        self.peers = {kind: [peer for peer in peers for _ in range(instances)] for kind, peers in self.peers.items()}
        self.threadblocks = [copy.deepcopy(block) for block in self.threadblocks for _ in range(instances)]
        for number, block in enumerate(self.threadblocks):
            shift(block.ops, number % instances, instances)

    def to_dict(self):
        kinds = [kind for kind, peers in self.peers.items() if peers]
        lists = {
            "channels": [{"channel_type": kind, "channel_ids": list(range(len(self.peers[kind])))} for kind in kinds],
            "remote_buffer_refs": [{"access_channel_type": kind,
                                    "remote_buffer_ids": list(range(len(self.remote_buffers)))} for kind in kinds]}
        return {name: vars(self)[name] for name in ("id", "input_chunks", "output_chunks", "scratch_chunks")} | {
            "channels": [{"channel_type": kind, "connected_to": self.peers[kind]} for kind in kinds],
            "remote_buffers": [{"rank": rank, "type": buffer, "access_channel_types": kinds}
                               for rank, buffer in self.remote_buffers],
            "threadblocks": [{"id": number, "ops": [op.to_dict() for op in block.ops], **lists}
                             for number, block in enumerate(self.threadblocks)]}
