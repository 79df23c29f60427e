#!/usr/bin/env python3
"""Measures how often `check` blames the step that was edited, and how many dropped steps `repair` puts back.

It edits the files itself, so that it shares nothing with chunkproof. Each repair is checked again.
"""
import argparse
import contextlib
import copy
import json
import random
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path
from xml.etree import ElementTree

READS = {"s", "rrs", "rrc", "rrcs", "cpy", "re"}
WRITES = {"r", "rcs", "rrc", "rrcs", "cpy", "re"}
SAME_MESSAGES = [{"cpy", "re"}, {"r", "rrc"}, {"rcs", "rrs", "rrcs"}]
WRONG_SUMS = {"duplicated", "lost", "foreign"}


class Mutant:
    """A copy of a schedule, and one of its steps, picked at random."""

    def __init__(self, root, chance):
        self.root, self.chance = copy.deepcopy(root), chance
        self.gpu, self.block, self.step = chance.choice(
            [(gpu, block, step) for gpu in self.root.iter("gpu") for block in gpu.iter("tb") for step in block])
        self.position = list(self.block).index(self.step)

    def name(self, position):
        return int(self.gpu.get("id")), int(self.block.get("id")), position

    def renumber(self, new_position):
        """Half of the mutants leave `deps` alone, as an edit by hand does."""
        for position, step in enumerate(self.block):
            step.set("s", str(position))
        if self.chance.random() < 0.5:
            for step in self.gpu.iter("step"):
                if step.get("depid") == self.block.get("id"):
                    step.set("deps", str(new_position(int(step.get("deps")))))

    def shift_offset(self):
        used = [name for name, types in [("srcoff", READS), ("dstoff", WRITES)] if self.step.get("type") in types]
        if not used:
            return None
        name = self.chance.choice(used)
        old = int(self.step.get(name))
        anywhere = self.chance.randrange(int(self.root.get("nchunksperloop")))
        self.step.set(name, str(self.chance.choice([old + 1, abs(old - 1), anywhere])))
        return {self.name(self.position)}

    def change_type(self):
        old = self.step.get("type")
        others = sorted(kind for kinds in SAME_MESSAGES if old in kinds for kind in kinds - {old})
        if not others:
            return None
        self.step.set("type", self.chance.choice(others))
        return {self.name(self.position)}

    def swap_neighbours(self):
        here = self.position
        if here + 1 == len(self.block):
            return None
        self.block[here], self.block[here + 1] = self.block[here + 1], self.block[here]
        self.renumber(lambda old: {here: here + 1, here + 1: here}.get(old, old))
        return {self.name(here), self.name(here + 1)}

    def drop(self):
        self.block.remove(self.step)
        self.renumber(lambda old: old - (old > self.position))

    def write(self, path):
        path.write_text(ElementTree.tostring(self.root, encoding="unicode"))


SPOILERS = {"offset": Mutant.shift_offset, "type": Mutant.change_type, "swapped neighbours": Mutant.swap_neighbours}


class Bench:
    def __init__(self, arguments, folder):
        self.arguments, self.chance = arguments, random.Random(arguments.seed)
        self.broken, self.mended = Path(folder, "mutant.xml"), Path(folder, "repaired.xml")
        files = sorted(str(file) for top in arguments.folders for file in top.rglob("*.xml"))
        self.roots = {}
        for result in self.run("check", "--no-trials", *files):
            if result["verdict"] == "proved" and 0 < result["steps"] <= arguments.most_steps:
                with contextlib.suppress(ElementTree.ParseError):  # chunkproof reads more than well-formed XML.
                    self.roots[result["file"]] = ElementTree.parse(result["file"]).getroot()

    def run(self, *words):
        options = ["--engine=graph", "--allow=caller-contract", "--format=json"]
        call = subprocess.run([self.arguments.binary, *words, *options], capture_output=True)
        return json.loads(call.stdout)["results"]

    def mutant(self):
        file = self.chance.choice(sorted(self.roots))
        return Path(file).name, Mutant(self.roots[file], self.chance)

    def keep(self, name):
        if self.arguments.keep:
            (self.arguments.keep / name).write_bytes(self.broken.read_bytes())

    def blame(self):
        rows = defaultdict(Counter)
        while (number := rows["all"]["mutants"]) < self.arguments.edits:
            kind = list(SPOILERS)[number % len(SPOILERS)]
            file, mutant = self.mutant()
            if not (edited := SPOILERS[kind](mutant)):
                continue
            mutant.write(self.broken)
            findings = self.run("check", self.broken)[0].get("findings", [])
            if not any(finding["kind"] in WRONG_SUMS for finding in findings):
                continue
            marked = [(step["rank"], step["block"], step["step"])
                      for finding in findings for step in finding["steps"] if step.get("first_wrong")]
            outcome = "none" if not marked else "edited" if marked[0] in edited else "other"
            for row in rows[kind], rows["all"]:
                row.update(["mutants", outcome])
            if outcome != "edited":
                self.keep(f"{outcome}-{kind.split()[0]}-{'_'.join(map(str, min(edited)))}-{file}")
        print("| Edit | Mutants | The edited step is marked | Another is | None is |\n|---|---|---|---|---|")
        for kind in [*SPOILERS, "all"]:
            print("|", kind, *(f"| {rows[kind][column]}" for column in ("mutants", "edited", "other", "none")), "|")

    def repair(self):
        row, slowest = Counter(), 0
        while row["violated"] < self.arguments.drops:
            file, mutant = self.mutant()
            mutant.drop()
            mutant.write(self.broken)
            if self.run("check", "--no-trials", self.broken)[0]["verdict"] != "violated":
                continue
            start = time.perf_counter()
            result = self.run("repair", self.broken, "-o", self.mended)[0]
            slowest = max(slowest, time.perf_counter() - start)
            is_repaired = result["verdict"] == "proved" and self.run("check", self.mended)[0]["verdict"] == "proved"
            row.update(violated=1, repaired=is_repaired, single=is_repaired and len(result["edits"]) == 1)
            if not is_repaired:
                self.keep(f"left-{mutant.step.get('type')}-{'_'.join(map(str, mutant.name(mutant.position)))}-{file}")
        print(f"\n{row['violated']} dropped steps: {row['repaired']} repaired, {row['single']} of them with one edit; "
              f"the slowest search took {slowest:.1f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("folders", type=Path, nargs="+", help="their proved schedules are edited")
    parser.add_argument("--edits", type=int, default=500, help="how many edits that spoil a sum")
    parser.add_argument("--drops", type=int, default=500, help="how many dropped steps that leave a file violated")
    parser.add_argument("--most-steps", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for the mutants that go wrong")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments, folder)
        print(f"{len(bench.roots)} files\n")
        bench.blame()
        bench.repair()


if __name__ == "__main__":
    main()
