"""The faults that docs/compiler-faults.md lists, against the real compilers where they are present."""

import re
from pathlib import Path

import pytest

from chunkproof import ChunkproofError, PassError, VerificationError, verify_passes
from chunkproof.fuzz import compilers
from chunkproof.fuzz.msccl.trial import fixed_set_order

PAGE = (Path(__file__).resolve().parents[2] / "docs/compiler-faults.md").read_text(encoding="utf-8")


def examples(heading):
    """A section's preamble, and its programs by title."""
    section = PAGE.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    preamble = re.search(r"```python\n(.*?)```", section, re.DOTALL)[1]
    return preamble, dict(re.findall(r"^#### ([^\n]*)\n\n```\w+\n(.*?)```", section, re.DOTALL | re.MULTILINE))


def need(compiler):
    try:
        compilers.load(compiler)
    except ChunkproofError:
        pytest.skip(f"{compilers.COMPILERS[compiler].title} cannot be imported")


def without(sign, diff):
    return "".join(line[1:] for line in diff.splitlines(keepends=True) if not line.startswith(sign))


def test_every_fault_has_a_program():
    assert [*examples("MSCCL++")[1], *examples("msccl-tools")[1]] == re.findall(r"^#### (.*)", PAGE, re.MULTILINE)


def test_the_faults_of_mscclpp_are_real_and_their_workarounds_proved():
    need("mscclpp")
    preamble, programs = examples("MSCCL++")
    for title, diff in programs.items():
        with pytest.raises(VerificationError) as caught:
            exec(preamble + without("+", diff), {})
        assert diff.startswith(f" # {caught.value.result.errors[0].kind}\n"), f"{title}: {caught.value}"
        exec(preamble + without("-", diff), {})


def test_the_faults_of_msccl_tools_are_real():
    need("msccl")
    preamble, programs = examples("msccl-tools")
    for title, program in programs.items():
        names = {}
        with fixed_set_order(), pytest.raises(PassError) as caught:
            exec(preamble + program, names)
            verify_passes(names["program"])
        assert program.startswith(f"# {caught.value.pass_name}: {caught.value.result.errors[0].kind}\n"), title
