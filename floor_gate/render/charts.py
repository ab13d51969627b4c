"""Charts as inline SVG. Colours come from the page's style sheet, so they follow light and dark."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from markupsafe import Markup

from floor_gate.render.blocks import visible

_WIDTH = 420
_ROW, _MARGIN, _LONGEST_NAME = 36, 18, 60  # Of the charts with a row for each model.


@dataclass(frozen=True)
class Figure:
    title: str
    svg: Markup
    caption: str = ""
    legend: Sequence[str] = ()


class Dot(NamedTuple):
    name: str
    value: float
    band: tuple[float, float] | None = None
    style: str = "cool"  # Or "warm", or "hot".


class Axis(NamedTuple):
    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        return self.start + (value - self.low) / (self.high - self.low or 1) * (self.end - self.start)

    def ticks(self, most: int = 6) -> list[float]:
        rough = (self.high - self.low or 1) / most
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        return [at * step for at in range(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1)]


def dot_plot(dots: Sequence[Dot], label: str, shown: Callable[[float], str] = "{:.3f}".format) -> Markup:
    """Draw a ranking of AUROCs, each with a band, against the line of chance."""
    values = [0.5, *(value for dot in dots for value in (dot.value, *(dot.band or ())))]
    x = Axis(min(values) - 0.01, max(*values, 0.6) + 0.01, 168, _WIDTH - 40)
    bottom = 26 * len(dots) + 4
    parts = [
        _line(x(tick), 0, x(tick), bottom, "grid") + _text(x(tick), bottom + 14, f"{tick:g}") for tick in x.ticks()
    ]
    parts.append(_line(x(0.5), 0, x(0.5), bottom, "axis"))
    for at, dot in enumerate(dots):
        y = 26 * at + 14
        if dot.band:
            parts.append(_rect(x(dot.band[0]), y - 6, max(x(dot.band[1]) - x(dot.band[0]), 1), 12, "band"))
        lines = textwrap.wrap(dot.name, 26, max_lines=2, placeholder="…")
        for number, line in enumerate(lines):
            parts.append(_text(160, y + 9.5 + 11 * number - 5.5 * len(lines), line, "end ink"))
        parts += [_circle(x(dot.value), y, dot.style), _text(_WIDTH, y + 4, shown(dot.value), "end")]
    return _svg(parts, bottom + 20, label)


def score_plot(dots: Sequence[Dot], label: str) -> Markup:
    """Draw many shares, each with a band, on the scale from 0 to 100%."""
    x, bottom = Axis(0, 1, 178, _WIDTH - 40), 16 * len(dots) + 4
    parts = [
        _line(x(t), 0, x(t), bottom, "grid") + _text(x(t), bottom + 14, f"{t:.0%}") for t in (0, 0.25, 0.5, 0.75, 1)
    ]
    for at, dot in enumerate(dots):
        y = 16 * at + 10
        if dot.band:
            parts.append(_rect(x(min(dot.band)), y - 3, max(abs(x(dot.band[1]) - x(dot.band[0])), 1), 6, "band"))
        parts += [_text(170, y + 4, _shortened(dot.name, 28), "end ink"), _circle(x(dot.value), y, dot.style)]
        parts.append(_text(_WIDTH, y + 4, f"{dot.value:.0%}", "end"))
    return _svg(parts, bottom + 20, label)


def histogram(edges: Sequence[float], shares: Mapping[str, Sequence[float]], label: str, *, yes_or_no: bool) -> Markup:
    """Draw two distributions, with their bars side by side."""
    x = Axis(edges[0], edges[-1], 40, _WIDTH - 8)
    y = Axis(0, max(max(series) for series in shares.values()), 130, 8)
    parts = [_line(40, y(t), _WIDTH, y(t), "grid") + _text(34, y(t) + 4, f"{t:.0%}", "end") for t in y.ticks(4)]
    whole_numbers = edges[1] - edges[0] == 1
    names = {0.0: "no", 1.0: "yes"} if yes_or_no else {}
    parts += [_text(x(t), 146, names.get(t, f"{t:g}")) for t in x.ticks() if not whole_numbers or t == round(t)]
    width = (x(edges[1]) - x(edges[0])) * 0.42
    for number, series in enumerate(shares.values()):
        for edge, share in zip(edges, series, strict=False):
            parts.append(_rect(x(edge) + width * (number + 0.19), y(share), width, 130 - y(share), f"series{number}"))
    return _svg(parts, 152, label)


def curve(
    points: Sequence[tuple[float, float]], x_label: str, label: str, floor: tuple[str, float] | None = None
) -> Markup:
    xs, ys = [point[0] for point in points], [point[1] for point in points] + ([floor[1]] if floor else [])
    margin = (max(ys) - min(ys)) * 0.12 or abs(max(ys)) * 0.05 or 1
    x, y = Axis(min(xs), max(xs), 62, _WIDTH - 16), Axis(min(ys) - margin, max(ys) + margin, 150, 8)
    parts = [_line(54, y(t), _WIDTH, y(t), "grid") + _text(48, y(t) + 4, f"{t:,.6g}", "end") for t in y.ticks(5)]
    counted = all(value == round(value) for value in xs)
    parts += [
        _text(x(t), 166, f"{t:g}") for t in x.ticks() if x.low <= t <= x.high + 1e-9 and (not counted or t == round(t))
    ]
    parts.append(_text((62 + _WIDTH) / 2, 184, x_label))
    if floor:
        parts += [_line(54, y(floor[1]), _WIDTH, y(floor[1]), "limit"), _text(58, y(floor[1]) - 5, floor[0], "start")]
    parts.append(
        Markup('<polyline class="path" points="{}"/>').format(" ".join(f"{x(a):.1f},{y(b):.1f}" for a, b in points))
    )
    parts += [_circle(x(a), y(b), "series0") for a, b in (points if len(points) < 40 else ())]
    return _svg(parts, 190, label)


def accuracy_plot(
    accuracies: Mapping[str, tuple[float, float]], label: str, bands: Sequence[tuple[float, float]] = ()
) -> Markup:
    """Draw two accuracies for each name, joined by a bar, or with `bands` for the second.

    The dots are staggered, so that equal ones both show.
    """
    x = Axis(0, 1, _MARGIN, _WIDTH - _MARGIN)
    parts = _frame(list(accuracies), {x(tick): f"{tick:.0%}" for tick in x.ticks()})
    for at, (first, second) in enumerate(accuracies.values()):
        parts.append(_bar(x, bands[at], at, 12) if bands else _bar(x, (first, second), at, 4))
        parts += [_circle(x(second), _middle(at) + 2, "series1"), _circle(x(first), _middle(at) - 2, "series0")]
    return _svg(parts, _ROW * len(accuracies) + 24, label)


def gap_plot(dots: Sequence[Dot], label: str) -> Markup:
    """Draw differences of shares, each with a band, against the line of no difference."""
    values = [0, *(value for dot in dots for value in (dot.value, *(dot.band or ())))]
    x = Axis(min(values) - 0.02, max(values) + 0.02, _MARGIN, _WIDTH - _MARGIN)
    ticks = {x(tick): f"{100 * tick:+.0f}" if tick else "0" for tick in x.ticks(7)}
    parts = _frame([dot.name for dot in dots], ticks)
    for at, dot in enumerate(dots):
        if dot.band:
            parts.append(_bar(x, dot.band, at, 12))
        parts.append(_line(x(0), _middle(at) - 9, x(0), _middle(at) + 9, "axis"))
        parts.append(_circle(x(dot.value), _middle(at), dot.style))
    return _svg(parts, _ROW * len(dots) + 24, label)


def _frame(names: Sequence[str], ticks: Mapping[float, str]) -> list[Markup]:
    """Draw the ticks and a row for each name. The name has a line of its own, since models' names are long."""
    parts = [_text(place, _ROW * len(names) + 16, tick) for place, tick in ticks.items()]
    for at, name in enumerate(names):
        parts.append(_text(0, _middle(at) - 13, _shortened(name, _LONGEST_NAME), "start ink"))
        parts += [_line(place, _middle(at) - 9, place, _middle(at) + 9, "grid") for place in ticks]
    return parts


def _shortened(name: str, most: int) -> str:
    """Cut a name in the middle, since the names of a suite often differ only at the end."""
    return name if len(name) <= most else f"{name[: most // 2 - 1]}…{name[-(most // 2) :]}"


def _bar(x: Axis, ends: Iterable[float], row: int, height: float) -> Markup:
    start, end = sorted(x(value) for value in ends)
    return _rect(start, _middle(row) - height / 2, max(end - start, 1), height, "band")


def _middle(row: int) -> float:
    return _ROW * row + 26


def _svg(parts: Iterable[Markup], height: float, label: str) -> Markup:
    frame = Markup('<svg viewBox="0 0 {} {}" role="img" aria-label="{}">{}</svg>')
    return frame.format(_WIDTH, height, label, Markup("").join(parts))


def _text(x: float, y: float, text: str, style: str = "") -> Markup:
    return Markup('<text x="{:.1f}" y="{:.1f}" class="{}">{}</text>').format(x, y, style, visible(text))


def _line(x1: float, y1: float, x2: float, y2: float, style: str) -> Markup:
    return Markup('<line x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}" class="{}"/>').format(x1, y1, x2, y2, style)


def _rect(x: float, y: float, width: float, height: float, style: str) -> Markup:
    shape = Markup('<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" rx="1.5" class="{}"/>')
    return shape.format(x, y, width, height, style)


def _circle(x: float, y: float, style: str) -> Markup:
    return Markup('<circle cx="{:.1f}" cy="{:.1f}" r="4" class="{}"/>').format(x, y, style)
