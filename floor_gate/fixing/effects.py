"""What a change of texts did to the cues."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator
from typing import Literal

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.core.records import Record
from floor_gate.core.remarks import Place, Remark
from floor_gate.core.split import Split
from floor_gate.explain.analysis import Analysis
from floor_gate.explain.cue import Cue
from floor_gate.explain.findings import findings_of
from floor_gate.explain.sentences import described, side_name
from floor_gate.explain.texts_to_edit import pulls
from floor_gate.fixing.target import Target
from floor_gate.fixing.worklist.lines import telling_words
from floor_gate.stats.engine.markers import Markers
from floor_gate.stats.probes.fitted import observed_scores
from floor_gate.stats.probes.marker import LEAST_HOLDERS
from floor_gate.stats.probes.probed import Probed
from floor_gate.stats.probes.registry import Scan
from floor_gate.stats.probes.surface import Surface

MOST_PLACES = 20
Effect = Literal["helped", "no_help", "new_cue", "ambiguous"]


class Edit(Record):
    place: Place  # In the source.
    text: str | None  # None in a private split.
    effect: Effect  # "helped" says only that it lowered a cue.
    right_answer: bool = False


class CueChange(Record):
    """One of the source's findings, measured in the same way before and after. 0.5 is balanced."""

    summary: str
    before: float
    after: float


def cue_changes(before: Analysis, after: Analysis) -> list[CueChange]:
    return [
        CueChange(summary=finding.summary, before=size_in(cue, before.sample), after=size_in(cue, after.sample))
        for cue, finding in zip(before.cues, findings_of(before), strict=True)
    ]


def size_in(cue: Cue, sample: Probed) -> float:
    """Measure a cue's size in another version of its split. Under 0.5, it now points the other way."""
    again = _rescored(cue, sample)
    scopes = again.scopes
    sizes = [way * again.edge(among).size for among, way in scopes]
    return round(0.5 + float(np.average(sizes, weights=[among.sum() for among, _ in scopes])), 4)


def leftovers(before: Analysis, after: Analysis) -> Iterator[Remark]:
    """Warn of giveaways that are still there, though now too rare to fail."""
    if before.declaration.private or not after.passes:
        return
    told: set[int] = set()
    words = [word for leader in before.cues for word in (leader, *telling_words(leader)) if word.definition.of_words]
    for cue in words:
        again = _rescored(cue, after.sample)
        items = set(after.sample.items[(again.scores > 0) & (again.labels == (cue.direction > 0))].tolist())
        if cue.feature and items - told and again.is_one_sided:
            told |= items
            yield Remark(
                code="cue_left",
                message=f"Of the {side_name(cue, cue.direction > 0)}, {len(items):,} still "
                f"{described(cue)}. That is too few to fail the test, but it gives them away.",
                places=tuple(after.split.place(item) for item in sorted(items)[:MOST_PLACES]),
            )


def judged_edits(target: Target, edited: Target, items: Collection[int]) -> list[Edit]:
    """Say what each edit did to the cues. The two splits differ only in the texts of these items."""
    before, after, split = target.analysis, target.comparable_analysis(edited), edited.whole.split
    known = {_identity(one) for cue in before.cues for one in (cue, *cue.shadows)}
    named, fitted, new = np.zeros((3, len(split.texts)))
    for cue in before.cues:
        total = fitted if cue.fitted else named
        total[target.items] += _shift(cue, before, after) * (cue.astar - 0.5)
    for cue in (cue for cue in after.cues if _identity(cue) not in known):
        new[target.items] += (_shift(cue, before, after) > 0) & (_by_item(cue, pulls(cue)) > 0)
    labels_of_text = _labels_of_text(split)

    def effect(item: int) -> Effect:
        if len(labels_of_text[_asked(split, item)]) > 1:
            return "ambiguous"
        if new[item]:
            return "new_cue"
        # Every edit moves a model's scores a little, so they count only where no plainer cue moved.
        return "helped" if (named[item] or fitted[item]) < 0 else "no_help"

    private = before.declaration.private
    return [
        Edit(
            place=target.whole.split.place(item),
            text=None if private else split.texts[item],
            effect=effect(item),
            right_answer=split.layout.has_options and not split.labels[item],
        )
        for item in sorted(items)
    ]


def _labels_of_text(split: Split) -> dict[Hashable, set[int]]:
    labels: defaultdict[Hashable, set[int]] = defaultdict(set)
    for item, label in enumerate(split.labels.tolist()):
        labels[_asked(split, item)].add(label)
    return labels


def _asked(split: Split, item: int) -> Hashable:
    """Return a text with its question, since only within one question must it have one label."""
    if split.layout.has_options:
        return split.texts[item], int(split.groups[item])
    return split.texts[item], split.questions[item] if split.questions else ""


def _identity(cue: Cue) -> Hashable:
    """Return what a cue is known by in any version of its split."""
    return cue.definition.sees if cue.fitted else (cue.probe, cue.feature, cue.target, cue.direction)


def _shift(cue: Cue, before: Analysis, after: Analysis) -> Array:
    """Measure, by item, how much further each text points to its own label than it did."""
    old, new = _rescored(cue, before.sample), _rescored(cue, after.sample)
    shift: Array = _by_item(new, pulls(new)) - _by_item(old, pulls(old))
    shift[_by_item(new, new.scores) == _by_item(old, old.scores)] = 0
    return shift


def _by_item(cue: Cue, values: Array) -> Array:
    ordered = np.empty_like(values)
    ordered[cue.sample.items] = values
    return ordered


def _rescored(cue: Cue, sample: Probed) -> Cue:
    """Score the same cue in another version of the split."""
    scores = cue.scores if sample is cue.sample else _scores_in(cue, sample).astype(np.float64)
    return Cue(sample, cue.probe, cue.target, scores, cue.direction, strata=cue.strata, pooled=cue.pooled)


def _scores_in(cue: Cue, sample: Probed) -> Array:
    if cue.probe not in sample.probes:
        return np.zeros(len(sample.items))
    if cue.fitted:
        return observed_scores(sample, cue.probe, sample.labels == cue.target)
    if cue.markers is None:
        return sample.measures[cue.probe]
    markers = _with_rare_markers(cue, sample) if cue.definition.of_words else sample.named_features[cue.probe]
    signs = {
        cue.markers.feature(column): np.sign(cue.scores[cue.markers.holders(column)].sum()) for column in cue.columns
    }
    weights = np.array([signs.get(markers.feature(column), 0) for column in range(markers.width)])
    scores: Array = np.sign(markers.matrix @ weights)[: len(sample.items)]
    return scores


def _with_rare_markers(cue: Cue, sample: Probed) -> Markers:
    """Build a probe's features so that they include the cue's, even if few texts still have it.

    The probe forgets a rare feature, so some texts that have it are added at the end.
    """
    assert isinstance(cue.definition, Scan)
    holder = cue.sample.split.texts[cue.sample.items[cue.scores.argmax()]]
    return cue.definition.build(Surface([*sample.in_order(sample.split.texts), *[holder] * LEAST_HOLDERS]))
