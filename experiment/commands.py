"""The subcommands that the Python package does not wrap."""

import subprocess
from pathlib import Path
from typing import Any

from chunkproof import ChunkproofError, binary


def ask(*arguments: object) -> dict[str, Any]:
    """The one result of a subcommand that gives a verdict."""
    (result,) = binary.run([*map(str, arguments), "--format=json"])
    return result


def require(verdict: str, *arguments: object) -> dict[str, Any]:
    """Like `ask`, where the experiment cannot go on after any other verdict."""
    result = ask(*arguments)
    if result["verdict"] != verdict:
        causes = [result.get("reason"), *(finding["message"] for finding in result["findings"])]
        raise ChunkproofError(f"`chunkproof {' '.join(map(str, arguments))}` answers {result['verdict']}: "
                              + "; ".join(filter(None, causes)))
    return result


def write(output: Path, *arguments: object) -> str:
    """Runs a subcommand that writes a schedule, and returns what it says of it."""
    command = [binary.find_binary(), *map(str, arguments), f"--output={output}"]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
    if done.returncode != 0:
        raise ChunkproofError(done.stderr.strip())
    return done.stdout
