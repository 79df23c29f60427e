"""Puts the statements of a program under the steps of its findings."""

import linecache
from dataclasses import replace

from .compiling import Sources
from .hooks import Place
from .results import Finding, SourceLine, Step

_MOST_LINES = 12


def _statement(place: Place) -> SourceLine:
    """A call that runs over several lines is joined."""
    file, line = place
    linecache.checkcache(file)
    text = ""
    for part in linecache.getlines(file)[line - 1:line - 1 + _MOST_LINES]:
        part = part.strip()
        if part.startswith((")", "]")):
            text = text.removesuffix(",") + part
        else:
            text += part if not text or text.endswith(("(", "[")) else f" {part}"
        if text.count("(") <= text.count(")"):
            break
    return SourceLine(file, line, text)


def located(finding: Finding, sources: Sources) -> Finding:
    def locate(step: Step) -> Step:
        places = sources.get(step.path or (step.rank, step.block, step.step), ())
        return replace(step, sources=tuple(map(_statement, places)))

    return replace(finding, steps=tuple(map(locate, finding.steps)))
