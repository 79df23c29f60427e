#!/usr/bin/env python3
"""Compares `chunkproof cost` with the in-place times in logs of rccl-tests or nccl-tests.

Each log, GroundTruth/SET/NAME_result.log, belongs to the schedule Input/SET/NAME.xml. Further options go to `cost`.
"""
import argparse
import itertools
import json
import statistics
import subprocess
from collections import defaultdict, namedtuple
from pathlib import Path

SIZES = [2 ** power for power in (12, 15, 18, 21, 23, 26, 28)]
LEAST_GAP = 1.1
COLUMNS, SIZE, IN_PLACE_TIME = 13, 0, 9
PROTOCOLS = ["Simple", "LL", "LL128"]
ALL = "all"

Call = namedtuple("Call", "set collective protocol bytes measured modelled")


def measured_seconds(log):
    """A row that a timeout has cut short does not end in its count of wrong elements."""
    rows = [line.split() for line in log.read_text().splitlines()]
    return {int(row[SIZE]): float(row[IN_PLACE_TIME]) * 1e-6
            for row in rows if len(row) == COLUMNS and row[SIZE].isdigit() and row[-1].isdigit()}


def calls_in(log, binary, sizes, options):
    schedule = log.parents[2] / "Input" / log.parent.name / log.name.replace("_result.log", ".xml")
    measured = measured_seconds(log)
    logged_sizes = ",".join(str(size) for size in sizes if size in measured)
    if not logged_sizes:
        return []
    command = [binary, "cost", schedule, "--bytes", logged_sizes, "--format", "json", *options]
    result = json.loads(subprocess.check_output(command))["results"][0]
    return [Call(log.parent.name, result["collective"], result["protocol"], size["bytes"], measured[size["bytes"]],
                 size["seconds"]) for size in result["sizes"]]


def pairs_by_set(calls):
    """For each two calls of one collective and size that lie far enough apart, whether the model orders them."""
    pairs = defaultdict(list)
    for fast, slow in itertools.combinations(sorted(calls, key=lambda call: call.measured), 2):
        if (fast.collective, fast.bytes) == (slow.collective, slow.bytes) and slow.measured > LEAST_GAP * fast.measured:
            for name in " against ".join(sorted({fast.set, slow.set})), ALL:
                pairs[name].append(fast.modelled < slow.modelled)
    return pairs


def ratios_text(calls):
    ratios = [call.modelled / call.measured for call in calls]
    if not ratios:
        return ""
    return f"{statistics.median(ratios):.2f}, {max(ratios, key=lambda ratio: max(ratio, 1 / ratio)):.2f}"


def print_table(calls):
    print(f"| Set | Pairs | Ordered | {' | '.join(PROTOCOLS)} |\n|---|---|---|---|---|---|")
    pairs = pairs_by_set(calls)
    for name in sorted(pairs, key=lambda name: (name == ALL, " against " in name, name)):
        ratios = [ratios_text(call for call in calls if name in (call.set, ALL) and call.protocol == protocol)
                  for protocol in PROTOCOLS]
        print(f"| {name} | {len(pairs[name]):,} | {statistics.mean(pairs[name]):.1%} | {' | '.join(ratios)} |")
    print("\nUnder each protocol: the median and the worst ratio of the model's time to the measured one.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("folder", type=Path, help="holds GroundTruth and Input")
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES, metavar="BYTES")
    arguments, options = parser.parse_known_args()
    logs = sorted(arguments.folder.glob("GroundTruth/*/*_result.log"))
    if not logs:
        parser.error(f"{arguments.folder} has no GroundTruth/SET/NAME_result.log")
    print_table([call for log in logs for call in calls_in(log, arguments.binary, arguments.sizes, options)])


if __name__ == "__main__":
    main()
