"""verify and verify_passes on MSCCL++ programs, with a stand-in DSL and with the real one where it is present."""

import json
import subprocess
import sys
import warnings

import pytest

from chunkproof import ChunkproofError, ChunkproofWarning, PassError, VerificationError, verify, verify_passes
from chunkproof.mscclpp.compiling import compile_copy
from chunkproof.mscclpp.stages import compile_stages

SCRIPT = """
import argparse
from mscclpp.language.channel import MemoryChannel
from mscclpp.language.collectives import AllGather
from mscclpp.language.general import JSON
from mscclpp.language.program import CollectiveProgram
from mscclpp.language.rank import Rank

parser = argparse.ArgumentParser()
parser.add_argument("--name", required=True)
parser.add_argument("--waits", type=int, default=1)
parser.add_argument("--prints", type=int, default=1)
arguments = parser.parse_args()
with CollectiveProgram(arguments.name, AllGather(2, 1, True), 2) as program:
    for rank in range(2):
        channel = MemoryChannel(1 - rank, rank)
        channel.signal(tb=0)
        channel.wait(tb=0)
        channel.put(
            Rank(1 - rank).get_output_buffer()[rank:rank + 1],
            Rank(rank).get_output_buffer()[rank:rank + 1], tb=0
        )
        channel.signal(tb=0)
        for _ in range(arguments.waits):
            channel.wait(tb=0)
    for _ in range(arguments.prints):
        print(JSON())
"""


@pytest.fixture
def script(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    return tmp_path / "script.py"


def gather(dsl, slip=0, opening="after", closing="before", relaxed=False, synced=False, **options):
    """An AllGather of two ranks that passes its own chunks through packets, and so needs a sync."""
    with dsl.CollectiveProgram("gather", dsl.AllGather(2, 2, False), 2, protocol="LL", **options) as program:
        for rank in range(2):
            own, channel, scratch = dsl.Rank(rank), dsl.MemoryChannel(1 - rank, rank), dsl.Buffer(rank, 2)
            data, remote = own.get_input_buffer(), dsl.Rank(1 - rank).get_output_buffer()
            channel.signal(tb=0, data_sync=dsl.SyncType.none)
            channel.wait(tb=0, data_sync=dsl.SyncType[opening])
            channel.put(remote[2 * rank:2 * rank + 1], data[0:1], tb=0)
            channel.put(remote[2 * rank + 1:2 * rank + 2], data[1 - slip:2 - slip], tb=0)
            channel.signal(tb=0, data_sync=dsl.SyncType[closing], relaxed=relaxed)
            channel.wait(tb=0, data_sync=dsl.SyncType.none, relaxed=relaxed)
            for index in range(2):
                kept = own.get_output_buffer()[2 * rank + index:2 * rank + index + 1]
                own.copy(kept, data[index:index + 1], tb=1)
                if synced:
                    own.barrier([1])
                own.copy_packets(scratch[index:index + 1], kept, tb=1)
                own.unpack_packets(kept, scratch[index:index + 1], tb=1)
    return program


def failure(program, call=verify, **options):
    with pytest.raises(VerificationError) as caught:
        call(program, **options)
    return caught.value


def statements(error):
    return [source.text for finding in error.result.errors for step in finding.steps for source in step.sources]


@pytest.mark.parametrize("instances", [1, 2])
def test_a_fused_and_replicated_step_gives_all_its_statements(mscclpp, instances):
    error = failure(gather(mscclpp, slip=1), instances=instances)
    [put] = [step for step in error.result.errors[0].steps if step.type == "put"]
    first, second = put.sources
    assert (first.file, first.line + 1) == (__file__, second.line) and "data[1 - slip:2 - slip]" in second.text
    assert f"{__file__}:{second.line}: channel.put(" in str(error)
    assert "$.gpus" not in str(error) and "  line " not in str(error) and put.path


def test_a_wrong_index_in_a_pipeline_is_reported_at_its_line(mscclpp):
    with mscclpp.CollectiveProgram("loop", mscclpp.AllGather(1, 2, False), 1):
        own = mscclpp.Rank(0)
        with mscclpp.LoopIterationContext(unit=1024, num_chunks=1):
            own.copy(own.get_output_buffer()[0:1], own.get_input_buffer()[0:1], tb=0)
            own.copy(own.get_output_buffer()[1:2],
                     own.get_input_buffer()[0:1], tb=0)
        error = failure(None)
    assert set(statements(error)) == {"own.copy(own.get_output_buffer()[1:2], own.get_input_buffer()[0:1], tb=0)"}


@pytest.mark.parametrize("slot, why", [(2, "which nothing polls"), (0, "as another step does")])
def test_packets_that_go_astray_are_reported_at_their_sender(mscclpp, slot, why):
    with mscclpp.CollectiveProgram("astray", mscclpp.AllGather(2, 2, True), 2, protocol="LL"):
        scratches = [mscclpp.Buffer(rank, 3) for rank in range(2)]
        for rank in range(2):
            own, channel = mscclpp.Rank(rank), mscclpp.MemoryChannel(1 - rank, rank)
            for index, sent_to in enumerate([0, slot]):
                mine, theirs = (own.get_output_buffer()[2 * owner + index:2 * owner + index + 1]
                                for owner in (rank, 1 - rank))
                channel.put_packets(scratches[1 - rank][sent_to:sent_to + 1], mine, tb=index)
                own.unpack_packets(theirs, scratches[rank][index:index + 1], tb=index)
        poll, sender = failure(None).result.errors[0].steps
    assert poll.sources[0].text.startswith("own.unpack_packets") and sender.rank == 1 - poll.rank
    assert sender.sources[0].text.startswith("channel.put_packets") and sender.text.endswith(why)


def test_a_race_between_instances_gets_no_advice_to_order_them(mscclpp):
    with mscclpp.CollectiveProgram("mixed", mscclpp.AllGather(1, 2, False), 1, instances=2):
        own, scratch = mscclpp.Rank(0), mscclpp.Buffer(0, 2)
        own.copy(scratch[0:2], own.get_input_buffer()[0:2], tb=0)
        for index in range(2):
            own.copy(own.get_output_buffer()[index:index + 1], scratch[index:index + 1], tb=0)
        error = failure(None, verify_passes)
    assert error.pass_name == "replication" and "no statement can order two instances" in error.result.errors[0].advice
    assert "block b is tb=b//2" in str(error)


def test_an_inserted_sync_gives_the_statement_that_caused_it(mscclpp):
    compiled = compile_copy(gather(mscclpp, instances=2))

    def lines(block):
        ops = json.loads(compiled.plan)["gpus"][1]["threadblocks"][block]["ops"]
        return [(op["name"], compiled.sources[f"$.gpus[1].threadblocks[{block}].ops[{position}]"][0][1]
                 - gather.__code__.co_firstlineno) for position, op in enumerate(ops)]
    assert lines(1) == [("signal", 6), ("wait", 7), ("nop", 7), ("put", 8), ("nop", 10), ("signal", 10), ("wait", 11)]
    assert lines(3)[:3] == [("copy", 14), ("nop", 17), ("cpkt", 17)]


@pytest.mark.parametrize("mistake, advice", [
    ({"opening": "none"}, "wait(data_sync=SyncType.after) before this"),
    ({"closing": "none"}, "with signal(data_sync=SyncType.before)"),
    ({"auto_sync": False}, "put rank.barrier([tb]) between them")])
def test_advice_is_in_the_dsls_words(mscclpp, mistake, advice):
    error = failure(gather(mscclpp, **mistake))
    assert advice in error.result.errors[0].advice and "nop" not in str(error).replace(__file__, "")


@pytest.mark.filterwarnings("ignore::chunkproof.ChunkproofWarning")
def test_the_advice_for_a_port_names_the_call_that_cures_it(mscclpp):
    def send(method):
        with mscclpp.CollectiveProgram("port", mscclpp.AllGather(2, 1, True), 2) as program:
            for rank in range(2):
                channel = mscclpp.PortChannel(1 - rank, rank)
                channel.signal(tb=0)
                channel.wait(tb=0)
                chunks = (mscclpp.Rank(owner).get_output_buffer()[rank:rank + 1] for owner in (1 - rank, rank))
                getattr(channel, method)(*chunks, tb=0)
                channel.wait(tb=0)
        return program
    assert "use put_with_signal_and_flush" in failure(send("put_with_signal")).result.errors[0].advice
    assert verify(send("put_with_signal_and_flush"), assume=["fixed-buffers", "whole-allocations"])


def test_every_option_is_applied_or_refused(mscclpp):
    program = gather(mscclpp)
    assert failure(program, auto_sync=False).result.errors[0].kind == "race"
    assert verify(gather(mscclpp, synced=True), auto_sync=False)
    written = {"reuse_resources": True, "num_threads_per_block": 512, "buffer_alignment": 32,
               "use_double_scratch_buffer": True, "min_message_size": 1024, "max_message_size": 4096}
    assert failure(program, **written).result.proved_with == ("--assume fixed-buffers",)
    assert written.items() <= json.loads(verify(program, **written, assume="fixed-buffers").plan).items()
    assert 'set protocol="LL"' in str(failure(program, protocol="Simple"))
    assert verify(program, instances=2).steps / 2 == verify(program).steps < verify(program, instr_fusion=False).steps
    with pytest.raises(ChunkproofError, match="did you mean instr_fusion"):
        verify(program, instr_fuson=False)
    with pytest.raises(TypeError, match="no option dependence_nop"):
        verify(program, dependence_nop=False)
    for name, value in (("protocol", "LL128"), ("instances", 0), ("instances", "2")):
        with pytest.raises(ValueError, match=name):
            verify(program, **{name: value})
    assert verify(program).plan == program.to_json()


def test_a_compiled_program_is_refused(mscclpp, script):
    program = gather(mscclpp)
    program.to_json()
    for source, options in ((program, {}), (lambda: program, {}), (script, {"args": "--name x --prints 2"})):
        for call in (verify, verify_passes):
            with pytest.raises(ValueError, match="already compiled"):
                call(source, **options)

    def goes_on():
        with mscclpp.CollectiveProgram("late", mscclpp.AllGather(1, 1, True), 1):
            mscclpp.JSON()
            mscclpp.Rank(0).barrier([0])
    with pytest.raises(ValueError, match="already compiled"):
        verify(goes_on)


@pytest.mark.parametrize("prints, ending", [(0, "proved"), (1, "import chunkproof first")])
def test_a_program_from_before_the_import_is_taken_unless_it_may_be_compiled(mscclpp, script, prints, ending):
    code = (f"import runpy, sys; sys.path[:] = {sys.path!r}; sys.argv[1:] = ['--name=x', '--prints={prints}']\n"
            f"program = runpy.run_path({str(script)!r})['program']\n"
            "import chunkproof; print(chunkproof.verify(program).verdict)")
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.stderr or done.stdout).strip().endswith(ending)


def test_a_script_is_proved_as_it_prints_its_plan(mscclpp, script):
    code = f"import runpy, sys; sys.path[:] = {sys.path!r}; runpy.run_path({str(script)!r})"
    printed = subprocess.check_output([sys.executable, "-c", code, "--name", "mine"], text=True)
    result = verify(script, args=["--name", "mine"])
    assert result.plan == printed.strip() == verify_passes(script, args="--name mine").plan and result.file == "mine"
    assert verify(script, args="--name x", instances=2).steps == 2 * result.steps


def test_a_refusal_inside_the_scripts_own_json_is_a_finding_with_statements(mscclpp, script):
    error = failure(script, args="--name x --waits 0")
    assert [finding.kind for finding in error.result.errors[:2]] == ["compiler-crash", "unmatched"]
    assert "channel.signal(tb=0)" in statements(error)
    assert failure(script, verify_passes, args="--name x --waits 0").pass_name == "lowering"


def test_warnings_reach_the_caller(mscclpp):
    for call in (verify, verify_passes):
        with pytest.warns(ChunkproofWarning, match=r"(?s)gather: warning\[weak-ordering\].*channel\.put") as caught:
            assert call(gather(mscclpp, relaxed=True), allow="weak-ordering")
        assert [warning.filename for warning in caught] == [__file__]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert verify(gather(mscclpp))


@pytest.mark.parametrize("instances", [1, 2])
def test_a_specification_counts_the_programs_own_chunks(mscclpp, instances):
    def copying(chunks):
        with mscclpp.CollectiveProgram("copy", mscclpp.AllGather(1, 2, False), 1) as program:
            rank = mscclpp.Rank(0)
            rank.copy(rank.get_output_buffer()[0:chunks], rank.get_input_buffer()[0:chunks], tb=0)
        return program
    spec = {"spec": 1, "ranks": 1, "output_chunks": 2,
            "outputs": [{"rank": 0, "chunk": 0, "count": 2, "from": [{"rank": 0, "chunk": 0}]}]}
    assert verify(copying(2), spec=spec, instances=instances).free_outputs == 0
    assert failure(copying(1), spec=spec, instances=instances).result.errors[0].kind == "lost"


def test_ids_do_not_leak_between_programs(mscclpp):
    def meet(other):
        with mscclpp.CollectiveProgram("meet", mscclpp.AllGather(1, 1, True), 1) as program:
            mscclpp.Rank(0).barrier([0, other])
        return program
    for other in range(1, 20):
        program = meet(other)
    assert json.loads(verify(program).plan)["gpus"][0]["threadblocks"][0]["ops"][0]["barrier_id"] == 0

    alone = verify(gather(mscclpp)).plan
    with mscclpp.CollectiveProgram("outer", mscclpp.AllGather(2, 1, True), 2):
        mscclpp.MemoryChannel(1, 0)
        assert verify(lambda: gather(mscclpp)).plan == alone
        mscclpp.MemoryChannel(1, 0).signal(tb=0)
        assert mscclpp.MemoryChannel._channel_counts[0] == 2


def empty_the_last_block(gpu, *_):
    gpu.threadblocks[-1].ops.clear()


@pytest.mark.parametrize("name, method, cure", [("fusion", "optimize_operations", {"instr_fusion": False}),
                                                ("replication", "replicate_instances", {"instances": 1})])
@pytest.mark.parametrize("fault, kind", [(empty_the_last_block, "lost"), (lambda gpu: 1 / 0, "compiler-crash")])
def test_the_faulty_pass_is_named(mscclpp, monkeypatch, name, method, cure, fault, kind):
    right = getattr(mscclpp.Gpu, method)

    def wrong(gpu, *arguments):
        right(gpu, *arguments)
        if arguments[:1] != (1,):
            fault(gpu)
    monkeypatch.setattr(mscclpp.Gpu, method, wrong)
    error = failure(gather(mscclpp, instances=2), verify_passes)
    assert (error.pass_name, error.result.errors[0].kind) == (name, kind) and str(error).startswith(f"{name} broke")
    assert verify_passes(gather(mscclpp, instances=2), **cure)


def test_a_missing_sync_is_blamed_on_sync_insertion(mscclpp, monkeypatch):
    monkeypatch.setattr(mscclpp.Gpu, "resolve_data_dependency", lambda gpu: None)
    with pytest.raises(PassError, match=r"^sync insertion broke gather \(proved after lowering, fusion\)"):
        verify_passes(gather(mscclpp, instances=2))


@pytest.mark.parametrize("mistake", [{"slip": 1}, {"opening": "none"}, {"closing": "none"}, {"auto_sync": False}])
def test_the_authors_mistake_is_blamed_on_no_optional_pass(mscclpp, mistake):
    error = failure(gather(mscclpp, instances=2, **mistake), verify_passes)
    assert error.pass_name == "lowering" and "look at the program first" in str(error)


def test_the_first_stage_knows_that_in_place_the_input_is_part_of_the_output(mscclpp, monkeypatch):
    monkeypatch.setattr(mscclpp.Gpu, "resolve_data_dependency", lambda gpu: None)
    with mscclpp.CollectiveProgram("overlaid", mscclpp.AllGather(2, 1, True), 2, protocol="LL") as program:
        for rank in range(2):
            own, scratch = mscclpp.Rank(rank), mscclpp.Buffer(rank, 1)
            own.copy(own.get_output_buffer()[rank:rank + 1], own.get_output_buffer()[1 - rank:2 - rank], tb=0)
            own.copy_packets(scratch[0:1], own.get_input_buffer()[0:1], tb=0)
    lowered = json.loads(compile_stages(program)[0].compiled.plan)
    assert [[op["name"] for op in gpu["threadblocks"][0]["ops"]] for gpu in lowered["gpus"]] == [
        ["copy", "nop", "cpkt"]] * 2
