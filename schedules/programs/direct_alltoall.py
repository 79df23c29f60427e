"""Direct AllToAll in MSCCLang. Needs msccl-tools on PYTHONPATH; prints MSCCL XML."""

import argparse

from msccl.language import Buffer, MSCCLProgram, chunk
from msccl.language.collectives import AllToAll
from msccl.topologies import fully_connected


def build(ranks: int, instances: int = 1) -> MSCCLProgram:
    """Each rank sends every chunk straight to its owner, out of place."""
    collective = AllToAll(ranks, 1, False)
    program = MSCCLProgram(f"direct_alltoall_{ranks}", fully_connected(ranks), collective, instances)
    with program:
        for sender in range(ranks):
            for receiver in range(ranks):
                chunk(sender, Buffer.input, receiver).copy(receiver, Buffer.output, sender)
    return program


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ranks", type=int)
    parser.add_argument("--instances", type=int, default=1, help="copies of the whole schedule")
    arguments = parser.parse_args()
    if arguments.ranks < 2 or arguments.instances < 1:
        parser.error("an AllToAll needs at least 2 ranks and 1 instance")
    print(build(arguments.ranks, arguments.instances).generate_xml().rstrip())


if __name__ == "__main__":
    main()
