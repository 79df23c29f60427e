"""Two-step AllToAll in MSCCLang. Needs msccl-tools on PYTHONPATH; prints MSCCL XML."""

import argparse
from itertools import permutations, product

from msccl.language import Buffer, MSCCLProgram, chunk
from msccl.language.collectives import AllToAll
from msccl.topologies import fully_connected


def build(nodes: int, gpus: int) -> MSCCLProgram:
    """A node gathers all it has for one remote rank at that rank's local twin, which sends it on in one step."""
    ranks = nodes * gpus
    collective = AllToAll(ranks, 1, False)
    # One instance: the compiler's replication mixes up chunks where one step moves what several others wrote.
    program = MSCCLProgram(f"two_step_alltoall_{nodes}x{gpus}", fully_connected(ranks), collective, 1)
    with program:
        for node, source, target in product(range(nodes), range(gpus), range(gpus)):
            sender, receiver = node * gpus + source, node * gpus + target
            chunk(sender, Buffer.input, receiver).copy(receiver, Buffer.output, sender)
        for (node, remote), target in product(permutations(range(nodes), 2), range(gpus)):
            twin, receiver = node * gpus + target, remote * gpus + target
            staging = f"for_node_{remote}"
            for source in range(gpus):
                chunk(node * gpus + source, Buffer.input, receiver).copy(twin, staging, source)
            chunk(twin, staging, 0, gpus).copy(receiver, Buffer.output, node * gpus)
    return program


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nodes", type=int)
    parser.add_argument("gpus", type=int, help="ranks in each node")
    arguments = parser.parse_args()
    if arguments.nodes < 2 or arguments.gpus < 2:
        parser.error("a two-step AllToAll needs at least 2 nodes of 2 ranks")
    print(build(arguments.nodes, arguments.gpus).generate_xml().rstrip())


if __name__ == "__main__":
    main()
