"""The compiled files in schedules/ are equivalent to what the commands in its README print."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import chunkproof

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
    # The compiler walks sets in address order, so its text can differ from one run to the next.
    result = chunkproof.equiv(SCHEDULES / file, printed)
    assert result, result.report
    committed, fresh = (stage["figures"] for stage in result.json["stages"])
    for figure in ("chunks", "channels", "sent_per_byte"):
        assert fresh[figure] == committed[figure]
