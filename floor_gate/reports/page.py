"""Self-contained HTML pages. Their policy lets no script but their own run, and nothing load."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import jinja2
from markupsafe import Markup

from floor_gate.base.storage import replace_file
from floor_gate.certificates.claim import CAVEAT
from floor_gate.findings.model import Details
from floor_gate.findings.report import SplitReport
from floor_gate.methods.results import WHOLE_SPLIT_VIEWS, Result
from floor_gate.reports import narrative
from floor_gate.reports.blocks import Block, visible
from floor_gate.reports.charts import Dot, Figure, curve, dot_plot, histogram
from floor_gate.version import __version__

_TEMPLATES = Path(__file__).parent / "templates"
_SIGNATURE = b'<meta name="generator" content="floor-gate'


def write_report(reports: Sequence[SplitReport], path: Path) -> None:
    title = reports[0].name if len(reports) == 1 else f"{len(reports)} splits"
    _write("report.html", path, title=title, reports=reports, narrative=narrative, figures_of=_figures, caveat=CAVEAT)


def write_figures(title: str, blocks: Sequence[Block], figures: Sequence[Figure], path: Path) -> None:
    _write(
        "figures.html", path, title=title, blocks=[(type(block).__name__, block) for block in blocks], figures=figures
    )


def _write(template: str, path: Path, **values: object) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else visible(str(value)),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script, style = ((_TEMPLATES / name).read_text("utf-8") for name in ("tables.js", "page.css"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = environment.get_template(template).render(
        script=Markup(script), style=Markup(style), script_digest=digest, version=__version__, **values
    )
    replace_file(path, page.encode(), only=lambda old: _SIGNATURE in old[:1000])


def _figures(result: Result, details: Details | None) -> Iterator[Figure]:
    if dots := _probe_dots(result):
        caption = (
            "The grey band is where 95% of shuffled labellings fall for that probe alone. Red probes fail the test, "
            "which allows for how many were tried; amber ones fail only inside strata. A marker is judged by how "
            "lopsided it is, so it has no band."
        )
        yield Figure("Each probe against chance (A*)", dot_plot(dots, "A* of each probe"), caption)
    if result.rounds and not result.passes:
        points = [(float(at), float(entry.units)) for at, entry in enumerate(result.rounds)]
        half = -(-result.units // 2) if result.has_options else 0
        limit = (
            (f"half the split: {half:,}", half) if half > result.floor else (f"floor: {result.floor:,}", result.floor)
        )
        ending = "What it kept passes." if result.kept_passes else "What it kept still fails."
        caption = f"Each round drops rows that carry the cue, down to {result.floor:,} or half the split. {ending}"
        chart = curve(points, "round", "The filter's path", limit)
        yield Figure(f"The filter's path: {narrative.unit_name(result)} left", chart, caption)
    for scores in details.histograms if details else ():
        chart = histogram(scores.edges, scores.shares, scores.title, yes_or_no=scores.yes_or_no)
        yield Figure(
            f"{'Texts that' if scores.yes_or_no else 'Scores by label:'} {scores.title}",
            chart,
            legend=list(scores.shares),
        )


def _probe_dots(result: Result) -> list[Dot]:
    failing = [] if result.passes else result.failing_cells()
    styles = {cell.probe: "warm" for cell in failing} | {c.probe: "hot" for c in failing if c.view in WHOLE_SPLIT_VIEWS}
    cells = [cell for test in result.source_tests() for cell in test.cells if cell.view in WHOLE_SPLIT_VIEWS]
    dots: dict[str, Dot] = {}
    for cell in sorted(cells, key=lambda cell: (-cell.astar, cell.chance is None)):
        band = (0.5, cell.chance) if cell.chance else None
        dots.setdefault(cell.probe, Dot(cell.probe, cell.astar, band, styles.get(cell.probe, "cool")))
    return list(dots.values())
