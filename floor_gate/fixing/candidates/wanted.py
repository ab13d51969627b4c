"""The fewest questions that need a new candidate, each with what to ask for."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from statistics import median

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.core.records import Record
from floor_gate.core.split import Split
from floor_gate.core.text import listing, plural, quote
from floor_gate.explain.analysis import Analysis
from floor_gate.explain.cue import Cue
from floor_gate.explain.texts_to_edit import pulls
from floor_gate.fixing.candidates.screening import is_alternative, question_at
from floor_gate.fixing.sheets import json_lines
from floor_gate.stats.probes import feature_words
from floor_gate.stats.probes.feature_words import scale_of

_LEFT_OVER = 1  # So many standard errors of a cue may stay.
_PAST_THE_RIGHT_ONE = 0.1  # A new answer is to be longer, or shorter, than the right one by this share.
_MOST_CLAUSES, _MOST_ANSWERS = 3, 3


class Wanted(Record):
    row: int  # From 0, across the shards.
    file: str | None = None  # If the split has several.
    question: str | None
    right_now: list[str]
    wrong_now: list[str]
    ask: str


def wanted_for(analysis: Analysis, whole: Split, open_rows: Collection[int], offered: Collection[int]) -> list[Wanted]:
    """List the `open_rows` that need a new candidate, going by the cues that the search has left.

    Rows that add to several cues are taken first, and then those that were not `offered` any candidate yet.
    """
    cues = [cue for cue in analysis.cues if not cue.of_keys]
    if not cues:
        return []
    sample, split = analysis.sample, analysis.split
    rows = split.rows[sample.items[sample.starts]]
    gains = np.array([sample.groups.total(pulls(cue)) for cue in cues])
    favour = np.sum([cue.favour for cue in cues], axis=0)
    order = np.lexsort((-favour, np.isin(rows, list(offered)), -(gains > 0).sum(axis=0)))
    order = order[np.isin(rows[order], list(open_rows))]
    taken = np.zeros(len(rows), dtype=bool)
    asked: defaultdict[int, list[Cue]] = defaultdict(list)
    for cue, own in zip(cues, gains, strict=True):
        if _is_the_answer_itself(cue):
            for group in _most_alike(cue, own, order):
                asked[group].append(cue)
            own[:] = 0
        for among, _ in cue.scopes:
            taken[_enough(own * among[sample.starts] * ~taken, order)] = True
    for number, group in np.argwhere((gains > 0) & taken).tolist():
        asked[group].append(cues[number])
    items = whole.items_by_row()
    wanted = []
    for group in sorted(asked, key=rows.__getitem__):
        row = int(rows[group])
        _, rights, wrongs = question_at(whole, items[row])
        ask = _request(asked[group], int(sample.starts[group]), len(rights[0]), len(wrongs))
        wanted.append(wanted_line(whole, row, items[row], ask))
    return wanted


def wanted_line(whole: Split, row: int, items: range, ask: str) -> Wanted:
    """Ask for a new candidate for the question in this source `row`, whose options are the `items`."""
    question, rights, wrongs = question_at(whole, items)
    several = whole.places[0].file != whole.places[len(whole.places) - 1].file
    if any(is_alternative(right, question) for right in rights):
        ask = "The question offers a choice. Write the other answer that it offers, in its own words."
    return Wanted(
        row=row,
        file=whole.places[row].file if several else None,
        question=question if whole.questions else None,
        right_now=list(rights),
        wrong_now=list(wrongs),
        ask=ask,
    )


def _is_the_answer_itself(cue: Cue) -> bool:
    """Say whether the words at fault are most of each right answer that has them.

    Then no wrong answer to the same question can have them too, so other questions must.
    """
    if not (cue.feature and cue.terms) or cue.definition.of_question or cue.terms[0].for_target:
        return False
    words, sample = cue.terms[0].text.casefold(), cue.sample
    rights = (sample.split.texts[item].casefold() for item in sample.items[sample.labels == 0].tolist())
    lengths = [len(text) for text in rights if words in text]
    return bool(lengths) and 2 * len(words) > median(lengths)


def _most_alike(cue: Cue, gains: Array, order: Array) -> list[int]:
    """Pick other questions in which a cue's words may fit, one for each question that adds to the cue.

    They are those that share most words with the questions that add to it.
    """
    sample, split = cue.sample, cue.sample.split
    spans = zip(sample.starts.tolist(), sample.group_sizes.tolist(), strict=True)
    texts = (
        [split.questions[sample.items[at]]]
        if split.questions
        else [split.texts[i] for i in sample.items[at : at + size]]
        for at, size in spans
    )
    words = [set(" ".join(own).casefold().split()) for own in texts]
    everywhere = Counter(word for own in words for word in own)
    theirs = set[str]().union(*(words[group] for group in np.flatnonzero(gains > 0)))
    others = order[gains[order] == 0].tolist()
    others.sort(key=lambda group: -sum(1 / everywhere[word] for word in sorted(words[group] & theirs)))
    return list(others[: np.count_nonzero(gains > 0)])


def _enough(gains: Array, order: Array) -> Array:
    """Take the groups that add to a cue, in order, until what the others leave of it is no more than luck."""
    adding = order[gains[order] > 0]
    left, variance = (values.sum() - np.cumsum([0, *values[adding]]) for values in (gains, np.square(gains)))
    is_enough = left <= _LEFT_OVER * np.sqrt(variance.clip(0)) + 1e-9
    return adding[: int(is_enough.argmax())] if is_enough.any() else adding


def _request(cues: Sequence[Cue], at: int, length: int, wrongs: int) -> str:
    """Word the request for wrong answers that have what sets the right one apart. The question starts at `at`.

    With several options, one such answer would only move the right one from first place to second.
    """
    clauses: list[str] = []
    aim = length
    for cue in cues:
        measure, more = _measure_to_match(cue, at)
        if measure and cue.sample.probes[measure].of_length:
            aim = max(1, length + (1 if more else -1) * math.ceil(_PAST_THE_RIGHT_ONE * length))
        elif measure:
            words = listing((quote(term.text, 30) for term in cue.terms if more and not term.for_target), 3)
            trait = scale_of(measure).do[not more]
            clauses.append(f"{trait} than the wrong answers do now" + (f" (such as {words})" if words else ""))
        else:
            clauses += _other_clauses(cue)
    should = ", and ".join(list(dict.fromkeys(clauses))[:_MOST_CLAUSES])
    what, subject = ("a wrong answer", "It") if wrongs == 1 else (f"{min(wrongs, _MOST_ANSWERS)} wrong answers", "Each")
    said = f"Write {what} of about {plural(aim, 'character')}, in the style of the right one."
    return f"{said} {subject} should {should}." if should else said


def _measure_to_match(cue: Cue, at: int) -> tuple[str | None, bool]:
    """Return the measure that a cue is about, and whether a new wrong answer needs more of it."""
    right_has_it = bool(cue.signs[at] < 0)
    if cue.feature is None:
        return None if cue.fitted else cue.probe, right_has_it
    kind, parts = cue.feature
    if cue.definition.of_question and parts[1:2] == ("standing",):
        kind, parts = parts[1], parts[2:]
    if kind not in ("standing", "outlier"):
        return None, False
    return parts[0], right_has_it != ("lowest" in parts[1] or parts[1] == "shorter")


def _other_clauses(cue: Cue) -> Iterator[str]:
    if cue.feature:
        trait = feature_words.trait_of(cue.feature, plural=True) if cue.definition.of_question else ""
        yield f"{'' if cue.direction < 0 else 'not '}{trait or cue.definition.describe(cue.feature)}"
        return
    for for_wrong, verb in ((False, "use"), (True, "avoid")):
        if words := [quote(term.text, 30) for term in cue.terms if term.whole and term.for_target == for_wrong]:
            yield f"{verb} words such as {', '.join(words)}"


def wanted_bytes(wanted: Sequence[Wanted], source: Split) -> bytes:
    """Write the wanted file, which becomes a file of candidates once it is filled in.

    Where the copy has another right answer than its `source`, `right_was` lets the line be matched with either.
    """
    items = source.items_by_row()
    lines: list[object] = []
    for one in wanted:
        line = one.model_dump(exclude=None if one.file else {"file"})
        if sorted(rights := question_at(source, items[one.row]).rights) != sorted(one.right_now):
            line["right_was"] = rights
        lines.append(line | {"wrong": []})
    return json_lines(lines)
