"""The measurements as Markdown."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import product

from .design import ALGORITHMS, MACHINES, SIZES
from .measure import Cost, Measurement
from .mutants import Fate
from .verdicts import PROPERTIES

_FIGURES = {"steps": "Steps", "blocks": "Blocks", "channels": "Channels", "dependencies": "Waits",
            "longest_chain": "Longest chain", "sent_per_byte": "Bytes moved per byte"}


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (header, *rows)]
    lines.insert(1, "|" + "---|" * len(header))
    return "\n".join(lines)


def _by_case(measurements: Sequence[Measurement], header: Sequence[str],
             cells: Callable[[Measurement], Sequence[object]]) -> str:
    """A table for each algorithm, with a row for each of its schedules."""
    parts = []
    for algorithm in ALGORITHMS:
        rows = ([each.case.ranks, each.case.variant.title, *cells(each)]
                for each in measurements if each.case.algorithm == algorithm)
        parts += [f"**{algorithm.title}**", _table(["Ranks", "Variant", *header], rows)]
    return "\n\n".join(parts)


def _verdicts(measurements: Sequence[Measurement]) -> str:
    header = [*PROPERTIES.values(), "MSCCL loads it", "Mutants caught", "Equivalent", "Unexplained"]
    return _by_case(measurements, header, lambda each: [
        *each.verdicts.values(), "yes" if each.loads else "**no**",
        f"{each.count(Fate.CAUGHT)} of {len(each.mutants)}", each.count(Fate.EQUIVALENT), each.count(Fate.UNEXPLAINED)])


def _figures(measurements: Sequence[Measurement]) -> str:
    return _by_case(measurements, list(_FIGURES.values()), lambda each: [
        f"{each.figures[name]:,} ({each.reference_figures[name]:,})" for name in _FIGURES])


def _cost(cost: Cost) -> str:
    return f"{cost.seconds * 1e6:,.1f} ({cost.speedup:.2f}x)"


def _costs(measurements: Sequence[Measurement]) -> str:
    columns = list(product(MACHINES, SIZES))
    return _by_case(measurements, [f"{machine.title}, {size}" for machine, size in columns],
                    lambda each: [_cost(each.costs[column]) for column in columns])


def _mutants(measurements: Sequence[Measurement]) -> str:
    mutants = [mutant for each in measurements for mutant in each.mutants]
    groups = {edit: [mutant for mutant in mutants if mutant.edit == edit]
              for edit in sorted({mutant.edit for mutant in mutants})}
    rows = []
    for edit, group in (groups | {"**all**": mutants}).items():
        fates = Counter(mutant.fate for mutant in group)
        errors = Counter(mutant.first_error for mutant in group if mutant.first_error)
        rows.append([edit, *(f"{fates[fate]:,}" for fate in Fate),
                     ", ".join(f"`{kind}` {count}" for kind, count in errors.most_common())])
    table = _table(["Edit", *(fate.value.capitalize() for fate in Fate), "First error of those caught"], rows)
    unexplained = [f"- Unexplained: {each.case}, seed {mutant.seed}: {mutant.description}"
                   for each in measurements for mutant in each.mutants if mutant.fate is Fate.UNEXPLAINED]
    return "\n\n".join([table, *unexplained])


def tables(measurements: Sequence[Measurement]) -> dict[str, str]:
    """By the name of their markers in the page."""
    return {"verdicts": _verdicts(measurements), "mutants": _mutants(measurements),
            "figures": _figures(measurements), "costs": _costs(measurements)}
