"""The failures of one series of programs that are already known.

A failure is known by its program alone. A new fault most likely falls into an old group, and mending one fault moves
the programs that also have another into a new group.
"""

import json
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import ChunkproofError
from .campaign import Failures, Series
from .compilers import COMPILERS
from .files import write_whole

VERSION = 1
_FIELDS = {"compiler": str, "seed": int, "programs": int, "fingerprint": str, "failures": list}


class Baseline(NamedTuple):
    series: Series
    fingerprint: str
    failures: frozenset[int]  # The numbers of the programs.

    def require_covers(self, series: Series) -> None:
        if series._replace(programs=self.series.programs) != self.series or series.programs > self.series.programs:
            raise ChunkproofError(
                f"the baseline knows only the {self.series.programs} programs of seed {self.series.seed} for "
                f"{self.series.compiler}; leave out --compiler, --seed and --programs, or use --update-baseline")
        if self.series.fingerprint() != self.fingerprint:
            raise ChunkproofError("the baseline is for the programs of another version of chunkproof; record it again "
                                  "with --update-baseline, on a revision of the compiler that you accept")

    def new(self, failures: Failures) -> Failures:
        return {fault: fresh for fault, numbers in failures.items()
                if (fresh := sorted(set(numbers) - self.failures))}

    def mended(self, failures: Failures, programs: int) -> int:
        """How many of the programs that were tried no longer fail."""
        return sum(number < programs for number in self.failures.difference(*failures.values()))


def _fault_in(data: Any) -> str | None:
    if not isinstance(data, dict) or "fuzz_baseline" not in data:
        return 'it has no "fuzz_baseline", so the fuzzer did not write it'
    if data["fuzz_baseline"] != VERSION:
        return f"it has version {json.dumps(data['fuzz_baseline'])}, and this chunkproof reads version {VERSION}"
    for name, kind in _FIELDS.items():
        if type(data.get(name)) is not kind:
            return f'"{name}" is missing or of the wrong type'
    if data["compiler"] not in COMPILERS:
        return f'"compiler" is not one of {", ".join(COMPILERS)}'
    if data["programs"] < 1:
        return '"programs" is not positive'
    if any(type(number) is not int or not 0 <= number < data["programs"] for number in data["failures"]):
        return '"failures" is not a list of program numbers'
    return None


def read(path: Path) -> Baseline:
    try:
        data = json.loads(path.read_bytes())  # As bytes, which may start with a BOM.
        fault = _fault_in(data)
    except FileNotFoundError:
        fault = "there is no such file; --update-baseline makes it"
    except OSError as error:
        fault = error.strerror or str(error)
    except (ValueError, RecursionError) as error:
        fault = f"it is not JSON: {error}"
    if fault:
        raise ChunkproofError(f"cannot read the baseline {path}: {fault}")
    return Baseline(Series(data["compiler"], data["seed"], data["programs"]), data["fingerprint"],
                    frozenset(data["failures"]))


def write(path: Path, series: Series, failures: Failures) -> None:
    data = {"fuzz_baseline": VERSION, **series._asdict(), "fingerprint": series.fingerprint(),
            "failures": sorted(number for numbers in failures.values() for number in numbers)}
    write_whole(path, json.dumps(data, indent=1) + "\n")
