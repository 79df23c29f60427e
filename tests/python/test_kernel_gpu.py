"""The verdicts on kernels against a GPU of sm_90 or later.

CHUNKPROOF_RUNS sets how often each launch file runs, CHUNKPROOF_MUTANTS how many mutants there are, and CHUNKPROOF_SEED
picks other mutants and operands.
"""

import json
import os
import random
import re
import struct
import subprocess
import sys
from pathlib import Path

import instructions
import pytest
from cuda_driver import Driver

from chunkproof import check

ROOT = Path(__file__).resolve().parents[2]
RUNS = os.environ.get("CHUNKPROOF_RUNS", "20")
MUTANTS = int(os.environ.get("CHUNKPROOF_MUTANTS", 100))
SEED = os.environ.get("CHUNKPROOF_SEED", "0")
# Multicast needs several GPUs.
RIGHT = [path for path in sorted(ROOT.glob("schedules/kernels/*.json")) if "multicast(" not in path.read_text()]


def open_driver():
    try:
        driver = Driver()
    except OSError as error:
        pytest.skip(f"needs a GPU: {error}", allow_module_level=True)
    if driver.major_version < 9:
        pytest.skip("needs a GPU of sm_90 or later", allow_module_level=True)
    return driver


DRIVER = open_driver()


def on_gpu(path):
    done = subprocess.run([sys.executable, Path(__file__).with_name("on_gpu.py"), path, RUNS], capture_output=True,
                          text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def check_rows(folder, rows):
    (folder / "launch.json").write_text(json.dumps({
        "launch": 1, "ptx": "kernel.ptx", "ranks": 1, "collective": "none", "type": "i32", "calls": [1],
        "memory": {"rows": {"data": [f"u32:{word}" for [word] in struct.iter_unpack("I", rows)]},
                   "cells": {"bytes": 8 * instructions.ROWS}},
        "steps": [{"kernel": "compute", "grid": 1, "block": instructions.ROWS, "args": ["rows", "cells", 1]}]}))
    return check(folder / "launch.json")


@pytest.mark.parametrize("instruction", instructions.ON_INTEGERS + instructions.ON_FLOATS)
def test_the_interpreter_computes_what_the_gpu_does(instruction, tmp_path):
    ptx = instructions.kernel(instruction)
    (tmp_path / "kernel.ptx").write_text(ptx)
    blank = b"".join(struct.pack("4Q", *row) + bytes(8 * len(instructions.RESULTS))
                     for row in instructions.operands(random.Random(SEED), instruction))
    address, cells = DRIVER.upload(blank), DRIVER.allocate(8 * instructions.ROWS)
    DRIVER.launch(DRIVER.kernel(DRIVER.module(ptx), "compute"), [1], [instructions.ROWS],
                  [struct.pack("Q", address), struct.pack("Q", cells), bytes(4)])
    rows = DRIVER.read(address, len(blank))
    DRIVER.release()

    result = check_rows(tmp_path, rows)
    assert result.verdict == "proved", f"in {tmp_path}: {result.report}"
    # A trap on a value that is not followed is assumed not to fire, so some row must have been followed.
    assert rows == blank or "trap" in check_rows(tmp_path, blank).report


@pytest.mark.parametrize("path", RIGHT, ids=lambda path: path.stem)
def test_a_proved_kernel_runs_right(path):
    assert on_gpu(path) == "right"


@pytest.mark.parametrize("name, outcome", [("own_input_twice", "wrong"), ("oneshot_race", "wrong"),
                                           ("oneshot_deadlock", "hang")])
def test_a_wrong_kernel_fails(name, outcome):
    assert on_gpu(ROOT / f"mutants/kernels/{name}.json").startswith(outcome)


def mutant(rng, folder):
    """A shipped kernel in which one instruction is dropped, made twice, or swapped with the next."""
    path = rng.choice(RIGHT)
    launch = json.loads(path.read_text())
    lines = (path.parent / launch["ptx"]).read_text().splitlines()
    code = [at for at, line in enumerate(lines) if re.fullmatch(r"\s+[@a-z][^{}]*;", line) and ".param" not in line]
    # Slips of synchronisation count more, since those are what a proof could miss.
    weights = [10 if re.search(r"\b(bar|barrier|fence|membar|ld|st|atom|red)\.", lines[at]) else 1 for at in code[:-1]]
    [(one, other)] = rng.choices(list(zip(code, code[1:])), weights)
    first, second = lines[one], lines[other]
    lines[one], lines[other] = rng.choice([("", second), (first * 2, second), (second, first)])
    (folder / launch["ptx"]).write_text("\n".join(lines))
    (folder / path.name).write_text(json.dumps(launch))
    return folder / path.name


@pytest.mark.parametrize("number", range(MUTANTS))
def test_a_proved_mutant_runs_right(number, tmp_path):
    rng = random.Random(f"{SEED} {number}")
    path = next(path for path in (mutant(rng, tmp_path) for _ in range(100)) if check(path).verdict == "proved")
    assert on_gpu(path) == "right", path
