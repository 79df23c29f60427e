"""`check` and `equiv`: turns arguments into a command line, and the answer into results."""

import json
import os
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from . import binary
from .errors import ChunkproofError
from .results import Result, parse

Schedule = str | bytes | os.PathLike[str]


def _flags(options: Mapping[str, Any], folder: Path) -> list[str]:
    flags = []
    for name, value in options.items():
        if name == "format":
            raise TypeError("there is no format option: use Result.report or Result.json")
        if name == "spec" and isinstance(value, Mapping):
            (folder / "spec.json").write_text(json.dumps(dict(value)), encoding="utf-8")
            value = folder / "spec.json"
        flag = "--" + name.replace("_", "-")
        for item in value if isinstance(value, (list, tuple, set, frozenset)) else [value]:
            if item is True:
                flags.append(flag)
            elif item is not None and item is not False:
                flags.append(f"{flag}={os.fspath(item) if isinstance(item, os.PathLike) else item}")
    return flags


def _call(command: str, schedules: Sequence[Schedule], options: dict[str, Any]) -> list[Result]:
    program = options.pop("binary", None)
    with tempfile.TemporaryDirectory(prefix="chunkproof-") as name:
        folder = Path(name)
        paths = []
        labels = {}
        for number, schedule in enumerate(schedules):
            if isinstance(schedule, str) and (not schedule or "<" in schedule and not os.path.exists(schedule)):
                schedule = schedule.encode()
            if isinstance(schedule, bytes):
                path = folder / f"{number}.xml"
                path.write_bytes(schedule)
                labels[str(path)] = f"<xml {number}>" if len(schedules) > 1 else "<xml>"
                schedule = path
            elif not isinstance(schedule, (str, os.PathLike)):
                raise TypeError(f"expected a path or XML, not {type(schedule).__name__}; verify() takes programs")
            paths.append(os.fspath(schedule))
        answers = binary.run([command, "--format=json", *_flags(options, folder), "--", *paths], program)
    # The temporary files are gone, so their names would only mislead.
    text = json.dumps(answers)
    if name in text:
        for temporary, label in labels.items():
            text = text.replace(temporary, label)
    return [parse(answer) for answer in json.loads(text)]


def _only(results: list[Result]) -> Result:
    if len(results) != 1:
        raise ChunkproofError(f"expected one result and got {len(results)}; check_all() takes directories")
    return results[0]


def check(schedule: Schedule, **options: Any) -> Result:
    """Proves one schedule, given as a path or as XML.

    The options are those of `chunkproof check`, as in `max_bytes="1MiB"`, `strict=True` or `allow=["race"]`.
    `spec` may be a dictionary, and `binary` names the program to run.
    """
    return _only(_call("check", [schedule], options))


def check_all(schedules: Schedule | Iterable[Schedule], **options: Any) -> list[Result]:
    """Like `check`, for many schedules or directories in one process. The results keep their order."""
    if isinstance(schedules, (str, bytes, os.PathLike)):
        return _call("check", [schedules], options)
    listed = list(schedules)
    return _call("check", listed, options) if listed else []


def equiv(*stages: Schedule, **options: Any) -> Result:
    """Proves that each stage leaves the same outputs as the one before. The options are those of `check`."""
    if len(stages) < 2:
        raise TypeError("equiv() needs at least two stages")
    return _only(_call("equiv", stages, options))
