"""Runs the Coq checker beside `chunkproof recheck`, and fails unless they agree on every pair."""
import argparse
import shlex
import sys
from collections import Counter
from pathlib import Path

from judges import ACCEPTED, REFUSED, ask_checker, ask_program, recheck_command
from pairs import EMITTED, all_pairs

SCHEDULES = Path(__file__).resolve().parents[2] / "schedules"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="chunkproof")
    parser.add_argument("folder", type=Path, help="where build.sh has left the checker; a disagreement is left there")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    program, folder = arguments.program.resolve(), arguments.folder.resolve()

    pairs = all_pairs(program, folder / "checker", SCHEDULES, arguments.seed, folder)
    counts: Counter[tuple[str, str]] = Counter()
    for pair, answer in zip(pairs, ask_checker(folder / "checker", pairs)):
        own = ask_program(program, pair, folder)
        if own != answer or (pair.kind == EMITTED and answer != ACCEPTED):
            print(f"the Coq checker {answer} a pair ({pair.kind}), and the certificate checker {own}:")
            print(shlex.join(recheck_command(program, pair, folder)))
            return 1
        counts[pair.kind, answer] += 1

    kinds = sorted({pair.kind for pair in pairs})
    print(f"{'':40}{ACCEPTED:>9}{REFUSED:>9}")
    for kind in kinds:
        print(f"{kind:40}{counts[kind, ACCEPTED]:9}{counts[kind, REFUSED]:9}")
    refused = sum(counts[kind, REFUSED] for kind in kinds)
    print(f"the certificate checker and the Coq checker agree on {len(pairs)} pairs, of which both refuse {refused}")
    harmless = [kind for kind in kinds if kind != EMITTED and not counts[kind, REFUSED]]
    if harmless:
        print("but these no longer make a wrong pair:", ", ".join(harmless))
    return 1 if harmless else 0


if __name__ == "__main__":
    sys.exit(main())
