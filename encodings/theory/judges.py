"""Asks the C++ checker and the Coq checker whether a certificate holds for a file."""
import json
import subprocess
from collections.abc import Iterator
from dataclasses import astuple, dataclass
from functools import cache
from pathlib import Path
from typing import Any

from schedule_file import Claim, read_task

Case = dict[str, Any]
"""One case of a certificate, as in its JSON."""

ACCEPTED, REFUSED = "accepted", "refused"
SECONDS = 600
# The theory is about one call, and knows neither other callers nor loaders.
BEYOND_THE_THEORY = [f"--allow={kind}" for kind in ("caller-contract", "input-overwritten", "loader-mismatch",
                                                    "runtime-limit")]


@dataclass(frozen=True)
class Pair:
    kind: str
    text: str
    claim: Claim
    cases: list[Case]


def options_of(pair: Pair) -> list[str]:
    if pair.claim.specification:
        return ["--spec", str(pair.claim.specification)]
    return ["--collective", "none"] if 'coll="custom"' in pair.text else ["--root", str(pair.claim.root)]


def recheck_command(program: Path, pair: Pair, folder: Path) -> list[str]:
    """Writes the pair's two files. The Coq checker takes the settings as given, so the options admit any."""
    file, certificate = folder / "pair.xml", folder / "pair.json"
    file.write_text(pair.text)
    certificate.write_text(json.dumps({"certificate": 1, "cases": pair.cases}))
    placement = ["--placement", pair.cases[0]["placement"]] if len(pair.cases) == 1 else []
    return [str(program), "recheck", str(file), str(certificate), "--slots", "unbounded", *BEYOND_THE_THEORY,
            *placement, *options_of(pair)]


def ask_program(program: Path, pair: Pair, folder: Path) -> str:
    run = subprocess.run(recheck_command(program, pair, folder), capture_output=True, text=True, timeout=SECONDS)
    if run.returncode == 0:
        return ACCEPTED
    if run.returncode == 2 and "the certificate does not hold for this file" in run.stdout + run.stderr:
        return REFUSED
    return f"exited with {run.returncode}: {run.stdout}{run.stderr}"


def words(value: object) -> Iterator[str]:
    """What main.ml reads: a list follows its length, and a tuple's parts just follow one another."""
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list):
        yield str(len(value))
    if isinstance(value, (list, tuple)):
        for part in value:
            yield from words(part)
    else:
        yield "none" if value is None else str(int(value) if isinstance(value, bool) else value)


def rows(numbers: list[int], width: int) -> list[tuple[int, ...]]:
    return [tuple(numbers[at:at + width]) for at in range(0, len(numbers), width)]


@cache
def task_text(text: str, claim: Claim, in_place: bool) -> str:
    return " ".join(words(astuple(read_task(text, claim, in_place))))


def case_text(pair: Pair, case: Case) -> str:
    task = task_text(pair.text, pair.claim, case["placement"] == "in-place")
    slots = case["fifos"].get("slots")
    fifos = None if slots is None else (slots, case["fifos"]["chunks_per_message"])
    links = [(event, None if link == -1 else link) for event, link in rows(case["links"], 2)]
    return " ".join(words(("case", task, fifos, case["order"], links, rows(case["chains"], 3))))


def ask_checker(checker: Path, pairs: list[Pair]) -> list[str]:
    cases = "\n".join(case_text(pair, case) for pair in pairs for case in pair.cases)
    run = subprocess.run([checker], input=cases, stdout=subprocess.PIPE, text=True, check=True, timeout=SECONDS)
    answers = iter(run.stdout.split())
    return [ACCEPTED if {next(answers) for _ in pair.cases} == {ACCEPTED} else REFUSED for pair in pairs]
