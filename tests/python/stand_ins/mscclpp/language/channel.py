from collections import Counter

from .internal import globals as state
from .internal.operations import Operation
from .internal.types import SyncType
from .rank import move


class Channel:
    def __init__(self, peer, rank):
        self.rank, self.peer = rank, peer
        self.fields = {"channel_type": self.kind, "channel_ids": [self._channel_counts[rank]]}
        self._channel_counts[rank] += 1
        state._current_program.gpus[rank].peers[self.kind].append(peer)

    def _synchronize(self, name, tb, data_sync):
        op = Operation(name, **self.fields)
        op.data_sync = data_sync
        state._current_program.add_operation(self.rank, tb, op)

    def signal(self, tb, data_sync=SyncType.both, relaxed=False):
        self._synchronize("rlxsignal" if relaxed else "signal", tb, data_sync)
        state._current_program.surplus[self.rank, self.peer] += 1

    def wait(self, tb, data_sync=SyncType.both, relaxed=False):
        self._synchronize("rlxwait" if relaxed else "wait", tb, data_sync)
        state._current_program.surplus[self.peer, self.rank] -= 1

    def put(self, target, source, tb, name="put"):
        move(name, self.rank, tb, [source], target, **self.fields)


class MemoryChannel(Channel):
    kind, _channel_counts = "memory", Counter()

    def put_packets(self, target, source, tb):
        self.put(target, source, tb, "ppkt")


class PortChannel(Channel):
    kind, _channel_counts = "port", Counter()

    def put_with_signal(self, target, source, tb, name="pws"):
        self.put(target, source, tb, name)
        state._current_program.surplus[self.rank, self.peer] += 1

    def put_with_signal_and_flush(self, target, source, tb):
        self.put_with_signal(target, source, tb, "pwsf")
