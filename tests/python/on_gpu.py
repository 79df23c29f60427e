"""Runs a launch file on one GPU, with a stream for each rank, and compares its outputs with the collective's.

It follows docs/kernels.md and shares no code with chunkproof. `python3 on_gpu.py LAUNCH RUNS` prints `right`, or else
the first `wrong` or `hang`. It is a process of its own because only the end of the process stops a kernel that hangs.
"""

import ctypes
import itertools
import json
import os
import random
import re
import struct
import sys
import time
from pathlib import Path

from cuda_driver import Driver

SECONDS_OF_A_HANG = 10
# No sum of whole inputs has these bytes, in any type.
POISON = b"\xed"
# How `struct` packs each type, how many low bytes are then dropped, and the largest sum that stays exact.
TYPES = {"f32": ("f", 0, 2**24), "f16": ("e", 0, 2**11), "bf16": ("f", 2, 2**8), "f64": ("d", 0, 2**53),
         "i32": ("i", 0, 2**30), "i64": ("q", 0, 2**62)}

# Does the caller's work and the copies. A copy engine could make one rank wait for another. It lets an overlapping
# launch begin, waits until all ranks' work is enqueued, sleeps, and copies.
MOVE = """
.version 8.0
.target sm_90
.address_size 64
.entry move(.param .u64 to, .param .u64 from, .param .u64 size, .param .u64 gate, .param .u32 delay) {
  .reg .b64 %to, %from, %size, %gate, %at, %address;
  .reg .b32 %word;
  .reg .pred %p;
  griddepcontrol.launch_dependents;
  ld.param.u64 %to, [to]; ld.param.u64 %from, [from]; ld.param.u64 %size, [size]; ld.param.u64 %gate, [gate];
shut:
  ld.volatile.u32 %word, [%gate]; setp.eq.u32 %p, %word, 0; @%p bra shut;
  ld.param.u32 %word, [delay]; nanosleep.u32 %word;
  mov.u32 %word, %tid.x; cvt.u64.u32 %at, %word;
next:
  setp.ge.u64 %p, %at, %size; @%p ret;
  add.u64 %address, %from, %at; ld.u8 %word, [%address];
  add.u64 %address, %to, %at; st.u8 [%address], %word;
  add.u64 %at, %at, 128; bra next;
}
"""

# Sleeps for up to 33 microseconds before one access in eight, as a hash of the clock decides.
STUMBLE = ("{ .reg .b32 %hash; .reg .pred %naps; mov.u32 %hash, %clock; mul.lo.u32 %hash, %hash, 2654435761; "
           "shr.u32 %hash, %hash, 14; setp.lt.u32 %naps, %hash, 32768; @%naps nanosleep.u32 %hash; } ")


def stumbling(ptx):
    return re.sub(r"(?m)^\s*(?=(@!?%?\w+\s+)?(ld|st|atom|red)\.(?!param|local))", STUMBLE, ptx)


class Allocation(int):
    """Its address on one rank, which can be indexed for that on another."""

    def __getitem__(self, rank):
        return self.on_ranks[rank]


def value(expression, names):
    if isinstance(expression, int):
        return expression
    return int(eval(expression.replace("/", "//"), {"cdiv": lambda a, b: -(-a // b), **names}))


def laid_out(data, names, size=8, before=b""):
    if isinstance(data, list):
        for item in data:
            before = laid_out(item, names, 8, before)
        return before
    if isinstance(data, dict):
        if "at" in data:
            return before.ljust(value(data["at"], names), b"\0")
        if "when" in data:
            return laid_out(data["data"] if value(data["when"], names) else [], names, 8, before)
        for turn in range(value(data["below"], names)):
            before = laid_out(data["data"], {**names, data["each"]: turn}, 8, before)
        return before
    if str(data).endswith("[*]"):
        return laid_out([f"{data[:-3]}[{rank}]" for rank in range(names["ranks"])], names, 8, before)
    if ":" in str(data):
        width, data = data.split(":")
        size = int(width[1:]) // 8
    return before + bytes(-len(before) % size) + (value(data, names) % 256**size).to_bytes(size, "little")


def calls_of(launch, ranks):
    """Each call that runs, as its number when it was issued, its count and its steps."""
    numbers = itertools.count()

    def issued(call):
        call = call if isinstance(call, dict) else {"count": call}
        return next(numbers), value(call["count"], {"ranks": ranks}), call.get("steps", launch.get("steps"))

    for call in launch["calls"] * (2 if len(launch["calls"]) == 1 else 1):
        is_graph = isinstance(call, dict) and "graph" in call
        yield from [issued(inner) for inner in call["graph"]] * call["replays"] if is_graph else [issued(call)]


def outputs_of(collective, inputs, count):
    """What each rank must end with."""
    pieces = [slice(rank * count, (rank + 1) * count) for rank in range(len(inputs))]
    sums = [sum(column) for column in zip(*inputs)]
    return {"allgather": [sum(inputs, [])] * len(inputs), "reducescatter": [sums[piece] for piece in pieces],
            "alltoall": [sum((own[piece] for own in inputs), []) for piece in pieces]}.get(
                collective, [sums] * len(inputs))


class Run:
    def __init__(self, driver, path, ranks, rng, stumbles):
        self.driver, self.folder, self.ranks, self.rng, self.stumbles = driver, path.parent, ranks, rng, stumbles
        self.launch = json.loads(path.read_text())
        self.calls = list(calls_of(self.launch, ranks))
        self.gate = driver.host_word()
        self.mover = driver.kernel(driver.module(MOVE), "move")
        self.streams = [driver.stream() for _ in range(ranks)]
        self.modules = {}
        self.work = []

    def packed(self, numbers):
        code, dropped, _ = TYPES[self.launch["type"]]
        return b"".join(struct.pack(code, number)[dropped:] for number in numbers)

    def allocate(self):
        """Gives the names that each rank's expressions can use."""
        most = max(count for _, count, _ in self.calls)
        names = [{"rank": rank, "ranks": self.ranks, "most": most} for rank in range(self.ranks)]
        own = {"bytes": len(self.packed([0])) * most * self.ranks}
        memory = {"input": own, "output": own, **self.launch.get("memory", {})}
        # Data has the same length whatever its addresses are.
        unplaced = Allocation(0)
        unplaced.on_ranks = [0] * self.ranks

        def content(allocation, known):
            data = laid_out(allocation.get("data", []), known)
            size = value(allocation.get("bytes", len(data)), known)
            fill = laid_out(allocation["fill"], known) if "fill" in allocation else POISON
            return (data + fill * (size // len(fill) + 1))[:size]

        for name, allocation in memory.items():
            sizes = [len(content(allocation, {**known, **dict.fromkeys(memory, unplaced)})) for known in names]
            on_ranks = [self.driver.allocate(size) for size in sizes]
            for known, address in zip(names, on_ranks):
                known[name] = Allocation(address)
                known[name].on_ranks = on_ranks
        for (name, allocation), known in itertools.product(memory.items(), names):
            self.driver.write(known[name], content(allocation, known))
        return names

    def move(self, rank, to, source, size):
        delay = self.rng.choice([0, 0, self.rng.randrange(200_000)])
        arguments = [*(struct.pack("Q", word) for word in (to, source, size, ctypes.addressof(self.gate))),
                     struct.pack("I", delay)]
        self.work.append((self.mover, [1], [128], arguments, self.streams[rank]))

    def add_step(self, step, names, follows_copy):
        rank = names["rank"]
        if "copy" in step:
            return self.move(rank, *(value(step[key], names) for key in ("to", "copy", "bytes")))
        file, name = (re.sub(r"\{(.*?)\}", lambda match: str(value(match[1], names)), text)
                      for text in (step.get("ptx", self.launch.get("ptx")), step["kernel"]))
        # The shipped files lack the debug sections that these lines refer to.
        ptx = re.sub(r"(?m)^\s*\.loc\s.*", "", (self.folder / file).read_text())
        if (rank, file) not in self.modules:
            self.modules[rank, file] = self.driver.module(stumbling(ptx) if self.stumbles else ptx)
        entries = dict(re.findall(r"(?s)\.entry\s+([\w$]+)(.*?)(?=\.entry|\Z)", ptx))
        if name not in entries:
            [name] = [entry for entry in entries if re.search(name.replace("*", ".*"), entry)]
        kernel = self.driver.kernel(self.modules[rank, file], name)
        sizes = [self.driver.parameter_size(kernel, index) for index in range(len(step["args"]))]
        arguments = [laid_out(data, names, min(size, 8)).ljust(size, b"\0") for data, size in zip(step["args"], sizes)]
        grid, block = ([value(axis, names) for axis in (axes if isinstance(axes, list) else [axes])]
                       for axes in (step["grid"], step["block"]))
        shared = value(step.get("shared", 32768 if ".extern .shared" in ptx else 0), names)
        overlaps = step.get("overlap", "griddepcontrol.wait" in entries[name]) and not follows_copy
        self.work.append((kernel, grid, block, arguments, self.streams[rank], shared, overlaps))

    def add_call(self, names, steps, inputs, output):
        """Gives the address at which the caller keeps what it has read."""
        rank, kept = names["rank"], self.driver.upload(POISON * len(output))
        source, target = (value(self.launch.get(key, key), names) for key in ("input", "output"))
        self.move(rank, target, kept, len(output))
        self.move(rank, source, self.driver.upload(inputs), len(inputs))
        steps = [step for step in steps if value(step.get("when", 1), names)]
        for before, step in zip([{}, *steps], steps):
            self.add_step(step, names, "copy" in before)
        self.move(rank, kept, target, len(output))
        return kept

    def counters_at(self, number, names):
        counters = dict.fromkeys(self.launch.get("counters", {}), 0)
        for call, count in sorted({(call, count) for call, count, _ in self.calls if call < number}):
            known = {**names, **counters, "call": call, "count": count}
            counters = {name: value(step, known) for name, step in self.launch.get("counters", {}).items()}
        return counters

    def outcome(self):
        collective, expected = self.launch["collective"], {}
        names = self.allocate()
        for number, count, steps in self.calls:
            length = count * (self.ranks if collective in ("reducescatter", "alltoall") else 1)
            inputs = [[self.rng.randint(1, TYPES[self.launch["type"]][2] // self.ranks) for _ in range(length)]
                      for _ in names]
            for known, own, output in zip(names, inputs, map(self.packed, outputs_of(collective, inputs, count))):
                known = {**known, **self.counters_at(number, known), "call": number, "count": count}
                expected[self.add_call(known, steps, self.packed(own), output)] = output

        # Loading and allocating wait for the device, so nothing is launched before all that is done.
        self.driver.call("cuCtxSynchronize")
        for launch in self.work:
            self.driver.launch(*launch)
        self.gate.value = 1
        deadline = time.monotonic() + SECONDS_OF_A_HANG
        while not all(map(self.driver.is_done, self.streams)):
            if time.monotonic() > deadline:
                return "hang"
        if collective == "none" or "fused_row" in self.launch:
            return "right"
        is_right = all(self.driver.read(address, len(output)) == output for address, output in expected.items())
        return "right" if is_right else "wrong"


def main(path, runs):
    driver, ranks = Driver(), json.loads(path.read_text())["ranks"]
    for seed, count in itertools.product(range(runs), ranks if isinstance(ranks, list) else [ranks]):
        # The sleeps bring rare orders about, but change the code that ptxas makes.
        outcome = Run(driver, path, count, random.Random(seed), stumbles=seed % 2 == 1).outcome()
        if outcome != "right":
            return f"{outcome} on {count} ranks in run {seed + 1}"
        driver.release()
    return "right"


if __name__ == "__main__":
    print(main(Path(sys.argv[1]), int(sys.argv[2])), flush=True)
    os._exit(0)
