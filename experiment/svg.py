"""Draws a grid of line charts as SVG. The x values are evenly spaced, and y is on a scale of powers of two."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from xml.sax.saxutils import escape

# Lines often coincide, so each is thinner than the one that it may cover. The colours suit colour-blind readers.
_PENS = (("#e69f00", 7), ("#0072b2", 3.5), ("#222222", 1.25))
_WIDTH, _HEIGHT = 330, 170  # Of one chart's plotting area.
_LEFT, _RIGHT, _ABOVE, _BELOW = 60, 20, 30, 50  # Around it.
_HEADING = 60
_INSET = 15
_LEGEND_ENTRY = 130


@dataclass(frozen=True)
class Chart:
    title: str
    lines: Sequence[Sequence[float]]  # One for each name in the legend, with a y for each x.


@dataclass(frozen=True)
class Plot:
    title: str
    x_title: str
    xs: Sequence[int]
    legend: Sequence[str]
    rows: Sequence[Sequence[Chart]]


def _text(x: float, y: float, words: str, anchor: str = "middle", weight: str = "normal") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" font-weight="{weight}">{escape(words)}</text>'


def _line(points: Sequence[tuple[float, float]], colour: str, width: float) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def _series(points: Sequence[tuple[float, float]], colour: str, width: float) -> Iterator[str]:
    yield _line(points, colour, width)
    for x, y in points:
        yield f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{width / 2 + 2}" fill="{colour}"/>'


def _exponents(plot: Plot) -> range:
    """The ticks of the y axis, which all charts share so that they compare at a glance."""
    logarithms = [math.log2(y) for row in plot.rows for chart in row for line in chart.lines for y in line]
    lowest = math.floor(min(logarithms))
    return range(lowest, max(math.ceil(max(logarithms)), lowest + 1) + 1)


def _chart(plot: Plot, chart: Chart) -> Iterator[str]:
    exponents = _exponents(plot)

    def height(exponent: float) -> float:
        return _HEIGHT * (exponents[-1] - exponent) / (len(exponents) - 1)

    places = [_INSET + (_WIDTH - 2 * _INSET) * index / max(len(plot.xs) - 1, 1) for index in range(len(plot.xs))]
    yield _text(_WIDTH / 2, -12, chart.title, weight="bold")
    for exponent in exponents:
        yield _line([(0, height(exponent)), (_WIDTH, height(exponent))], "#dddddd", 1)
        yield _text(-8, height(exponent) + 4, f"{2 ** exponent:,g}", anchor="end")
    for place, x in zip(places, plot.xs):
        yield _text(place, _HEIGHT + 20, str(x))
    yield _text(_WIDTH / 2, _HEIGHT + 36, plot.x_title)
    for line, pen in zip(chart.lines, _PENS, strict=True):
        yield from _series([(place, height(math.log2(y))) for place, y in zip(places, line, strict=True)], *pen)


def render(plot: Plot) -> str:
    across, down = _LEFT + _WIDTH + _RIGHT, _ABOVE + _HEIGHT + _BELOW
    width, height = across * len(plot.rows[0]), _HEADING + down * len(plot.rows)
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
             f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13">',
             f"<title>{escape(plot.title)}</title>",
             '<rect width="100%" height="100%" fill="white"/>',
             _text(_LEFT, 22, plot.title, anchor="start", weight="bold")]
    for index, (name, pen) in enumerate(zip(plot.legend, _PENS, strict=True)):
        x = _LEFT + index * _LEGEND_ENTRY
        parts += [*_series([(x + 6, 44), (x + 34, 44)], *pen), _text(x + 46, 48, name, anchor="start")]
    for row, charts in enumerate(plot.rows):
        for column, chart in enumerate(charts):
            parts += [f'<g transform="translate({column * across + _LEFT} {_HEADING + row * down + _ABOVE})">',
                      *_chart(plot, chart), "</g>"]
    return "\n".join([*parts, "</svg>\n"])
