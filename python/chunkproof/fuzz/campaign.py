"""Spreads the search and the shrinking over processes, and prints what they find."""

import functools
import os
import sys
import textwrap
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from ..errors import ChunkproofError
from .cases import Case
from .generator import generate
from .shrinker import shrink
from .trial import Fault, faults, trace_if_valid

BATCH = 50  # Programs for each process of the binary.


def _run_batch(seed: int, options: dict[str, Any], numbers: range) -> list[Fault | None]:
    programs = [trace_if_valid(generate(seed, number)) for number in numbers]
    if None in programs:
        raise ChunkproofError(f"MSCCLang refuses program {numbers[programs.index(None)]} of seed {seed}")
    return faults(programs, options)


def _shrink(options: dict[str, Any], fault: Fault, case: Case) -> Case:
    def still_fails(candidate: Case) -> bool:
        program = trace_if_valid(candidate)
        return program is not None and faults([program], options) == [fault]
    return shrink(case, still_fails)


def _processor_seconds() -> float:
    """Counts the workers, and the binaries that they ran, once the workers have ended."""
    return sum(os.times()[:4])


def search(seed: int, programs: int, jobs: int, options: dict[str, Any]) -> dict[Fault, list[int]]:
    groups = defaultdict(list)
    batches = [range(start, min(start + BATCH, programs)) for start in range(0, programs, BATCH)]
    wall, processor = time.monotonic(), _processor_seconds()
    with ProcessPoolExecutor(jobs) as pool:
        for numbers, found in zip(batches, pool.map(functools.partial(_run_batch, seed, options), batches)):
            for number, fault in zip(numbers, found):
                if fault:
                    groups[fault].append(number)
            if sys.stderr.isatty():
                print(f"{numbers.stop} of {programs}", end="\r", file=sys.stderr)
    wall, processor = time.monotonic() - wall, _processor_seconds() - processor
    print(f"seed {seed}: {sum(map(len, groups.values()))} of {programs} programs failed, in {len(groups)} groups")
    print(f"{wall:.1f} s ({programs / wall:.0f} programs a second), {processor:.1f} s of processor time")
    groups_in_order = dict(sorted(groups.items()))
    for fault, members in groups_in_order.items():
        print(f"{len(members):6}  {fault.pass_name}: {fault.kind}", flush=True)
    return groups_in_order


def show(seed: int, groups: dict[Fault, list[int]], examples: int, jobs: int, options: dict[str, Any],
         output: Path | None) -> None:
    """Shrinks the shortest programs of each group. One group can hold faults of several causes."""
    chosen = [(fault, number) for fault, numbers in groups.items()
              for number in sorted(numbers, key=lambda number: len(generate(seed, number).moves))[:examples]]
    with ProcessPoolExecutor(jobs) as pool:
        cases = pool.map(functools.partial(_shrink, options), [fault for fault, _ in chosen],
                         [generate(seed, number) for _, number in chosen])
        for (fault, number), case in zip(chosen, cases):
            text = f"# {fault.pass_name}: {fault.kind} (seed {seed}, program {number})\n{case.source()}"
            print("\n" + textwrap.indent(text, "    "), end="", flush=True)
            if output:
                (output / f"seed_{seed}_program_{number}.py").write_text(text, encoding="utf-8")
