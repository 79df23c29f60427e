"""MSCCL++ plans through the package."""

import json

import pytest

from chunkproof import VerificationError, check, check_all, equiv, verify, verify_passes

NOP = {"name": "nop"}
MEET = [{"name": name, "channel_type": "memory", "channel_ids": [0]} for name in ("signal", "wait")]


def exchange(opening=(*MEET, NOP)):
    """An AllGather of two ranks, in a pipeline. Without its opening it writes to a peer that has not launched."""
    def gpu(rank):
        put = {"name": "put", "channel_type": "memory", "src_buff": [{"type": "o", "index": rank, "size": 1}],
               "dst_buff": [{"buffer_id": 0, "index": rank, "size": 1}]}
        loop = {"name": "pipeline", "iter_context": {"unit_size": 1024, "num_chunks": 1}, "ops": [put]}
        return {"id": rank, "input_chunks": 1, "output_chunks": 2, "scratch_chunks": 0,
                "channels": [{"channel_type": "memory", "connected_to": [1 - rank]}],
                "remote_buffers": [{"rank": 1 - rank, "type": "o", "access_channel_types": ["memory"]}],
                "threadblocks": [{
                    "id": 0, "ops": [*opening, loop, NOP, *MEET],
                    "channels": [{"channel_type": "memory", "channel_ids": [0]}],
                    "remote_buffer_refs": [{"access_channel_type": "memory", "remote_buffer_ids": [0]}]}]}
    return {"name": "exchange", "collective": "allgather", "protocol": "Simple", "inplace": True,
            "gpus": [gpu(0), gpu(1)]}


class Program:
    """Like the DSL's, it is changed by being compiled."""

    def __init__(self, plan):
        self.plan = plan

    def to_json(self):
        return json.dumps(vars(self).pop("plan"))


def test_a_path_text_and_a_dictionary_are_all_plans(tmp_path):
    text = json.dumps(exchange())
    path = tmp_path / "plan.json"
    path.write_text(text)
    for plan in (path, str(path), text, "\ufeff\n" + text, text.encode(), exchange()):
        result = check(plan)
        assert result and (result.covers.calls, result.covers.rounds, result.bounds["calls"]) == ("any", "any", 3)
    assert result.file == "<plan>"


def test_check_all_and_equiv_take_plans():
    assert [bool(result) for result in check_all([exchange(), exchange(opening=())])] == [True, False]
    assert [result.verdict for result in check_all(exchange())] == ["proved"]
    assert equiv(exchange(), json.dumps(exchange()))
    assert equiv(exchange(), exchange(opening=())).file == "<plan 1>"


def test_a_finding_has_paths_and_a_trace():
    result = check(exchange(opening=()))
    finding = result.errors[0]
    [put] = [step for step in finding.steps if step.type == "put"]
    assert put.path == f"$.gpus[{put.rank}].threadblocks[0].ops[0].ops[0]" and put.path in result.report
    assert "caller" in result.report and any(action.block == -1 for action in finding.trace)


def test_a_trace_has_rounds():
    plan = exchange() | {"min_message_size": 8192}
    for gpu in plan["gpus"]:
        # Each waits for the closing signal before it sends its own, and so hangs after its four rounds.
        gpu["threadblocks"][0]["ops"][-2:] = MEET[::-1]
    [hang] = check(plan).errors
    assert hang.kind == "deadlock" and hang.chunk_bytes == 4096
    assert {action.round for action in hang.trace} == {0, 1, 2, 3} and {action.call for action in hang.trace} == {0}


def test_verify_compiles_a_copy_of_anything_with_to_json():
    program = Program(exchange())
    assert verify(program).plan == verify(lambda: program).plan == program.to_json()
    with pytest.raises(VerificationError, match="exchange: violated"):
        verify(Program(exchange(opening=())))
    with pytest.raises(TypeError, match="no option dependence_nop"):
        verify(Program(exchange()), dependence_nop=True)
    with pytest.raises(TypeError, match="does not know the passes of Program"):
        verify_passes(Program(exchange()))
