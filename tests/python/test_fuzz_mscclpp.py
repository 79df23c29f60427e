"""The fuzzer's MSCCL++ programs, and how it names and shrinks their failures, against a stand-in for the DSL."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest

import literal_dsl
from chunkproof import check
from chunkproof.fuzz import campaign
from chunkproof.fuzz.mscclpp import trial
from chunkproof.fuzz.mscclpp.cases import VERBS, Case, Move, Place
from chunkproof.fuzz.mscclpp.generator import generate
from chunkproof.fuzz.mscclpp.meaning import outputs
from chunkproof.fuzz.mscclpp.simplifying import simpler
from chunkproof.fuzz.mscclpp.source import source

OPTIONS = {"jobs": 1}


def move(verb, *places, **fields):
    """By rank 0. A place is written as in "1i2": rank, buffer, offset."""
    *sources, target = (Place(int(rank), buffer, int(offset)) for rank, buffer, offset in places)
    return Move(verb, 0, tuple(sources), target, **fields)


def faults(*cases):
    return [fault and str(fault) for fault in trial.faults(cases, OPTIONS)]


def test_a_seed_fixes_the_programs():
    programs = [generate(5, number) for number in range(30)]
    assert programs == [generate(5, number) for number in range(30)] != [generate(6, number) for number in range(30)]


def test_a_right_compiler_fails_on_no_program(monkeypatch):
    literal_dsl.install(monkeypatch)
    cases = [generate(0, number) for number in range(80)]
    assert {move.verb for case in cases for move in case.moves} == set(VERBS)
    text = "".join(map(source, cases))
    assert [word for word in ("Semaphore", "barrier([0, 1])", "ThreadBlockGroup", "LoopIterationContext", "inplace",
                              "instances=3", "auto_sync=False", "instr_fusion=False") if word not in text] == []
    assert faults(*cases) == [None] * len(cases)


def test_nor_on_one_that_shrinking_tries(monkeypatch):
    literal_dsl.install(monkeypatch)
    cases = [small for number in range(6) for small in list(dict.fromkeys(simpler(generate(1, number))))[::3]]
    assert len(cases) > 15 and faults(*cases) == [None] * len(cases)


def test_outputs_are_what_the_moves_leave_in_turn():
    moves = (move("get", "1i0", "0s0"), move("reduce", "0s0", "0i1", "0s0"), move("put", "0s0", "1o2"))
    assert outputs(Case(2, moves)) == {Place(1, "o", 2): ((0, 1), (1, 0))}


@pytest.mark.parametrize("moves", [
    pytest.param([move("copy", "0s0", "0o0")], id="reads what is not written"),
    pytest.param([move("copy", "0i0", "0i1")], id="writes the input"),
    pytest.param([move("get", "1i0", "0o1")], id="gets at another offset"),
    pytest.param([move("copy", "0i0", "0o0", size=2), move("copy", "0o0", "0o1", size=2)], id="overlaps itself"),
    pytest.param([move("copy_packets", "0i0", "0p0")] * 2, id="writes a packet twice"),
    pytest.param([move("copy_packets", "0i0", "0p0"), move("copy", "0i0", "0s1")], id="mixes packets and data"),
    pytest.param([move("copy", "0i0", "0o0", size=2, pipelined=True)], id="outgrows its pipeline"),
])
def test_a_program_whose_failure_would_be_its_own_has_no_meaning(moves):
    plain = move("copy", "0i3", "0o3")
    assert outputs(Case(2, (plain,))) and not outputs(Case(2, (plain, *moves)))


@pytest.mark.parametrize("planted, expected", [
    ("fusion repeats an addend", "fusion: duplicated"),
    ("no syncs", "sync insertion: race"),
    ("offsets are not scaled", "replication: lost"),
    ("get crashes", "lowering: compiler-crash: KeyError in emit"),
    ("get loops", "lowering: compiler-hang"),
])
def test_a_failure_names_its_pass(monkeypatch, planted, expected):
    case = Case(2, (move("get", "1i0", "0s0", size=2), move("reduce", "0s1", "0i0", "0o1")), instances=2)
    literal_dsl.install(monkeypatch, planted)
    assert faults(case, replace(case, moves=(move("copy", "0i0", "0o0"),))) == [expected, None]


def test_two_causes_in_one_group_get_a_small_example_each(monkeypatch):
    literal_dsl.install(monkeypatch, "fusion repeats an addend", "fusion repeats a remote addend")
    series = campaign.Series("mscclpp", 0, 25)
    failures = campaign.search(series, 1, OPTIONS)
    [group] = [fault for fault in failures if str(fault) == "fusion: duplicated"]
    examples = list(campaign.examples(series, {group: failures[group]}, None, 1, OPTIONS))
    assert len(failures[group]) > 2
    verbs = sorted([move.verb for move in example.case.moves] for example in examples)
    assert verbs == [["reduce"], ["remote reduce"]]


def test_workers_take_an_unbuilt_checkout_and_write_scripts_that_fail_as_they_say(tmp_path):
    literal_dsl.write_checkout(tmp_path, "fusion repeats an addend")

    def python(*words):
        return subprocess.run([sys.executable, *words], capture_output=True, text=True,
                              env=os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])})

    done = python("-m", "chunkproof.fuzz", "--compiler=mscclpp", "--programs=10", "-j2", f"--output={tmp_path}/out")
    assert done.returncode == 1 and "of 10 programs failed" in done.stdout, done.stderr
    scripts = list(tmp_path.glob("out/*.py"))
    assert scripts
    (tmp_path / "extension.py").touch()
    for script in scripts:
        result = check(python(script).stdout.splitlines()[-1], spec=script.with_suffix(".spec.json"))
        assert script.read_text().startswith(f"# fusion: {result.errors[0].kind} (seed 0, ")
