"""Blame, checked advice, and the repairs behind them."""

import copy
import json
import re
import subprocess
from pathlib import Path

import pytest
from following import Plan, Schedule

from chunkproof import check
from chunkproof.binary import find_binary

ROOT = Path(__file__).resolve().parents[2]
MUTANTS = sorted([*ROOT.glob("mutants/*.xml"), *ROOT.glob("mutants/plans/*.json")])


def run(*words):
    call = subprocess.run([find_binary(), *map(str, words), "--format=json"], capture_output=True)
    return json.loads(call.stdout)["results"][0]


def sample(name):
    return Schedule((ROOT / "schedules" / f"{name}.xml").read_text())


def ring(ranks, folder, family="ring_allreduce"):
    subprocess.run([find_binary(), "generate", ROOT / f"schedules/families/{family}.json", f"--ranks={ranks}",
                    "-o", folder / "ring.xml"], check=True, capture_output=True)
    return Schedule((folder / "ring.xml").read_text())


def marked(result):
    return {(step.rank, step.block, step.step) for error in result.errors for step in error.steps if step.first_wrong}


def instructions(advice):
    return advice.removesuffix(" (checked)").split("; or ")[-1].split("; then ")


def has_no_fault(file):
    """Advice mends a file's own faults, and leaves what it asks of its callers."""
    result = check(file)
    return result or result.proved_with


def is_cured_by_its_advice(schedule):
    error = check(schedule.text()).errors[0]
    is_followed = error.advice_checked and all(map(schedule.follow, instructions(error.advice)))
    return is_followed and has_no_fault(schedule.text())


def repair(schedule, folder):
    (folder / "in.xml").write_text(schedule.text())
    result = run("repair", folder / "in.xml", "-o", folder / "out.xml")
    assert (result["verdict"] == "proved" or result["proved_with"]) and has_no_fault(folder / "out.xml")
    return result["edits"]


@pytest.mark.parametrize("path", MUTANTS, ids=lambda path: path.name)
def test_advice_is_a_possibility_or_leaves_no_error(path, tmp_path):
    findings = [finding for finding in check(path).findings if finding.advice]
    assert all(finding.advice.startswith("perhaps ") != finding.advice_checked for finding in findings)
    for advice in {finding.advice for finding in findings if finding.advice_checked}:
        if goal := re.match(r"since it is .*?, declare that or pass (.*?)(; or | \(checked\))", advice):
            declared = run("check", path, *goal[1].split())
            assert declared["verdict"] == "proved" or declared["proved_with"]
        if goal and goal[2] != "; or ":
            continue
        file = (Schedule if path.suffix == ".xml" else Plan)(path.read_text())
        if all(map(file.follow, instructions(advice))):
            assert has_no_fault(file.text())
        else:
            # New blocks, channels and counters take more than a few lines to set up, so `repair` follows those.
            repaired = run("repair", path, "-o", tmp_path / path.name)
            assert repaired["edits"] == instructions(advice) and has_no_fault(tmp_path / path.name)


@pytest.mark.parametrize("rank", range(4))
@pytest.mark.parametrize("position, change", [
    (0, "src i[{0}]"), (1, "src i[{0}]"), (3, "the type rcs"), (3, "the type rrs"), (4, "dst i[{0}]"),
    (5, "the type rrcs"), (6, "the type rrc")])
def test_the_changed_step_is_blamed(rank, position, change):
    schedule = sample("ring_allreduce_4")
    assert schedule.follow(f"give rank {rank} block 0 step {position} {change.format((rank + 2) % 4)}")
    assert marked(check(schedule.text())) == {(rank, 0, position)}
    assert is_cured_by_its_advice(schedule)


@pytest.mark.parametrize("position", [1, 4])
def test_of_two_swaps_that_both_help_the_one_that_restores_the_pattern_is_blamed(position):
    schedule = sample("ring_allreduce_4")
    schedule.do_swap(2, 0, position, None)
    blamed = marked(check(schedule.text()))
    assert blamed and blamed <= {(2, 0, position), (2, 0, position + 1)}


def test_where_two_steps_are_as_likely_both_are_candidates_and_none_is_blamed():
    steps = "".join(f'<step s="0" type="cpy" srcbuf="{src}" srcoff="{load}" dstbuf="{dst}" dstoff="0" cnt="1" '
                    'depid="-1" deps="-1" hasdep="0"/>' for src, load, dst in [("i", 0, "s"), ("s", 1, "o")])
    result = check('<algo name="a" proto="LL" nchannels="1" nchunksperloop="1" ngpus="1" coll="allreduce" inplace="0">'
                   f'<gpu id="0" i_chunks="1" o_chunks="1" s_chunks="2"><tb id="0" send="-1" recv="-1" chan="0">{steps}'
                   "</tb></gpu></algo>")
    candidates = [detail for detail in result.errors[-1].details if detail.startswith("candidate")]
    assert not marked(result) and {re.search(r"step (\d)", line)[1] for line in candidates} == {"0", "1"}


def test_in_a_plan_the_index_that_differs_from_its_fellows_is_blamed():
    plan = Plan((ROOT / "schedules/plans/put_allgather_2.json").read_text())
    position = [op["name"] for op in plan.root["gpus"][1]["threadblocks"][0]["ops"]].index("copy")
    plan.op(1, 0, position)["dst_buff"][0]["index"] ^= 1
    assert marked(check(plan.text())) == {(1, 0, position)}
    assert is_cured_by_its_advice(plan)


def test_without_trials_no_step_is_blamed():
    result = check(ROOT / "mutants/duplicated.xml", no_trials=True)
    assert not marked(result) and result.errors[0].advice.startswith("perhaps ")


@pytest.mark.parametrize("name", ["ring_allreduce_4", "allpairs_allreduce_4"])
@pytest.mark.parametrize("keeps_deps", [False, True])
def test_each_dropped_step_is_missed_on_its_rank_and_put_back(name, keeps_deps, tmp_path):
    right = sample(name)
    for block in right.root.findall("gpu[@id='2']/tb"):
        for position, step in enumerate(block):
            schedule = copy.deepcopy(right)
            del schedule.block(2, block.get("id"))[position]
            if not keeps_deps:
                schedule.renumber(2, block.get("id"), lambda old: old - (old > position))
            if result := check(schedule.text()):
                continue
            assert repair(schedule, tmp_path)
            if step.get("type") != "nop":
                assert "rank 2 lacks a step" in result.errors[0].details and not marked(result)
                assert is_cured_by_its_advice(schedule)


def test_a_step_is_put_back_where_no_run_has_shown_the_root(tmp_path):
    schedule = Schedule((ROOT / "mutants/foreign.xml").read_text())
    assert is_cured_by_its_advice(schedule)
    schedule.do_remove(1, 0, 0)
    schedule.block(2, 0).set("chan", "-1")
    assert any(edit.startswith("add the missing r as rank 1") for edit in repair(schedule, tmp_path))


def test_a_dropped_transfer_is_put_back(tmp_path):
    schedule = sample("ring_allreduce_4")
    schedule.follow("give rank 1 block 0 step 5 the type r")
    schedule.do_remove(2, 0, 6)
    assert [edit.split(" as ")[0] for edit in repair(schedule, tmp_path)] == ["add the missing s", "add the missing r"]


def test_two_swapped_offsets_are_swapped_back(tmp_path):
    schedule = sample("ring_allreduce_4")
    one, other = schedule.block(1, 0)[4], schedule.block(1, 0)[6]
    one.attrib["dstoff"], other.attrib["dstoff"] = other.get("dstoff"), one.get("dstoff")
    assert len(repair(schedule, tmp_path)) == 2
    assert Schedule((tmp_path / "out.xml").read_text()).text() == sample("ring_allreduce_4").text()


@pytest.mark.parametrize("position, name, wrong", [
    (2, "srcoff", lambda old: str((int(old) + 1) % 8)), (9, "dstoff", lambda old: str(int(old) + 1)),
    (7, "type", lambda old: "rcs"), (10, "type", lambda old: "rrcs")])
def test_a_slip_in_every_block_is_taken_back_in_all(position, name, wrong, tmp_path):
    schedule = ring(8, tmp_path)
    for block in schedule.root.iter("tb"):
        block[position].set(name, wrong(block[position].get(name)))
    assert len(repair(schedule, tmp_path)) == 8
    assert Schedule((tmp_path / "out.xml").read_text()).text() == ring(8, tmp_path).text()


def test_a_step_that_every_block_lacks_is_added_to_all(tmp_path):
    schedule = ring(8, tmp_path)
    for block in schedule.root.iter("tb"):
        del block[-1]
    assert len(repair(schedule, tmp_path)) == 8


@pytest.mark.parametrize("options, summary", [
    ({"collective": "alltoall"}, "a right allreduce"), ({"placement": "out-of-place"}, "when called in-place")])
def test_a_file_that_is_right_for_another_goal_says_so_first(options, summary):
    result = check(ROOT / "schedules/ring_allreduce_4.xml", **options)
    assert summary in result.json["summary"] and result.errors[0].advice.startswith("since it is")


def test_a_spoilt_allreduce_is_not_called_a_reduce():
    assert "summary" not in check(ROOT / "mutants/duplicated.xml").json


@pytest.mark.parametrize("runtime, changes, wanted", [
    ("msccl", {"coll": "AllReduce"}, "set coll to allreduce"), ("msccl", {"nthreads": "96"}, "set nthreads to 64"),
    ("azure", {}, "set outofplace to 0, minBytes to 0 and maxBytes to 134217728")])
def test_a_refusal_gives_what_the_loader_wants(runtime, changes, wanted):
    schedule = sample("ring_allreduce_4")
    schedule.root.attrib |= changes
    assert wanted in check(schedule.text(), runtime=runtime).errors[0].advice
    schedule.root.attrib |= dict(re.findall(r"(\w+) to (\w+)", wanted))
    assert check(schedule.text(), runtime=runtime)


def test_a_file_with_one_instance_gets_no_advice_on_replication():
    assert "instances" not in check(ROOT / "mutants/foreign.xml", no_trials=True).errors[0].advice


def test_a_poll_that_gets_plain_data_names_its_writer_and_the_operation_for_packets():
    plan = Plan((ROOT / "schedules/plans/packet_allreduce_2.json").read_text())
    [sender] = [op for block in plan.root["gpus"][0]["threadblocks"] for op in block["ops"] if op["name"] == "ppkt"]
    sender["name"] = "put"
    error = check(plan.text()).errors[0]
    assert [step.type for step in error.steps[1:]] == ["put"] and error.advice.endswith("(put) a ppkt (checked)")


@pytest.mark.parametrize("rank", [0, 5, 15])
@pytest.mark.parametrize("position, change", [(15, "the type rrs"), (22, "dst s[0]"), (30, "dst s[0]")])
def test_a_dropped_store_in_a_large_ring_shrinks_to_a_few_dozen_steps(rank, position, change, tmp_path):
    schedule = ring(16, tmp_path)
    schedule.root[rank].set("s_chunks", "1")
    schedule.follow(f"give rank {rank} block 0 step {position} {change}")
    (tmp_path / "in.xml").write_text(schedule.text())
    run("shrink", tmp_path / "in.xml", "-o", tmp_path / "out.xml")
    small = check(tmp_path / "out.xml", no_trials=True)
    assert small.steps <= 48
    assert check(schedule.text()).errors[0].message in [error.message for error in small.errors]


@pytest.mark.parametrize("rank, position", [(0, 44), (3, 26), (9, 14)])
def test_a_dropped_addition_in_a_large_ring_shrinks_to_the_way_of_one_chunk(rank, position, tmp_path):
    schedule = ring(16, tmp_path, "ring_allreduce_unfused")
    assert schedule.block(rank, 0)[position].get("type") == "re"
    schedule.do_remove(rank, 0, position)
    (tmp_path / "in.xml").write_text(schedule.text())
    run("shrink", tmp_path / "in.xml", "-o", tmp_path / "out.xml")
    assert check(tmp_path / "out.xml", no_trials=True).steps <= 75  # Each of the 16 chunks takes as many.


@pytest.mark.parametrize("dropped, steps, relation", [
    ((1, 0, 6), ("0:0:0", "2:0:3"), "before"), ((1, 0, 0), ("0:0:0", "2:0:6"), "never-runs")])
def test_why_answers_where_a_step_has_no_partner(dropped, steps, relation, tmp_path):
    schedule = sample("ring_allreduce_4")
    schedule.do_remove(*dropped)
    (tmp_path / "in.xml").write_text(schedule.text())
    call = subprocess.run([find_binary(), "why", tmp_path / "in.xml", *steps, "--format=json"], capture_output=True,
                          text=True, check=True)
    assert f'"relation": "{relation}"' in call.stdout and "unmatched step" in call.stdout
