"""Hierarchical AllReduce in MSCCLang. Needs msccl-tools on PYTHONPATH; prints MSCCL XML."""

import argparse

from msccl.language import Buffer, MSCCLProgram, chunk
from msccl.language.collectives import AllReduce
from msccl.topologies import fully_connected


def reduce_scatter(ring: range, chunks: range, channel: int) -> None:
    """Leaves the ring's sum of chunks[s] at ring[s]."""
    for hop in range(1, len(ring)):
        for share, index in enumerate(chunks):
            sender, receiver = ring[(share + hop) % len(ring)], ring[(share + hop + 1) % len(ring)]
            chunk(receiver, Buffer.input, index).reduce(chunk(sender, Buffer.input, index), ch=channel)


def all_gather(ring: range, chunks: range, channel: int) -> None:
    """Hands chunks[s] from ring[s] to the rest of the ring."""
    for hop in range(len(ring) - 1):
        for share, index in enumerate(chunks):
            sender, receiver = ring[(share + hop) % len(ring)], ring[(share + hop + 1) % len(ring)]
            chunk(sender, Buffer.input, index).copy(receiver, Buffer.input, index, ch=channel)


def build(nodes: int, gpus: int, instances: int = 1) -> MSCCLProgram:
    """A ReduceScatter in each node, an AllReduce of each share across the nodes, and an AllGather in each node."""
    ranks = nodes * gpus
    collective = AllReduce(ranks, ranks, True)
    program = MSCCLProgram(f"hierarchical_allreduce_{nodes}x{gpus}", fully_connected(ranks), collective, instances)
    # There are as many chunks as ranks, so these group both. Each group of chunks has a channel of its own: a ring
    # that moved several chunks a step would fill its FIFOs and hang in large calls.
    groups = [range(node * gpus, (node + 1) * gpus) for node in range(nodes)]
    with program:
        for ring in groups:
            for channel, chunks in enumerate(groups):
                reduce_scatter(ring, chunks, channel)
        for gpu in range(gpus):
            across = range(gpu, ranks, gpus)
            reduce_scatter(across, across, channel=nodes)
            all_gather(across, across, channel=nodes)
        for ring in groups:
            for channel, chunks in enumerate(groups):
                all_gather(ring, chunks, channel)
    return program


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nodes", type=int)
    parser.add_argument("gpus", type=int, help="ranks in each node")
    parser.add_argument("--instances", type=int, default=1, help="copies of the whole schedule")
    arguments = parser.parse_args()
    if arguments.nodes < 2 or arguments.gpus < 2 or arguments.instances < 1:
        parser.error("a hierarchy needs at least 2 nodes, 2 ranks in each and 1 instance")
    print(build(arguments.nodes, arguments.gpus, arguments.instances).generate_xml().rstrip())


if __name__ == "__main__":
    main()
