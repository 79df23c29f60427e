"""The pairs of file and certificate on which the certificate checker and the Coq checker are compared."""
import json
import subprocess
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import replace
from pathlib import Path
from random import Random

from forgeries import forgeries
from judges import ACCEPTED, BEYOND_THE_THEORY, SECONDS, Case, Pair, ask_checker, options_of
from schedule_file import Claim
from wrong_files import EDITS, edited, random_schedule

EMITTED = "as emitted"
RANDOM_SCHEDULES = 200
FORGERIES_OF_A_SIGNATURE = 3
# Larger files have no other faults, and take longer.
MOST_EVENTS_TO_EDIT = 200


def certify(program: Path, text: str, options: list[str], folder: Path) -> tuple[list[Case], int]:
    """The cases that `check` emits, if any, and the root that it picks."""
    file, certificate = folder / "pair.xml", folder / "pair.json"
    file.write_text(text)
    run = subprocess.run([program, "check", file, "--format", "json", "--emit-certificate", certificate, *options,
                          *BEYOND_THE_THEORY], stdout=subprocess.PIPE, timeout=SECONDS)
    if run.returncode not in (0, 1, 3):
        raise RuntimeError(f"check exited with {run.returncode} on\n{text}")
    root = json.loads(run.stdout)["results"][0].get("root") or 0
    return json.loads(certificate.read_text())["cases"] if run.returncode == 0 else [], root


def best_cases(program: Path, text: str, folder: Path) -> list[Case]:
    """As good as a wrong file's certificate can be, so that only its fault stands in the way."""
    allowed = [f"--allow={kind}" for kind in ("race", "read-before-write", "deadlock")]
    return certify(program, text, ["--engine", "graph", "--collective", "none", *allowed], folder)[0]


def emitted_pairs(program: Path, schedules: Path, folder: Path) -> Iterator[Pair]:
    for path in sorted(schedules.rglob("*.xml")):
        specification = path.with_suffix(".spec.json")
        claim = Claim(specification=specification) if specification.exists() else Claim()
        pair = Pair(EMITTED, path.read_text(), claim, [])
        cases, root = certify(program, pair.text, options_of(pair) if specification.exists() else [], folder)
        if not cases:
            raise RuntimeError(f"{path} is not proved")
        yield replace(pair, claim=replace(claim, root=root), cases=cases)


def edited_pairs(program: Path, pair: Pair, random: Random, folder: Path) -> Iterator[Pair]:
    for edit, times in EDITS.items():
        for _ in range(times):
            text = edited(pair.text, edit, random)
            cases = (best_cases(program, text, folder) if random.random() < 0.7 else []) or pair.cases
            yield Pair("file: " + edit.__name__.replace("_", " "), text, pair.claim, [random.choice(cases)])


def random_pairs(program: Path, random: Random, folder: Path) -> Iterator[Pair]:
    for _ in range(RANDOM_SCHEDULES):
        text = random_schedule(random)
        if cases := best_cases(program, text, folder):
            yield Pair("file: random", text, Claim(), cases)


def forged_pairs(right: list[Pair], random: Random) -> Iterator[Pair]:
    by_signature: dict[Hashable, list[tuple[str, Pair, Case, Case]]] = defaultdict(list)
    for pair in right:
        case = random.choice(pair.cases)
        for kind, signature, changes in forgeries(pair.text, case, random):
            by_signature[kind, signature].append((kind, pair, case, changes))
    for alike in by_signature.values():
        for kind, pair, case, changes in random.sample(alike, min(len(alike), FORGERIES_OF_A_SIGNATURE)):
            yield replace(pair, kind="certificate: " + kind, cases=[case | changes])


def all_pairs(program: Path, checker: Path, schedules: Path, seed: int, folder: Path) -> list[Pair]:
    random = Random(seed)
    emitted = list(emitted_pairs(program, schedules, folder))
    small = [pair for pair in emitted if len(pair.cases[0]["order"]) <= MOST_EVENTS_TO_EDIT]
    edits = [edit for pair in small for edit in edited_pairs(program, pair, random, folder)]
    randoms = list(random_pairs(program, random, folder))
    right = [pair for pair, answer in zip(randoms, ask_checker(checker, randoms)) if answer == ACCEPTED]
    return [*emitted, *edits, *randoms, *forged_pairs(small + right, random)]
