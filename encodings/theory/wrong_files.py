"""Seeded schedules that are mostly wrong: edits of right ones, and small random ones."""
from collections.abc import Callable
from random import Random
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from schedule_file import number

TYPES = ["s", "r", "rcs", "rrs", "rrc", "rrcs", "cpy", "re", "nop"]


def add(parent: Element, tag: str, **attributes: object) -> Element:
    return SubElement(parent, tag, {name: str(value) for name, value in attributes.items()})


def nudge(element: Element, name: str, least: int, random: Random) -> None:
    old = number(element, name)
    element.set(name, str(old + 1 if old <= least else old + random.choice([-1, 1])))


def moving_step(algo: Element, random: Random) -> Element:
    return random.choice([step for step in algo.iter("step") if step.get("type") != "nop"])


def change_operand(algo: Element, random: Random) -> None:
    step, operand = moving_step(algo, random), random.choice(["src", "dst"])
    if random.random() < 0.3:
        step.set(operand + "buf", random.choice("ios"))
    else:
        nudge(step, operand + "off", 0, random)


def change_type(algo: Element, random: Random) -> None:
    moving_step(algo, random).set("type", random.choice(TYPES))


def change_wait(algo: Element, random: Random) -> None:
    steps = list(algo.iter("step"))
    step = random.choice([step for step in steps if step.get("depid") != "-1" or step.get("hasdep") == "1"] or steps)
    name = random.choice(["depid", "deps", "hasdep"])
    if name == "hasdep":
        step.set(name, str(1 - number(step, name)))
    else:
        nudge(step, name, -1, random)


def change_connection(algo: Element, random: Random) -> None:
    gpu = random.choice(list(algo))
    block, name = random.choice(list(gpu)), random.choice(["send", "recv", "chan"])
    algo.set("nchannels", str(number(algo, "nchannels") + 1))
    if name == "chan":
        nudge(block, name, 0, random)
    else:
        block.set(name, random.choice([other.attrib["id"] for other in algo if other is not gpu]))


def shrink_scratch(algo: Element, random: Random) -> None:
    nudge(max(algo, key=lambda gpu: number(gpu, "s_chunks")), "s_chunks", 0, random)


def share_a_fifo(algo: Element, random: Random) -> None:
    """Two idle blocks own one end of a FIFO that nothing uses."""
    channel, ends = number(algo, "nchannels"), random.choice([{"send": 1, "recv": -1}, {"send": -1, "recv": 1}])
    algo.set("nchannels", str(channel + 1))
    for _ in range(2):
        add(algo[0], "tb", id=len(algo[0]), chan=channel, **ends)


def split_a_step(algo: Element, random: Random) -> None:
    """The chunks and the numbers of events stay as they are, but the two ends of a FIFO then differ in their cnt."""
    wide = [(block, step) for block in algo.iter("tb") for step in block if number(step, "cnt") > 1]
    if not wide:
        return
    block, step = random.choice(wide)
    rest = Element("step", step.attrib, depid="-1", cnt=str(number(step, "cnt") - 1),
                   srcoff=str(number(step, "srcoff") + 1), dstoff=str(number(step, "dstoff") + 1))
    closing = [Element("step", rest.attrib, type="nop")] if rest.get("cnt") == "1" else []
    step.attrib.update(cnt="1", hasdep="0")
    after = list(block).index(step) + 1
    block[after:after] = [rest, *closing]
    for position, each in enumerate(block):
        each.set("s", str(position))


EDITS: dict[Callable[[Element, Random], None], int] = {
    change_operand: 10, change_type: 3, change_wait: 5, change_connection: 2, shrink_scratch: 1, share_a_fifo: 1,
    split_a_step: 2}
"""With the number of times that each is made to a file."""


def edited(text: str, edit: Callable[[Element, Random], None], random: Random) -> str:
    algo = ElementTree.fromstring(text)
    edit(algo, random)
    return ElementTree.tostring(algo, encoding="unicode")


def random_schedule(random: Random) -> str:
    """Steps are added in the order of a run, so it can end if its FIFOs are deep enough. Races are left to chance."""
    ranks, chunks = random.choice([2, 3]), 4
    algo = Element("algo", name="random", proto="Simple", nchannels="2", nchunksperloop=str(chunks), ngpus=str(ranks),
                   coll="custom", inplace=random.choice("01"))
    # Each of these blocks is a ring, with its direction and channel.
    rings = [(1, 0), (-1, 0) if ranks > 2 and random.random() < 0.5 else (1, 1)]
    for rank in range(ranks):
        gpu = add(algo, "gpu", id=rank, i_chunks=chunks, o_chunks=chunks, s_chunks=chunks)
        for way, channel in rings:
            add(gpu, "tb", id=len(gpu), send=(rank + way) % ranks, recv=(rank - way) % ranks, chan=channel)

    def add_step(rank: int, block: int, step_type: str, cnt: int) -> None:
        own, other = algo[rank][block], algo[rank][1 - block]
        src = random.choice("iiiiiiiiio"), random.randint(0, chunks - max(cnt, 1))
        dst = random.choice("iiis" if step_type == "re" else "iios"), random.randint(0, chunks - max(cnt, 1))
        if step_type in ("cpy", "re") and random.random() < 0.4:
            dst = src
        waits = len(other) > 0 and random.random() < 0.6
        if waits:
            other[-1].set("hasdep", "1")
        add(own, "step", s=len(own), type=step_type, srcbuf=src[0], srcoff=src[1], dstbuf=dst[0], dstoff=dst[1],
            cnt=cnt, hasdep=0, depid=1 - block if waits else -1,
            deps=max(0, len(other) - random.choice([1, 1, 2])) if waits else -1)

    for _ in range(random.randint(2, 6)):
        rank, block, cnt = random.randrange(ranks), random.randrange(2), random.choice([0, 1, 1, 1, 2, 2, 3, 4])
        if random.random() < 0.4:
            add_step(rank, block, random.choice(["cpy", "cpy", "re", "nop"]), cnt)
            continue
        forwards = random.choices(["rcs", "rrs", "rrcs"], k=random.randrange(ranks))
        for hop, step_type in enumerate(["s", *forwards, random.choice(["r", "rrc"])]):
            add_step((rank + hop * rings[block][0]) % ranks, block, step_type, cnt)
    return ElementTree.tostring(algo, encoding="unicode")
