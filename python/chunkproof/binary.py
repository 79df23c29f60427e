"""Finds the chunkproof binary and runs it."""

import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .errors import BinaryNotFound, ChunkproofError

SCHEMA = 1
_PACKAGE = Path(__file__).resolve().parent


def _own_binary() -> str:
    is_checkout = (_PACKAGE.parent / "backend" / "chunkproof_backend.py").is_file()
    return str(_PACKAGE.parents[1] / "build" / "chunkproof" if is_checkout else _PACKAGE / "bin" / "chunkproof")


def find_binary(binary: str | os.PathLike[str] | None = None) -> str:
    """The first of: `binary`, $CHUNKPROOF, the copy installed with the package or the checkout's build, PATH."""
    for origin, named in (("binary=", binary), ("$CHUNKPROOF", os.environ.get("CHUNKPROOF"))):
        if named:
            # Falling back would silently run another version than the one asked for.
            found = shutil.which(os.fspath(named))
            if not found:
                raise BinaryNotFound(f"{origin} names {os.fspath(named)}, which is not an executable file")
            return found
    if found := shutil.which(_own_binary()) or shutil.which("chunkproof"):
        return found
    raise BinaryNotFound("cannot find the chunkproof binary. Install the package with pip, run `./dev build` in the "
                         "checkout, set CHUNKPROOF to the binary's path, or put it on PATH")


def launch(program: str, arguments: Sequence[str]) -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run([program, *arguments], stdin=subprocess.DEVNULL, capture_output=True,
                              encoding="utf-8", errors="replace")
    except OSError as error:
        raise ChunkproofError(f"cannot run {program}: {error}") from error
    if done.returncode == 127 and "shared libraries" in done.stderr:
        raise ChunkproofError(f"{done.stderr.strip()}\nOn Debian or Ubuntu, run\n"
                              "  sudo apt-get install libz3-dev libpugixml-dev libfmt-dev\n"
                              "If this wheel was built on another release, install chunkproof from its source")
    return done


def run(arguments: Sequence[str], binary: str | os.PathLike[str] | None = None) -> list[dict[str, Any]]:
    """The `results` of a call that asks for JSON."""
    program = find_binary(binary)
    done = launch(program, arguments)
    try:
        answer = json.loads(done.stdout)
        schema, results = answer["schema"], answer["results"]
    except (ValueError, KeyError, TypeError):
        raise ChunkproofError(done.stderr.strip() or f"{program} gave no answer (status {done.returncode})") from None
    if schema != SCHEMA:
        raise ChunkproofError(f"{program} writes JSON schema {schema}, and this package reads schema {SCHEMA}")
    return list(results)


def main() -> int:
    """The `chunkproof` command that pip installs. It becomes the package's own binary, since PATH leads back here."""
    program = _own_binary()
    try:
        launch(program, ["--version"])
    except ChunkproofError as error:
        print(f"chunkproof: {error}", file=sys.stderr)
        return 127  # No verdict has this status.
    # Python ignores these, and the binary would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(program, ["chunkproof", *sys.argv[1:]])
