"""A minimal program for each fault of msccl-tools at revision 030a750.

Paths are in `msccl/language/`. Each program is valid, and all but one compile without a message. Each fails in the
same way in Azure's fork, where `rank_dag.py` is `instruction_dag.py`.
"""

import pytest

from chunkproof import PassError, verify_passes
from chunkproof.fuzz.msccl.trial import fixed_set_order

try:
    from msccl.language import Buffer, MSCCLProgram, chunk
    from msccl.language.collectives import AllGather, AllReduce, AllToAll
    from msccl.topologies import fully_connected
except ImportError:
    pytest.skip("msccl-tools cannot be imported", allow_module_level=True)

IN, OUT = Buffer.input, Buffer.output


def custom(collective, instances=1, **options):
    """Uses only the collective's buffers: the outputs must be what the program's moves leave there."""
    collective.name, collective.check = "custom", lambda program: True
    return MSCCLProgram("case", fully_connected(collective.num_ranks), collective, instances, **options)


def fault(pass_name, kind):
    """Makes a test of a program: `verify_passes` blames this pass for this kind of finding."""
    def make_test(program):
        def test():
            with fixed_set_order(), pytest.raises(PassError) as caught:
                verify_passes(program)
            assert (caught.value.pass_name, caught.value.result.errors[0].kind) == (pass_name, kind)
        return test
    return make_test


@fault("lowering", "lost")
def test_remote_reduce():
    """A remote reduce adds the wrong local chunk.

    `add_recv_reduce_copy` in `rank_dag.py` gives the `rrc` the sender's place as its `src`, and the runtime reads the
    local operand there. Rank 0 adds its `i[1]` in place of its `i[0]`. The step is right only where both places have
    the same buffer and index. Replication can part two such scratch places, if the ranks' scratch buffers differ in
    length.
    """
    with custom(AllReduce(2, 2, True)):
        chunk(0, IN, 0).reduce(chunk(1, IN, 1))


@fault("lowering", "unmatched")
def test_local_reduce():
    """A local reduce of two inputs is dropped.

    `topo_sort_instrs` in `tb_assignment.py` starts only from sends and copies. The reduce and all that waits for it,
    here the receive, are never scheduled. Other such programs compile to no steps at all, or end in a `KeyError`.
    """
    with custom(AllReduce(2, 2, True)):
        chunk(1, IN, 0).reduce(chunk(1, IN, 1))
        chunk(0, IN, 0).copy(1, IN, 0)


@fault("lowering", "race")
def test_in_place_alltoall():
    """In-place AllToAll overwrites a chunk that is being read.

    `AllToAll` in `collectives.py` has no `get_buffer_index`, so the compiler takes `i[1]` and `o[1]` for different
    memory and emits no dependency between the copy and the receive.
    """
    with custom(AllToAll(2, 1, True)):
        chunk(0, IN, 1).copy(0, "t", 0)
        chunk(1, IN, 0).copy(0, OUT, 1)


@fault("fusion", "shared-connection")
def test_shared_connection():
    """Two blocks share a connection.

    A fused step needs one block for both its connections. Where plain steps have already put them in two,
    `_get_tb_options` in `tb_assignment.py` returns the first that has either, and that block takes on the other as
    well.
    """
    with custom(AllReduce(2, 3, True)):
        chunk(1, IN, 2).copy(0, IN, 2)
        chunk(0, IN, 1).copy(1, IN, 1)
        chunk(0, IN, 2).copy(1, IN, 2)
        chunk(1, IN, 2).copy(0, IN, 2)


@fault("fusion", "unmatched")
def test_different_channels():
    """A send and its receive end on different channels.

    The last loop of `channel_assignment` moves a send and its receive to the next channel when messages would arrive
    out of order. If one of them is fused, its other connection moves too, and the step at the far end stays behind.
    """
    with custom(AllReduce(3, 1, False)):
        chunk(2, IN, 0).copy(0, OUT, 0)
        chunk(0, OUT, 0).copy(1, OUT, 0)
        chunk(0, IN, 0).copy(1, OUT, 0)


@fault("fusion", "compiler-crash")
def test_block_assignment():
    """Block assignment fails its own assertion.

    `channel_assignment` gives a whole fused chain one channel. This chain enters rank 2 twice from rank 1 and leaves
    for different ranks, which no single block can do, so `auto_assign_tbs` raises `AssertionError`.
    """
    with custom(AllReduce(3, 1, False)):
        chunk(1, IN, 0).copy(2, OUT, 0)
        chunk(2, OUT, 0).copy(1, OUT, 0)
        chunk(1, OUT, 0).copy(2, OUT, 0)
        chunk(2, OUT, 0).copy(0, OUT, 0)


@fault("fusion", "deadlock")
def test_full_fifos():
    """Fused steps fill both FIFOs.

    Each rank sends twice and then runs an `rcs`, all in one block. The `rcs` needs a free slot before it frees one, and
    the Simple protocol has two. The compiler does not consider how deep a FIFO is.
    """
    with custom(AllGather(2, 2, True)):
        chunk(1, OUT, 3).copy(0, "t", 1)
        chunk(0, OUT, 1).copy(1, "t", 0)
        chunk(1, OUT, 2).copy(0, OUT, 2)
        chunk(0, "t", 1).copy(1, "t", 1)
        chunk(1, "t", 0).copy(0, "t", 0)
        chunk(0, OUT, 0).copy(1, OUT, 0)


@fault("fusion", "lost")
def test_wrong_chunks():
    """A fused step forwards the wrong chunks.

    `same_buf_dst` in `rank_dag.py` compares the receive's destination with the send's destination, and never with its
    source. The `rcs` forwards `i[0..1]` where the program sends `i[1..2]`.
    """
    with custom(AllReduce(3, 3, True)):
        chunk(0, IN, 0, 2).copy(1, IN, 0)
        chunk(1, IN, 1, 2).copy(2, IN, 0)


@fault("fusion", "lost")
def test_unstored_sum():
    """A sum that is still needed is not stored.

    `_optimize_rrcs_rrs` makes an `rrs`, which stores nothing, if a receive overwrites the sum afterwards. It does not
    check that the receive covers all of it, so rank 1 loses the sum in `i[1]`.
    """
    with custom(AllReduce(4, 3, True)):
        chunk(1, IN, 0, 2).reduce(chunk(3, IN, 0, 2))
        chunk(1, IN, 0, 2).copy(0, IN, 0)
        chunk(2, IN, 1, 2).copy(0, "t", 1)
        chunk(0, "t", 2).copy(1, IN, 0)


@fault("replication", "race")
def test_replicas_in_scratch():
    """A fused step's replicas land in the wrong scratch chunks.

    Fusion replaces the receive's destination with the send's, which is on the next rank. `replicate` then spaces the
    replicas by that rank's scratch length, here 1 in place of 2, and one replica stores into another's chunk.
    """
    with custom(AllReduce(2, 1, True), instances=2):
        chunk(0, IN, 0).copy(1, "t", 0)
        chunk(1, "t", 0).copy(0, "t", 0)
        chunk(0, "t", 0).copy(1, "t", 1)


@fault("replication", "race")
def test_interleaved_counts():
    """Interleaved replicas disagree when counts differ.

    `replicate` puts replica `i` at `index * instances + i * size`, so steps of different sizes give one piece to
    different replicas, with no dependency between them. A comment in the source states the restriction, and nothing
    enforces it.
    """
    with custom(AllReduce(2, 2, True), instances=2):
        chunk(0, IN, 0, 2).copy(1, IN, 0)
        chunk(1, IN, 0).copy(0, IN, 0)


@fault("replication", "read-before-write")
def test_batched_replicas():
    """Batched replicas leave their rank's share.

    Batched replication lays whole copies of a buffer end to end, which is wrong for a buffer that is divided among the
    ranks. This restriction too is only a comment.
    """
    with MSCCLProgram("case", fully_connected(2), AllGather(2, 1, True), 2, interleaved_replication=False):
        chunk(1, OUT, 1).copy(0, OUT, 1)
        chunk(0, OUT, 0).copy(1, OUT, 0)


@fault("dependence_nop", "deadlock")
def test_hoisted_wait():
    """A hoisted wait closes a cycle.

    `ir_to_xml` in `ir.py` moves the waits of every `re` in a block above the first. The second `re` waits for a receive
    that itself waits for the first. The compiler's cycle check has already run by then.
    """
    with custom(AllReduce(2, 3, True), dependence_nop=True):
        chunk(0, IN, 2).copy(1, "t", 0)
        chunk(1, IN, 2).reduce(chunk(1, "t", 0))
        chunk(0, IN, 1).copy(1, "t", 0)
        chunk(1, IN, 1).reduce(chunk(1, "t", 0))
        chunk(1, IN, 0).copy(0, "t", 0)


@fault("dependence_nop", "loader-mismatch")
def test_merged_reduces():
    """Reduces of different counts become one.

    With their waits hoisted, two `re` steps with the same destination follow each other. The loaders merge them and
    keep only the last count. Read step by step, the XML is right.
    """
    with custom(AllReduce(3, 2, True), dependence_nop=True):
        chunk(2, IN, 0).copy(0, "t", 0)
        chunk(2, IN, 1).copy(0, "t", 1)
        chunk(0, IN, 0).reduce(chunk(0, "t", 0))
        chunk(0, "t", 1).copy(0, IN, 1)
        chunk(1, IN, 0, 2).copy(0, "t", 2)
        chunk(0, IN, 0, 2).reduce(chunk(0, "t", 2, 2))
