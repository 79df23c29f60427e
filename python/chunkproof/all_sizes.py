"""`verify_all_sizes`: lifts a family from a program's small sizes, proves it, and matches those and larger ones.

Plans have no families, so an MSCCL++ program is proved size by size.
"""

import functools
import inspect
import itertools
import json
import os
import shlex
import tempfile
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from . import binary, report
from .commands import check_options, flags
from .compiling import Compiled, compile_copy
from .errors import ChunkproofError, ChunkproofWarning, VerificationError
from .further_sizes import DEFAULT_BUDGET, Constants, Size, candidates, expected_steps, ranks_of
from .loading import Loaded, is_mscclpp, load_all
from .options import PROGRAM_OPTIONS
from .results import Result, parse
from .verification import crashed, judge, own_check, result_of, warn, with_sources

_CALLER_OPTIONS = ("allow", "assume", "executor", "runtime")
_OWN_OPTIONS = ("args", "binary", "timeout", *_CALLER_OPTIONS)
_OF_LOADERS = ("runtime-limit", "loader-mismatch")
_DEFAULT_SIZES = range(4, 12)
_UP_TO_ADVICE = "if the program is not meant for so many ranks, pass the largest count that you use as up_to"


@dataclass(frozen=True, repr=False)
class AllSizes(Result):
    """The result of the family, and apart from it those of the compiled files."""

    family: str = ""  # As JSON. Empty for an MSCCL++ program, and the result is then that of its last size.
    matches: Mapping[Any, Result] = field(default_factory=dict, hash=False)  # By rank count, or by a pair of values.
    parameters: tuple[str, ...] = ("n",)
    left_out: tuple[Any, ...] = ()  # Further sizes that the budget did not pay for, named like those of `matches`.

    @property
    def report(self) -> str:
        if not self:
            return report.render(self)
        if not self.family:
            return (f"{self.file} is proved at {_sizes_text(self.parameters, self.matches)}, and at no other size\n"
                    + report.render_assumptions(self))
        family = json.loads(self.family)
        dimensions = family.get("ranks") or [{"size": "n", "min": family["min_ranks"]}]
        sizes = " and ".join(f"{one['size']} >= {one['min']}" for one in dimensions)
        if "sizes" in family:
            sizes += f" with {family['sizes']}"
        if "max_bytes" in self.json.get("bounds", {}):
            sizes += f", in calls of up to {self.json['bounds']['max_bytes']:,} bytes"
        left_out = f"; the budget left out {_sizes_text(self.parameters, self.left_out)}" if self.left_out else ""
        return "\n".join([f"the family {self.name} is proved for every {sizes}",
                          f"the program matches it at {_sizes_text(self.parameters, self.matches)}",
                          "the program was compiled at no other size" + left_out,
                          *(finding.message for finding in self.findings if finding.kind == "runtimes"),
                          report.render_assumptions(self)])


def _sizes_text(parameters: Iterable[str], keys: Iterable[Any]) -> str:
    values = ("x".join(map(str, key)) if isinstance(key, tuple) else str(key) for key in keys)
    return f"{' x '.join(parameters)} = {', '.join(values)}"


def _size_text(size: Size) -> str:
    return " and ".join(f"{name} = {value}" for name, value in size)


def _at_size(result: Result, size: Size) -> Result:
    # A line of the compiled file would read as a part of the size.
    return replace(result, file=f"{result.file} at {_size_text(size)}", line=None)


def _fail(result: Result, preface: str = "") -> VerificationError:
    return VerificationError(preface + result.report, result)


def _key(size: Size) -> Any:
    return size[0][1] if len(size) == 1 else tuple(dict(size).values())


def _name_size(error: Exception, size: Size) -> None:
    """The exception keeps its type and its traceback, which are what its author needs."""
    place = f"at {_size_text(size)}"
    if len(error.args) == 1 and str(error) == error.args[0]:
        error.args = (f"{place}: {error}",)
    elif hasattr(error, "add_note") and error.args:
        error.add_note(f"raised {place}")
    else:
        error.args += (place,)


def _trace(build: Any, size: Size, options: dict[str, Any]) -> list[Loaded]:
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
    try:
        return load_all(build, options)
    except ChunkproofError:
        raise
    except Exception as error:
        _name_size(error, size)
        raise


def _refuse_other_ranks(traced: list[Loaded], size: Size) -> None:
    for loaded in traced:
        if getattr(loaded.program, "num_ranks", ranks_of(size)) != ranks_of(size):
            raise ValueError(f"{' * '.join(dict(size))} is the rank count, "
                             f"but the program for {_size_text(size)} has {loaded.program.num_ranks} ranks")


def _prove_each(build: Any, sizes: list[Size], first: list[Loaded], options: dict[str, Any]) -> AllSizes:
    __tracebackhide__ = True
    parameters = tuple(dict(sizes[0]))
    results: dict[Any, Result] = {}
    for size in sizes:
        traced = _trace(build, size, options) if results else first
        _refuse_other_ranks(traced, size)
        result = result_of(traced)
        if not result:
            right = f"the program is proved at {_sizes_text(parameters, results)}, but\n" if results else ""
            raise _fail(_at_size(result, size), right)
        results[_key(size)] = _at_size(result, size)
    assumptions = tuple(dict.fromkeys(text for one in results.values() for text in one.assumptions))
    return AllSizes(**vars(replace(result, assumptions=assumptions)), matches=results, parameters=parameters)


def _compile(traced: list[Loaded], size: Size) -> Compiled:
    __tracebackhide__ = True
    if len(traced) > 1 or is_mscclpp(traced[0].program):
        raise TypeError(f"a family is lifted from one MSCCLang program at each size, and not at {_size_text(size)}")
    _refuse_other_ranks(traced, size)
    [loaded] = traced
    failure = own_check(loaded.program, loaded.options)
    if failure is None and loaded.crash:
        failure = crashed(loaded.program, loaded.crash)
    if failure is not None:
        raise _fail(_at_size(failure, size))
    return compile_copy(loaded.program)


def _check(compiled: Mapping[Size, Compiled], options: dict[str, Any]) -> None:
    """A fault at a compiled size is best told in the program's own lines."""
    __tracebackhide__ = True
    of_check = {name: options[name] for name in _OWN_OPTIONS if name in options and name != "args"}
    for size, checked in zip(compiled, judge(list(compiled.values()), of_check)):
        if not checked:
            raise _fail(_at_size(checked, size))


def _steps(compiled: Compiled) -> int:
    return max(1, (compiled.xml or "").count("<step ") // int(compiled.program.instances))


def _past_loaders(options: dict[str, Any]) -> dict[str, Any]:
    """For sizes that nobody asked for. The family's proof says where each runtime stops loading, and ends there."""
    allowed = options.get("allow") or []
    kinds = [allowed] if isinstance(allowed, str) else allowed
    return options | {"allow": [*kinds, *_OF_LOADERS]}


def _compile_further(build: Any, sizes: list[Size], fitted: Mapping[Size, Compiled], budget: float,
                     options: dict[str, Any]) -> dict[Size, Compiled]:
    """Compiles and checks those of `sizes` that the budget pays for, in their order."""
    __tracebackhide__ = True
    steps = {size: _steps(compiled) for size, compiled in fitted.items()}
    further = {}
    for size in sizes:
        if expected_steps(size, steps) > budget:
            continue
        try:
            further[size] = _compile(_trace(build, size, options), size)
            _check({size: further[size]}, options)
        except VerificationError as error:
            raise VerificationError(f"{error}\n{_UP_TO_ADVICE}", error.result) from None
        except Exception as error:
            if hasattr(error, "add_note"):
                error.add_note(_UP_TO_ADVICE)
            raise
        steps[size] = _steps(further[size])
        budget -= steps[size]
    return further


def _lift_and_prove(compiled: Mapping[Size, Compiled], fitted: list[Size], up_to: int | None,
                    options: dict[str, Any], folder: Path) -> AllSizes:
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

    named = [f"{path}@{','.join(f'{name}={value}' for name, value in size)}"
             for path, size in sizes.items() if size in fitted]
    right = f"the program is right at {_sizes_text(dict(fitted[0]), map(_key, compiled))}"
    lifted = run("lift", *named, "-o", str(family))[0]
    if lifted.verdict != "completed":
        raise _fail(lifted, f"{right}, but no family was found for it\n")
    for_callers = flags({name: options[name] for name in _CALLER_OPTIONS if name in options}, folder)
    proof, *matches = run("prove", str(family), *for_callers, "--matches", *sizes)
    if not proof and up_to is not None and len(fitted[0]) == 1:
        # What stands in the way of a proof may lie beyond the sizes that the caller uses.
        narrower = json.loads(family.read_text(encoding="utf-8"))
        narrower["sizes"] = " and ".join(filter(None, [narrower.get("sizes"), f"n <= {up_to}"]))
        family.write_text(json.dumps(narrower, indent=2), encoding="utf-8")
        proof, *matches = run("prove", str(family), *for_callers, "--matches", *sizes)
    result = AllSizes(**vars(proof), family=family.read_text(encoding="utf-8"),
                      matches=dict(zip(map(_key, compiled), matches)), parameters=tuple(dict(fitted[0])))
    if not result:
        outcome = (f"fails at n = {result.ranks}; add that size to see whether the program does too"
                   if result.verdict == "violated" else "is not proved for all sizes")
        raise _fail(result, f"{right}, but the family that was lifted from it {outcome}\n")
    for size, match in zip(compiled, matches):
        is_past_loaders = "instance_of" in match.json and {error.kind for error in match.errors} <= set(_OF_LOADERS)
        if not match and not (up_to is None and match.verdict == "violated" and is_past_loaders):
            raise _fail(match, f"{right}, but the family does not speak for it at {_size_text(size)}; "
                               "have that size fitted too, or end the range with up_to\n")
    return result


def _no_option(name: str) -> ChunkproofError:
    return ChunkproofError(f"verify_all_sizes has no option {name}, and a parameter needs a list of values")


def _take_sizes(n: Iterable[int] | None, up_to: int | None, options: dict[str, Any]) -> list[Size]:
    """Takes the parameters out of `options`."""
    parameters = {} if n is None else {"n": n}
    for name in [name for name in options if name not in (*PROGRAM_OPTIONS, *_OWN_OPTIONS)]:
        if isinstance(options[name], Iterable) and not isinstance(options[name], (str, Mapping)):
            parameters[name] = options.pop(name)
        elif name not in check_options(options.get("binary")):
            raise _no_option(name)
    if len(parameters) > 2:
        raise ChunkproofError(f"a family has one or two parameters, and not {', '.join(parameters)}")
    axes = [[(name, value) for value in sorted(set(values))]
            for name, values in (parameters or {"n": _DEFAULT_SIZES}).items()]
    sizes: list[Size] = [size for size in itertools.product(*axes) if up_to is None or ranks_of(size) <= up_to]
    if not sizes:
        raise ValueError("there is no size to compile")
    return sizes


def verify_all_sizes(build: Any, n: Iterable[int] | None = None, *, up_to: int | None = None,
                     budget: float = DEFAULT_BUDGET, **options: Any) -> AllSizes:
    """Proves for every size a family that an MSCCLang program matches at some sizes, or raises VerificationError.

    `build` is a function of the rank count that traces the program, or the path of a script in whose `args` "{n}"
    stands for the rank count. The family is fitted to the sizes `n`. Two parameters that multiply to the rank count
    may take its place, as in `nodes=range(3, 7), gpus=range(3, 7)`.

    The program is also compiled, checked and matched at and just past 16, 32 and 64 ranks and around the integers in
    its own code, as far as `budget` steps pay for. `up_to` is the largest rank count that you will use. The other
    options are `timeout`, `binary`, `runtime`, `allow` and the program's, such as `instances=4`.

    An MSCCL++ program, or a list of them that `build` returns, is proved as by `verify` at each size that you ask for,
    and at no other. It takes all the options of `verify`.
    """
    __tracebackhide__ = True
    sizes = _take_sizes(n, up_to, options)
    constants = Constants()
    with constants.watch():
        traced = {sizes[0]: _trace(build, sizes[0], options)}
    if is_mscclpp(traced[sizes[0]][0].program):
        has_default_sizes = n is None and sizes[0][0][0] == "n"
        if has_default_sizes and up_to is not None:
            sizes = _take_sizes(range(_DEFAULT_SIZES.start, up_to + 1), up_to, {})
        result = _prove_each(build, sizes, traced[sizes[0]], options)
        if has_default_sizes and up_to is None:
            warnings.warn(f"{result.report.splitlines()[0]}; pass the sizes that you ship as n",
                          ChunkproofWarning, stacklevel=2)
        for match in result.matches.values():
            warn(match)
        return result
    for name in options.keys() - {*PROGRAM_OPTIONS, *_OWN_OPTIONS}:
        raise _no_option(name)
    if len(sizes) < 3:
        raise ValueError(f"it takes at least 3 sizes to show a pattern, and there are {len(sizes)}")
    for size in sizes[1:]:
        with constants.watch():
            traced[size] = _trace(build, size, options)
    compiled = {size: _compile(traced[size], size) for size in sizes}
    _check(compiled, options)
    further = candidates(sizes, constants.integers(), up_to)
    compiled |= _compile_further(build, further, compiled, budget, options if up_to else _past_loaders(options))
    with tempfile.TemporaryDirectory(prefix="chunkproof-") as name:
        result = _lift_and_prove(dict(sorted(compiled.items())), sizes, up_to, options, Path(name))
    result = replace(result, left_out=tuple(_key(size) for size in sorted(further) if size not in compiled))
    if result.left_out:
        warnings.warn(f"{result.name} was not compiled at {_sizes_text(result.parameters, result.left_out)}, which "
                      f"passes the budget of {budget:,} steps; raise budget, or end the range with up_to",
                      ChunkproofWarning, stacklevel=2)
    warn(result)
    return result
