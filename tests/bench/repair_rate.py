#!/usr/bin/env python3
"""Measures how many one-edit mutants `chunkproof repair` mends, by kind of edit.

It edits the files' text itself, so that it shares nothing with the repair. Each result is checked again.
"""
import argparse
import json
import random
import re
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

MOST_STEPS = 1000
READS = {"s", "rrs", "rrc", "rrcs", "cpy", "re"}
WRITES = {"r", "rcs", "rrc", "rrcs", "cpy", "re"}


def value(tag, name):
    return re.search(rf'\b{name}="([^"]*)"', tag)[1]


def with_value(tag, name, new):
    return re.sub(rf'\b{name}="[^"]*"', f'{name}="{new}"', tag)


def nudged(tag, name, chance):
    old = int(value(tag, name))
    return with_value(tag, name, old + (1 if old <= 0 else chance.choice([-1, 1])))


def drop_wait(tag, chance):
    if tag.startswith("<step") and int(value(tag, "depid")) >= 0:
        return with_value(with_value(tag, "depid", -1), "deps", -1)


def shift_offset(tag, chance):
    if tag.startswith("<step"):
        used = [name for name, types in [("srcoff", READS), ("dstoff", WRITES)] if value(tag, "type") in types]
        return used and nudged(tag, chance.choice(used), chance)


def change_type(tag, chance):
    if tag.startswith("<step") and value(tag, "type") != "nop":
        return with_value(tag, "type", chance.choice(sorted((READS | WRITES) - {value(tag, "type")})))


def change_channel(tag, chance):
    if tag.startswith("<tb") and (value(tag, "send"), value(tag, "recv")) != ("-1", "-1"):
        return nudged(tag, "chan", chance)


EDITS = {"dropped wait": drop_wait, "offset off by one": shift_offset, "changed type": change_type,
         "changed channel": change_channel}


def mutant(texts, edit, chance):
    while True:
        file = chance.choice(sorted(texts))
        text = texts[file]
        tags = list(re.finditer(r"<(?:step|tb)\s[^>]*>", text))
        chance.shuffle(tags)
        for tag in tags:
            if changed := edit(tag[0], chance):
                return file, text[:tag.start()] + changed + text[tag.end():]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("folders", type=Path, nargs="+", help="their proved files under 1,000 steps are mutated")
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for the mutants that are not repaired, or slowly")
    arguments = parser.parse_args()

    def run(*words):
        call = subprocess.run([arguments.binary, *words, "--allow=caller-contract", "--format=json"],
                              capture_output=True, text=True)
        return json.loads(call.stdout)["results"]

    texts = {result["file"]: Path(result["file"]).read_text()
             for result in run("check", "--engine", "graph", *arguments.folders)
             if result["verdict"] == "proved" and result["steps"] < MOST_STEPS and result["file"].endswith(".xml")}
    chance = random.Random(arguments.seed)
    rows = defaultdict(lambda: {"made": 0, "violated": 0, "seconds": [], "single": 0})
    with tempfile.TemporaryDirectory() as folder:
        broken, mended = Path(folder, "mutant.xml"), Path(folder, "repaired.xml")
        for number in range(arguments.count):
            kind = list(EDITS)[number % len(EDITS)]
            file, text = mutant(texts, EDITS[kind], chance)
            broken.write_text(text)
            is_violated = run("check", "--engine", "graph", broken)[0]["verdict"] == "violated"
            start = time.perf_counter()
            result = run("repair", broken, "-o", mended)[0] if is_violated else {}
            seconds = time.perf_counter() - start
            is_repaired = result.get("verdict") == "proved" and run("check", mended)[0]["verdict"] == "proved"
            for row in rows[kind], rows["all"]:
                row["made"] += 1
                row["violated"] += is_violated
                row["seconds"] += [seconds] * is_repaired
                row["single"] += is_repaired and len(result["edits"]) == 1
            if arguments.keep and is_violated and (not is_repaired or seconds > 1):
                (arguments.keep / f"{'slow' if is_repaired else 'left'}-{number}-{Path(file).name}").write_text(text)

    print(f"{len(texts)} files\n")
    print("| Edit | Mutants | Violated | Repaired | With one edit | Median | Slowest |\n|---|---|---|---|---|---|---|")
    for kind in [*EDITS, "all"]:
        row = rows[kind]
        times = row["seconds"] or [0]
        print(f"| {kind} | {row['made']} | {row['violated']} | {len(row['seconds'])} | {row['single']} "
              f"| {statistics.median(times):.2f} s | {max(times):.2f} s |")


if __name__ == "__main__":
    main()
