"""From the tests of a split, and of what its filter kept, to a status."""

from __future__ import annotations

from dataclasses import dataclass, replace

from floor_gate.base.remarks import PlainRemark
from floor_gate.methods.outcome import Outcome, Settings
from floor_gate.methods.results import FLOOR_UNITS, Result, Test
from floor_gate.methods.shuffling.filtering import Filtered
from floor_gate.probes.probed import Probed


@dataclass(frozen=True)
class Screening:
    """What a method's tests conclude about one set of rows."""

    tests: list[Test]
    obstacle: str | None  # Why it could not be scored.
    remarks: list[PlainRemark]

    @property
    def passed(self) -> bool:
        return all(test.passed for test in self.tests)


def floor_of(settings: Settings) -> int:
    return max(FLOOR_UNITS, settings.min_units)


def before_filter(method: str, sample: Probed, settings: Settings, screening: Screening, units: int) -> Outcome:
    """The outcome of the whole split's tests. If its status is NOT_CERTIFIED, the filter may have more to say."""
    split, floor = sample.split, floor_of(settings)
    remarks = [PlainRemark(code="not_scorable", message=screening.obstacle)] if screening.obstacle else []
    remarks += screening.remarks
    not_tested = [f"{probe}: {why}" for probe, why in sample.not_run.items()]
    if sample.strata is None:
        not_tested.append("strata: no `stratum` column was named")
    if split.media:
        not_tested.append("media: only the text was tested")
    result = Result(
        name=split.name,
        method=method,
        layout=split.layout.name,
        status="CERTIFIED",
        reasons=[],
        items=len(split.texts),
        items_sha256=split.digest,
        groups=len(sample.group_sizes),
        repeats=int(sample.repeats.sum()),
        units=units,
        floor=floor,
        kept=units,
        kept_passes=True,
        stopped_at_floor=False,
        warnings=[remark.plain() for remark in split.remarks] + remarks,
        rounds=[],
        tests=screening.tests,
        supporting_tests=[],
        not_tested=not_tested,
        word_lists="custom" if settings.words else "english",
    )
    if obstacles := _holding(source_below_floor=units < floor, not_scorable=screening.obstacle is not None):
        result = result.model_copy(update={"status": "NOT_CERTIFIABLE", "reasons": obstacles, "kept_passes": False})
    elif faults := _holding(surface=not screening.passed, repeats=result.too_repetitive):
        result = result.model_copy(update={"status": "NOT_CERTIFIED", "reasons": faults, "kept_passes": False})
    return Outcome(result, [], sample, remarks)


def after_filter(outcome: Outcome, filtered: Filtered, of_kept: Screening, units: int) -> Outcome:
    update: dict[str, object] = {
        "kept": units,
        "kept_passes": of_kept.passed,
        "stopped_at_floor": filtered.stopped_at_floor,
        "rounds": filtered.rounds,
        "supporting_tests": [test.model_copy(update={"name": f"kept_{test.name}"}) for test in of_kept.tests],
    }
    if filtered.stopped_at_floor and not of_kept.passed:
        update |= {"status": "NOT_CERTIFIABLE", "reasons": ["filter_reached_floor_with_cues"]}
    return replace(outcome, result=outcome.result.model_copy(update=update), drops=filtered.drops)


def _holding(**reasons: bool) -> list[str]:
    return [reason for reason, holds in reasons.items() if holds]
