"""Compiles two collectives with MSCCLang, measures them, and rewrites the data and plots of docs/experiment.md."""

import argparse
import importlib
import sys
from pathlib import Path

from chunkproof import ChunkproofError

from . import ROOT, design, page
from .measure import Measurement, measure_all
from .mutants import Fate
from .plots import plots
from .tables import as_csv, mutants_table

_DOCS = ROOT / "docs"
_PAGE = Path("experiment.md")
_DATA = Path("experiment.csv")
_NEEDS_COMPILER = """The experiment needs MSCCLang, which cannot be imported: {error}
Clone https://github.com/microsoft/msccl-tools, check out 030a750 and install what its setup.py requires. Then:
  PYTHONPATH=path/to/msccl-tools python3 -m experiment
"""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python3 -m experiment", description=__doc__,
        epilog="Exit status: 0 all proved and all mutants explained, 1 not so, 2 the experiment could not run.")
    parser.add_argument("--ranks", type=int, nargs="+", choices=design.RANKS, default=design.RANKS,
                        help="the rank counts to run (default: all)")
    parser.add_argument("--output", type=Path, metavar="DIR", default=_DOCS,
                        help="where to write experiment.md, experiment.csv and images/ (default: docs)")
    return parser


def _is_clean(measurement: Measurement) -> bool:
    return set(measurement.verdicts.values()) == {"none"} and measurement.count(Fate.UNEXPLAINED) == 0


def main() -> int:
    parser = _parser()
    arguments = parser.parse_args()
    if set(arguments.ranks) != set(design.RANKS) and arguments.output.resolve() == _DOCS:
        parser.error("the page in docs describes the whole run, so a smaller one needs another --output")
    try:
        importlib.import_module("msccl.language")
    except ImportError as error:
        parser.exit(2, _NEEDS_COMPILER.format(error=error))
    measurements = []
    try:
        for measurement in measure_all(sorted(set(arguments.ranks))):
            print(f"{measurement.case}: {'ok' if _is_clean(measurement) else 'FAILED'}", flush=True)
            measurements.append(measurement)
        text = page.fill((_DOCS / _PAGE).read_text(encoding="utf-8"), {"mutants": mutants_table(measurements)})
        images = {Path("images", name): image for name, image in plots(measurements).items()}
        page.publish(arguments.output, images | {_PAGE: text, _DATA: as_csv(measurements)})
    except (ChunkproofError, OSError) as error:
        parser.exit(2, f"{error}\n")
    print(f"wrote {arguments.output / _PAGE}, {_DATA} and {len(images)} plots")
    return 0 if all(map(_is_clean, measurements)) else 1


if __name__ == "__main__":
    sys.exit(main())
