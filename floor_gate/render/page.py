"""Self-contained HTML pages. Their policy lets no script but their own run, and nothing load."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import jinja2
from markupsafe import Markup

from floor_gate.certificates.document import CAVEAT
from floor_gate.core.storage import replace_file
from floor_gate.explain.model import Details, shown_size
from floor_gate.gate.report import SplitReport
from floor_gate.render import narrative
from floor_gate.render.advice import next_steps
from floor_gate.render.blocks import Block, Grid, visible
from floor_gate.render.changes import change_blocks
from floor_gate.render.charts import AUROC, SHARE, Dot, Figure, curve, dot_plot, histogram
from floor_gate.render.overview import overview
from floor_gate.stats.methods.results import WHOLE_SPLIT_VIEWS, Result, StratumScore
from floor_gate.stats.probes.registry import PROBES, probe_in_words, probe_with_name
from floor_gate.version import __version__

_TEMPLATES = Path(__file__).parent / "templates"
_STRATA_IN_A_CHART = 20
_SIGNATURE = b'<meta name="generator" content="floor-gate'


def write_report(
    reports: Sequence[SplitReport], path: Path, further: Mapping[str, Sequence[Block]] | None = None
) -> None:
    """Write the page. `further` has, by the name of a split, more to say of it."""
    title = reports[0].name if len(reports) == 1 else f"{len(reports)} splits"
    helpers = (change_blocks, next_steps, overview, figures, not_tested, strata_table, strata_figures)
    values = {"title": title, "reports": reports, "further": further or {}, "caveat": CAVEAT, "narrative": narrative}
    write_html("report.html", path, **values, **{helper.__name__: helper for helper in helpers})


def write_html(template: str, path: Path, **values: object) -> None:
    """Fill in a template, escaping every value. The page replaces an earlier one of ours, and no other file."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else visible(str(value)),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(kind=lambda block: type(block).__name__, named=probe_with_name)
    script, style = ((_TEMPLATES / name).read_text("utf-8") for name in ("tables.js", "page.css"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    page = environment.get_template(template).render(
        script=Markup(script), style=Markup(style), script_digest=digest, version=__version__, **values
    )
    replace_file(path, page.encode(), only=lambda old: _SIGNATURE in old[:1000])


def figures(result: Result, details: Details | None) -> Iterator[Figure]:
    if dots := _probe_dots(result):
        caption = (
            "One cue often shows in many of these. Red blocks; amber blocks only inside a stratum or in a few rows; "
            "grey could be luck, or is too small. A band is what luck gives that probe, 95 times in 100."
        )
        title = "What each probe reads, and the size of its cue"
        yield Figure(title, dot_plot(dots, title, AUROC._replace(shown=shown_size)), caption)
    for scores in details.histograms if details else ():
        chart = histogram(scores.edges, scores.shares, scores.title, yes_or_no=scores.yes_or_no)
        title = f"Texts that {scores.title}" if scores.yes_or_no else f"Each label's texts, scored by {scores.title}"
        yield Figure(title, chart, legend=list(scores.shares))
    if result.rounds and not result.passes:
        yield _filter_figure(result)


def _filter_figure(result: Result) -> Figure:
    points = [(float(at), float(entry.units)) for at, entry in enumerate(result.rounds)]
    half = -(-result.units // 2) if result.has_options else 0
    name, least = ("half the split", half) if half > result.floor else ("floor", result.floor)
    title = f"Looking for a subset that passes: {narrative.unit_name(result)} left"
    ending = "What is left passes." if result.kept_passes else "What is left still fails."
    caption = f"Each round drops rows that carry a cue, but never goes under the floor or half the split. {ending}"
    return Figure(title, curve(points, "round", title, (f"{name}: {least:,}", least)), caption)


def strata_table(report: SplitReport) -> Grid | None:
    """Tabulate each stratum as it was tested alone, and its part in the whole split's main cue and subset."""
    details = report.explanation.details if report.explanation else None
    in_whole = {stratum.name: stratum for stratum in details.strata} if details else {}
    rows = {name: [name, f"{stratum.groups:,}"] for name, stratum in in_whole.items()}
    headers = ["stratum", "rows"]
    if report.by_stratum:
        rows = {stratum.name: _stratum_cells(stratum) for stratum in report.by_stratum}
        headers += ["blind score", "chance", "leaks"]
    if details and in_whole:
        headers += ["left in the subset", f"size of the cue ({details.histograms[0].title})"]
        for name, cells in rows.items():
            part = in_whole.get(name)
            cells += [
                f"{part.kept:,}" if part else "",
                shown_size(part.auroc) if part and part.auroc is not None else "",
            ]
    return Grid(headers, list(rows.values())) if rows else None


def _stratum_cells(stratum: StratumScore) -> list[str]:
    if stratum.leaks is None:
        return [stratum.name, f"{stratum.rows:,}", "", "", "not tested"]
    leaks = f"yes: {probe_in_words(stratum.cue)}" if stratum.cue else "none found"
    return [stratum.name, f"{stratum.rows:,}", f"{stratum.score:.1%}", f"{stratum.chance:.1%}", leaks]


def strata_figures(strata: Sequence[StratumScore]) -> Iterator[Figure]:
    """Draw every stratum that was tested, in as many charts as it takes, on one scale."""
    dots = [
        Dot(s.name, s.score, (s.chance, s.score), "hot" if s.leaks else "cool")
        for s in strata
        if s.score is not None and s.chance is not None
    ]
    for start in range(0, len(dots), _STRATA_IN_A_CHART):
        title = "Each stratum's blind score" + (", continued" if start else "")
        caption = "A bar runs from chance to the score, which is that of the best of many probes. Red leaks."
        yield Figure(title, dot_plot(dots[start : start + _STRATA_IN_A_CHART], title, SHARE), "" if start else caption)


def not_tested(result: Result) -> dict[str, list[str]]:
    """Group what was not tested by the reason."""
    by_reason: dict[str, list[str]] = {}
    for name, _, reason in (entry.partition(": ") for entry in result.not_tested):
        by_reason.setdefault(reason, []).append(probe_in_words(name) if name in PROBES else name)
    return by_reason


def _probe_dots(result: Result) -> list[Dot]:
    """Return each probe's largest cell over the whole split, coloured by whether and where the probe fails."""
    failing = [] if result.passes else result.failing_cells()
    styles = {cell.probe: "warm" for cell in failing} | {c.probe: "hot" for c in failing if c.view in WHOLE_SPLIT_VIEWS}
    cells = [cell for test in result.source_tests() for cell in test.cells if cell.view in WHOLE_SPLIT_VIEWS]
    dots: dict[str, Dot] = {}
    for cell in sorted(cells, key=lambda cell: (-cell.astar, cell.chance is None)):
        band = (0.5, cell.chance) if cell.chance else None
        dots.setdefault(cell.probe, Dot(probe_in_words(cell.probe), cell.astar, band, styles.get(cell.probe, "cool")))
    return list(dots.values())
