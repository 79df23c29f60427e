"""Schedules of any size for the benchmarks, written as a compiler would write them."""


def step(kind, src=("i", -1), dst=("o", -1), wait=(-1, -1), publishes=False, count=1):
    return (f'type="{kind}" srcbuf="{src[0]}" srcoff="{src[1]}" dstbuf="{dst[0]}" dstoff="{dst[1]}" cnt="{count}" '
            f'depid="{wait[0]}" deps="{wait[1]}" hasdep="{int(publishes)}"')


def write(path, collective, ranks, in_place, blocks_of, scratch=0, chunks=None):
    """`blocks_of(rank)` gives (send peer, receive peer, steps) for each block."""
    chunks = chunks or ranks
    with open(path, "w") as out:
        out.write(f'<algo name="bench" proto="Simple" nchannels="1" nchunksperloop="{chunks}" ngpus="{ranks}" '
                  f'coll="{collective}" inplace="{int(in_place)}">\n')
        for rank in range(ranks):
            out.write(f'  <gpu id="{rank}" i_chunks="{chunks}" o_chunks="{chunks}" s_chunks="{scratch}">\n')
            for block, (send, receive, steps) in enumerate(blocks_of(rank)):
                out.write(f'    <tb id="{block}" send="{send}" recv="{receive}" chan="0">\n')
                out.writelines(f'      <step s="{position}" {text}/>\n' for position, text in enumerate(steps))
                out.write("    </tb>\n")
            out.write("  </gpu>\n")
        out.write("</algo>\n")
    return path


def ring(path, ranks, fault=None):
    """A fault is "sum", "hang" or "race"."""
    def blocks_of(rank):
        kinds = ["s"] + ["rrs"] * (ranks - 2) + ["rrcs"] + ["rcs"] * (ranks - 2) + ["r"]
        broken = rank == ranks // 2
        if fault == "sum" and broken:
            kinds[ranks + ranks // 2] = "rrcs"
        chunks = [("i", (rank - position) % ranks) for position in range(len(kinds))]
        steps = [step(kind, chunk, chunk) for kind, chunk in zip(kinds, chunks)]
        if fault == "hang":
            steps[-2:] = [step("r", dst=chunks[-2]), steps[-1], step("s", chunks[-2])]
        yield (rank + 1) % ranks, (rank - 1) % ranks, steps
        if fault == "race" and broken:
            yield -1, -1, [step("cpy", chunks[0], chunks[0])]
    return write(path, "allreduce", ranks, True, blocks_of)


def ring_phase(size, position, chunk_of, kinds, count, wait=(-1, -1)):
    """Steps that hand on the chunks of a ring of `size`, starting at `position`. The last one publishes."""
    return [step(kind, *[("i", chunk_of((position - turn) % size))] * 2, wait if turn == 0 else (-1, -1),
                 turn == len(kinds) - 1, count) for turn, kind in enumerate(kinds)]


def hierarchy(path, nodes, gpus=8):
    """ReduceScatter within each node, AllReduce across the nodes, and AllGather within each node."""
    def blocks_of(rank):
        node, gpu = divmod(rank, gpus)
        share = (gpu + 1) % gpus
        across = ["s"] + ["rrs"] * (nodes - 2) + ["rrcs"] + ["rcs"] * (nodes - 2) + ["r"]
        scatter = ring_phase(gpus, gpu, lambda part: part * nodes, ["s"] + ["rrs"] * (gpus - 2) + ["rrc"], nodes)
        gather = ring_phase(gpus, share, lambda part: part * nodes, ["s"] + ["rcs"] * (gpus - 2) + ["r"], nodes,
                            (1, len(across) - 1))
        yield node * gpus + share, node * gpus + (gpu - 1) % gpus, scatter + gather
        yield ((rank + gpus) % (nodes * gpus), (rank - gpus) % (nodes * gpus),
               ring_phase(nodes, node, lambda part: share * nodes + part, across, 1, (0, gpus - 1)))
    return write(path, "allreduce", nodes * gpus, True, blocks_of)


def wide_copies(path, steps, count=65_536):
    """A small file that asks for much work."""
    copies = [step("cpy", ("i", 0), ("o", 0), count=count)] * steps
    return write(path, "allreduce", 1, False, lambda rank: [(-1, -1, copies)], chunks=count)


def peers_of(rank, ranks):
    return [peer for peer in range(ranks) if peer != rank]


def all_pairs(path, ranks):
    def blocks_of(rank):
        own = ("i", rank)
        peers = peers_of(rank, ranks)
        yield -1, -1, [step("re", ("s", peer), own, (block, 1), peer == peers[-1])
                       for block, peer in enumerate(peers, 1)]
        for peer in peers:
            yield peer, peer, [step("s", ("i", peer)), step("r", dst=("s", peer), publishes=True),
                               step("s", own, wait=(0, ranks - 2)), step("r", dst=("i", peer))]
    return write(path, "allreduce", ranks, True, blocks_of, scratch=ranks)


def all_to_all(path, ranks):
    def blocks_of(rank):
        yield -1, -1, [step("cpy", ("i", rank), ("o", rank))]
        for peer in peers_of(rank, ranks):
            yield peer, peer, [step("s", ("i", peer)), step("r", dst=("o", peer))]
    return write(path, "alltoall", ranks, False, blocks_of)
