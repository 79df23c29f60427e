"""The compiler fuzzer, and the faults that the docs list."""

import os
import re
import subprocess
import sys

import pytest

from chunkproof import PassError, snapshot, verify_passes
from chunkproof.compiling import compile_copy
from chunkproof.fuzz.generator import generate
from chunkproof.fuzz.shrinker import shrink
from chunkproof.fuzz.trial import trace_if_valid


@pytest.fixture
def language():
    return pytest.importorskip("msccl.language", reason="msccl-tools cannot be imported")


def test_a_seed_fixes_the_programs():
    programs = [generate(5, number) for number in range(50)]
    assert programs == [generate(5, number) for number in range(50)]
    assert programs != [generate(6, number) for number in range(50)]
    assert len(set(programs)) > 40


def test_shrinking_keeps_only_what_matters():
    case = next(case for number in range(100) if len((case := generate(0, number)).moves) > 15)
    needed = {case.moves[3], case.moves[11]}
    small = shrink(case, lambda candidate: needed <= set(candidate.moves))
    assert set(small.moves) == needed and small.instances == 1 and not small.dependence_nop


def test_generated_programs_are_valid(language):
    for number in range(300):
        assert trace_if_valid(generate(2, number)), generate(2, number).source()


def test_a_compiler_that_loops_is_stopped(language, monkeypatch):
    def loop(dag):
        while True:
            pass
    monkeypatch.setattr(language, "auto_assign_tbs", loop)
    assert compile_copy(generate(0, 0).trace(), seconds=0.05).crash.startswith("TimeoutError")


def blamed(source):
    names = {}
    exec(source, names)
    with pytest.raises(PassError) as caught:
        verify_passes(snapshot.in_source_order(names["program"]))
    return caught.value


def test_the_fuzzer_writes_programs_that_fail_as_it_says(language, tmp_path):
    done = subprocess.run([sys.executable, "-m", "chunkproof.fuzz", "--programs=12", f"--output={tmp_path}"],
                          env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}, capture_output=True, text=True)
    assert done.returncode == 1 and "of 12 programs failed" in done.stdout, done.stderr
    sources = [path.read_text() for path in tmp_path.iterdir()]
    assert sources
    for source in sources:
        assert source.startswith(f"# {blamed(source).pass_name}: ")


def test_the_documented_faults_are_real(language, root):
    preamble, *programs = re.findall(r"```python\n(.*?)```", (root / "docs/compiler-faults.md").read_text(), re.DOTALL)
    assert programs
    for program in programs:
        error = blamed(preamble + program)
        assert program.startswith(f"# {error.pass_name}: {error.result.errors[0].kind}\n")
