"""The fuzzer as a compiler's gate, against a stand-in for the MSCCL++ DSL."""

import json

import pytest

import literal_dsl
from chunkproof.fuzz.__main__ import main

OLD, NEW = "fusion repeats an addend", "fusion repeats a remote addend"  # Both fall into one group.
PROGRAMS = 16


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    path = tmp_path_factory.mktemp("recorded") / "fuzz.json"
    with pytest.MonkeyPatch.context() as monkeypatch:
        literal_dsl.install(monkeypatch, OLD)
        assert main(["--compiler=mscclpp", f"--programs={PROGRAMS}", "-j1", f"--baseline={path}",
                     "--update-baseline"]) == 0
    return path.read_text()


@pytest.fixture
def path(tmp_path, recorded):
    (tmp_path / "fuzz.json").write_text(recorded)
    return tmp_path / "fuzz.json"


@pytest.fixture
def gate(monkeypatch, capsys, path):
    def run(*words, faults=(OLD,)):
        literal_dsl.install(monkeypatch, *faults)
        capsys.readouterr()
        return main(["-j1", f"--baseline={path}", *words]), "".join(capsys.readouterr())
    return run


def test_known_faults_pass(gate, recorded):
    known = json.loads(recorded)
    assert known["fuzz_baseline"] == 1 and known["failures"]
    status, printed = gate()
    assert status == 0 and f"{len(known['failures'])} of {PROGRAMS} programs failed" in printed
    assert "not in the baseline: none" in printed and "now proved" not in printed


def test_a_new_fault_in_an_old_group_fails_and_is_the_one_shown(gate, path, recorded):
    status, printed = gate(f"--output={path.parent}", faults=(OLD, NEW))
    assert status == 1 and "# with: remote reduce\n" in printed and "# with: reduce\n" not in printed
    assert path.read_text() == recorded
    [small, whole] = sorted(path.parent.glob("*.py"))
    assert whole.name == f"{small.stem}_whole.py" and len(whole.read_text()) > len(small.read_text())


def test_a_known_failure_may_change_its_group(gate, path):
    assert gate("--update-baseline", faults=(OLD, "offsets are not scaled"))[0] == 0
    assert gate("--no-shrink", faults=("offsets are not scaled",))[0] == 0


def test_a_mended_fault_is_new_again_after_an_update(gate):
    status, printed = gate(faults=())
    assert status == 0 and "now proved" in printed
    assert gate("--update-baseline", faults=())[0] == 0
    assert gate("--no-shrink")[0] == 1


def test_fewer_programs_may_be_run(gate):
    status, printed = gate("--programs=2")
    assert status == 0 and "of 2 programs" in printed and "now proved" not in printed


@pytest.mark.parametrize("word", ["--seed=1", f"--programs={PROGRAMS + 1}"])
def test_other_programs_are_refused(gate, word):
    status, printed = gate(word)
    assert status == 2 and f"knows only the {PROGRAMS} programs of seed 0" in printed


@pytest.mark.parametrize("change, reason", [
    ({"fuzz_baseline": 2}, "it has version 2"),
    ({"fingerprint": "0"}, "another version of chunkproof"),
    ({"compiler": "nccl"}, '"compiler" is not one of'),
    ({"seed": "0"}, '"seed" is missing or of the wrong type'),
    ({"programs": 0}, '"programs" is not positive'),
    ({"failures": [PROGRAMS]}, "not a list of program numbers"),
])
def test_a_baseline_that_does_not_fit_is_refused(gate, path, recorded, change, reason):
    path.write_text(json.dumps(json.loads(recorded) | change))
    status, printed = gate()
    assert status == 2 and reason in printed


@pytest.mark.parametrize("text, reason", [("", "not JSON"), ('{"baseline": 1}', "the fuzzer did not write it")])
def test_another_file_is_not_overwritten(gate, path, text, reason):
    path.write_text(text)
    status, printed = gate("--update-baseline")
    assert status == 2 and reason in printed and path.read_text() == text


def test_a_missing_baseline_is_not_an_empty_one(gate, path):
    path.unlink()
    status, printed = gate()
    assert status == 2 and "--update-baseline makes it" in printed
