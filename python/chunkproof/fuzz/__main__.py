"""Compiles random right programs, proves what comes out, groups the failures and shrinks examples of each."""

import argparse
import os
import sys
import textwrap
import time
from pathlib import Path
from typing import Any

from ..binary import find_binary
from ..errors import ChunkproofError
from . import baseline, campaign, compilers
from .campaign import Example, Failures, Series
from .files import write_whole

_LISTED = 8  # Program numbers for each group of new failures.


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a positive whole number")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m chunkproof.fuzz", description=__doc__,
        epilog="Exit status: 0 no failure, or none that is new; 1 failures; 2 the fuzzer could not run.")
    add = parser.add_argument
    add("--compiler", choices=compilers.COMPILERS, help="msccl-tools or a fork of it, or MSCCL++ (default: the first "
        "that can be imported)")
    add("--seed", type=int, help="the same seed makes the same programs (default 0)")
    add("--programs", type=_positive, help="how many to try (default 1000)")
    add("--jobs", "-j", type=_positive, default=os.cpu_count() or 1, help="default: one for each core")
    add("--engine", choices=("graph", "smt"), default="graph", help="as for check (default graph)")
    add("--examples", type=_positive, help="programs to shrink in each group (default: as many as seem to differ)")
    add("--no-shrink", action="store_true", help="only count the failures")
    add("--output", type=Path, metavar="DIR", help="also write each shrunk program there")
    add("--baseline", type=Path, metavar="FILE",
        help="run this file's programs, and fail only on those that it does not list")
    add("--update-baseline", action="store_true", help="write this run's failures to the baseline")
    return parser


def _series(arguments: argparse.Namespace, known: baseline.Baseline | None) -> Series:
    compiler, seed, programs = known.series if known else (None, 0, 1000)
    return Series(compilers.load(arguments.compiler or compiler), seed if arguments.seed is None else arguments.seed,
                  arguments.programs or programs)


def _search(series: Series, jobs: int, options: dict[str, Any]) -> Failures:
    # The times include those of the workers, and of the binaries that they ran, once they have ended.
    wall, processor = time.monotonic(), sum(os.times()[:4])
    failures = campaign.search(series, jobs, options)
    wall, processor = time.monotonic() - wall, sum(os.times()[:4]) - processor
    print(f"seed {series.seed}: {sum(map(len, failures.values()))} of {series.programs} programs failed, "
          f"in {len(failures)} groups")
    print(f"{compilers.COMPILERS[series.compiler].title}, {wall:.1f} s "
          f"({series.programs / wall:.0f} programs a second), {processor:.1f} s of processor time")
    for fault, numbers in failures.items():
        print(f"{len(numbers):6}  {fault}", flush=True)
    return failures


def _compare(known: baseline.Baseline, series: Series, failures: Failures) -> Failures:
    new = known.new(failures)
    print(f"not in the baseline: {sum(map(len, new.values())) or 'none'}")
    for fault, numbers in new.items():
        listed = ", ".join(map(str, numbers[:_LISTED])) + ", ..." * (len(numbers) > _LISTED)
        print(f"{len(numbers):6}  {fault} ({listed})", flush=True)
    if mended := known.mended(failures, series.programs):
        print(f"in the baseline, but now proved: {mended}; --update-baseline keeps them from failing again unseen")
    return new


def _script(series: Series, example: Example) -> str:
    compiler = compilers.COMPILERS[series.compiler]
    text = f"# {example.fault} (seed {series.seed}, program {example.number})\n"
    if ingredients := compiler.ingredients(example.case):
        text += f"# with: {', '.join(sorted(ingredients))}\n"
    return text + compiler.source(example.case)


def _save(series: Series, example: Example, folder: Path, ending: str = "") -> None:
    name = f"seed_{series.seed}_program_{example.number}{ending}"
    write_whole(folder / f"{name}.py", _script(series, example))
    if specification := compilers.COMPILERS[series.compiler].specification(example.case):
        write_whole(folder / f"{name}.spec.json", specification)


def _run(arguments: argparse.Namespace) -> bool:
    """Whether there are failures to report."""
    path, updating = arguments.baseline, arguments.update_baseline
    known = baseline.read(path) if path and (path.exists() or not updating) else None
    series = _series(arguments, known)
    options = {"binary": find_binary(), "engine": arguments.engine, "jobs": 1, "no_trials": True}
    if known and not updating:
        known.require_covers(series)
    if updating and not path.parent.is_dir():
        raise ChunkproofError(f"cannot write {path}: there is no folder {path.parent}")
    if arguments.output:
        arguments.output.mkdir(parents=True, exist_ok=True)

    failures = _search(series, arguments.jobs, options)
    if updating:
        baseline.write(path, series, failures)
        print(f"wrote {path}")
        return False
    if known:
        failures = _compare(known, series, failures)
    if not arguments.no_shrink:
        for example in campaign.examples(series, failures, arguments.examples, arguments.jobs, options):
            print("\n" + textwrap.indent(_script(series, example), "    "), end="", flush=True)
            if arguments.output:
                _save(series, example, arguments.output)
                if known:  # Shrinking can slip from the new fault to a known one of the same group.
                    _save(series, example._replace(case=series.case(example.number)), arguments.output, "_whole")
    return bool(failures)


def main(words: list[str] | None = None) -> int:
    parser = _parser()
    arguments = parser.parse_args(words)
    if arguments.update_baseline and not arguments.baseline:
        parser.error("--update-baseline needs --baseline FILE")
    try:
        return 1 if _run(arguments) else 0
    except (ChunkproofError, OSError) as error:
        print(error, file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
