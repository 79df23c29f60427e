from types import SimpleNamespace


class Operation:
    """`fields` are those of the plan."""

    def __init__(self, name, **fields):
        self.name, self.fields = SimpleNamespace(value=name), fields

    def __add__(self, other):
        if not self.name.value == other.name.value == "put":
            return None
        return Operation("put", **{key: value + other.fields[key] if isinstance(value, list) else value
                                   for key, value in self.fields.items()})

    def to_dict(self):
        inner = {"ops": [op.to_dict() for op in self.operations]} if hasattr(self, "operations") else {}
        return {"name": self.name.value, **self.fields, **inner}


class SyncOperation(Operation):
    def __init__(self):
        super().__init__("nop")


class BarrierOperation(Operation):
    __current_barriers: list = []  # Never reset, as in the real one.

    def __init__(self, blocks):
        if blocks not in self.__current_barriers:
            self.__current_barriers.append(blocks)
        super().__init__("barrier", barrier_id=self.__current_barriers.index(blocks), num_threadblocks=len(blocks))
