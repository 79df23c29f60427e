"""The measurements as plots."""

from collections.abc import Sequence

from . import svg
from .design import ALGORITHMS, MACHINES, SIZES, VARIANTS, Algorithm, Machine
from .measure import Measurement


def _chart(measurements: Sequence[Measurement], machine: Machine, size: str) -> svg.Chart:
    lines = [[each.costs[machine, size].speedup for each in measurements if each.case.variant == variant]
             for variant in VARIANTS]
    return svg.Chart(f"{machine.title}, {size}", lines)


def _speedups(measurements: Sequence[Measurement], algorithm: Algorithm) -> svg.Plot:
    own = [each for each in measurements if each.case.algorithm == algorithm]
    return svg.Plot(title=f"{algorithm.title}: simulated speedup over the reference (higher is faster)",
                    x_title="ranks",
                    xs=sorted({each.case.ranks for each in own}),
                    legend=[variant.title for variant in VARIANTS],
                    rows=[[_chart(own, machine, size) for size in SIZES] for machine in MACHINES])


def plots(measurements: Sequence[Measurement]) -> dict[str, str]:
    """By file name."""
    return {f"{algorithm.stem}.svg": svg.render(_speedups(measurements, algorithm)) for algorithm in ALGORITHMS}
