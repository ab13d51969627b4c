"""What a method found. Its stored forms are defined in `schemas/`."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field

from floor_gate.core.layouts import LAYOUTS
from floor_gate.core.records import Record
from floor_gate.core.remarks import PlainRemark
from floor_gate.core.text import listing, quote
from floor_gate.stats.probes.registry import probe_with_name

CueStrength = Literal["failing", "slight"]
Status = Literal["CERTIFIED", "NOT_CERTIFIED", "NOT_CERTIFIABLE"]

FLOOR_UNITS = 320
TOLERANCE = 0.53  # The leakage that the Audit-Prune paper accepts.
GIVEAWAY_VIEW = "giveaway"
WHOLE_SPLIT_VIEWS = ("pooled", "within_group", "_all")
ONE_SIDED_95 = 1.6448536269514722
# The standard errors over chance that luck can give a blind score. 5 of 830 clean splits of real texts got this far.
_MOST_BY_LUCK = 4
_WORDS = {
    "surface": "leaks",
    "filter_reached_floor_with_cues": "leaks",
    "source_below_floor": "too small",
    "repeats": "too many repeats",
    "not_scorable": "cannot be scored",
    # The published methods'.
    "filtered": "only a subset passes",
    "kept_below_floor": "too few rows are left once filtered",
    "in_family_paired": "leaks",
    "in_family_unpaired": "leaks",
    "held_out_probes": "leaks",
    "held_out_within_stratum": "leaks inside a stratum",
    "negation_cue_absent": "leaks",
    # The gate's.
    "leaky_change": "the change leaks",
    "redeclared": "redeclared, so a person should look",
    "shrunk_below_half": "lost over half its rows",
    "shrunk_while_small": "too small, and shrinking",
}


@dataclass(frozen=True, kw_only=True)
class ResultRules:
    """The part of a method that says how its results are read."""

    name: str
    most_repeats: float | None = None  # The share of groups that may copy another.
    # It certifies what its filter kept, and the names of its tests of the whole split then start with "source_".
    certifies_subset: bool = False


RESULT_RULES: dict[str, ResultRules] = {}  # Registering a method adds its own.


class Cell(Record):
    """One probe, seen in one way."""

    probe: str
    view: str  # For the published methods, the stratum.
    astar: float = Field(ge=0.5, le=1)  # 0.5 is chance and 1 reads every label.
    p: float = Field(ge=0, le=1)  # Adjusted for all the cells of the test.
    label: str | None = None  # With three or more classes, the one set against the rest.
    stratum: str | None = None  # The worst stratum.
    units: int | None = None  # Published methods: the size of the cell.
    chance: float | None = None  # The A* that 95% of shuffled labellings stay under.
    g: float | None = None  # marker and position: the largest G statistic.
    critical_g: float | None = None  # The G that 95% of shuffled labellings stay under.
    cue: CueStrength | None = None  # With a tolerance, if it is significant.


class Test(Record):
    """A family of cells judged against one threshold. The worst cell comes first."""

    name: str
    passed: bool
    p: float = Field(ge=0, le=1)
    threshold: float  # The test fails when p is under this, or with a tolerance equal to it.
    permutations: int
    cells: list[Cell]
    verdict: Literal["PASS", "DISQUALIFIED", "NOT_SCORABLE"] | None = None
    borderline: bool | None = None
    figures: dict[str, float] = Field(default_factory=dict)
    tolerance: float | None = None  # A cell with a smaller A* does not fail.

    def failing_cells(self) -> list[Cell]:
        if self.tolerance is None:
            return [cell for cell in self.cells if cell.p < self.threshold]
        return [cell for cell in self.cells if cell.cue == "failing"]


class Round(Record):
    """One screen of the filter."""

    units: int
    p: list[float]


def wilson_interval(share: float, trials: float, z: float) -> tuple[float, float]:
    """Return Wilson's interval for a share, reaching `z` standard errors each way."""
    room = z * z / trials
    middle, margin = share + room / 2, math.sqrt(room * share * (1 - share) + room * room / 4)
    return max(0.0, (middle - margin) / (1 + room)), min(1.0, (middle + margin) / (1 + room))


class BlindScore(Record):
    """How well the best probe picks the right option, or for labelled rows its balanced accuracy."""

    score: float = Field(ge=0, le=1)
    chance: float = Field(ge=0, le=1)
    upper: float = Field(ge=0, le=1)  # The one-sided 95% bound on the score.
    probe: str
    ceiling: float | None = None  # The most that any guesser can score without the question, if rows are in sets.

    @property
    def z(self) -> float:
        """The score's gap over chance, in standard errors. The number of rows is worked back from `upper`."""
        margin = self.upper - max(self.score, self.chance)
        if margin <= 0:
            return math.inf
        trials = ONE_SIDED_95**2 * self.upper * (1 - self.upper) / margin**2
        return (self.score - self.chance) * math.sqrt(trials / (self.chance * (1 - self.chance)))


class Intended(Record):
    """What a benchmark is about, and so is not held against it."""

    words: list[str] = Field(default_factory=list)  # Words that no probe sees.
    probes: list[str] = Field(default_factory=list)  # Probes that are left out.

    def in_words(self) -> str:
        words = f"the word{'s' if len(self.words) > 1 else ''} {listing(map(quote, self.words))}"
        return "; ".join([*([words] if self.words else []), *map(probe_with_name, self.probes)])


class RowOrigins(Record):
    """How many of a split's rows `fix` made or changed."""

    chosen: int  # Their options were chosen against the probes.
    twins: int
    model_written: int  # They hold text that a language model wrote.

    def in_words(self) -> str:
        parts = {
            "had options chosen against these probes, so a pass says less of them": self.chosen,
            "were added as twins": self.twins,
            "hold model-written text": self.model_written,
        }
        return "; ".join(f"{count:,} {what}" for what, count in parts.items() if count)


class Result(Record):
    """The verdict on one split, with the evidence for it."""

    name: str
    method: str
    layout: str
    status: Status
    reasons: list[str]
    items: int
    items_sha256: str = Field(pattern="^[0-9a-f]{64}$")
    groups: int
    repeats: int  # Groups that copy an earlier one.
    units: int
    floor: int
    kept: int  # The units that the filter kept.
    kept_passes: bool  # Whether the kept units pass and reach the floor.
    stopped_at_floor: bool
    warnings: list[PlainRemark]
    rounds: list[Round]
    tests: list[Test]  # The tests that gate the split.
    supporting_tests: list[Test]  # Tests of the kept set or of the source, and sub-tests.
    not_tested: list[str]
    word_lists: Literal["english", "custom"]
    blind_score: BlindScore | None = None
    intended: Intended | None = None
    question: list[str] = Field(default_factory=list)  # The columns from which questions were read, if any were.
    origin: RowOrigins | None = None  # None if no row is recorded as mended.

    def as_json(self) -> dict[str, Any]:
        """Give its fields without those that do not apply. The origin and the ceiling are stated even when null."""
        fields: dict[str, Any] = {"origin": None} | self.model_dump(mode="json", exclude_none=True)
        if self.blind_score:
            fields["blind_score"]["ceiling"] = self.blind_score.ceiling
        return {name: fields[name] for name in Result.model_fields if name in fields}

    @property
    def passes(self) -> bool:
        """Whether it is certified with all of it kept, since the published methods certify a subset."""
        return self.status == "CERTIFIED" and self.kept == self.units

    @property
    def too_repetitive(self) -> bool:
        most = RESULT_RULES[self.method].most_repeats
        return most is not None and self.repeats > most * self.groups

    @property
    def could_be_luck(self) -> bool:
        """Whether luck explains all that the probes score over chance."""
        beats_shuffles = any(cell.cue for test in self.tests for cell in test.cells)
        return not beats_shuffles and (self.blind_score is None or self.blind_score.z < _MOST_BY_LUCK)

    @property
    def has_options(self) -> bool:
        return LAYOUTS[self.layout].has_options

    def faults(self) -> list[str]:
        """List everything that is wrong with the split, whereas `reasons` names only what decided its status."""
        found = {
            "source_below_floor": "source_below_floor" in self.reasons,
            "not_scorable": "not_scorable" in self.reasons or any(t.verdict == "NOT_SCORABLE" for t in self.tests),
            "repeats": self.too_repetitive,
            "surface": bool(self.failing_cells()),
        }
        return [] if self.passes else [fault for fault in found if found[fault]] or self.reasons or ["filtered"]

    def source_tests(self) -> list[Test]:
        """List the tests that were run on the whole split rather than on what the filter kept."""
        if not RESULT_RULES[self.method].certifies_subset:
            return self.tests
        if self.kept == self.units:
            return [*self.tests, *self.supporting_tests]
        return [test for test in self.supporting_tests if test.name.startswith("source_")]

    def failing_cells(self) -> list[Cell]:
        return [cell for test in self.source_tests() for cell in test.failing_cells()]

    def slight_cells(self) -> list[Cell]:
        """List the cells that are significant, but under the tolerance."""
        return [cell for test in self.tests for cell in test.cells if cell.cue == "slight"]

    def sizes(self) -> dict[str, float]:
        """Return each probe's largest A* over the whole split."""
        sizes: dict[str, float] = {}
        for cell in (cell for test in self.source_tests() for cell in test.cells):
            if cell.view in WHOLE_SPLIT_VIEWS:
                sizes[cell.probe] = max(cell.astar, sizes.get(cell.probe, 0.5))
        return sizes


def faults_in_words(codes: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(_WORDS.get(code, code.replace("_", " ")) for code in codes))


class StratumScore(Record):
    """A stratum's size, blind score and cue. The last four fields are None if it was not tested."""

    name: str
    rows: int
    units: int
    score: float | None = None
    chance: float | None = None
    leaks: bool | None = None
    cue: str | None = None  # If it leaks, the probe that shows it.

    @property
    def gain(self) -> float:
        """How far the score gets from chance to 1."""
        return 0 if self.score is None or self.chance is None else (self.score - self.chance) / (1 - self.chance)
