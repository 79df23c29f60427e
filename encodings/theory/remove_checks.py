"""Shows that `./dev theory` can fail: removes one trusted check at a time, from a copy of the C++ or of the Coq."""
import argparse
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from judges import ACCEPTED, REFUSED, ask_checker, ask_program
from pairs import all_pairs
from removals import COQ, PROGRAM

ROOT = Path(__file__).resolve().parents[2]
Removals = dict[str, list[tuple[str, str, str]]]


def program_removals() -> Removals:
    """Those that are listed, and each statement that follows a comment `// Guard: NAME`."""
    removals = {file: list(checks) for file, checks in PROGRAM.items()}
    for path in sorted([*ROOT.glob("src/certificate/*.cpp"), *ROOT.glob("src/formats/msccl/*.cpp")]):
        for marker in re.finditer(r"// Guard: (.*)\.\n", path.read_text()):
            removals.setdefault(str(path.relative_to(ROOT)), []).append((marker[1], marker[0], "if (false)\n"))
    return removals


def stale_removals() -> list[str]:
    return [f"{file}: {name}" for file, removals in (program_removals() | COQ).items() for name, text, _ in removals
            if (ROOT / file).read_text().count(text) != 1]


def update(path: Path, content: bytes) -> None:
    """Leaves an unchanged file alone, so that a second run need not build everything again."""
    if not path.exists() or path.read_bytes() != content:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def copy_sources(copy: Path) -> None:
    for path in [*ROOT.glob("src/**/*"), *ROOT.glob("encodings/**/*")]:
        if path.is_file():
            update(copy / path.relative_to(ROOT), path.read_bytes())
    alone = f"set_source_files_properties({' '.join(program_removals())} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)\n"
    update(copy / "CMakeLists.txt", ((ROOT / "CMakeLists.txt").read_text() + alone).encode())


def run(*command: str | Path, must_pass: bool = True) -> bool:
    ended = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if must_pass and ended.returncode != 0:
        sys.exit(ended.stdout)
    return ended.returncode == 0


def count_missed(removals: Removals, only: str, copy: Path, catch: Callable[[], str]) -> int:
    missed = 0
    for file, checks in removals.items():
        sound = (ROOT / file).read_text()
        for name, text, replacement in checks:
            title = f"{Path(file).name}: {name}"
            if only in title:
                (copy / file).write_text(sound.replace(text, replacement))
                caught = catch()
                print(f"{title}: {caught or 'NOT CAUGHT'}", flush=True)
                missed += not caught
        update(copy / file, sound.encode())
    return missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=ROOT / "build/theory/removals", help="for the copy")
    parser.add_argument("--only", default="", help="remove only the checks whose file and name contain this")
    parser.add_argument("--patterns", action="store_true", help="only confirm that each removal still applies")
    arguments = parser.parse_args()
    if stale := stale_removals():
        sys.exit("these removals no longer apply:\n" + "\n".join(stale))
    if arguments.patterns:
        return 0

    copy = arguments.folder.resolve()
    program, coq, script = copy / "build/chunkproof", copy / "coq", copy / "encodings/theory/build.sh"
    copy_sources(copy)
    # With assertions, an index that is no longer checked stops the program instead of reading what lies there.
    run("cmake", "-S", copy, "-B", program.parent, "-G", "Ninja", "-DBUILD_TESTING=OFF", "-DCMAKE_UNITY_BUILD=ON",
        "-DCMAKE_CXX_FLAGS_RELEASE=-O0 -D_GLIBCXX_ASSERTIONS")
    run("cmake", "--build", program.parent)
    run("bash", script, "checker", coq)
    run("bash", script, "proof", coq)
    pairs = all_pairs(program, coq / "checker", ROOT / "schedules", 1, coq)
    answers = ask_checker(coq / "checker", pairs)
    if answers != [ask_program(program, pair, coq) for pair in pairs]:
        sys.exit("the two disagree before anything is removed")
    wrong = [pair for pair, answer in zip(pairs, answers) if answer == REFUSED]

    def catch_in_program() -> str:
        run("cmake", "--build", program.parent)
        for pair in wrong:
            if (answer := ask_program(program, pair, coq)) != REFUSED:
                return f"it {'accepted' if answer == ACCEPTED else 'broke down on'} a wrong pair ({pair.kind})"
        return ""

    def catch_in_checker() -> str:
        run("bash", script, "checker", coq)
        passed = sum(answer != REFUSED for answer in ask_checker(coq / "checker", wrong))
        signs = [f"it accepted {passed} of the wrong pairs"] if passed else []
        if not run("bash", script, "proof", coq, must_pass=False):
            signs.append("the proof fails")
        return ", and ".join(signs)

    missed = count_missed(program_removals(), arguments.only, copy, catch_in_program)
    return 1 if missed + count_missed(COQ, arguments.only, copy, catch_in_checker) else 0


if __name__ == "__main__":
    sys.exit(main())
