"""Turns what the caller hands to `verify` or `verify_passes` into a traced program with its compiler options."""

import contextlib
import copy
import inspect
import io
import os
import runpy
import sys
from collections.abc import Callable
from typing import Any

from . import snapshot, tracing

# MSCCLProgram's arguments that steer the compiler and not the trace.
COMPILER_OPTIONS = ("instances", "protocol", "threadblock_policy", "interleaved_replication", "instr_fusion",
                    "check_xml", "dependence_nop")


def _run_script(path: str) -> None:
    arguments, search = sys.argv, list(sys.path)
    sys.argv = [path]
    sys.path.insert(0, os.path.dirname(os.path.abspath(path)))
    try:
        runpy.run_path(path, run_name="__main__")
    except SystemExit as stop:
        if stop.code:
            raise ValueError(f"{path} exited with {stop.code!r}; if it needs arguments, pass a function") from None
    finally:
        sys.argv, sys.path[:] = arguments, search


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


def _open_program(module: str) -> Any:
    return getattr(sys.modules.get(module), "_current_program", None)


def _trace(source: Any, settings: dict[str, Any]) -> Any:
    if _is_program(source):
        return source
    if source is None:
        # Also what `with MSCCLProgram(...) as program` binds.
        current = _open_program("msccl.language") or _open_program("mscclpp.language.internal.globals")
        if current is None:
            raise TypeError("there is no program: pass one, or call this inside its `with` block. MSCCLang's "
                            "`with ... as name` binds None, so write `program = MSCCLProgram(...)` first")
        return current
    # A script usually ends by printing its XML.
    with tracing.entered_programs() as entered, contextlib.redirect_stdout(io.StringIO()):
        if isinstance(source, (str, os.PathLike)):
            _run_script(os.fspath(source))
        elif not callable(source):
            raise TypeError(f"expected an MSCCLProgram, a function or a script's path, not {type(source).__name__}")
        elif _is_program(returned := _call(source, settings)):
            return returned
    programs = set(entered)
    if len(programs) != 1:
        raise ValueError(f"{source} traced {len(programs)} programs; pass a function that returns the one to verify")
    return programs.pop()


def load(source: Any, options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """A private copy of the program with the compiler's options set, and the options that remain for `check`."""
    settings = {name: value for name, value in options.items() if name in COMPILER_OPTIONS}
    traced = _trace(source, settings)
    if is_mscclpp(traced):
        if foreign := [name for name in settings if not hasattr(traced, name)]:
            raise TypeError(f"this MSCCL++ program has no option {', '.join(foreign)}")
        # Its `to_json` compiles in place.
        program = copy.deepcopy(traced)
        vars(program).update(settings)
    else:
        program = snapshot.take(traced)
        vars(program).update(settings)
        program.threadblock_policy = sys.modules["msccl.language"].ThreadblockPolicy(program.threadblock_policy)
    return program, {name: value for name, value in options.items() if name not in settings}
