#!/usr/bin/env python3
"""Runs clang-tidy on C++ files, many to a translation unit.

clang-tidy spends nearly all its time on the standard library's headers, once for each unit. So sources with the same
compiler flags are included into one unit, unless their file-local names would clash. Names are only guessed from the
text: a unit that still does not compile is halved, down to single files, so a wrong guess costs time and no coverage.
"""
import argparse
import json
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MOST_SOURCES_IN_A_UNIT = 32

INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)
UNNAMED_NAMESPACE = re.compile(r"^namespace \{$(.*?)^\}  // namespace$", re.MULTILINE | re.DOTALL)
# clang-format leaves only declarations at namespace scope unindented. Macros such as TEST_CASE declare no name.
DECLARATION = re.compile(r"^(?![A-Z_]+\(|namespace|template)(?=\w)[^({=;\n]*?(?<![:\w])(\w+)(?: : | ?[({=;])",
                         re.MULTILINE)
# A macro may configure a header, which works only before its first inclusion.
MACRO = re.compile(r"^#define ", re.MULTILINE)
# Each program has one of its own.
ENTRY_POINT = re.compile(r"^\w.*\b(main|try_input)\(.*\{$", re.MULTILINE)


@dataclass
class Source:
    path: Path
    directory: str
    flags: list[str]
    headers: set[Path]
    local_names: set[str]
    visible_names: set[str]
    stands_alone: bool

    def fits_with(self, other: "Source") -> bool:
        clash = self.local_names & other.visible_names or other.local_names & self.visible_names
        return self.flags == other.flags and not (clash or self.stands_alone or other.stands_alone)


def headers_of(source: Path, include_directories: list[Path]) -> set[Path]:
    headers: set[Path] = set()
    pending = [source]
    while pending:
        file = pending.pop()
        for name in INCLUDE.findall(file.read_text()):
            candidates = ((directory / name).resolve() for directory in [file.parent, *include_directories])
            header = next((path for path in candidates if path.is_file()), None)
            if header and header not in headers:
                headers.add(header)
                pending.append(header)
    return headers


def sources_compiled_by(entry: dict[str, str]) -> list[Path]:
    file = Path(entry["file"])
    names = INCLUDE.findall(file.read_text()) if file.parent.name == "Unity" else [file]
    return [Path(name).resolve() for name in names]


def read_source(path: Path, entry: dict[str, str]) -> Source:
    command = shlex.split(entry["command"])
    flags = command[:command.index("-o")]
    headers = headers_of(path, [Path(flag[2:]) for flag in flags if flag.startswith("-I")])
    text = path.read_text()
    local_names = {name for body in UNNAMED_NAMESPACE.findall(text) for name in DECLARATION.findall(body)}
    local_names |= set(ENTRY_POINT.findall(text))
    visible_names = {name for file in [path, *headers] for name in DECLARATION.findall(file.read_text())}
    visible_names |= local_names
    return Source(path, entry["directory"], flags, headers, local_names, visible_names, bool(MACRO.search(text)))


def pack(sources: list[Source]) -> list[list[Source]]:
    units: list[list[Source]] = []
    for source in sources:
        for unit in units:
            if len(unit) < MOST_SOURCES_IN_A_UNIT and all(map(source.fits_with, unit)):
                unit.append(source)
                break
        else:
            units.append([source])
    return sorted(units, key=len, reverse=True)


def tidy(unit: list[Source]) -> list[str]:
    """Returns the diagnostics, each with its source excerpt and notes."""
    with tempfile.TemporaryDirectory() as folder:
        combined = Path(folder, "unit.cpp")
        combined.write_text("".join(f'#include "{source.path}"  // NOLINT\n' for source in unit))
        # The flags are GCC's, and compiler warnings are the build's business.
        arguments = [*unit[0].flags, "-Wno-unknown-warning-option", "-w", "-c", str(combined)]
        entry = {"directory": unit[0].directory, "file": str(combined), "arguments": arguments}
        Path(folder, "compile_commands.json").write_text(json.dumps([entry]))
        run = subprocess.run(["clang-tidy", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", "-p", folder, combined],
                             capture_output=True, text=True)
    compile_error = re.search(r".*\[clang-diagnostic-error\]", run.stdout)
    if compile_error and len(unit) > 1:
        print(f"halving a unit of {len(unit)} files after {compile_error[0]}", file=sys.stderr)
        return tidy(unit[:len(unit) // 2]) + tidy(unit[len(unit) // 2:])
    diagnostics = [text for text in re.split(r"(?m)^(?=.*:\d+:\d+: (?:error|warning): )", run.stdout) if text.strip()]
    if run.returncode != 0 and not diagnostics:
        return [f"clang-tidy failed with status {run.returncode} on the unit of {unit[0].path}:\n{run.stderr}"]
    return diagnostics


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the folder of compile_commands.json")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("files", type=Path, nargs="+", help="sources, and headers that they must include")
    arguments = parser.parse_args()

    files = {file.resolve() for file in arguments.files}
    database = json.loads((arguments.build / "compile_commands.json").read_text())
    entries = {source: entry for entry in database for source in sources_compiled_by(entry)}
    sources = [read_source(file, entries[file]) for file in sorted(files & entries.keys())]
    covered = {file for source in sources for file in [source.path, *source.headers]}
    problems = {f"{file}: no target compiles or includes it, so it cannot be checked\n" for file in files - covered}

    units = pack(sources)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for diagnostics in pool.map(tidy, units):
            problems.update(diagnostics)
    print("".join(sorted(problems)), end="")
    print(f"clang-tidy: {len(problems)} problems in {len(sources)} sources, read as {len(units)} units")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
