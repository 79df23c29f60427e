"""What the experiment varies."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Algorithm:
    title: str
    stem: str  # Of both its program in schedules/programs and its family in schedules/families.


@dataclass(frozen=True)
class Variant:
    title: str
    fusion: bool
    instances: int


@dataclass(frozen=True)
class Case:
    algorithm: Algorithm
    ranks: int
    variant: Variant

    def __str__(self) -> str:
        return f"{self.algorithm.title}, {self.ranks} ranks, {self.variant.title}"


@dataclass(frozen=True)
class Machine:
    title: str
    one_node: str
    several_nodes: str

    def preset(self, ranks: int) -> str:
        return self.one_node if ranks <= RANKS_PER_NODE else self.several_nodes


RANKS_PER_NODE = 8
RANKS = (2, 4, 8, 16, 32)
MUTANTS = 50
ALGORITHMS = (Algorithm("Ring AllReduce", "ring_allreduce"), Algorithm("Direct AllToAll", "direct_alltoall"))
VARIANTS = (Variant("unfused", False, 1), Variant("fused", True, 1), Variant("replicated", True, 4))
MACHINES = (Machine("ideal", "ideal", "ideal"), Machine("A100", "a100", "a100-ib"))
SIZES = ("32 KiB", "64 MiB")
