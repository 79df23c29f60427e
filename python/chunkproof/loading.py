"""Turns what the caller hands to `verify` or `verify_passes` into a traced program with its compiler options."""

import contextlib
import inspect
import io
import os
import runpy
import shlex
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from . import hooks, snapshot, tracing
from .commands import refuse_unknown
from .compiling import _describe
from .mscclpp import compiling as mscclpp_compiling, tracing as mscclpp_tracing
from .options import PROGRAM_OPTIONS, apply

# An error in the author's program then shows only the author's own frames in pytest.
__tracebackhide__ = True

_OPEN_PROGRAMS = (tracing.LANGUAGE, mscclpp_tracing.GLOBALS)  # The modules that have a `_current_program`.


@dataclass(frozen=True)
class Loaded:
    program: Any  # A private copy, with the compiler's options set.
    options: dict[str, Any]  # What remains for `check`.
    crash: str = ""  # Of its own XML() or JSON(), under the same options.


def _run_script(path: str, arguments: Sequence[Any] | str) -> None:
    own_arguments, search = sys.argv, list(sys.path)
    sys.argv = [path, *(shlex.split(arguments) if isinstance(arguments, str) else map(str, arguments))]
    sys.path.insert(0, os.path.dirname(os.path.abspath(path)))
    try:
        runpy.run_path(path, run_name="__main__")
    finally:
        sys.argv, sys.path[:] = own_arguments, search


def _call(build: Callable[..., Any], settings: dict[str, Any]) -> Any:
    """Passes on the compiler options that `build` can take."""
    parameters = inspect.signature(build).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    given = {name: value for name, value in settings.items() if takes_any or name in parameters}
    try:
        return build(**given)
    except TypeError as error:
        # MSCCLProgram has a default for every option but this one.
        if "instances" in given or "'instances'" not in str(error) or not (takes_any or "instances" in parameters):
            raise
    return build(**given, instances=1)


def is_mscclpp(program: Any) -> bool:
    return hasattr(program, "to_json") and not hasattr(program, "instr_dag")


def _is_program(candidate: Any) -> bool:
    return hasattr(candidate, "instr_dag") or is_mscclpp(candidate)


def _open_program() -> Any:
    for module in _OPEN_PROGRAMS:
        if (program := getattr(sys.modules.get(module), "_current_program", None)) is not None:
            return program
    # None is also what `with MSCCLProgram(...) as program` binds.
    raise TypeError("there is no program: pass one, or call this inside its `with` block. MSCCLang's "
                    "`with ... as name` binds None, so write `program = MSCCLProgram(...)` first")


@contextlib.contextmanager
def _set_aside_open_programs() -> Iterator[None]:
    """The compilers keep the open program in globals. Another one must neither see nor disturb it."""
    modules = [sys.modules[name] for name in _OPEN_PROGRAMS if hasattr(sys.modules.get(name), "_current_program")]
    slots = [(module, "_current_program") for module in modules] + mscclpp_tracing.counters()
    saved = [getattr(*slot) for slot in slots]
    for module in modules:
        setattr(module, "_current_program", None)
    try:
        yield
    finally:
        for (owner, name), value in zip(slots, saved):
            setattr(owner, name, value)


def _trace(source: Any, arguments: Sequence[Any] | str, settings: dict[str, Any]) -> list[tuple[Any, str]]:
    """Runs a script or a function. Returns each program with the compiler's crash, if it compiled that itself."""
    returned, printed = None, io.StringIO()
    with _set_aside_open_programs(), hooks.record() as recorded, contextlib.redirect_stdout(printed):
        try:
            if callable(source):
                returned = _call(source, settings)
            else:
                _run_script(os.fspath(source), arguments)
        except (Exception, SystemExit) as error:
            if error in recorded.crashes.values():
                pass
            elif callable(source) or not isinstance(error, SystemExit):
                raise
            elif error.code:
                raise ValueError(f"{source} exited with {error.code!r}; if it needs arguments, pass args=") from None
    programs = returned if isinstance(returned, list) else [returned]
    if not programs or not all(map(_is_program, programs)):
        if len(recorded.entered) != 1:
            raise ValueError(f"{source} traced {len(recorded.entered)} programs; "
                             "pass a function that returns the one to verify")
        programs = list(recorded.entered.values())
    crashes = {key: _describe(crash, printed.getvalue()) for key, crash in recorded.crashes.items()}
    return [(recorded.uncompiled.get(id(program), program), crashes.get(id(program), "")) for program in programs]


def _copy_of(traced: Any, must_be_unfused: bool) -> Any:
    if is_mscclpp(traced):
        return mscclpp_compiling.take(traced, must_be_unfused)
    if hasattr(traced, "generate_xml"):
        return snapshot.take(traced)
    raise TypeError(f"{type(traced).__name__} compiles neither to MSCCL XML nor to a plan of today's MSCCL++")


def load_all(source: Any, options: dict[str, Any], every_stage: bool = False) -> list[Loaded]:
    """Several come from a list of sources, or from a function that returns a list of programs."""
    if isinstance(source, (list, tuple)):
        return [loaded for item in source for loaded in load_all(item, options, every_stage)]
    settings = {name: value for name, value in options.items() if name in PROGRAM_OPTIONS}
    remaining = {name: value for name, value in options.items() if name not in settings and name != "args"}
    refuse_unknown("check", remaining, options.get("binary"), others=(*PROGRAM_OPTIONS, "args"))
    is_script = isinstance(source, (str, os.PathLike))
    if "args" in options and not is_script:
        raise TypeError("args= is the command line of a script, so it needs a script's path")

    if source is None or _is_program(source):
        traced = [(_open_program() if source is None else source, "")]
    elif is_script or callable(source):
        traced = _trace(source, options.get("args") or (), settings)
    else:
        raise TypeError(f"expected a program, a function or a script's path, not {type(source).__name__}")

    copies = [(_copy_of(program, every_stage or "instr_fusion" in settings), crash) for program, crash in traced]
    return [Loaded(program, remaining, "" if apply(program, settings) else crash) for program, crash in copies]


def load(source: Any, options: dict[str, Any], every_stage: bool = False) -> Loaded:
    loaded = load_all(source, options, every_stage)
    if len(loaded) != 1:
        raise TypeError(f"expected one program, and there are {len(loaded)}")
    return loaded[0]
