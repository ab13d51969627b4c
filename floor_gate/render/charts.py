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
_NAME_BESIDE, _NAME_ABOVE = 26, 60  # The most characters in a line of a row's name.


@dataclass(frozen=True)
class Figure:
    title: str
    svg: Markup
    caption: str = ""
    legend: Sequence[str] = ()


class Dot(NamedTuple):
    """One row of a dot plot."""

    name: str
    value: float
    band: tuple[float, float] | None = None
    style: str = "cool"  # A class of the style sheet, such as "warm" or "hot".
    second: float | None = None  # A further value, in the legend's second colour. Without a band, a bar joins the two.


class Quantity(NamedTuple):
    """What a dot plot shows: the least range of its axis, the value that means no effect, and how to print one."""

    extent: tuple[float, float]
    no_effect: float | None
    tick: Callable[[float], str]
    shown: Callable[[float], str]
    ticks: Sequence[float] = ()  # Without these, the axis chooses its own.


def _as_points(gap: float) -> str:
    return f"{100 * gap:+.0f}" if round(100 * gap) else "0"


AUROC = Quantity((0.5, 0.6), 0.5, "{:g}".format, "{:.3f}".format)
SHARE = Quantity((0, 1), None, "{:.0%}".format, "{:.0%}".format, (0, 0.25, 0.5, 0.75, 1))
GAP = Quantity((0, 0), 0, _as_points, _as_points)  # A difference of two shares.


class Axis(NamedTuple):
    """A map from the values between `low` and `high` to the coordinates between `start` and `end`."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        return self.start + (value - self.low) / (self.high - self.low or 1) * (self.end - self.start)

    def ticks(self, most: int = 6) -> list[float]:
        """Return round values along the axis, with no more than `most` steps between them."""
        rough = (self.high - self.low or 1) / most
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        return [at * step for at in range(math.ceil(self.low / step - 1e-9), math.floor(self.high / step + 1e-9) + 1)]


def dot_plot(dots: Sequence[Dot], label: str, quantity: Quantity = AUROC, *, names_above: bool = False) -> Markup:
    """Draw a row for each dot. `names_above` gives each name a line of its own, for long ones such as models'."""
    left, row = (18, 36) if names_above else (168, 26)
    values = [*quantity.extent, *(value for dot in dots for value in (dot.value, *(dot.band or ())))]
    x = Axis(min(values) - 0.01, max(values) + 0.01, left, _WIDTH - 40)
    bottom, ticks = row * len(dots) + 4, quantity.ticks or x.ticks()
    parts = [_line(x(t), 0, x(t), bottom, "grid") + _text(x(t), bottom + 14, quantity.tick(t)) for t in ticks]
    if quantity.no_effect is not None:
        parts.append(_line(x(quantity.no_effect), 0, x(quantity.no_effect), bottom, "axis"))
    for at, dot in enumerate(dots):
        y = row * (at + 1) - 12
        if names_above:
            parts.append(_text(0, y - 12, _shortened(dot.name, _NAME_ABOVE), "start ink"))
        else:
            parts += _name_beside(dot.name, y)
        if dot.band:
            parts.append(_bar(x, dot.band, y, 12))
        elif dot.second is not None:
            parts.append(_bar(x, (dot.value, dot.second), y, 4))
        if dot.second is None:
            parts += [_circle(x(dot.value), y, dot.style), _text(_WIDTH, y + 4, quantity.shown(dot.value), "end")]
        else:  # The two are staggered, so that equal values both show.
            parts += [_circle(x(dot.second), y + 2, "series1"), _circle(x(dot.value), y - 2, dot.style)]
    return _svg(parts, bottom + 20, label)


def _name_beside(name: str, y: float) -> list[Markup]:
    """Write a name on one or two lines, broken between words if it then fits."""
    name = _shortened(name, 2 * _NAME_BESIDE)
    lines = textwrap.wrap(name, _NAME_BESIDE)
    if len(lines) > 2:
        lines = [name[:_NAME_BESIDE], name[_NAME_BESIDE:]]
    return [_text(160, y + 9.5 + 11 * at - 5.5 * len(lines), line, "end ink") for at, line in enumerate(lines)]


def _shortened(name: str, most: int) -> str:
    """Cut a long name in the middle, since names often differ only at the end."""
    return name if len(name) <= most else f"{name[: most // 2 - 1]}…{name[-(most // 2) :]}"


def _bar(x: Axis, ends: tuple[float, float], y: float, height: float) -> Markup:
    start, end = x(min(ends)), x(max(ends))
    return _rect(start, y - height / 2, max(end - start, 1), height, "band")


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
    """Draw a line through the points. `floor` is the name and height of a limit to draw across it."""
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
