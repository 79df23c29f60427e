from .internal import globals as state
from .internal.operations import Operation


class LoopIterationContext:
    def __init__(self, unit, num_chunks):
        self.context = {"unit_size": unit, "num_chunks": num_chunks}

    def __enter__(self):
        state._current_program.loop = {}

    def __exit__(self, *error):
        program = state._current_program
        bodies, program.loop = program.loop, None
        for (rank, tb), body in bodies.items():
            pipeline = Operation("pipeline", iter_context=self.context)
            pipeline.operations = body
            program.add_operation(rank, tb, pipeline)
