"""The measurements as a CSV file, and the fates of the mutants as Markdown."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import product

from .design import MACHINES, SIZES
from .measure import Measurement
from .mutants import Fate
from .verdicts import PROPERTIES

_FIGURES = {"steps": "Steps", "blocks": "Blocks", "channels": "Channels", "dependencies": "Waits",
            "longest_chain": "Longest chain", "sent_per_byte": "Bytes moved per byte"}


def _row(each: Measurement) -> dict[str, object]:
    row: dict[str, object] = {"Algorithm": each.case.algorithm.title, "Ranks": each.case.ranks,
                              "Variant": each.case.variant.title}
    row |= {PROPERTIES[kind]: verdict for kind, verdict in each.verdicts.items()}
    row["MSCCL loads it"] = "yes" if each.loads else "no"
    row |= {f"Mutants {fate.value}": each.count(fate) for fate in Fate}
    for name, title in _FIGURES.items():
        row |= {title: each.figures[name], f"{title} of the reference": each.reference_figures[name]}
    for machine, size in product(MACHINES, SIZES):
        cost = each.costs[machine, size]
        row |= {f"Microseconds on {machine.title} at {size}": f"{cost.seconds * 1e6:.1f}",
                f"Speedup on {machine.title} at {size}": f"{cost.speedup:.2f}"}
    return row


def as_csv(measurements: Sequence[Measurement]) -> str:
    """A row for each schedule."""
    rows = [_row(each) for each in measurements]
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (header, *rows)]
    lines.insert(1, "|" + "---|" * len(header))
    return "\n".join(lines)


def mutants_table(measurements: Sequence[Measurement]) -> str:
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
