"""The instruction graph and its passes. Steps move one chunk, and run in the order in which they were traced."""

import copy
import enum
import itertools
from collections import defaultdict
from types import SimpleNamespace

Buffer = enum.Enum("Buffer", {"input": "i", "output": "o"})


class Op:
    def __init__(self, inst, rank, src=None, dst=None, tb=-1, channel=0, depends=()):
        vars(self).update(inst=inst, rank=rank, src=src, dst=dst, tb=tb, channel=max(channel, 0), depends=depends,
                          step=-1, next=set(), prev=set(), recv_match=None, send_match=None)

    def is_send(self):
        return self.inst in ("s", "rcs")

    def is_local(self):
        return self.inst in ("cpy", "re")


class InstructionDAG:
    def __init__(self, ranks):
        self.operations, self.last_user = {}, {}
        self.tbs, self.num_channels = [{} for _ in range(ranks)], [1] * ranks

    def _add(self, op, *slots):
        self.operations[len(self.operations)] = op
        for slot in slots:
            if (earlier := self.last_user.get(slot[:3])) not in (None, op):
                earlier.next.add(op)
                op.prev.add(earlier)
            self.last_user[slot[:3]] = op
        return op

    def optimize(self):
        """A receive and the send that forwards it become one step."""
        for key, send in list(self.operations.items()):
            receive = next(iter(send.prev), None)
            if send.inst == "s" and len(send.prev) == 1 and receive.inst == "r" and receive.tb == send.tb:
                receive.inst, receive.recv_match, send.recv_match.send_match = "rcs", send.recv_match, receive
                for later in send.next:
                    later.prev = later.prev - {send} | {receive}
                del self.operations[key]

    def replicate(self, instances):
        """Returns each rank's blocks, with a nop for each dependency."""
        gpus = []
        for rank, blocks in enumerate(self.tbs):
            gpus.append(SimpleNamespace(rank=rank, threadblocks=[]))
            for number, instance in itertools.product(sorted(blocks), range(instances)):
                ops = []
                for op in blocks[number].ops:
                    ops += [Op("nop", -1, depends=(earlier.tb * instances + instance, earlier.step))
                            for earlier in sorted(op.prev, key=lambda earlier: earlier.tb) if earlier.tb != op.tb]
                    ops.append(twin := copy.copy(op))
                    twin.tb, twin.channel = number * instances + instance, op.channel * instances + instance
                    twin.src, twin.dst = (ref._replace(start=ref.start * instances + instance)
                                          for ref in (op.src, op.dst))
                    vars(twin).pop("chunkproof_source", None)  # The real replicas are new objects.
                gpus[-1].threadblocks.append(SimpleNamespace(ops=ops))
        return gpus


class MscclInstructionDAG(InstructionDAG):
    def add_copy(self, source, target, tb):
        return self._add(Op("cpy", source.rank, source, target, tb), source, target)

    def add_reduce(self, source, target, tb):
        return self._add(Op("re", source.rank, source, target, tb), source, target)

    def add_send(self, source, target, tb, channel):
        return self._add(Op("s", source.rank, source, target, tb, channel), source)

    def add_recv(self, source, target, tb, channel):
        return self._add(Op("r", target.rank, source, target, tb, channel), target)

    def add_recv_reduce_copy(self, source, target, tb, channel):
        return self._add(Op("rrc", target.rank, target, target, tb, channel), target)


def manual_assign_tbs(dag):
    for op in dag.operations.values():
        ops = dag.tbs[op.rank].setdefault(op.tb, SimpleNamespace(ops=[])).ops
        op.step = len(ops)
        ops.append(op)


def auto_assign_tbs(dag):
    """Each step gets a block, and each chain of transfers the first channel that is free on all its links."""
    numbers, taken = defaultdict(itertools.count), set()
    for op in dag.operations.values():
        op.tb = next(numbers[op.rank])
        if op.inst == "s":
            chain = [op]
            while chain[-1].is_send():
                chain.append(chain[-1].recv_match)
            links = [(one.rank, other.rank) for one, other in itertools.pairwise(chain)]
            channel = next(free for free in itertools.count() if not taken & {(link, free) for link in links})
            taken |= {(link, channel) for link in links}
            for step in chain:
                step.channel = channel
    manual_assign_tbs(dag)
