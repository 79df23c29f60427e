#!/usr/bin/env python3
"""Measures how many plans that lost one operation, or have one wrong index, `shrink` cuts down and `repair` mends.

It edits the JSON itself, so that it shares nothing with either. Each result is checked again.
"""
import argparse
import json
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from run import CAREFUL_CALLERS


def operations(plan):
    """Each as its list and its position there."""
    def walk(ops):
        for position, op in enumerate(ops):
            yield ops, position
            yield from walk(op.get("ops", []))
    return [place for gpu in plan["gpus"] for block in gpu["threadblocks"] for place in walk(block["ops"])]


def dropping(*names):
    def edit(plan, chance):
        places = [(ops, position) for ops, position in operations(plan) if ops[position]["name"] in names]
        if places:
            ops, position = chance.choice(places)
            return ops.pop(position)
    return edit


def shift_index(plan, chance):
    operands = [operand for ops, position in operations(plan) for side in ("src_buff", "dst_buff")
                for operand in ops[position].get(side, [])]
    if operands:
        operand = chance.choice(operands)
        operand["index"] += chance.choice([-1, 1]) if operand["index"] else 1
        return operand


EDITS = {"nop": dropping("nop"), "barrier": dropping("barrier"), "index": shift_index,
         "signal or wait": dropping("signal", "wait", "rlxsignal", "rlxwait", "sem_release", "sem_acquire")}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("folders", type=Path, nargs="+", help="their proved plans are mutated")
    parser.add_argument("--count", type=int, default=100, help="violated mutants for each kind of edit")
    parser.add_argument("--edit", choices=EDITS, action="append")
    parser.add_argument("--most-steps", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a folder for the mutants that fail, or take long")
    arguments = parser.parse_args()

    def run(*words):
        start = time.perf_counter()
        call = subprocess.run([arguments.binary, *words, *CAREFUL_CALLERS, "--format", "json", "--timeout", "60"],
                              capture_output=True)
        return json.loads(call.stdout)["results"], time.perf_counter() - start

    files = [Path(result["file"]) for result in run("check", "--engine", "graph", *arguments.folders)[0]
             if result["verdict"] == "proved" and result["steps"] < arguments.most_steps
             and result["file"].endswith(".json")]
    print(f"{len(files)} plans\n\n| Lost or wrong | Violated | Shrunk | Median steps left | Repaired | With one edit "
          "| Median repair | Slowest |\n|---|---|---|---|---|---|---|---|")
    chance = random.Random(arguments.seed)
    with tempfile.TemporaryDirectory() as folder:
        broken, written = Path(folder, "mutant.json"), Path(folder, "written.json")
        for kind in arguments.edit or EDITS:
            violated, left, seconds, single = 0, [], [], 0
            for _ in range(100 * arguments.count):
                file = chance.choice(files)
                plan = json.loads(file.read_text())
                if violated == arguments.count or not EDITS[kind](plan, chance):
                    continue
                broken.write_text(json.dumps(plan, indent=2))
                [before], _ = run("check", "--engine", "graph", broken)
                if before["verdict"] != "violated":
                    continue
                violated += 1
                [small], shrinking = run("shrink", broken, "-o", written)
                has_shrunk = (small["shrunk"] and small["steps"] < before["steps"]
                              and run("check", written)[0][0]["verdict"] == "violated")
                left += [small["steps"]] if has_shrunk else []
                [mended], mending = run("repair", broken, "-o", written)
                is_repaired = mended["verdict"] == "proved" and run("check", written)[0][0]["verdict"] == "proved"
                seconds += [mending] * is_repaired
                single += is_repaired and len(mended["edits"]) == 1
                if arguments.keep and not (has_shrunk and is_repaired and max(shrinking, mending) < 3):
                    outcome = "unshrunk" if not has_shrunk else "slow" if is_repaired else "left"
                    (arguments.keep / f"{outcome}-{kind[:3]}{violated}-{file.name}").write_text(broken.read_text())
            print(f"| {kind} | {violated} | {len(left)} | {statistics.median(left or [0]):g} | {len(seconds)} "
                  f"| {single} | {statistics.median(seconds or [0]):.2f} s | {max(seconds or [0]):.2f} s |", flush=True)


if __name__ == "__main__":
    main()
