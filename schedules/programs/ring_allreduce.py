"""Ring AllReduce in MSCCLang. Needs msccl-tools on PYTHONPATH; prints MSCCL XML."""

import argparse

from msccl.language import Buffer, MSCCLProgram, chunk
from msccl.language.collectives import AllReduce
from msccl.topologies import fully_connected


def build(ranks: int, channels: int = 1, instances: int = 1) -> MSCCLProgram:
    """Each chunk goes round once to be summed, and once more to be handed out. Chunks take turns on the channels."""
    collective = AllReduce(ranks, ranks, True)
    program = MSCCLProgram(f"ring_allreduce_{ranks}", fully_connected(ranks), collective, instances)
    with program:
        for hop in range(2 * ranks - 2):
            for index in range(ranks):
                sender = (index + hop) % ranks
                receiver = (sender + 1) % ranks
                channel = index % channels
                moving = chunk(sender, Buffer.input, index)
                if hop < ranks - 1:
                    chunk(receiver, Buffer.input, index).reduce(moving, ch=channel)
                else:
                    moving.copy(receiver, Buffer.input, index, ch=channel)
    return program


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ranks", type=int)
    parser.add_argument("--channels", type=int, default=1, help="rings that share the chunks")
    parser.add_argument("--instances", type=int, default=1, help="copies of the whole schedule")
    arguments = parser.parse_args()
    if arguments.ranks < 2 or arguments.channels < 1 or arguments.instances < 1:
        parser.error("a ring needs at least 2 ranks, 1 channel and 1 instance")
    print(build(arguments.ranks, arguments.channels, arguments.instances).generate_xml().rstrip())


if __name__ == "__main__":
    main()
