"""Finds the chunkproof binary and runs it."""

import json
import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .errors import BinaryNotFound, ChunkproofError

SCHEMA = 1
_PACKAGE = Path(__file__).resolve().parent


def find_binary(binary: str | os.PathLike[str] | None = None) -> str:
    """The first of: `binary`, $CHUNKPROOF, the copy installed with the package, the checkout's build, PATH."""
    for origin, named in (("binary=", binary), ("$CHUNKPROOF", os.environ.get("CHUNKPROOF"))):
        if named:
            # Falling back would silently run another version than the one asked for.
            found = shutil.which(os.fspath(named))
            if not found:
                raise BinaryNotFound(f"{origin} names {os.fspath(named)}, which is not an executable file")
            return found
    candidates = [str(_PACKAGE / "bin" / "chunkproof")]
    if (_PACKAGE.parent / "backend" / "chunkproof_backend.py").is_file():
        candidates.append(str(_PACKAGE.parents[1] / "build" / "chunkproof"))
    for candidate in (*candidates, "chunkproof"):
        if found := shutil.which(candidate):
            return found
    raise BinaryNotFound(
        "cannot find the chunkproof binary. Run `./dev build` in the checkout and then `pip install .` again, "
        "or set CHUNKPROOF to the binary's path, or put it on PATH")


def run(arguments: Sequence[str], binary: str | os.PathLike[str] | None = None) -> list[dict[str, Any]]:
    """The `results` of a call that asks for JSON."""
    program = find_binary(binary)
    try:
        done = subprocess.run([program, *arguments], stdin=subprocess.DEVNULL, capture_output=True,
                              encoding="utf-8", errors="replace")
    except OSError as error:
        raise ChunkproofError(f"cannot run {program}: {error}") from error
    try:
        answer = json.loads(done.stdout)
        schema, results = answer["schema"], answer["results"]
    except (ValueError, KeyError, TypeError):
        raise ChunkproofError(done.stderr.strip() or f"{program} gave no answer (status {done.returncode})") from None
    if schema != SCHEMA:
        raise ChunkproofError(f"{program} writes JSON schema {schema}, and this package reads schema {SCHEMA}")
    return list(results)
