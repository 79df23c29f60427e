"""A minimal program for each fault of the MSCCL++ DSL at revision 1f5f065d, and its workaround.

Paths are in the DSL's `python/mscclpp/language/`, and the classes of operations in `internal/operations.py`.
`rank.barrier([0])` compiles to a `nop` in block 0, and also keeps its neighbours from fusing. The programs for the
insertion of syncs, which is in `internal/buffer_access.py`, mostly use operands that overlap in part: one thread
handles the same distance from two operands' starts, which would hide a missing `nop`.
"""

from contextlib import contextmanager

import pytest

from chunkproof import VerificationError, verify

try:
    from mscclpp.language.channel import MemoryChannel, SwitchChannel
    from mscclpp.language import collectives
    from mscclpp.language.internal.types import BufferType
    from mscclpp.language.loop import LoopIterationContext
    from mscclpp.language.program import CollectiveProgram
    from mscclpp.language.rank import Buffer, Rank
    from mscclpp.language.utils import ReplicationPolicy
except ImportError:
    pytest.skip("MSCCL++ cannot be imported", allow_module_level=True)


@contextmanager
def case(sums, in_place=False, instances=1, **options):
    """Rank 0 works between two handshakes. `sums` has the inputs of each output, all as (rank, chunk)."""
    collective = collectives.TestCollective(2, 4, 4)
    collective.inplace = in_place
    with CollectiveProgram("case", collective, 2, instances, **options) as program:
        peer, back = MemoryChannel(1, 0), MemoryChannel(0, 1)
        back.signal(tb=0)
        peer.wait(tb=0)
        yield (Rank(0), peer, [Rank(r).get_input_buffer() for r in (0, 1)],
               [Rank(r).get_output_buffer() for r in (0, 1)], [Buffer(r, 4) for r in (0, 1)])
        peer.signal(tb=0)
        back.wait(tb=0)

    def at(rank, chunk):
        return {"rank": rank, "chunk": chunk}

    verify(program, assume="whole-allocations", spec={"spec": 1, "ranks": 2, "outputs": [
        at(*output) | {"from": [at(*term) for term in terms]} for output, terms in sums.items()]})


def fault(kind):
    """Makes a test of a program: `verify` raises this kind of finding, and proves the program once it is mended."""
    def make_test(program):
        def test():
            with pytest.raises(VerificationError) as caught:
                program(mended=False)
            assert caught.value.result.errors[0].kind == kind
            program(mended=True)
        return test
    return make_test


@fault("lost")
def test_switch_sum_at_source_index(mended):
    """A switch's sum lands at its source's index.

    `GroupLoadReduceStore.to_dict` writes `src_index` as the destination of the `glres`. The workaround sums in place,
    which costs the inputs, and then moves the sum.
    """
    with case({(1, 1): [(0, 0), (1, 0)]}, in_place=True) as (rank, peer, i, o, s):
        switch = SwitchChannel([0, 1], BufferType.input).at_rank(0)
        if mended:
            switch.reduce(0, 1, i[0][0:1], tb=0)
            switch.broadcast(i[0][0:1], 0, 1, tb=0)
            rank.barrier([0])
            switch.broadcast(i[0][0:1], 1, 1, tb=0)
        else:
            switch.reduce(0, 1, i[0][1:2], tb=0)
            switch.broadcast(i[0][1:2], 1, 1, tb=0)


@fault("runtime-limit")
def test_unfused_switch_reduce(mended):
    """An unfused switch reduce cannot be loaded.

    The compiler emits `glre`, which the executor does not have. A switch's reduce runs only when fused with its
    broadcast.
    """
    with case({(1, 0): [(0, 0), (1, 0)]}, in_place=True, instr_fusion=mended) as (rank, peer, i, o, s):
        switch = SwitchChannel([0, 1], BufferType.input).at_rank(0)
        switch.reduce(0, 1, i[0][0:1], tb=0)
        switch.broadcast(i[0][0:1], 0, 1, tb=0)


@fault("foreign")
def test_two_sums_become_one(mended):
    """Two sums into one chunk become one sum.

    `ReduceOperation.__add__` joins two reduces with the same first source and the same destination, so
    `d = a + b; d = a + c` becomes `d = a + b + c`. That is right only where `d` is `a`.
    """
    with case({(0, 0): [(0, 0), (0, 2)]}) as (rank, peer, i, o, s):
        rank.reduce(i[0][0:1], [i[0][1:2]], tb=0, dst_chunk=o[0][0:1])
        if mended:
            rank.barrier([0])
        rank.reduce(i[0][0:1], [i[0][2:3]], tb=0, dst_chunk=o[0][0:1])


@fault("lost")
def test_fused_reduce_reads_early(mended):
    """A fused reduce reads its destination too early.

    `ReduceOperation.__add__` does not ask whether the second reduce adds the first one's result.
    `a += b; a += a` becomes `a = a + b + a`.
    """
    with case({(0, 0): [(0, 0), (0, 1)] * 2}, in_place=True) as (rank, peer, i, o, s):
        rank.reduce(i[0][0:1], [i[0][1:2]], tb=0)
        if mended:
            rank.barrier([0])
        rank.reduce(i[0][0:1], [i[0][0:1]], tb=0)


@fault("read-before-write")
def test_puts_from_two_buffers(mended):
    """Puts from different buffers are fused.

    `PutOperation.__add__` does not compare the sources' buffers, and the executor reads all of them from the first
    one's. It sends `s[1]` for `i[1]`. `put_packets` has the same fault.
    """
    with case({(1, 0): [(0, 0)], (1, 1): [(0, 1)]}) as (rank, peer, i, o, s):
        rank.copy(s[0][0:1], i[0][0:1], tb=0)
        peer.put(o[1][0:1], s[0][0:1], tb=0)
        if mended:
            rank.barrier([0])
        peer.put(o[1][1:2], i[0][1:2], tb=0)


@fault("race")
def test_overlapping_gets(mended):
    """Gets that overlap are fused.

    `GetOperation.__add__` does not compare the destinations. Syncs are inserted later, and none can go inside one
    operation.
    """
    with case({(0, 1): [(0, 0)]}) as (rank, peer, i, o, s):
        peer.put(s[1][1:3], i[0][0:2], tb=0)
        rank.barrier([0])
        peer.get(o[0][0:2], i[1][0:2], tb=0)
        if mended:
            rank.barrier([0])
        peer.get(o[0][1:3], s[1][1:3], tb=0)


@fault("race")
def test_sync_before_pipeline(mended):
    """The sync before a pipeline is dropped.

    `PipelineOperation._check_sync` takes a barrier at the body's end for one at its start. Fusion then drops the sync
    after the opening wait as needless, so the first round may read a peer that has not launched.
    """
    with case({(0, 0): [(1, 0)]}) as (rank, peer, i, o, s):
        with LoopIterationContext(unit=1024, num_chunks=1):
            if mended:
                rank.barrier([0])
            peer.get(o[0][0:1], i[1][0:1], tb=0)
            rank.barrier([0])


@fault("race")
def test_in_place_reduce(mended):
    """An in-place reduce overwrites an earlier read.

    `compute_data_access` keeps only the latest access to a chunk. The reduce's own read replaces the copy's, and then
    its write conflicts with nothing.
    """
    with case({(0, 1): [(0, 1), (0, 2)]}, in_place=True) as (rank, peer, i, o, s):
        rank.copy(s[0][0:2], i[0][0:2], tb=0)
        if mended:
            rank.barrier([0])
        rank.reduce(i[0][1:2], [i[0][2:3]], tb=0)


@fault("race")
def test_forgotten_reads(mended):
    """An inserted sync forgets the reads that follow it.

    The second copy's write needs a `nop`, and `compute_data_access` then clears its table. That already held the same
    copy's read, which comes after the `nop`.
    """
    with case({(0, 3): [(0, 0)]}, in_place=True) as (rank, peer, i, o, s):
        rank.copy(s[0][0:2], i[0][0:2], tb=0)
        rank.copy(s[0][0:2], i[0][2:4], tb=0)
        if mended:
            rank.barrier([0])
        rank.copy(i[0][3:4], i[0][0:1], tb=0)


@fault("race")
def test_switch_without_sync(mended):
    """Switch operations get no sync.

    `GroupStore` and `GroupLoadReduceStore` have no `local_data_access`, so the pass sees neither their reads nor their
    writes.
    """
    with case({(0, 2): [(0, 1)]}) as (rank, peer, i, o, s):
        SwitchChannel([0, 1], BufferType.output).at_rank(0).broadcast(i[0][0:2], 0, 2, tb=0)
        if mended:
            rank.barrier([0])
        rank.copy(o[0][2:3], o[0][1:2], tb=0)


@fault("race")
def test_in_place_aliases(mended):
    """In place, the input and output are taken for different memory.

    `BuffersAccess` has a table for each name of a buffer. Using only one of the names avoids this too.
    """
    with case({(0, 1): [(0, 2)]}, in_place=True) as (rank, peer, i, o, s):
        rank.copy(s[0][0:2], i[0][0:2], tb=0)
        if mended:
            rank.barrier([0])
        rank.copy(o[0][1:2], i[0][2:3], tb=0)


@fault("race")
def test_packet_reduce_source(mended):
    """A packet reduce does not wait for its plain source.

    `ReduceOperation.local_data_access` leaves out the first source, as if it were polled. It is the only one that is
    not.
    """
    with case({(0, 1): [(0, 0), (0, 1)]}, protocol="LL") as (rank, peer, i, o, s):
        rank.copy_packets(s[0][0:1], i[0][0:1], tb=0)
        rank.copy(o[0][0:1], i[0][1:2], tb=0)
        if mended:
            rank.barrier([0])
        rank.reduce(o[0][0:1], [s[0][0:1]], tb=0, dst_chunk=o[0][1:2], packet=True)


@fault("race")
def test_mixed_sizes(mended):
    """Instances disagree on operands of mixed sizes.

    `get_buffer_replication_policy_function` in `program.py` puts instance `n` at `index * instances + n * size`.
    Operands that overlap in part thus give one piece to different instances, and nothing orders those.
    """
    with case({(0, 2): [(0, 1)]}, instances=2) as (rank, peer, i, o, s):
        if mended:
            rank.copy(o[0][0:1], i[0][0:1], tb=0)
            rank.copy(o[0][1:2], i[0][1:2], tb=0)
        else:
            rank.copy(o[0][0:2], i[0][0:2], tb=0)
        rank.copy(o[0][2:3], o[0][1:2], tb=0)


@fault("unmatched")
def test_unshifted_packets(mended):
    """A fused reduce's packets are not shifted.

    `ReduceOperation.shift_buffers` leaves out `local_pkt_dst_buff`, where fusion puts the destination of the
    `copy_packets`. All instances write the same chunk, and the polls of the others hang. The default AllReduce and
    ReduceScatter in `python/mscclpp/default_algos/` hang this way at `instances=2`.
    """
    with case({(0, 1): [(0, 0), (0, 1)]}, instances=2, protocol="LL") as (rank, peer, i, o, s):
        rank.copy_packets(s[0][2:3], i[0][0:1], tb=0)
        rank.reduce(i[0][1:2], [s[0][2:3]], tb=0, dst_chunk=o[0][0:1], packet=True)
        if mended:
            rank.barrier([0])
        rank.copy_packets(s[0][0:1], o[0][0:1], tb=0)
        rank.unpack_packets(o[0][1:2], s[0][0:1], tb=0)


@fault("compiler-crash")
def test_policy_none(mended):
    """`ReplicationPolicy.none` crashes.

    This policy's function takes three arguments and is called with four, also for one instance.
    """
    policy = ReplicationPolicy.interleaved if mended else ReplicationPolicy.none
    with case({(0, 0): [(0, 0)]}, replication_policy=policy) as (rank, peer, i, o, s):
        rank.copy(o[0][0:1], i[0][0:1], tb=0)
