from collections import Counter
from types import SimpleNamespace

from .graph import Buffer


class AllReduce:
    name = "allreduce"

    def __init__(self, num_ranks, chunk_factor, inplace):
        self.num_ranks, self.chunks, self.inplace = num_ranks, chunk_factor, inplace

    def init_buffers(self):
        inputs = [[SimpleNamespace(origin_rank=rank, origin_index=index) for index in range(self.chunks)]
                  for rank in range(self.num_ranks)]
        return [{Buffer.input: own, Buffer.output: own if self.inplace else [None] * self.chunks} for own in inputs]

    def get_buffer_index(self, rank, buffer, index):
        return Buffer.input if self.inplace and buffer is Buffer.output else buffer, index

    def check(self, program):
        return all(Counter((part.origin_rank, part.origin_index) for part in getattr(total, "chunks", []))
                   == Counter((rank, index) for rank in range(self.num_ranks))
                   for buffers in program.buffers for index, total in enumerate(buffers[Buffer.output]))
