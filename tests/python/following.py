"""Follows the words of a `fix:` line as a user would, and shares nothing with the editors that it tests."""

import json
import re
from xml.etree import ElementTree

STEP = r"rank (\d+) block (\d+) step (\d+)"
OP = STEP + r" \(\w+\)"


class Follower:
    """Each method that has a pattern for its docstring follows one form of instruction."""

    def follow(self, instruction):
        """False for a form that it does not know."""
        for name, method in vars(type(self)).items():
            if name.startswith("do_") and (match := re.fullmatch(method.__doc__.format(STEP=STEP, OP=OP), instruction)):
                method(self, *(int(group) if group and group.isdigit() else group for group in match.groups()))
                return True
        return False


class Schedule(Follower):
    def __init__(self, text):
        self.root = ElementTree.fromstring(text)

    def text(self):
        for block in self.root.iter("tb"):
            for position, step in enumerate(block):
                step.set("s", str(position))
        return ElementTree.tostring(self.root, encoding="unicode")

    def block(self, rank, block):
        return self.root.find(f"gpu[@id='{rank}']/tb[@id='{block}']")

    def renumber(self, rank, block, new_position):
        for step in self.root.findall(f"gpu[@id='{rank}']/tb/step[@depid='{block}']"):
            step.set("deps", str(new_position(int(step.get("deps")))))

    def assign(self, step, words):
        for side, buffer, offset in re.findall(r"(src|dst) (\w)\[(\d+)\]", words):
            step.attrib |= {f"{side}buf": buffer, f"{side}off": offset}
        step.attrib |= dict(re.findall(r'\b(type|cnt|hasdep|depid|deps)[ =]"?(\w+)', words))

    def insert(self, rank, block, position, kind, first_raised):
        self.renumber(rank, block, lambda old: old + (old >= first_raised))
        step = ElementTree.Element("step", s="", type=kind, srcbuf="i", srcoff="0", dstbuf="o", dstoff="0", cnt="1",
                                   depid="-1", deps="-1", hasdep="0")
        self.block(rank, block).insert(position, step)
        return step

    def do_give(self, rank, block, position, words, other_block, other_position):
        r'give {STEP} (?!the wait)(.*?)(?:, and block (\d+) step (\d+) hasdep="1")?'
        self.assign(self.block(rank, block)[position], words)
        if other_block is not None:
            self.block(rank, other_block)[other_position].set("hasdep", "1")

    def do_add_nop(self, words, rank, block, position, other_block, other_position):
        r'add a nop with (.*) before {STEP}(?:, and give block (\d+) step (\d+) hasdep="1")?'
        self.assign(self.insert(rank, block, position, "nop", position), words)
        if other_block is not None:
            self.block(rank, other_block)[other_position].set("hasdep", "1")

    def do_add(self, kind, rank, block, position, words):
        r"add the missing (\w+) as {STEP}, with (.*)"
        is_awaited = "mean the new one" in words
        step = self.insert(rank, block, position, kind, 1 << 30 if "change no deps" in words else position + is_awaited)
        self.assign(step, re.split("a wait|;", words)[0])
        step.set("hasdep", str(int(is_awaited)))
        if wait := re.search(r"a wait for block (\d+) step (\d+)", words):
            step.attrib |= {"depid": wait[1], "deps": wait[2]}
            self.block(rank, wait[1])[int(wait[2])].set("hasdep", "1")

    def do_swap(self, rank, block, here, keeps_deps):
        r"swap {STEP} with the next step(, and change no deps)?"
        steps = self.block(rank, block)
        steps[here], steps[here + 1] = steps[here + 1], steps[here]
        if not keeps_deps:
            self.renumber(rank, block, lambda old: {here: here + 1, here + 1: here}.get(old, old))

    def do_remove(self, rank, block, position):
        r"remove {STEP}"
        del self.block(rank, block)[position]
        self.renumber(rank, block, lambda old: old - (old > position))

    def do_remove_wait(self, rank, block, position):
        r"remove the wait of {STEP}"
        self.block(rank, block)[position].attrib |= {"depid": "-1", "deps": "-1"}

    def do_move(self, blocks, channel, channels):
        r"move (rank .*) to channel (\d+)(?:, and set nchannels to (\d+))?"
        for rank, block in re.findall(r"rank (\d+) block (\d+)", blocks):
            self.block(rank, block).set("chan", str(channel))
        if channels:
            self.root.set("nchannels", str(channels))


class Plan(Follower):
    def __init__(self, text):
        self.root = json.loads(text)

    def text(self):
        return json.dumps(self.root)

    def slot(self, rank, block, position):
        """The list that holds an operation, and its index there. A pipeline's body counts after the pipeline."""
        def slots(ops):
            for index, op in enumerate(ops):
                yield ops, index
                yield from slots(op.get("ops", []))
        return list(slots(self.root["gpus"][rank]["threadblocks"][block]["ops"]))[position]

    def op(self, *step):
        ops, index = self.slot(*step)
        return ops[index]

    def do_make(self, rank, block, position, name):
        r"make {OP} a (\w+)"
        self.op(rank, block, position)["name"] = name

    def do_set(self, side, entry, key, rank, block, position, value):
        r"set (\w+)/(\d+)/(\w+) of {OP} to (\d+)"
        self.op(rank, block, position)[side][entry][key] = value

    def do_drop(self, *step):
        r"drop {OP}"
        ops, index = self.slot(*step)
        del ops[index]

    def do_add_nop(self, side, *step):
        r"add a nop (before|after) {OP}"
        ops, index = self.slot(*step)
        ops.insert(index + (side == "after"), {"name": "nop"})

    def do_move(self, rank, block, position, side, *target):
        r"move {OP} to (before|after) {OP}"
        (source, index), (ops, _), beside = self.slot(rank, block, position), self.slot(*target), self.op(*target)
        moved = source.pop(index)
        ops.insert([op is beside for op in ops].index(True) + (side == "after"), moved)

    def do_double_scratch(self):
        r"set use_double_scratch_buffer"
        self.root["use_double_scratch_buffer"] = True
