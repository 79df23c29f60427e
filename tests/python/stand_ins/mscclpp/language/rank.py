from .internal import globals as state
from .internal.operations import BarrierOperation, Operation, SyncOperation
from .internal.types import Memory


def move(name, rank, tb, sources, target, **fields):
    program = state._current_program
    operand = program.gpus[rank].operand
    program.add_operation(rank, tb, Operation(name, src_buff=list(map(operand, sources)), dst_buff=[operand(target)],
                                              **fields))


def Buffer(rank, size):
    state._current_program.gpus[rank].scratch_chunks = size
    return Memory(rank, "s", size)


class Rank:
    def __init__(self, rank):
        self.rank = rank

    def get_input_buffer(self):
        return state._current_program.buffers[self.rank]["i"]

    def get_output_buffer(self):
        return state._current_program.buffers[self.rank]["o"]

    def copy(self, target, source, tb):
        move("copy", self.rank, tb, [source], target)

    def copy_packets(self, target, source, tb):
        move("cpkt", self.rank, tb, [source], target)

    def unpack_packets(self, target, source, tb):
        move("upkt", self.rank, tb, [source], target)

    def barrier(self, blocks):
        barrier = BarrierOperation(blocks) if len(blocks) > 1 else SyncOperation()
        for tb in blocks:
            state._current_program.add_operation(self.rank, tb, barrier)
