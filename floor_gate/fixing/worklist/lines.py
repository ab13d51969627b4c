"""The worklist: every text that carries a failing cue, with what to do to it."""

from __future__ import annotations

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from floor_gate.core.errors import FloorGateError
from floor_gate.core.records import Record
from floor_gate.core.split import Split
from floor_gate.core.text import quote
from floor_gate.data.writing.rewriting import TextCell
from floor_gate.explain.analysis import Analysis
from floor_gate.explain.cue import Cue
from floor_gate.explain.remedies import only_rows_can_change
from floor_gate.explain.texts_to_edit import TextToEdit, side_of, texts_to_edit
from floor_gate.fixing.target import Target
from floor_gate.fixing.worklist.instructions import instruction, stock_phrase
from floor_gate.stats.engine.tokens import fold

_MOSTLY = 0.8
_MOST_READ = 2000  # A stock phrase is sought in at most so many texts of each side.


class Task(Record):
    """One cue in one text."""

    finding: int  # Its place among the split's findings, from 1.
    probe: str
    size: float
    do: str
    needed: bool
    to_balance: int  # How many texts must change to balance the finding.
    terms: list[str]
    characters: int | None
    by: float | None  # For another measure: how far it should move, in its own units.


class WorkLine(Record):
    id: str
    split: str
    file: str
    line: int
    row: int  # From 0, across the shards.
    column: str
    option: int | None
    label: str
    question: str | None
    text: str
    text_was: str  # Nobody edits it, so it shows whether a save lost characters.
    other_options: list[str]
    needed: bool
    cues: list[Task]


class _Carrier(NamedTuple):
    """A text, and a cue of one finding that it carries."""

    cue: Cue
    edit: TextToEdit
    is_last_resort: bool = False


def no_worklist(name: str) -> FloorGateError:
    return FloorGateError(
        f"{name} is private, so it has no worklist: one would hold its texts and labels. "
        "To make one on your own machine, pass --no-private (in Python, private=False)."
    )


def line_id(split: Split, item: int) -> str:
    """Name an item as the first worklists did. Such a name fits only while the whole split is unchanged."""
    return f"text-{item}-of-{split.digest[:16]}"


def fingerprints(split: Split) -> list[str]:
    """Hash each item's text with its row. The hash survives a change to other rows, and a new order of options."""
    hashes = []
    for items in split.items_by_row().values():
        own = [(split.texts[item], split.classes[split.labels[item]]) for item in items]
        row = hashlib.sha256(ascii((sorted(own), split.questions and split.questions[items.start])).encode()).digest()
        hashes += [hashlib.sha256(row + ascii(text).encode()).hexdigest()[:16] for text in own]
    return hashes


def line_ids(split: Split) -> list[str]:
    """Name each item for a worklist. A name has `in` if its hash is unique, and `at` if its number must match."""
    hashes = fingerprints(split)
    counts = Counter(hashes)
    return [f"text-{item}-{'in' if counts[own] == 1 else 'at'}-{own}" for item, own in enumerate(hashes)]


def worklist_for(target: Target, cells: Sequence[TextCell]) -> list[WorkLine]:
    """List the texts to edit, worst first, with a question's lines together. `cells` has one for each item."""
    analysis, split = target.analysis, target.whole.split
    if analysis.declaration.private:
        raise no_worklist(split.name)
    if not analysis.cues:
        return []
    tasks: defaultdict[int, list[Task]] = defaultdict(list)
    weights: defaultdict[int, float] = defaultdict(float)
    items = target.items[analysis.sample.items].tolist()
    by_finding = [[one for one in _carriers(cue) if target.may_change(items[one.edit.at])] for cue in analysis.cues]
    phrases = _phrases(analysis, [one for found in by_finding for one in found])
    for number, (cue, found) in enumerate(zip(analysis.cues, by_finding, strict=True), 1):
        carriers = _lengthening_first(cue, _without_needless_cuts(found, phrases), phrases)
        to_balance = len({one.edit.at for one in carriers if one.edit.needed})
        for rank, one in enumerate(carriers):
            item = items[one.edit.at]
            weights[item] += (cue.astar - 0.5) * (2 - rank / len(carriers))
            tasks[item].append(_task(analysis, one, phrases.get(one.edit.at), number, to_balance))
    ids = line_ids(split)
    siblings = list(split.items_by_group()) if split.layout.has_options else None
    lines = [
        WorkLine(
            id=ids[item],
            split=split.name,
            file=split.place(item).file,
            line=split.place(item).line,
            row=int(split.rows[item]),
            column=cells[item].column,
            option=cells[item].option,
            label=split.classes[split.labels[item]],
            question=split.questions[item] if split.questions else None,
            text=split.texts[item],
            text_was=split.texts[item],
            other_options=[split.texts[at] for at in siblings[split.groups[item]] if at != item] if siblings else [],
            needed=any(task.needed for task in tasks[item]),
            cues=_with_one_length(tasks[item]),
        )
        for item in sorted(tasks, key=lambda item: (-weights[item], item))
    ]
    by_row: defaultdict[int, list[WorkLine]] = defaultdict(list)
    for line in sorted(lines, key=lambda line: not line.needed):
        by_row[line.row].append(line)
    return [line for own in by_row.values() for line in own]


def _task(analysis: Analysis, carrier: _Carrier, phrase: str | None, finding: int, to_balance: int) -> Task:
    """Say what to do about one cue in one text. Taking out its stock `phrase` stands in for a cut or a rewording."""
    cue, edit = carrier.cue, carrier.edit
    do, terms, characters = instruction(analysis, cue, edit)
    if phrase and ((characters or 0) < 0 or (terms and all(term in fold(phrase) for term in terms))):
        do, terms, characters = f"take out the stock phrase {quote(phrase, 200)}", (fold(phrase),), None
    elif carrier.is_last_resort:
        do = f"lengthen the wrong options instead, or else {do}"
    return Task(
        finding=finding,
        probe=cue.probe,
        size=cue.astar,
        do=do,
        needed=edit.needed,
        to_balance=to_balance,
        terms=list(terms),
        characters=characters,
        by=None if characters or only_rows_can_change(cue) else round(edit.change, 3) or None,
    )


def _phrases(analysis: Analysis, carriers: list[_Carrier]) -> dict[int, str]:
    """Find the stock phrase around each text's giveaway word. Texts are numbered in the sample's order."""
    holders: defaultdict[Cue, list[int]] = defaultdict(list)
    for one in carriers:
        if one.cue.feature and one.cue.feature.kind == "token":
            holders[one.cue].append(one.edit.at)
    texts = analysis.sample.in_order(analysis.split.texts) if holders else []
    phrases: dict[int, str] = {}
    for cue, own in holders.items():
        assert cue.feature
        others = [texts[at] for at in np.flatnonzero(cue.labels != cue.labels[own[0]])[:_MOST_READ].tolist()]
        if phrase := stock_phrase(cue.feature.parts[0], [texts[at] for at in own[:_MOST_READ]], others):
            phrases = {at: phrase for at in own if fold(phrase) in fold(texts[at])} | phrases
    return phrases


def _without_needless_cuts(carriers: list[_Carrier], phrases: dict[int, str]) -> list[_Carrier]:
    """Make the other cuts optional, where a stock phrase is what makes nearly all the long texts long."""
    cuts = [one.edit.at for one in carriers if one.edit.needed and one.cue.of_length]
    if not cuts or sum(at in phrases for at in cuts) < _MOSTLY * len(cuts):
        return carriers
    return [
        one._replace(edit=one.edit._replace(needed=False)) if one.cue.of_length and one.edit.at not in phrases else one
        for one in carriers
    ]


def _lengthening_first(cue: Cue, carriers: list[_Carrier], phrases: dict[int, str]) -> list[_Carrier]:
    """Put longer wrong options before each cut to a right answer, which could make that one wrong.

    A right answer that is far longer than all others, or has a stock phrase, has been padded, so it is still cut.
    """
    if not (cue.of_length and cue.inside_questions) or (cue.feature and cue.feature.kind == "outlier"):
        return carriers
    offered = []
    for one in carriers:
        at, needed, change = one.edit
        if one.cue is not cue or cue.labels[at] or change >= 0 or at in phrases:
            offered.append(one)
            continue
        # All of them grow by as much, which keeps their own order.
        wrong = side_of(cue, cue.sample.groups.parts[at], True)
        offered += [one._replace(edit=TextToEdit(other, needed, -change)) for other in wrong]
        offered.append(one._replace(edit=TextToEdit(at, False, change), is_last_resort=True))
    return offered


def _with_one_length(tasks: list[Task]) -> list[Task]:
    """Ask for just one length where several findings each ask for one. Only the first counts its characters."""
    first = min((task for task in tasks if task.characters), key=lambda task: not task.needed, default=None)
    if first is None:
        return tasks
    as_first = {"do": first.do, "characters": None}
    return [task.model_copy(update=as_first) if task.characters and task is not first else task for task in tasks]


def telling_words(cue: Cue) -> list[Cue]:
    """Pick those of a cue's shadows that are words found nearly all on one side, as a stock phrase's words are."""
    return [shadow for shadow in cue.shadows if shadow.definition.of_words and shadow.is_one_sided]


def _carriers(cue: Cue) -> Iterator[_Carrier]:
    """Yield the texts that carry a cue, or one of its shadows that says more about them."""
    own = texts_to_edit(cue)
    yield from (_Carrier(cue, edit) for edit in own)
    named = {edit.at: edit.needed for edit in own} if cue.definition.of_words else {}
    # The word may be only part of a clause that was added.
    for shadow in (shadow for shadow in cue.shadows if shadow.definition.of_length and named):
        cuts = (cut for cut in texts_to_edit(shadow) if cut.at in named)
        yield from (_Carrier(shadow, cut._replace(needed=named[cut.at])) for cut in cuts)
    for shadow in telling_words(cue):
        further = [edit for edit in texts_to_edit(shadow) if edit.at not in named]
        named |= {edit.at: edit.needed for edit in further}
        yield from (_Carrier(shadow, edit) for edit in further)
