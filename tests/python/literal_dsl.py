"""A stand-in for the MSCCL++ DSL that takes every statement literally.

It fuses nothing, puts a nop after each statement under auto_sync, and sums over a switch with plain remote reads.
It sees only a script's text and shares no code with the fuzzer, so a proof of its plan shows that the script is right.
Each set of faults gives a compiler that is wrong in known ways.
"""

import contextlib
import enum
import json
import sys
import types
from typing import NamedTuple

SyncType = enum.Enum("SyncType", "none before after both")
BufferType = enum.Enum("BufferType", {"input": "i", "output": "o", "scratch": "s"})
ReplicationPolicy = enum.Enum("ReplicationPolicy", "interleaved none")
MODULES = ("channel", "collectives", "general", "internal.types", "loop", "program", "rank", "thread_block_group")
NOP = {"name": "nop"}
faults = set()
program = None


class Chunk(NamedTuple):
    rank: int
    type: str
    index: int
    size: int


class Memory(NamedTuple):
    rank: int
    type: str
    size: int

    def __getitem__(self, span):
        assert 0 <= span.start < span.stop <= self.size
        return Chunk(self.rank, self.type, span.start, span.stop - span.start)


class TestCollective:
    inplace = False

    def __init__(self, ranks, inputs, outputs):
        self.sizes = {"i": inputs, "o": outputs}


class CollectiveProgram:
    def __init__(self, name, collective, ranks, instances=1, protocol="Simple", instr_fusion=True, auto_sync=True,
                 replication_policy=None):
        vars(self).update(name=name, collective=collective, ranks=ranks, instances=instances, protocol=protocol,
                          instr_fusion=instr_fusion, auto_sync=auto_sync, switches=[], pipelines=None)
        self.gpus = [{"blocks": [], "memory": [], "port": [], "scratch": 0, "semaphores": []} for _ in range(ranks)]

    def __enter__(self):
        global program
        program = self

    def __exit__(self, *error):
        pass

    def add(self, rank, tb, *ops):
        blocks = self.gpus[rank]["blocks"]
        blocks += [[] for _ in range(len(blocks), tb + 1)]
        if self.pipelines is None:
            blocks[tb] += ops
        else:
            self.pipelines.setdefault((rank, tb), []).extend(ops)

    def operand(self, rank, chunk):
        # Every block lists every buffer of every peer.
        place = {"type": chunk.type} if chunk.rank == rank else {
            "buffer_id": self.remote_buffers(rank).index((chunk.rank, chunk.type))}
        return place | self.span(chunk.index, chunk.size)

    def span(self, index, size):
        """Instances are not made: one block does the work of all."""
        return {"index": index * (1 if "offsets are not scaled" in faults else self.instances),
                "size": size * self.instances}

    def remote_buffers(self, rank):
        return [(peer, kind) for peer in range(self.ranks) if peer != rank
                for kind in "ios" if kind != "s" or self.gpus[peer]["scratch"]]

    def gpu(self, rank):
        gpu, remotes = self.gpus[rank], self.remote_buffers(rank)
        kinds = [kind for kind in ("memory", "port") if gpu[kind]]
        return {
            "id": rank, "input_chunks": self.collective.sizes["i"] * self.instances,
            "output_chunks": self.collective.sizes["o"] * self.instances,
            "scratch_chunks": gpu["scratch"] * self.instances,
            "semaphores": [{"init_value": value} for value in gpu["semaphores"]],
            "channels": [{"channel_type": kind, "connected_to": gpu[kind]} for kind in kinds] + self.switches,
            "remote_buffers": [{"rank": peer, "type": kind, "access_channel_types": ["memory", "port"]}
                               for peer, kind in remotes],
            "threadblocks": [{
                "id": number, "ops": ops,
                "channels": [{"channel_type": kind, "channel_ids": list(range(len(channels)))}
                             for kind, channels in (gpu | {"switch": self.switches}).items()
                             if kind in ("memory", "port", "switch")],
                "remote_buffer_refs": [{"access_channel_type": kind, "remote_buffer_ids": list(range(len(remotes)))}
                                       for kind in ("memory", "port")]} for number, ops in enumerate(gpu["blocks"])]}


def JSON():
    print("a compiler may print")
    return json.dumps({"name": program.name, "collective": "test", "protocol": program.protocol,
                       "inplace": program.collective.inplace, "gpus": list(map(program.gpu, range(program.ranks)))})


def emit(name, rank, sources, targets, tb=None, tb_group=None, **fields):
    if name == "get" and "get crashes" in faults:
        raise KeyError(name)
    while name == "get" and "get loops" in faults:
        pass
    if name == "re" and program.instr_fusion and "fusion repeats an addend" in faults:
        sources = [*sources, sources[-1]]
    op = {"name": name, "src_buff": [program.operand(rank, chunk) for chunk in sources],
          "dst_buff": [program.operand(rank, chunk) for chunk in targets], **fields}
    if any(chunk.rank != rank for chunk in (*sources, *targets)):
        op.setdefault("channel_type", "memory")
    syncs = [NOP] * (program.auto_sync and "no syncs" not in faults)
    for position, number in enumerate(tb_group or [tb]):
        share = {"tbg_info": {"tb_id": position, "tbg_size": len(tb_group)}} if tb_group else {}
        program.add(rank, number, op | share, *syncs)


def synchronise(rank, op, tb, data_sync):
    program.add(rank, tb, *[NOP] * (data_sync in (SyncType.before, SyncType.both)), op,
                *[NOP] * (data_sync in (SyncType.after, SyncType.both)))


def mover(name, runs_at="source"):
    def move(self, target, source, **blocks):
        assert self.rank == (source if runs_at == "source" else target).rank and source.size == target.size
        assert self.peer == (target if runs_at == "source" else source).rank
        emit(name, self.rank, [source], [target], **blocks)
    return move


ThreadBlockGroup = list


@contextlib.contextmanager
def LoopIterationContext(unit, num_chunks):
    bodies = program.pipelines = {}
    yield
    program.pipelines = None
    rounds = {"unit_size": unit, "num_chunks": num_chunks * program.instances}
    for (rank, tb), ops in bodies.items():
        program.add(rank, tb, {"name": "pipeline", "iter_context": rounds, "ops": ops})


def Buffer(rank, size):
    program.gpus[rank]["scratch"] = size
    return Memory(rank, "s", size)


class Rank:
    copy, copy_packets, unpack_packets = mover("copy"), mover("cpkt"), mover("upkt")

    def __init__(self, rank):
        self.rank = self.peer = rank

    def get_input_buffer(self):
        return Memory(self.rank, "i", program.collective.sizes["i"])

    def get_output_buffer(self):
        return Memory(self.rank, "o", program.collective.sizes["o"])

    def reduce(self, first, addends, dst_chunk, packet=False, **blocks):
        emit("repkt" if packet else "re", self.rank, [first, *addends], [dst_chunk], **blocks)

    def barrier(self, blocks):
        for tb in blocks:
            program.add(self.rank, tb, {"name": "barrier", "barrier_id": 0, "num_threadblocks": len(blocks)}
                        if len(blocks) > 1 else NOP)


class Semaphore:
    def __init__(self, rank, value):
        self.rank, self.fields = rank, {"semaphore_ids": [len(program.gpus[rank]["semaphores"])]}
        program.gpus[rank]["semaphores"].append(value)

    def release(self, tb, data_sync=SyncType.both):
        synchronise(self.rank, {"name": "sem_release", **self.fields}, tb, data_sync)

    def acquire(self, tb, data_sync=SyncType.both):
        synchronise(self.rank, {"name": "sem_acquire", **self.fields}, tb, data_sync)


class Channel:
    def __init__(self, peer, rank):
        self.rank, self.peer = rank, peer
        self.fields = {"channel_type": self.kind, "channel_ids": [len(program.gpus[rank][self.kind])]}
        program.gpus[rank][self.kind].append(peer)

    def signal(self, tb, data_sync=SyncType.both):
        synchronise(self.rank, {"name": "signal", **self.fields}, tb, data_sync)

    def wait(self, tb, data_sync=SyncType.both):
        synchronise(self.rank, {"name": "wait", **self.fields}, tb, data_sync)


class MemoryChannel(Channel):
    kind = "memory"
    put, get, put_packets, read_put_packets = mover("put"), mover("get", "target"), mover("ppkt"), mover("rppkt")

    def reduce(self, first, addends, local_dst_chunk, **blocks):
        if program.instr_fusion and "fusion repeats a remote addend" in faults:
            addends = [*addends, addends[-1]]
        emit("rre", self.rank, [first, *addends], [local_dst_chunk], **blocks)


class PortChannel(Channel):
    kind = "port"

    def put_with_signal_and_flush(self, target, source, tb):
        emit("pwsf", self.rank, [source], [target], tb, **self.fields)


class SwitchChannel:
    def __init__(self, ranks, buffer):
        self.ranks, self.type, self.number = ranks, buffer.value, len(program.switches)
        program.switches.append({"channel_type": "switch", "buffer_type": buffer.value,
                                 "rank_groups": [{"size": len(ranks), "ranks": ranks}]})

    def at_rank(self, rank):
        self.rank = rank
        return self

    def reduce(self, offset, size, target, tb):
        own_first = sorted(self.ranks, key=lambda rank: rank != self.rank)
        emit("rre", self.rank, [Chunk(rank, self.type, offset, size) for rank in own_first], [target], tb)

    def broadcast(self, source, offset, size, tb, name="gstore"):
        target = {"switch_channel_id": self.number} | program.span(offset, size)
        emit(name, self.rank, [source], [], tb, channel_type="switch", dst_buff=[target])

    def broadcast_packets(self, source, offset, size, tb):
        self.broadcast(source, offset, size, tb, "gstorepkt")


def install(monkeypatch, *planted):
    """Makes this module each of the DSL's, until the test ends."""
    this = sys.modules[__name__]
    monkeypatch.setattr(this, "faults", set(planted))
    for name in ("mscclpp", "mscclpp.language", "mscclpp.language.internal"):
        monkeypatch.setitem(sys.modules, name, types.ModuleType(name))
    for name in MODULES:
        monkeypatch.setitem(sys.modules, f"mscclpp.language.{name}", this)


def write_checkout(folder, *planted):
    """The same for another process, as a checkout. Its package needs the module `extension`, which is not there."""
    (folder / "mscclpp/language/internal").mkdir(parents=True)
    (folder / "mscclpp/__init__.py").write_text("import extension")
    (folder / "mscclpp/language/__init__.py").write_text(f"import {__name__}; {__name__}.faults = {set(planted)}")
    for name in MODULES:
        (folder / f"mscclpp/language/{name.replace('.', '/')}.py").write_text(f"from {__name__} import *")
