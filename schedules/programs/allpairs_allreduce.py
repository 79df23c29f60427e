"""All-pairs AllReduce in MSCCLang. Needs msccl-tools on PYTHONPATH; prints MSCCL XML."""

import argparse
from itertools import permutations

from msccl.language import Buffer, MSCCLProgram, chunk
from msccl.language.collectives import AllReduce
from msccl.topologies import fully_connected


def build(ranks: int, instances: int = 1) -> MSCCLProgram:
    """Rank r collects chunk r of every other rank in scratch, sums them, and sends the sum straight back to each."""
    collective = AllReduce(ranks, ranks, True)
    program = MSCCLProgram(f"allpairs_allreduce_{ranks}", fully_connected(ranks), collective, instances)
    pairs = list(permutations(range(ranks), 2))
    with program:
        arrived = [(owner, chunk(peer, Buffer.input, owner).copy(owner, "arrived")) for owner, peer in pairs]
        for owner, share in arrived:
            chunk(owner, Buffer.input, owner).reduce(share)
        for owner, peer in pairs:
            chunk(owner, Buffer.input, owner).copy(peer, Buffer.input, owner)
    return program


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ranks", type=int)
    parser.add_argument("--instances", type=int, default=1, help="copies of the whole schedule")
    arguments = parser.parse_args()
    if arguments.ranks < 2 or arguments.instances < 1:
        parser.error("an AllReduce needs at least 2 ranks and 1 instance")
    print(build(arguments.ranks, arguments.instances).generate_xml().rstrip())


if __name__ == "__main__":
    main()
