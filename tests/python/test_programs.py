"""The compiled files in schedules/ are what the commands in its README print."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

SCHEDULES = Path(__file__).resolve().parents[2] / "schedules"
ROWS = re.findall(r"^\| `(\S+\.xml)` \| `python3 (.+)` \|$", (SCHEDULES / "README.md").read_text(), re.MULTILINE)


def test_every_program_has_a_compiled_file() -> None:
    programs = {f"programs/{path.name}" for path in SCHEDULES.glob("programs/*.py")}
    assert {command.split()[0] for _, command in ROWS} == programs
    assert [file for file, _ in ROWS if not (SCHEDULES / file).is_file()] == []


@pytest.mark.parametrize(("file", "command"), ROWS, ids=[file for file, _ in ROWS])
def test_a_program_compiles_to_its_file(file: str, command: str) -> None:
    pytest.importorskip("msccl")
    program, *arguments = command.split()
    printed = subprocess.check_output([sys.executable, str(SCHEDULES / program), *arguments], text=True)
    assert printed == (SCHEDULES / file).read_text()
