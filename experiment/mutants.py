"""Edits a schedule at random, and accounts for every mutant."""

import json
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

import chunkproof

from . import commands

INTERPRETER_RUNS = 5


class Fate(Enum):
    CAUGHT = "caught"
    EQUIVALENT = "equivalent"
    UNEXPLAINED = "unexplained"


@dataclass(frozen=True)
class Mutant:
    seed: int
    edit: str
    description: str
    fate: Fate
    first_error: str | None


def _runs_well(schedule: Path) -> bool:
    return all(commands.ask("simulate", schedule, f"--seed={seed}")["verdict"] == "completed"
               for seed in range(INTERPRETER_RUNS))


def judge(original: Path, mutant: Path) -> tuple[Fate, str | None]:
    """The mutant's fate and, if it is caught, the kind of its first error."""
    result = chunkproof.check(mutant, jobs=1)
    if result.verdict == "violated":
        return Fate.CAUGHT, result.errors[0].kind
    # `equiv` shares its analyses with `check`, so the interpreter gives a second opinion.
    if result and chunkproof.equiv(original, mutant, jobs=1) and _runs_well(mutant):
        return Fate.EQUIVALENT, None
    return Fate.UNEXPLAINED, None


def try_mutant(original: Path, seed: int) -> Mutant:
    mutant = original.with_name("mutant.xml")
    edit = json.loads(commands.write(mutant, "mutate", original, f"--seed={seed}", "--format=json"))["edit"]
    return Mutant(seed, edit["kind"], edit["description"], *judge(original, mutant))
