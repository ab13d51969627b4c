"""Explanations as plain data, which the cache can hold and every output can show."""

from __future__ import annotations

from typing import Literal

from floor_gate.core.records import Record
from floor_gate.core.remarks import Place, Remark
from floor_gate.stats.methods.results import TOLERANCE, Result, StratumScore

Severity = Literal["slight", "moderate", "serious"]
SERIOUS = 0.6  # The size from which the gate takes a cue to be serious.
_MODERATE_POINTS, _SERIOUS_POINTS = 5, 10  # The least points of each severity.
# `render.advice` tells by these two whether a finding's texts may be reworded.
DO_NOT_REWORD = "Do not reword these: a new wording may change whether a text is true."
ADD_QUESTIONS = (
    "Do not reword these: one word is all that tells a question's options apart. "
    "Add or keep questions whose right answer has the other word."
)


class Example(Record):
    place: Place
    label: str
    text: str


class Finding(Record):
    """One cue, however many probes see it."""

    probes: list[str]
    points: float  # Of 100: what guessing by this cue alone gains over chance.
    astar: float
    severity: Severity
    summary: str
    fix: str
    terms: list[str]
    fitted: bool = False  # Only a model sees it, so it shows in no one row.
    from_repeats: bool = False  # The test does not find it once the repeats are left out.
    examples: list[Example]
    # In `check`: how many of the changed rows add to the cue, and those that add most.
    changed: int | None = None
    changed_examples: list[Example] = []


class Histogram(Record):
    title: str
    edges: list[float]
    shares: dict[str, list[float]]  # By label.
    yes_or_no: bool


class StratumDetail(Record):
    name: str
    groups: int
    kept: int
    auroc: float | None  # That of the split's first cue in this stratum, taken in the cue's direction.


class LeakingRow(Record):
    place: Place
    stratum: str
    cue: str
    strength: float
    texts: list[tuple[str, list[str]]]  # Each label, with its text in pieces. Every second piece is highlighted.


class Details(Record):
    """What only the report page shows."""

    histograms: list[Histogram]
    strata: list[StratumDetail]
    rows: list[LeakingRow]


def severity(points: float, *, giveaway: bool = False) -> Severity:
    """Grade a cue by its points. A giveaway is never slight, since even a rare one decides the rows that have it."""
    if points >= _SERIOUS_POINTS:
        return "serious"
    return "moderate" if points >= _MODERATE_POINTS or giveaway else "slight"


def shown_points(points: float) -> str:
    """Format a cue's points, with a decimal unless it is serious, so that none is rounded into the next band."""
    return f"{points:.0f}" if points >= _SERIOUS_POINTS else f"{points:g}"


def shown_size(astar: float) -> str:
    """Format a cue's size, never rounding it up to a limit or to 1.00. A tolerated one gets three decimals."""
    places = 3 if 0.5 < astar < TOLERANCE else 2
    ceiling = next((line - 10**-places for line in (TOLERANCE, SERIOUS, 1) if astar < line), 1)
    return f"{min(astar, ceiling):.{places}f}"


class Majority(Record):
    """The commonest label, and its share of the rows."""

    share: float
    label: str | None  # None in a private split.
    trials: float  # With this mix of labels, how many rows a score that is averaged over them counts for.


class Explanation(Record):
    """What testing a split found. The cache can hold it."""

    result: Result
    findings: list[Finding] = []
    outlook: str | None = None
    remarks: list[Remark] = []
    # These two are advice, which `fixing.advice.with_advice` fills in.
    mends: list[str] = []  # What `fix` would even out, in words.
    candidate_flags: str = ""  # The flags that give `fix` the columns which look like further answers.
    details: Details | None = None
    majority: Majority | None = None  # For labelled rows.
    by_stratum: list[StratumScore] = []  # The leakiest first. Empty unless it was asked for, since it takes time.
