"""What a method found. The stored forms are in `certificates/formats/`."""

from __future__ import annotations

import math
from typing import Literal

from pydantic import Field

from floor_gate.base.records import Record
from floor_gate.base.remarks import PlainRemark
from floor_gate.base.text import listing, quote
from floor_gate.methods.registry import METHODS
from floor_gate.probes.registry import probe_with_name
from floor_gate.splits.layouts import LAYOUTS

Status = Literal["CERTIFIED", "NOT_CERTIFIED", "NOT_CERTIFIABLE"]

FLOOR_UNITS = 320
TOLERANCE = 0.53  # The leakage that the Audit-Prune paper accepts.
GIVEAWAY_VIEW = "giveaway"
WHOLE_SPLIT_VIEWS = ("pooled", "within_group", "_all")
ONE_SIDED_95 = 1.6448536269514722
# In standard errors. The best of some twenty probes gets this far over chance in about one clean split in a hundred.
_MOST_BY_LUCK = 3.5


class Cell(Record):
    """One probe, seen in one way."""

    probe: str
    view: str = Field(description="For the published methods, the stratum.")
    astar: float = Field(ge=0.5, le=1, description="0.5 is chance and 1 reads every label.")
    p: float = Field(ge=0, le=1, description="Adjusted for all the cells of the test.")
    label: str | None = Field(default=None, description="With three or more classes, the one set against the rest.")
    stratum: str | None = Field(default=None, description="The worst stratum.")
    units: int | None = Field(default=None, description="Published methods: the size of the cell.")
    chance: float | None = Field(default=None, description="The A* that 95% of shuffled labellings stay under.")
    g: float | None = Field(default=None, description="marker and position: the largest G statistic.")
    critical_g: float | None = Field(default=None, description="The G that 95% of shuffled labellings stay under.")
    cue: Literal["failing", "slight"] | None = Field(
        default=None, description="With a tolerance, if it is significant."
    )


class Test(Record):
    """A family of cells judged against one threshold. The worst cell comes first."""

    name: str
    passed: bool
    p: float = Field(ge=0, le=1)
    threshold: float = Field(description="The test fails when p is under this, or with a tolerance equal to it.")
    permutations: int
    cells: list[Cell]
    verdict: Literal["PASS", "DISQUALIFIED", "NOT_SCORABLE"] | None = None
    borderline: bool | None = None
    figures: dict[str, float] = Field(default_factory=dict)
    tolerance: float | None = Field(default=None, description="A cell with a smaller A* does not fail.")

    def failing_cells(self) -> list[Cell]:
        if self.tolerance is None:
            return [cell for cell in self.cells if cell.p < self.threshold]
        return [cell for cell in self.cells if cell.cue == "failing"]


class Round(Record):
    """One screen of the filter."""

    units: int
    p: list[float]


class BlindScore(Record):
    """How well the best probe picks the right option, or for labelled rows its balanced accuracy."""

    score: float = Field(ge=0, le=1)
    chance: float = Field(ge=0, le=1)
    upper: float = Field(ge=0, le=1, description="The one-sided 95% bound on the score.")
    probe: str

    @property
    def z(self) -> float:
        """Its gap over chance, in standard errors. `upper` is Wilson's bound, which tells how many rows count."""
        margin = self.upper - max(self.score, self.chance)
        if margin <= 0:
            return math.inf
        trials = ONE_SIDED_95**2 * self.upper * (1 - self.upper) / margin**2
        return (self.score - self.chance) * math.sqrt(trials / (self.chance * (1 - self.chance)))


class Intended(Record):
    """What a benchmark is about, and so is not held against it."""

    words: list[str] = Field(default_factory=list, description="Words that no probe sees.")
    probes: list[str] = Field(default_factory=list, description="Probes that are left out.")

    def in_words(self) -> str:
        words = f"the word{'s' if len(self.words) > 1 else ''} {listing(map(quote, self.words))}"
        return "; ".join([*([words] if self.words else []), *map(probe_with_name, self.probes)])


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
    repeats: int = Field(description="Groups that copy an earlier one.")
    units: int
    floor: int
    kept: int = Field(description="The units that the filter kept.")
    kept_passes: bool = Field(description="Whether the kept units pass and reach the floor.")
    stopped_at_floor: bool
    warnings: list[PlainRemark]
    rounds: list[Round]
    tests: list[Test] = Field(description="The tests that gate the split.")
    supporting_tests: list[Test] = Field(description="Tests of the kept set or of the source, and sub-tests.")
    not_tested: list[str]
    word_lists: Literal["english", "custom"]
    blind_score: BlindScore | None = None
    intended: Intended | None = None

    @property
    def passes(self) -> bool:
        """The published methods certify a subset, so all of the split must also have been kept."""
        return self.status == "CERTIFIED" and self.kept == self.units

    @property
    def too_repetitive(self) -> bool:
        most = METHODS[self.method].most_repeats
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
        return [] if self.passes else METHODS[self.method].faults(self)

    def source_tests(self) -> list[Test]:
        """The tests that were run on the whole split rather than on what the filter kept."""
        names = METHODS[self.method].source_test_names
        if names is None:
            return self.tests
        if self.kept == self.units:
            return [*self.tests, *self.supporting_tests]
        return [test for test in self.supporting_tests if test.name in names]

    def failing_cells(self) -> list[Cell]:
        return [cell for test in self.source_tests() for cell in test.failing_cells()]

    def slight_cells(self) -> list[Cell]:
        """Those that are significant, but under the tolerance."""
        return [cell for test in self.tests for cell in test.cells if cell.cue == "slight"]

    def sizes(self) -> dict[str, float]:
        """Each probe's largest A* over the whole split."""
        sizes: dict[str, float] = {}
        for cell in (cell for test in self.source_tests() for cell in test.cells):
            if cell.view in WHOLE_SPLIT_VIEWS:
                sizes[cell.probe] = max(cell.astar, sizes.get(cell.probe, 0.5))
        return sizes
