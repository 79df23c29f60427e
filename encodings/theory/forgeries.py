"""Small edits of a certificate that holds, each aimed at one check. Some still hold.

Each edit comes with a signature, which says what sets it apart. A few of each signature are tried, so that the rare
edit which only one check can stop is as likely to be tried as a common one.
"""
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from random import Random
from xml.etree import ElementTree

from judges import Case, rows
from schedule_file import Block, Step, read_gpus

Forgery = tuple[str, Hashable, Case]
"""Its kind, its signature, and the members of the case that it replaces."""

SENDING, RECEIVING = {"s", "rcs", "rrs", "rrcs"}, {"r", "rcs", "rrs", "rrc", "rrcs"}
ROLES = {"s": "src transfer", "r": "transfer store", "rcs": "transfer store", "rrs": "src transfer", "cpy": "src store",
         "rrc": "src transfer store", "rrcs": "src transfer store", "re": "src dst store", "nop": ""}


@dataclass(frozen=True)
class Event:
    rank: int
    block_id: int
    position: int
    lane: int
    role: str
    block: Block

    @property
    def step(self) -> Step:
        return self.block.steps[self.position]

    def chunk(self, types: set[str]) -> int:
        return sum(step.cnt for step in self.block.steps[:self.position] if step.type in types) + self.lane


def events_of(text: str) -> list[Event]:
    events = []
    for rank, gpu in enumerate(read_gpus(ElementTree.fromstring(text))):
        for block_id, block in enumerate(gpu):
            for position, step in enumerate(block.steps):
                lanes = 0 if step.type == "nop" else step.cnt
                parts = [(0, "opening")] if step.wait or lanes == 0 else []
                parts += [(lane, role) for lane in range(lanes) for role in ROLES[step.type].split()]
                parts += [(0, "closing")] if lanes > 1 else []
                events += [Event(rank, block_id, position, lane, role, block) for lane, role in parts]
    return events


def moved(order: list[int], event: int, place: int) -> list[int]:
    others = [other for other in order if other != event]
    return others[:place] + [event] + others[place:]


def near_hops(a: Event, b: Event) -> Iterator[Hashable]:
    """For each sort of hop of which the two lack at most one condition: that sort, and that condition."""
    rank, block, step = a.rank == b.rank, a.block_id == b.block_id, a.position == b.position
    sorts: dict[Hashable, list[bool]] = {"block": [rank, block, a.position < b.position]}
    if rank and block and step:
        sorts = {("step", a.role, b.role): [a.lane == b.lane]}
    if b.step.wait:
        depid, deps = b.step.wait
        sorts["flag", a.position > deps] = [rank, a.block_id == depid,
                                            not any(step.hasdep for step in a.block.steps[deps:a.position])]
    if not rank:
        sorts["message"] = [a.role == "transfer", b.role == "transfer", a.step.type in SENDING,
                            b.step.type in RECEIVING, a.block.send == b.rank, b.block.recv == a.rank,
                            a.block.chan == b.block.chan, a.chunk(SENDING) == b.chunk(RECEIVING)]
    return ((sort, *conditions) for sort, conditions in sorts.items() if conditions.count(False) <= 1)


def added_hops(case: Case, events: list[Event], random: Random) -> Iterator[Forgery]:
    """No chain uses the new hop, so the certificate holds exactly if the hop does."""
    order, links = case["order"], case["links"]
    for _ in range(10 * len(order)):
        first = random.choice(order)
        second = random.choice([random.choice(order), (first + random.randint(-4, 4)) % len(order)])
        hop = {"links": links + [second, -1, first, len(links) // 2]}
        is_in_order = order.index(first) < order.index(second)
        for signature in near_hops(events[first], events[second]):
            swapped = hop | {"order": moved(order, first, order.index(second))}
            yield "hop", (signature, is_in_order), hop if is_in_order else swapped
            if is_in_order and events[first].role in ("opening", "closing"):
                yield "hop against the order", signature, swapped


def changed_orders(case: Case, events: list[Event], random: Random) -> Iterator[Forgery]:
    order = case["order"]
    for place, number in enumerate(order):
        event = events[number]
        yield "event left out", event.role, {"order": order[:place] + order[place + 1:]}
        yield "event added", event.role, {"order": order[:place] + [number] + order[place:]}
        yield "event that there is not", event.role, {"order": order[:place] + [len(order)] + order[place + 1:]}
        other = random.choice(order[:place] or order)
        yield "event replaced", (event.role, events[other].role), {"order": order[:place] + [other] + order[place + 1:]}
        for passed in range(max(0, place - 2), min(len(order), place + 3)):
            near = events[order[passed]]
            same = (near.rank == event.rank, near.block is event.block, near.step is event.step,
                    near.lane == event.lane)
            if passed != place:
                yield ("event moved", (event.role, near.role, passed < place, (*same, False).index(False)),
                       {"order": moved(order, number, passed)})


def changed_fifos(case: Case, events: list[Event], random: Random) -> Iterator[Forgery]:
    order = case["order"]
    for slots in (1, 2, None):
        for split in (1, 2, 3):
            fifos = {"fifos": {"slots": slots, "chunks_per_message": split}}
            yield "other FIFOs", (slots, split, max(event.step.cnt for event in events)), fifos
            for place, number in enumerate(order):
                event = events[number]
                if event.role != "transfer" or event.step.cnt == 1:
                    continue
                # With all that its lane does afterwards, or the order would fail for that.
                lane = [other for other in order[place:] if events[other].step is event.step
                        and (events[other].lane == event.lane or events[other].role == "closing")]
                rest = [other for other in order if other not in lane]
                later = place + random.randint(1, 6)
                yield ("transfer delayed", (slots, split, event.step.type, event.lane == 0),
                       fifos | {"order": rest[:later] + lane + rest[later:]})


def changed_chains(case: Case, events: list[Event], random: Random) -> Iterator[Forgery]:
    links, chains = case["links"], case["chains"]
    count = len(links) // 2
    yield "link to no event", None, {"links": links + [len(events), -1]}
    yield "chain from no link", None, {"chains": chains + [0, 0, count]}
    for first, second in zip(case["order"], case["order"][1:4]):
        yield "link to a later link", None, {"links": links + [first, count + 1, second, -1]}
    for index, (earlier, later, link) in enumerate(rows(chains, 3)):
        others = chains[:3 * index] + chains[3 * index + 3:]
        a, b = events[earlier], events[later]
        # Most chains are not needed, since one hop joins their ends.
        is_far = a.block is not b.block and (b.step.wait is None or b.step.wait[0] != a.block_id)
        signature = (a.role, b.role, a.step.type == "cpy", b.step.type == "cpy", is_far)
        yield "chain left out", signature, {"chains": others}
        yield "chain from another link", signature, {"chains": others + [earlier, later, random.randrange(count)]}
        for end, pair in enumerate([[earlier + 1, later], [earlier, later + 1]]):
            yield "chain for another pair", (end, signature), {"chains": others + pair + [link]}
        for end, event in enumerate([earlier, later]):
            yield ("chain cut to one end", (end, signature),
                   {"links": links + [event, -1], "chains": others + [earlier, later, count]})


def forgeries(text: str, case: Case, random: Random) -> Iterator[Forgery]:
    events = events_of(text)
    for forge in (added_hops, changed_orders, changed_fifos, changed_chains):
        yield from forge(case, events, random)
