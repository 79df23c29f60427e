import json
from collections import Counter

from .channel import MemoryChannel, PortChannel
from .internal import globals as state
from .internal.gpu import Gpu
from .internal.types import Memory

WRITTEN = {"protocol": "Simple", "reuse_resources": False, "num_threads_per_block": 1024, "buffer_alignment": 16,
           "use_double_scratch_buffer": False, "min_message_size": 0, "max_message_size": 2**64 - 1}


class CollectiveProgram:
    def __init__(self, name, collective, num_ranks, instances=1, instr_fusion=True, auto_sync=True, **written):
        vars(self).update(WRITTEN | written, name=name, collective=collective, instances=instances,
                          instr_fusion=instr_fusion, auto_sync=auto_sync, loop=None, surplus=Counter())
        self.gpus = [Gpu(rank, collective.inputs, collective.outputs) for rank in range(num_ranks)]
        self.buffers = [{"i": Memory(rank, "i", collective.inputs), "o": Memory(rank, "o", collective.outputs)}
                        for rank in range(num_ranks)]

    def __enter__(self):
        state._current_program = self
        return self

    def __exit__(self, *error):
        state._current_program = None
        MemoryChannel._channel_counts.clear()
        PortChannel._channel_counts.clear()

    def add_operation(self, rank, tb, operation):
        (self.gpus[rank].block(tb).ops if self.loop is None else self.loop.setdefault((rank, tb), [])).append(operation)

    def validate_signal_wait_pairing(self):
        if any(self.surplus.values()):
            raise RuntimeError("signals and waits differ in number")

    def post_process_operations(self):
        self.validate_signal_wait_pairing()
        for gpu in self.gpus:
            if self.instr_fusion:
                gpu.optimize_operations()
            gpu.adding_data_sync()
            if self.auto_sync:
                gpu.resolve_data_dependency()
            gpu.replicate_instances(self.instances)

    def to_json(self):
        self.post_process_operations()
        return json.dumps({"name": self.name, "collective": self.collective.name, "inplace": self.collective.inplace,
                           "gpus": [gpu.to_dict() for gpu in self.gpus]} | {key: vars(self)[key] for key in WRITTEN})
