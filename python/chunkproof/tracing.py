"""Hooks into MSCCLang that remember what it forgets: source lines, and the program as it was before lowering.

They change nothing that the compiler emits. They must be in place before a program is traced, so importing chunkproof
installs them, at once or when `msccl.language` is imported. chunkproof itself never imports msccl for this.
"""

import contextlib
import functools
import importlib.abc
import importlib.util
import itertools
import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any

from . import snapshot

_LANGUAGE = "msccl.language"
_ADDERS = ("add_copy", "add_reduce", "add_send", "add_recv", "add_recv_reduce_copy")
_serials = itertools.count()
_collectors: list[list[Any]] = []


def _caller() -> tuple[str, int] | None:
    frame: FrameType | None = sys._getframe(2)
    while frame and frame.f_globals.get("__name__") == _LANGUAGE:
        frame = frame.f_back
    return (frame.f_code.co_filename, frame.f_lineno) if frame else None


def _tagging(add: Any) -> Any:
    @functools.wraps(add)
    def tagged(*arguments: Any, **options: Any) -> Any:
        op = add(*arguments, **options)
        if op is not None:
            op.chunkproof_source, op.chunkproof_serial = _caller(), next(_serials)
        return op
    return tagged


def _patch(language: Any) -> None:
    program, dag = getattr(language, "MSCCLProgram", None), getattr(language, "InstructionDAG", None)
    if program is None or dag is None or hasattr(program, "chunkproof_traced"):
        return
    program.chunkproof_traced = None
    for name in _ADDERS:
        if hasattr(dag, name):
            setattr(dag, name, _tagging(getattr(dag, name)))
    enter, lower = program.__enter__, program.lower

    @functools.wraps(enter)
    def collecting(self: Any) -> Any:
        for collector in _collectors:
            collector.append(self)
        return enter(self)

    @functools.wraps(lower)
    def keeping(self: Any, *arguments: Any, **options: Any) -> Any:
        # A version of the compiler that cannot be copied must still compile.
        with contextlib.suppress(Exception):
            if self.chunkproof_traced is None:
                self.chunkproof_traced = snapshot.take(self)
        return lower(self, *arguments, **options)

    program.__enter__, program.lower = collecting, keeping


class _PatchOnImport(importlib.abc.MetaPathFinder):
    searching = False

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != _LANGUAGE or self.searching:
            return None
        self.searching = True
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self.searching = False
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_patch(module: Any) -> None:
                execute(module)
                _patch(module)
            spec.loader.exec_module = execute_and_patch
        return spec


def install() -> None:
    if _LANGUAGE in sys.modules:
        _patch(sys.modules[_LANGUAGE])
    else:
        sys.meta_path.insert(0, _PatchOnImport())


@contextlib.contextmanager
def entered_programs() -> Iterator[list[Any]]:
    """Collects each program whose `with` block opens meanwhile."""
    _collectors.append([])
    try:
        yield _collectors[-1]
    finally:
        _collectors.pop()
