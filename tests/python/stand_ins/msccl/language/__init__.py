import enum
from types import SimpleNamespace
from typing import Any, NamedTuple

from .graph import Buffer, InstructionDAG, MscclInstructionDAG, auto_assign_tbs, manual_assign_tbs  # noqa: F401
from .writing import to_xml

ThreadblockPolicy = enum.Enum("ThreadblockPolicy", {"auto": "auto", "manual": "manual"})
_current_program: Any = None


class MSCCLProgram:
    def __init__(self, name, topo, collective, instances, protocol="Simple", threadblock_policy=ThreadblockPolicy.auto,
                 instr_fusion=True, dependence_nop=False):
        vars(self).update(name=name, num_ranks=topo, collective=collective, instances=instances, protocol=protocol,
                          threadblock_policy=threadblock_policy, instr_fusion=instr_fusion,
                          dependence_nop=dependence_nop, buffers=collective.init_buffers(),
                          instr_dag=MscclInstructionDAG(topo))

    def __enter__(self):
        global _current_program
        assert _current_program is None
        _current_program = self

    def __exit__(self, *error):
        global _current_program
        _current_program = None

    def check(self):
        return self.collective.check(self)

    def lower(self):
        if self.instr_fusion:
            self.instr_dag.optimize()
        (auto_assign_tbs if self.threadblock_policy is ThreadblockPolicy.auto else manual_assign_tbs)(self.instr_dag)
        return SimpleNamespace(gpus=self.instr_dag.replicate(self.instances))

    def generate_xml(self):
        return to_xml(self, self.lower())


class Ref(NamedTuple):
    rank: int
    buffer: Buffer
    start: int

    def _memory(self):
        return _current_program.buffers[self.rank][self.buffer]

    def _move(self, target, local, remote, sendtb=-1, recvtb=-1, ch=-1):
        if self.rank == target.rank:
            local(self, target, sendtb)
        else:
            send = _current_program.instr_dag.add_send(self, target, sendtb, ch)
            send.recv_match = remote(self, target, recvtb, ch)
            send.recv_match.send_match = send
        return target

    def copy(self, rank, buffer, index, **places):
        target, dag = chunk(rank, buffer, index), _current_program.instr_dag
        target._memory()[index] = self._memory()[self.start]
        return self._move(target, dag.add_copy, dag.add_recv, **places)

    def reduce(self, other, **places):
        values, dag = [ref._memory()[ref.start] for ref in (self, other)], _current_program.instr_dag
        parts = [part for value in values for part in getattr(value, "chunks", [value])]
        self._memory()[self.start] = SimpleNamespace(chunks=parts)
        return other._move(self, dag.add_reduce, dag.add_recv_reduce_copy, **places)


def chunk(rank, buffer, index):
    return Ref(rank, *_current_program.collective.get_buffer_index(rank, buffer, index))


def XML():
    print(_current_program.generate_xml())


def Check():
    return _current_program.check()
