"""The fuzzer's MSCCLang programs. The tests that take `language` need msccl-tools or Azure's fork."""

import os
import subprocess
import sys
import types

import pytest

from chunkproof import PassError, verify_passes
from chunkproof.compiling import compile_copy
from chunkproof.fuzz.msccl.generator import generate
from chunkproof.fuzz.msccl.simplifying import simpler
from chunkproof.fuzz.msccl.trial import compilations, fixed_set_order, trace_if_valid
from chunkproof.fuzz.shrinker import shrink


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
    small = shrink(case, simpler, lambda candidate: needed <= set(candidate.moves))
    assert set(small.moves) == needed and small.instances == 1 and not small.dependence_nop


def test_sets_of_steps_get_an_order_that_does_not_follow_addresses(monkeypatch):
    class Op:
        pass

    def order(ops):
        with fixed_set_order():
            return [ops.index(op) for op in set(ops)]

    monkeypatch.setitem(sys.modules, "msccl.language", types.SimpleNamespace(Op=Op))
    assert order([Op() for _ in range(50)]) == order([Op() for _ in range(50)][::-1])
    assert Op.__hash__ is object.__hash__


def test_generated_programs_are_valid(language):
    for number in range(300):
        assert trace_if_valid(generate(2, number)), generate(2, number).source()


def test_a_program_always_compiles_alike(language):
    def compiled(number):
        return [stage.compiled.xml for stage in compilations(generate(3, number))]

    assert list(map(compiled, range(30))) == list(map(compiled, reversed(range(30))))[::-1]


def test_a_compiler_that_loops_is_stopped(language, monkeypatch):
    def loop(dag):
        while True:
            pass
    monkeypatch.setattr(language, "auto_assign_tbs", loop)
    assert compile_copy(generate(0, 0).trace(), seconds=0.05).crash.startswith("TimeoutError")


def test_the_fuzzer_writes_programs_that_fail_as_it_says(language, tmp_path):
    done = subprocess.run([sys.executable, "-m", "chunkproof.fuzz", "--programs=12", f"--output={tmp_path}"],
                          env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}, capture_output=True, text=True)
    assert done.returncode == 1 and "of 12 programs failed" in done.stdout, done.stderr
    sources = [path.read_text() for path in tmp_path.iterdir()]
    assert sources
    for source in sources:
        names = {}
        with fixed_set_order(), pytest.raises(PassError) as caught:
            exec(source, names)
            verify_passes(names["program"])
        assert source.startswith(f"# {caught.value.pass_name}: ")
