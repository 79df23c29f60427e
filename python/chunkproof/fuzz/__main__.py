"""Compiles random valid MSCCLang programs pass by pass, groups the failures and shrinks examples of each."""

import argparse
import importlib
import os
import sys
from pathlib import Path

from ..binary import find_binary
from ..errors import ChunkproofError
from .campaign import search, show


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a positive whole number")
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m chunkproof.fuzz", description=__doc__,
                                     epilog="Exit status: 0 no failure, 1 failures, 2 the fuzzer could not run.")
    parser.add_argument("--seed", type=int, default=0, help="the same seed makes the same programs (default 0)")
    parser.add_argument("--programs", type=_positive, default=1000, help="how many to try (default 1000)")
    parser.add_argument("--jobs", "-j", type=_positive, default=os.cpu_count() or 1, help="default: one for each core")
    parser.add_argument("--engine", choices=("graph", "smt"), default="graph", help="as for check (default graph)")
    parser.add_argument("--examples", type=_positive, default=1, help="programs to shrink in each group (default 1)")
    parser.add_argument("--no-shrink", action="store_true", help="only count the failures")
    parser.add_argument("--output", type=Path, metavar="DIR", help="also write each shrunk program there")
    arguments = parser.parse_args()
    try:
        importlib.import_module("msccl.language")
    except ImportError as error:
        parser.exit(2, f"the fuzzer needs msccl-tools, installed or on PYTHONPATH: {error}\n")
    try:
        options = {"binary": find_binary(), "engine": arguments.engine, "jobs": 1}
        if arguments.output:
            arguments.output.mkdir(parents=True, exist_ok=True)
        groups = search(arguments.seed, arguments.programs, arguments.jobs, options)
        if not arguments.no_shrink:
            show(arguments.seed, groups, arguments.examples, arguments.jobs, options, arguments.output)
    except (ChunkproofError, OSError) as error:
        parser.exit(2, f"{error}\n")
    return 1 if groups else 0


if __name__ == "__main__":
    sys.exit(main())
