"""verify_passes on the MSCCL++ DSL itself: its switch, its faults and its default algorithms."""

import importlib

import pytest

from chunkproof import PassError, verify_passes

pytest.importorskip("mscclpp.language", reason="MSCCL++ cannot be imported, so only its stand-in is tested")
pytestmark = pytest.mark.parametrize("mscclpp", ["real"], indirect=True)


def blamed(program, **options):
    with pytest.raises(PassError) as caught:
        verify_passes(program, **options)
    return caught.value.pass_name


def test_a_fusion_fault_is_named_beside_a_switch_sum_that_needs_fusion(mscclpp):
    def build(sums):
        with mscclpp.CollectiveProgram("switch", mscclpp.AllReduce(2, 1, True), 2) as program:
            switch = mscclpp.SwitchChannel([0, 1], mscclpp.BufferType.input)
            for rank in range(2):
                own, scratch = mscclpp.Rank(rank), mscclpp.Buffer(rank, 1)
                channel = mscclpp.MemoryChannel(1 - rank, rank)
                share = own.get_input_buffer()[rank:rank + 1]
                channel.signal(tb=0)
                channel.wait(tb=0)
                switch.at_rank(rank).reduce(rank, 1, share, tb=0)
                switch.at_rank(rank).broadcast(share, rank, 1, tb=0)
                channel.signal(tb=0)
                channel.wait(tb=0)
                for _ in range(sums):
                    # Fused, the two sums have eleven sources, which is one too many.
                    own.reduce(share, [share] * 5, tb=0, dst_chunk=scratch[0:1])
        return program
    assert verify_passes(build(1), instances=2)
    assert blamed(build(2)) == "fusion"


def test_a_default_algorithm_breaks_in_replication(mscclpp):
    build = importlib.import_module("mscclpp.default_algos").allreduce_multi_nodes
    spec = mscclpp.AlgoSpec("default", mscclpp.AllReduce(4, 1, True), 2, 4, True, 1, "LL", auto_sync=False,
                            use_double_scratch_buffer=True, max_message_size=2**20)
    program = build(spec, 1)
    options = {"assume": "same-size"}
    assert verify_passes(program, assume=["same-size", "eager", "fixed-buffers", "whole-allocations"])
    assert blamed(program, instances=2, **options) == "replication"
