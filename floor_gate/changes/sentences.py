"""What is wrong with the rows of a change, in their own numbers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from floor_gate.base.shares import percent
from floor_gate.changes.cues import BatchCue
from floor_gate.engine.arrays import Array
from floor_gate.findings.cue import Cue
from floor_gate.findings.sentences import side_name
from floor_gate.probes import context_words
from floor_gate.probes.standing import place_phrase, scale_of


@dataclass(frozen=True)
class Subject:
    """The rows that a sentence is about, and those that it compares them with."""

    which: str  # "that this change adds"
    elsewhere: str  # "at the base"
    private: bool


def summary(cue: BatchCue, subject: Subject) -> str:
    if cue.feature and subject.private and cue.probe != "standing":
        hidden = f"a text's label shows in {cue.record.reads}, which is not named since the split is private"
        return f"In {_rows(cue, subject)}, {hidden}."
    if cue.sample.has_options and (sentence := _of_right_options(cue, subject)):
        return sentence
    return _of_holders(cue, subject) if cue.feature else _of_scores(cue, subject)


def _rows(cue: BatchCue, subject: Subject) -> str:
    pool = cue.pool
    count = int((pool.groups_in(pool.rows) if pool.sample.has_options else pool.rows).sum())
    sampled = " sampled from those" if pool.is_sampled else ""
    return f"the {count:,} {pool.sample.split.layout.noun}s{sampled} {subject.which}"


def _of_right_options(cue: BatchCue, subject: Subject) -> str | None:
    """A sentence that counts the questions in which the right option takes some place, if that is the cue."""
    pool, feature = cue.pool, cue.feature
    if feature is None and not cue.fitted:
        lower, higher = cue.sample.groups.places(cue.scores)
        is_high = cue.direction < 0
        holders = (lower if is_high else higher) == cue.sample.groups.sizes[cue.sample.groups.parts] - 1
        trait = _place(cue.probe, "highest" if is_high else "lowest")
    elif feature and feature.kind == "standing":
        holders, trait = cue.scores > 0, _place(*feature.parts)
    elif feature and feature.kind == "position":
        holders, trait = cue.scores > 0, f"the right answer is option {feature.parts[0]}"
    else:
        return None
    hits = cue.sample.groups.total(holders & ~cue.labels) > 0
    own, usual = hits[pool.groups_in(pool.rows)], _share(hits[pool.groups_in(pool.base)])
    if feature is None and (2 * own.sum() <= len(own) or _share(own) <= usual):
        return None  # The right option leans that way without being the extreme.
    only = "only " if own.any() and _share(own) < usual else ""
    return (
        f"In {only}{own.sum():,} of {_rows(cue, subject)}, {trait}; "
        f"{subject.elsewhere}, that is so in {percent(usual, _share(own))}."
    )


def _place(measure: str, place: str) -> str:
    return f"the right {scale_of(measure).subject} {place_phrase(measure, place, plural=False)}"


def _of_holders(cue: BatchCue, subject: Subject) -> str:
    pool = cue.pool
    assert cue.markers and cue.feature
    holders = cue.markers.holders(cue.columns[0], as_written=True)
    favoured = cue.labels == (cue.direction > 0)
    sides = [(favoured, side_name(cue, cue.direction > 0)), (~favoured, side_name(cue, cue.direction < 0))]
    # Rows of one label were tested beside borrowed ones, which are not the change's to answer for.
    (side, name), *others = [(side, name) for side, name in sides if (side & pool.rows).any()]
    own = holders[side & pool.rows]
    said = f"In {_rows(cue, subject)}, {own.sum():,} of {len(own):,} {name} {cue.record.describe(cue.feature)}"
    for other, other_name in others:
        said += f", against {holders[other & pool.rows].sum():,} of {(other & pool.rows).sum():,} {other_name}"
    shares = [(_share(holders[side & pool.base]), name) for side, name in sides]
    usual = " and ".join(f"{percent(share, 0) if share else '0%'} of {name}" for share, name in shares)
    headline = f"{context_words.headline_of(cue.feature)}. " if cue.probe == "context" else ""
    return f"{headline}{said}; {subject.elsewhere}, {usual if holders[pool.base].any() else 'none'} do."


def _of_scores(cue: BatchCue, subject: Subject) -> str:
    pool = cue.pool
    now, usual = 0.5 + cue.tested.size, 0.5 + cue.base.size
    compared = "a right answer from a wrong one" if cue.sample.has_options else "the labels apart"
    figures = f"tells {compared} {percent(now, usual)} of the time, against {percent(usual, now)} {subject.elsewhere}"
    beside = ", set beside older rows with other labels" if (pool.tested & ~pool.rows).any() else ""
    return f"In {_rows(cue, subject)}{beside}, {_tendency(cue, pool.rows)} {figures}."


def _tendency(cue: Cue, rows: Array) -> str:
    if cue.fitted:
        return f"a simple model that sees only {cue.record.sees}"
    assert cue.record.scale
    # Among options it is about the right ones, and otherwise about the target class, if the rows have any of it.
    about_target = not cue.sample.has_options and bool(cue.labels[rows].any())
    end = 0 if (cue.direction > 0) == about_target else 1
    return f"{side_name(cue, about_target)} {cue.record.scale.do[end]}: that alone"


def _share(flags: Array) -> float:
    return float(np.mean(flags)) if len(flags) else 0
