"""MSCCL++ plans of any size for the benchmarks and the tests of budgets."""
import json

NOP = {"name": "nop"}
GROUP = 8


class Block:
    """Its operations name peers and buffers, and it keeps the tables that the file needs for them."""

    def __init__(self, rank):
        self.rank = rank
        self.ops, self.channels, self.buffers = [], [], []

    def remote(self, peer, buffer, index):
        return {"buffer_id": place(self.buffers, place(self.rank.buffers, (peer, buffer))), "index": index, "size": 1}

    def move(self, name, sources, destinations):
        is_remote = any("buffer_id" in operand for operand in destinations)
        self.ops.append({"name": name, "src_buff": sources, "dst_buff": destinations,
                         **({"channel_type": "memory"} if is_remote else {})})

    def sync(self, name, *links):
        """A link is a peer and a label. Both ends must first use their labels in one order."""
        ids = [place(self.channels, place(self.rank.links, link)) for link in links]
        self.ops.append({"name": name, "channel_type": "memory", "channel_ids": ids})

    def nop(self):
        self.ops.append(NOP)

    def pipeline_from(self, first):
        self.ops[first:] = [{"name": "pipeline", "iter_context": {"unit_size": 1 << 20, "num_chunks": 1},
                             "ops": self.ops[first:]}]


class Rank:
    def __init__(self, number, ranks):
        self.number = number
        self.peers = [peer for peer in range(ranks) if peer != number]
        self.blocks, self.links, self.buffers, self.semaphores = [], [], [], 0

    def block(self):
        self.blocks.append(Block(self))
        return self.blocks[-1]

    def entry(self, inputs, outputs, scratch):
        return {
            "id": self.number, "input_chunks": inputs, "output_chunks": outputs, "scratch_chunks": scratch,
            "channels": [{"channel_type": "memory", "connected_to": [peer for peer, _ in self.links]}],
            "remote_buffers": [{"rank": peer, "type": buffer, "access_channel_types": ["memory"]}
                               for peer, buffer in self.buffers],
            "semaphores": [{"init_value": 0}] * self.semaphores,
            "threadblocks": [
                {"id": number, "ops": block.ops,
                 "channels": [{"channel_type": "memory", "channel_ids": block.channels}],
                 "remote_buffer_refs": [{"access_channel_type": "memory", "remote_buffer_ids": block.buffers}]}
                for number, block in enumerate(self.blocks)]}


def place(table, item):
    if item not in table:
        table.append(item)
    return table.index(item)


def local(buffer, index):
    return {"type": buffer, "index": index, "size": 1}


def write(path, collective, ranks, chunks, fill, packets=False):
    gpus = []
    for number in range(ranks):
        rank = Rank(number, ranks)
        fill(rank)
        gpus.append(rank.entry(*chunks))
    path.write_text(json.dumps({"name": path.stem, "collective": collective, "protocol": "LL" if packets else "Simple",
                                "inplace": False, "use_double_scratch_buffer": packets, "gpus": gpus},
                               separators=(",", ":")))
    return path


def put_between_handshakes(block, links, source, index):
    block.sync("signal", *links)
    block.sync("wait", *links)
    block.nop()
    block.move("put", [source] * len(links), [block.remote(peer, "o", index) for peer, _ in links])
    block.nop()
    block.sync("signal", *links)
    block.sync("wait", *links)


def direct(path, ranks, instances=1, scatters=False):
    """AllGather or AllToAll, with a block and a channel for each peer and instance."""
    def fill(rank):
        for instance in range(instances):
            index = rank.number * instances + instance
            rank.block().move("copy", [local("i", index if scatters else instance)], [local("o", index)])
            for peer in rank.peers:
                source = local("i", peer * instances + instance if scatters else instance)
                put_between_handshakes(rank.block(), [(peer, instance)], source, index)
    chunks = ((ranks if scatters else 1) * instances, ranks * instances, 0)
    return write(path, "alltoall" if scatters else "allgather", ranks, chunks, fill)


def shared_channels(path, ranks, blocks):
    """AllGather in which all blocks of a rank share one channel to each peer."""
    def fill(rank):
        for part in range(blocks):
            block, index = rank.block(), rank.number * blocks + part
            block.move("copy", [local("i", part)], [local("o", index)])
            put_between_handshakes(block, [(peer, 0) for peer in rank.peers], local("i", part), index)
    return write(path, "allgather", ranks, (blocks, ranks * blocks, 0), fill)


def ring(path, ranks, semaphores=False):
    """Pipelined AllGather with a block for each hop, or with two that a semaphore joins. Needs three ranks."""
    def fill(rank):
        ahead, behind = (rank.number + 1) % ranks, (rank.number - 1) % ranks
        rank.block().move("copy", [local("i", 0)], [local("o", rank.number)])
        for hop in range(ranks):
            chunk, inward, outward = (rank.number - hop) % ranks, (behind, hop - 1), (ahead, hop)
            receives, sends = hop > 0, hop < ranks - 1
            receiver = rank.block()
            sender = rank.block() if semaphores and receives and sends else receiver
            if receives:
                receiver.sync("rlxsignal", inward)
            if sends:
                sender.sync("rlxwait", outward)
                sender.nop()
            starts = {block: len(block.ops) for block in (receiver, sender)}
            if receives:
                receiver.sync("wait", inward)
                receiver.nop()
            if sender is not receiver:
                receiver.ops.append({"name": "sem_release", "semaphore_ids": [rank.semaphores]})
                sender.ops += [{"name": "sem_acquire", "semaphore_ids": [rank.semaphores]}, NOP]
                rank.semaphores += 1
            if sends:
                source = local("o", chunk) if receives else local("i", 0)
                sender.move("put", [source], [sender.remote(ahead, "o", chunk)])
                sender.nop()
                sender.sync("signal", outward)
            for block, first in starts.items():
                block.pipeline_from(first)
    return write(path, "allgather", ranks, (1, ranks, 0), fill)


def packet_all_reduce(path, ranks, instances):
    """Each rank sums its share from packets, and sends the sum to all."""
    def fill(rank):
        groups = [rank.peers[first:first + GROUP] for first in range(0, ranks - 1, GROUP)]
        for base in range(0, instances * ranks, ranks):
            own, sums, adder = base + rank.number, instances * ranks + base, rank.block()
            for group in groups:
                so_far = local("i" if group is groups[0] else "o", own)
                adder.move("repkt", [so_far] + [local("s", base + peer) for peer in group], [local("o", own)])
                adder.nop()
                block = rank.block()
                block.move("ppkt", [local("i", base + peer) for peer in group],
                           [block.remote(peer, "s", own) for peer in group])
                block.move("rppkt", [local("s", sums + rank.number)],
                           [block.remote(peer, "s", sums + rank.number) for peer in group])
                for peer in group:
                    block.move("upkt", [local("s", sums + peer)], [local("o", base + peer)])
            adder.move("cpkt", [local("o", own)], [local("s", sums + rank.number)])
    chunks = instances * ranks
    return write(path, "allreduce", ranks, (chunks, chunks, 2 * chunks), fill, packets=True)
