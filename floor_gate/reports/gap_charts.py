"""Charts with a row for each model. A name has a line of its own, since models' names are long."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from markupsafe import Markup

from floor_gate.reports.charts import _WIDTH, Axis, Dot, _circle, _line, _rect, _svg, _text

_ROW, _MARGIN, _LONGEST_NAME = 36, 18, 60


def accuracy_plot(accuracies: Mapping[str, tuple[float, float]], label: str) -> Markup:
    """Two accuracies for each name, joined by a bar."""
    x = Axis(0, 1, _MARGIN, _WIDTH - _MARGIN)
    parts = _frame(list(accuracies), {x(tick): f"{tick:.0%}" for tick in x.ticks()})
    for at, (first, second) in enumerate(accuracies.values()):
        parts.append(_bar(x, (first, second), at, 4))
        parts += [_circle(x(second), _middle(at), "series1"), _circle(x(first), _middle(at), "series0")]
    return _svg(parts, _ROW * len(accuracies) + 24, label)


def gap_plot(dots: Sequence[Dot], label: str) -> Markup:
    """Differences of shares, each with a band, against the line of no difference."""
    values = [0, *(value for dot in dots for value in (dot.value, *(dot.band or ())))]
    x = Axis(min(values) - 0.02, max(values) + 0.02, _MARGIN, _WIDTH - _MARGIN)
    ticks = {x(tick): f"{100 * tick:+.0f}" if tick else "0" for tick in x.ticks(4)}
    parts = _frame([dot.name for dot in dots], ticks)
    for at, dot in enumerate(dots):
        if dot.band:
            parts.append(_bar(x, dot.band, at, 12))
        parts.append(_line(x(0), _middle(at) - 9, x(0), _middle(at) + 9, "axis"))
        parts.append(_circle(x(dot.value), _middle(at), dot.style))
    return _svg(parts, _ROW * len(dots) + 24, label)


def _frame(names: Sequence[str], ticks: Mapping[float, str]) -> list[Markup]:
    parts = [_text(place, _ROW * len(names) + 16, tick) for place, tick in ticks.items()]
    for at, name in enumerate(names):
        shown = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
        parts.append(_text(0, _middle(at) - 13, shown, "start ink"))
        parts += [_line(place, _middle(at) - 9, place, _middle(at) + 9, "grid") for place in ticks]
    return parts


def _bar(x: Axis, ends: Iterable[float], row: int, height: float) -> Markup:
    start, end = sorted(x(value) for value in ends)
    return _rect(start, _middle(row) - height / 2, max(end - start, 1), height, "band")


def _middle(row: int) -> float:
    return _ROW * row + 26
