"""`verify_all_sizes`: compiles a program at several sizes, lifts a family, proves it and matches the files."""

import functools
import inspect
import itertools
import json
import math
import os
import shlex
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from . import binary, report
from .commands import flags
from .compiling import Compiled, compile_copy
from .errors import ChunkproofError, VerificationError
from .loading import is_mscclpp, load
from .options import PROGRAM_OPTIONS
from .results import Result, parse
from .verification import crashed, judge, own_check, warn, with_sources

_CALLER_OPTIONS = ("allow", "assume", "executor", "runtime")
_OWN_OPTIONS = ("args", "binary", "timeout", *_CALLER_OPTIONS)

Size = tuple[tuple[str, int], ...]  # Each parameter with its value.


@dataclass(frozen=True, repr=False)
class AllSizes(Result):
    """The result of the family, and apart from it those of the compiled files."""

    family: str = ""  # As JSON.
    matches: Mapping[Any, Result] = field(default_factory=dict, hash=False)  # By rank count, or by a pair of values.
    parameters: tuple[str, ...] = ("n",)

    @property
    def _compiled_sizes(self) -> str:
        values = ("x".join(map(str, key)) if isinstance(key, tuple) else str(key) for key in self.matches)
        return f"{' x '.join(self.parameters)} = {', '.join(values)}"

    @property
    def report(self) -> str:
        if not self:
            return report.render(self)
        family = json.loads(self.family)
        dimensions = family.get("ranks") or [{"size": "n", "min": family["min_ranks"]}]
        sizes = " and ".join(f"{one['size']} >= {one['min']}" for one in dimensions)
        if "sizes" in family:
            sizes += f" with {family['sizes']}"
        if "max_bytes" in self.json.get("bounds", {}):
            sizes += f", in calls of up to {self.json['bounds']['max_bytes']:,} bytes"
        return "\n".join([f"the family {self.name} is proved for every {sizes}",
                          f"the program matches it at {self._compiled_sizes}",
                          f"assuming: {'; '.join(self.assumptions)}"])


def _size_text(size: Size) -> str:
    return " and ".join(f"{name} = {value}" for name, value in size)


def _at_size(result: Result, size: Size) -> Result:
    return replace(result, file=f"{result.file} at {_size_text(size)}")


def _fail(result: Result, preface: str = "") -> VerificationError:
    return VerificationError(preface + result.report, result)


def _compile(build: Any, size: Size, options: dict[str, Any]) -> Compiled:
    __tracebackhide__ = True
    values = dict(size)
    if callable(build):
        by_name = set(values) <= set(inspect.signature(build).parameters)
        build = functools.partial(build, **values) if by_name else functools.partial(build, *values.values())
    elif isinstance(build, (str, os.PathLike)):
        given = options.get("args", values.values())
        words = shlex.split(given) if isinstance(given, str) else given
        for name, value in size:
            words = [str(word).replace(f"{{{name}}}", str(value)) for word in words]
        options = options | {"args": words}
    else:
        raise TypeError(f"expected a function of the rank count or a script's path, not {type(build).__name__}")
    loaded = load(build, options)
    if is_mscclpp(loaded.program):
        raise TypeError("a family is lifted from MSCCL XML, and an MSCCL++ program compiles to a plan")
    if loaded.program.num_ranks != math.prod(values.values()):
        raise ValueError(f"{' * '.join(values)} is the rank count, "
                         f"but the program for {_size_text(size)} has {loaded.program.num_ranks} ranks")
    failure = own_check(loaded.program)
    if failure is None and loaded.crash:
        failure = crashed(loaded.program, loaded.crash)
    if failure is not None:
        raise _fail(_at_size(failure, size))
    return compile_copy(loaded.program)


def _lift_and_prove(compiled: Mapping[Size, Compiled], options: dict[str, Any], folder: Path) -> AllSizes:
    __tracebackhide__ = True
    sizes = {str(folder / f"{index}.xml"): size for index, size in enumerate(compiled)}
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

    named = [f"{path}@{','.join(f'{name}={value}' for name, value in size)}" for path, size in sizes.items()]
    lifted = run("lift", *named, "-o", str(family))[0]
    if lifted.verdict != "completed":
        raise _fail(lifted)
    for_callers = flags({name: options[name] for name in _CALLER_OPTIONS if name in options}, folder)
    proof, *matches = run("prove", str(family), *for_callers, "--matches", *sizes)
    keys = [size[0][1] if len(size) == 1 else tuple(dict(size).values()) for size in compiled]
    result = AllSizes(**vars(proof), family=family.read_text(encoding="utf-8"), matches=dict(zip(keys, matches)),
                      parameters=tuple(dict(next(iter(compiled)))))
    if not result:
        outcome = (f"fails at n = {result.ranks}; add that size to see whether the program does too"
                   if result.verdict == "violated" else "is not proved for all sizes")
        raise _fail(result, f"the program is right at {result._compiled_sizes}, "
                            f"but the family that it matches there {outcome}\n")
    for match in matches:
        if not match:
            raise _fail(match)
    return result


def _take_sizes(n: Iterable[int] | None, options: dict[str, Any]) -> list[Size]:
    """Takes the parameters out of `options`."""
    parameters = {} if n is None else {"n": n}
    for name in [name for name in options if name not in (*PROGRAM_OPTIONS, *_OWN_OPTIONS)]:
        if isinstance(options[name], str) or not isinstance(options[name], Iterable):
            raise ChunkproofError(f"verify_all_sizes has no option {name}, and a parameter needs a list of values")
        parameters[name] = options.pop(name)
    if len(parameters) > 2:
        raise ChunkproofError(f"a family has one or two parameters, and not {', '.join(parameters)}")
    parameters = parameters or {"n": range(4, 12)}
    axes = [[(name, value) for value in sorted(set(values))] for name, values in parameters.items()]
    sizes: list[Size] = list(itertools.product(*axes))
    if len(sizes) < 3:
        raise ValueError(f"it takes at least 3 sizes to show a pattern, and there are {len(sizes)}")
    return sizes


def verify_all_sizes(build: Any, n: Iterable[int] | None = None, **options: Any) -> AllSizes:
    """Proves for every size a family that an MSCCLang program matches at the sizes `n`, or raises VerificationError.

    `build` is a function of the rank count that traces the program, or the path of a script in whose `args` "{n}"
    stands for the rank count. Two parameters that multiply to it may take its place, as in `nodes=range(3, 7),
    gpus=range(3, 7)`. The other options are `timeout`, `binary`, `runtime`, `allow` and the program's, such as
    `instances=4`.
    """
    __tracebackhide__ = True
    sizes = _take_sizes(n, options)
    compiled = {size: _compile(build, size, options) for size in sizes}
    # A fault at a compiled size is best told in the program's own lines.
    of_check = {name: options[name] for name in _OWN_OPTIONS if name in options and name != "args"}
    checks = judge(list(compiled.values()), of_check)
    for size, checked in zip(sizes, checks):
        if not checked:
            raise _fail(_at_size(checked, size))
    with tempfile.TemporaryDirectory(prefix="chunkproof-") as name:
        result = _lift_and_prove(compiled, options, Path(name))
    warn(result)
    return result
