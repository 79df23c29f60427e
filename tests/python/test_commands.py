"""check and equiv on the committed XML. None of this needs msccl-tools."""

import dataclasses
import json
import pickle
import subprocess
import sys

import pytest

import chunkproof
from chunkproof import BinaryNotFound, ChunkproofError, Coverage, Needs, check, check_all, equiv
from chunkproof.results import parse


@pytest.fixture
def ring(root):
    return root / "schedules/ring_allreduce_4.xml"


def test_a_path_text_and_bytes_are_all_schedules(ring):
    for schedule in (ring, str(ring), ring.read_text(), ring.read_bytes()):
        result = check(schedule)
        assert result and (result.verdict, result.collective, result.ranks) == ("proved", "allreduce", 4)
    assert result.file == "<xml>" and "assuming:" in result.report


def test_a_violation_is_false_and_explains_itself(root):
    result = check(root / "mutants/lost.xml")
    assert not result and result.verdict == "violated"
    [finding] = result.errors
    assert finding.kind == "lost" and finding.steps[-1].first_wrong
    assert finding.message in repr(result) and finding.advice in result.report
    assert result.json["findings"][0]["trace"]


def test_results_are_frozen_values(root):
    result = check(root / "mutants/race.xml")
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.verdict = "proved"
    error = pickle.loads(pickle.dumps(chunkproof.PassError("report", result, "fusion")))
    assert (str(error), error.pass_name, error.result) == ("report", "fusion", result)
    assert hash(error.result) == hash(result)


@pytest.mark.parametrize("schedule", ["no_such_file.xml", "--strict", "<algo", "", b"\xff"])
def test_an_unreadable_schedule_is_invalid(schedule):
    result = check(schedule)
    assert not result and result.verdict == "invalid" and result.reason in result.report


def test_unknown_is_false_until_a_specification_is_given(root):
    schedule, spec = root / "schedules/custom/alltonext.xml", root / "schedules/custom/alltonext.spec.json"
    result = check(schedule)
    assert not result and result.verdict == "unknown"
    assert check(schedule, spec=spec)
    assert check(schedule, spec=json.loads(spec.read_text()))


def test_options_reach_the_binary(root, ring):
    assert check(ring, engine="graph", max_bytes="1MiB", strict=False, timeout=None).engine == "graph"
    assert not check(ring, collective="allgather")
    assert check(root / "mutants/rank_dependent_sum.xml", strict=True, allow=["race", "rank-dependent-sum"])
    assert not check(root / "mutants/rank_dependent_sum.xml", strict=True)
    with pytest.raises(ChunkproofError, match="--no-such-option"):
        check(ring, no_such_option=1)


@pytest.mark.parametrize("off", [False, None, []])
def test_a_misspelt_option_is_refused_even_when_it_is_off(ring, off):
    for call in (check, check_all, lambda schedule, **options: equiv(schedule, schedule, **options)):
        with pytest.raises(ChunkproofError, match="no option stricct .*did you mean strict"):
            call(ring, stricct=off)
        assert call(ring, strict=off, jobs=off)


def test_a_proof_says_what_it_covers_and_needs(root):
    schedule = root / "schedules/multiring_allreduce_4_c2.xml"
    result = check(schedule, resident_blocks=2)
    steps = {"multiple_of": 4, "multiple_of_unit": "elements"}
    assert (result.covers, result.needs) == (Coverage(0, 2**27 - 1, **steps), Needs(blocks=2, channels=2))
    assert "calls of 0 to 134,217,727 bytes" in result.report and "resident blocks 2" in result.report
    assert check(schedule, max_bytes=0).covers == Coverage(0, None, **steps)
    crowded = check(schedule, resident_blocks=1)
    assert [error.kind for error in crowded.errors] == ["runtime-limit"]
    assert (crowded.covers, crowded.needs) == (None, None)


def test_a_hazard_names_its_option_as_a_keyword(root):
    result = check(root / "schedules/plans/packet_allreduce_2.json")
    assert not result and result.proved_with == ("--assume eager",) and result.errors[0].lifted_by == "--assume eager"
    assert 'proved with assume="eager"' in result.report and '(lifted by assume="eager")' in result.report


def test_each_assumption_and_the_node_size_reach_the_binary(ring):
    assert check(ring, assume=["same-size", "even-sizes"], ranks_per_node=4)
    for assume in (["same-size", "odd-sizes"], ["odd-sizes", "same-size"], "odd-sizes"):
        with pytest.raises(ChunkproofError, match="odd-sizes"):
            check(ring, assume=assume)
    with pytest.raises(ChunkproofError, match="--ranks-per-node"):
        check(ring, ranks_per_node=0)


def test_the_fields_that_only_plans_have_are_read():
    covers = {"min_bytes": 8, "max_bytes": None, "calls": "any", "rounds": 4, "sizes": "same"}
    finding = {"kind": "caller-contract", "severity": "warning", "message": "", "call_chunk_bytes": [16, 32]}
    result = parse({"file": "plan", "verdict": "proved", "covers": covers, "findings": [finding]})
    assert result.covers == Coverage(8, None, calls="any", rounds=4, sizes="same")
    assert result.findings[0].call_chunk_bytes == (16, 32)


def test_check_all_keeps_the_order(root, ring):
    assert [bool(result) for result in check_all([ring, root / "mutants/race.xml", ring.read_text()])] == \
        [True, False, True]
    assert check_all([]) == []
    with pytest.raises(ChunkproofError, match="check_all"):
        check(root / "schedules/custom")


def test_every_mutant_has_a_report(root):
    for result in check_all(root / "mutants", engine="graph", no_trials=True):
        assert all(finding.message.split(" (lifted by")[0] in result.report for finding in result.findings)


def test_equiv_proves_equal_stages(ring):
    result = equiv(ring, ring.read_text())
    assert result and result.outputs_compared and result.first_bad_stage is None
    assert [stage.status for stage in result.stages] == ["base", "equal"]
    assert result.stages[1].figures.steps == 28 and "steps 28" in result.report


def test_equiv_names_the_first_bad_stage(ring):
    result = equiv(ring, ring, ring.read_text().replace('type="rrs"', 'type="rcs"', 1))
    assert not result and (result.first_bad_stage, result.file) == (2, "<xml 2>") and result.errors
    with pytest.raises(TypeError, match="two stages"):
        equiv(ring)


def test_a_named_binary_is_never_replaced_by_another(ring, monkeypatch, tmp_path):
    working = chunkproof.find_binary()
    with pytest.raises(BinaryNotFound, match="binary="):
        check(ring, binary=tmp_path / "absent")
    monkeypatch.setenv("CHUNKPROOF", str(tmp_path / "absent"))
    with pytest.raises(BinaryNotFound, match="CHUNKPROOF"):
        check(ring)
    assert check(ring, binary=working)


@pytest.mark.parametrize("script, message", [("exit 9", "status 9"),
                                             ("""echo '{"schema": 2, "results": []}'""", "schema 2")])
def test_a_binary_that_does_not_answer_is_an_error(ring, tmp_path, script, message):
    other = tmp_path / "other"
    other.write_text(f"#!/bin/sh\n{script}\n")
    other.chmod(0o755)
    with pytest.raises(ChunkproofError, match=message):
        check(ring, binary=other)


def test_importing_the_package_does_not_import_a_compiler(root):
    code = "import sys, chunkproof; assert not {'msccl', 'mscclpp'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=root / "python", check=True)
