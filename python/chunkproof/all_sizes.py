"""`verify_all_sizes`: compiles a program at several sizes, lifts a family, proves it and matches the files."""

import functools
import inspect
import json
import os
import shlex
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from . import binary, report
from .compiling import Compiled, compile_copy
from .errors import ChunkproofError, VerificationError
from .loading import is_mscclpp, load
from .options import PROGRAM_OPTIONS
from .results import Result, parse
from .verification import crashed, judge, own_check, warn, with_sources

_OWN_OPTIONS = ("args", "binary", "timeout")


@dataclass(frozen=True, repr=False)
class AllSizes(Result):
    """The result of the family, and apart from it those of the compiled files."""

    family: str = ""  # As JSON.
    matches: Mapping[int, Result] = field(default_factory=dict, hash=False)  # By rank count.

    @property
    def report(self) -> str:
        if not self:
            return report.render(self)
        condition = json.loads(self.family).get("sizes")
        sizes = f"n >= {self.json['min_ranks']}" + (f" with {condition}" if condition else "")
        return "\n".join([f"the family {self.name} is proved for every {sizes}",
                          f"the program matches it at n = {', '.join(map(str, self.matches))}",
                          f"assuming: {'; '.join(self.assumptions)}"])


def _at_size(result: Result, size: int) -> Result:
    return replace(result, file=f"{result.file} at n = {size}")


def _fail(result: Result, preface: str = "") -> VerificationError:
    return VerificationError(preface + result.report, result)


def _compile(build: Any, size: int, options: dict[str, Any]) -> Compiled:
    __tracebackhide__ = True
    if callable(build):
        takes_n = "n" in inspect.signature(build).parameters
        build = functools.partial(build, n=size) if takes_n else functools.partial(build, size)
    elif isinstance(build, (str, os.PathLike)):
        given = options.get("args", ["{n}"])
        words = shlex.split(given) if isinstance(given, str) else given
        options = options | {"args": [str(word).replace("{n}", str(size)) for word in words]}
    else:
        raise TypeError(f"expected a function of the rank count or a script's path, not {type(build).__name__}")
    loaded = load(build, options)
    if is_mscclpp(loaded.program):
        raise TypeError("a family is lifted from MSCCL XML, and an MSCCL++ program compiles to a plan")
    if loaded.program.num_ranks != size:
        raise ValueError(f"n is the rank count, but the program for n = {size} has {loaded.program.num_ranks} ranks")
    failure = own_check(loaded.program)
    if failure is None and loaded.crash:
        failure = crashed(loaded.program, loaded.crash)
    if failure is not None:
        raise _fail(_at_size(failure, size))
    return compile_copy(loaded.program)


def _lift_and_prove(compiled: Mapping[int, Compiled], options: dict[str, Any], folder: Path) -> AllSizes:
    __tracebackhide__ = True
    sizes = {str(folder / f"{size}.xml"): size for size in compiled}
    for path, size in sizes.items():
        Path(path).write_text(compiled[size].xml or "", encoding="utf-8")
    family = folder / "family.json"
    limit = [f"--timeout={options['timeout']}"] if options.get("timeout") else []

    def run(*arguments: str) -> list[Result]:
        answers = binary.run([*arguments, "--format=json", *limit], options.get("binary"))
        return [of_program(parse(answer)) for answer in answers]

    def of_program(result: Result) -> Result:
        if (size := sizes.get(result.file)) is None:
            return replace(result, file="the lifted family")
        return _at_size(with_sources(result, compiled[size]), size)

    lifted = run("lift", *sizes, "-o", str(family))[0]
    if lifted.verdict != "completed":
        raise _fail(lifted)
    proof, *matches = run("prove", str(family), "--matches", *sizes)
    result = AllSizes(**vars(proof), family=family.read_text(encoding="utf-8"), matches=dict(zip(compiled, matches)))
    if not result:
        outcome = (f"fails at n = {result.ranks}; add that size to see whether the program does too"
                   if result.verdict == "violated" else "is not proved for all sizes")
        raise _fail(result, f"the program is right at n = {', '.join(map(str, compiled))}, "
                            f"but the family that it matches there {outcome}\n")
    for match in matches:
        if not match:
            raise _fail(match)
    return result


def verify_all_sizes(build: Any, n: Iterable[int] = range(4, 12), **options: Any) -> AllSizes:
    """Proves for every size a family that an MSCCLang program matches at the sizes `n`, or raises VerificationError.

    `build` is a function of the rank count that traces the program, or the path of a script in whose `args` "{n}"
    stands for the rank count. The other options are `timeout`, `binary` and the program's, such as `instances=4`.
    """
    __tracebackhide__ = True
    for name in options:
        if name not in (*PROGRAM_OPTIONS, *_OWN_OPTIONS):
            raise ChunkproofError(f"verify_all_sizes has no option {name}, and a family's only parameter is n")
    sizes = sorted(set(n))
    if len(sizes) < 3:
        raise ValueError(f"n needs at least 3 rank counts to show a pattern, and has {len(sizes)}")
    compiled = {size: _compile(build, size, options) for size in sizes}
    # A fault at a compiled size is best told in the program's own lines.
    checks = judge(list(compiled.values()), {name: options[name] for name in ("binary", "timeout") if name in options})
    for size, checked in zip(sizes, checks):
        if not checked:
            raise _fail(_at_size(checked, size))
    with tempfile.TemporaryDirectory(prefix="chunkproof-") as name:
        result = _lift_and_prove(compiled, options, Path(name))
    warn(result)
    return result
