"""Compiles each case, and has chunkproof check, cost and mutate it."""

import importlib
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import chunkproof
from chunkproof import compiling, snapshot

from . import ROOT, commands
from .design import ALGORITHMS, MACHINES, MUTANTS, SIZES, VARIANTS, Case, Machine
from .mutants import Fate, Mutant, try_mutant
from .verdicts import verdicts


@dataclass(frozen=True)
class Cost:
    seconds: float
    speedup: float  # The reference's time over this one.


@dataclass(frozen=True)
class Measurement:
    case: Case
    verdicts: dict[str, str]
    loads: bool  # On MSCCL, the runtime that the compiler writes for.
    figures: dict[str, Any]
    reference_figures: dict[str, Any]
    costs: dict[tuple[Machine, str], Cost]  # By machine and size.
    mutants: list[Mutant]

    def count(self, fate: Fate) -> int:
        return sum(mutant.fate is fate for mutant in self.mutants)


def _compile(case: Case) -> str:
    source = importlib.import_module(f"schedules.programs.{case.algorithm.stem}")
    program = source.build(case.ranks, instances=case.variant.instances)
    program.instr_fusion = case.variant.fusion
    compiled = compiling.compile_copy(snapshot.in_source_order(program))
    if compiled.xml is None:
        raise chunkproof.ChunkproofError(f"MSCCLang cannot compile {case}: {compiled.crash}")
    return compiled.xml


def _measure(case: Case, family: Path, folder: Path) -> Measurement:
    schedule, reference = folder / "compiled.xml", folder / "reference.xml"
    schedule.write_text(_compile(case), encoding="utf-8")
    commands.write(reference, "generate", family, f"--ranks={case.ranks}")
    costs = {}
    for machine in MACHINES:
        answer = commands.require("completed", "cost", schedule, f"--reference={reference}",
                                  f"--topology={machine.preset(case.ranks)}", f"--bytes={','.join(SIZES)}")
        for size, cost in zip(SIZES, answer["sizes"], strict=True):
            costs[machine, size] = Cost(cost["seconds"], cost["speedup"])
    return Measurement(
        case=case,
        verdicts=verdicts(chunkproof.check(schedule, jobs=1)),
        loads=all(error.kind != "runtime-limit" for error in chunkproof.check(schedule, runtime="msccl").errors),
        figures=answer["figures"],
        reference_figures=answer["reference"]["figures"],
        costs=costs,
        mutants=[try_mutant(schedule, seed) for seed in _seeds(case)])


def _seeds(case: Case) -> range:
    """A seed largely fixes the kind of edit, so each rank count has seeds of its own."""
    return range(case.ranks * MUTANTS, (case.ranks + 1) * MUTANTS)


def measure_all(rank_counts: Sequence[int]) -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory(prefix="chunkproof-") as folder:
        for algorithm in ALGORITHMS:
            family = ROOT / "schedules" / "families" / f"{algorithm.stem}.json"
            commands.require("proved", "prove", family, "--jobs=1")
            for ranks in rank_counts:
                for variant in VARIANTS:
                    yield _measure(Case(algorithm, ranks, variant), family, Path(folder))
