"""The worklist: every text that carries a failing cue, with what to do to it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from floor_gate.base.errors import FloorGateError
from floor_gate.base.records import Record
from floor_gate.data.rewriting import TextCell
from floor_gate.findings.cue import Cue
from floor_gate.findings.explain import Analysis
from floor_gate.findings.terms import Term, terms_of
from floor_gate.fixing.aim import Aim
from floor_gate.fixing.carriers import Carrier, carriers_of
from floor_gate.fixing.instructions import instruction
from floor_gate.splits.quality import members_of
from floor_gate.splits.split import Split

_ONE_SIDED = 9  # How many times commoner a word is on one side than on the other.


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
    other_options: list[str]
    needed: bool
    cues: list[Task]


class _Lead(NamedTuple):
    """A text, and a cue of one finding that it carries."""

    cue: Cue
    terms: list[Term]
    carrier: Carrier


def no_worklist(name: str) -> FloorGateError:
    return FloorGateError(
        f"{name} is private, so it has no worklist: one would hold its texts and labels. "
        "To make one on your own machine, pass --no-private (in Python, private=False)."
    )


def line_id(split: Split, item: int) -> str:
    """It finds the cell again, and no spreadsheet takes it for a number."""
    return f"text-{item}-of-{split.digest[:16]}"


def worklist_of(analysis: Analysis, cells: Sequence[TextCell]) -> list[WorkLine]:
    return worklist_for(Aim(analysis), cells)


def worklist_for(aim: Aim, cells: Sequence[TextCell]) -> list[WorkLine]:
    """Worst first. `cells` has one for each item."""
    analysis, split = aim.analysis, aim.whole.split
    if analysis.declaration.private:
        raise no_worklist(split.name)
    tasks: defaultdict[int, list[Task]] = defaultdict(list)
    weights: defaultdict[int, float] = defaultdict(float)
    for number, (cue, terms) in enumerate(analysis.cues, 1):
        items = aim.items[cue.sample.items].tolist()
        leads = [lead for lead in _leads(analysis, cue, terms) if aim.may_change(items[lead.carrier.at])]
        to_balance = len({lead.carrier.at for lead in leads if lead.carrier.needed})
        for rank, lead in enumerate(leads):
            item, said = items[lead.carrier.at], instruction(analysis, *lead)
            weights[item] += (cue.astar - 0.5) * (2 - rank / len(leads))
            tasks[item].append(
                Task(
                    finding=number,
                    probe=lead.cue.probe,
                    size=lead.cue.astar,
                    do=said.do,
                    needed=lead.carrier.needed,
                    to_balance=to_balance,
                    terms=list(said.terms),
                    characters=said.characters,
                    by=None if said.characters else round(lead.carrier.change, 3) or None,
                )
            )
    siblings = list(members_of(split)) if tasks and split.layout.has_options else None
    lines = [
        WorkLine(
            id=line_id(split, item),
            split=split.name,
            file=split.place(item).file,
            line=split.place(item).line,
            row=int(split.rows[item]),
            column=cells[item].column,
            option=cells[item].option,
            label=split.classes[split.labels[item]],
            question=split.questions[item] if split.questions else None,
            text=split.texts[item],
            other_options=[split.texts[at] for at in siblings[split.groups[item]] if at != item] if siblings else [],
            needed=any(task.needed for task in tasks[item]),
            cues=tasks[item],
        )
        for item in sorted(tasks, key=lambda item: (-weights[item], item))
    ]
    return sorted(lines, key=lambda line: not line.needed)


def telling_words(cue: Cue) -> list[Cue]:
    """Of a cue's shadows, the words and marks that are nearly all on one side, as those of a stock padding are."""
    return [shadow for shadow in cue.shadows if shadow.probe == "marker" and is_one_sided(shadow)]


def is_one_sided(cue: Cue) -> bool:
    favoured = cue.labels == (cue.direction > 0)
    return bool(np.mean(cue.scores[favoured]) > _ONE_SIDED * np.mean(cue.scores[~favoured]))


def _leads(analysis: Analysis, cue: Cue, terms: list[Term]) -> Iterator[_Lead]:
    """Those of the cue, and of the shadows that say more about a text than it does."""
    own = carriers_of(cue)
    yield from (_Lead(cue, terms, carrier) for carrier in own)
    named = {carrier.at: carrier.needed for carrier in own} if cue.probe == "marker" else {}
    # The word may be only part of a clause that was added.
    for shadow in (shadow for shadow in cue.shadows if shadow.probe == "length" and named):
        cuts = (cut for cut in carriers_of(shadow) if cut.at in named)
        yield from (_Lead(shadow, [], cut._replace(needed=named[cut.at])) for cut in cuts)
    for shadow in telling_words(cue):
        words = terms_of(shadow, analysis.declaration.words)
        further = [carrier for carrier in carriers_of(shadow) if carrier.at not in named]
        named |= {carrier.at: carrier.needed for carrier in further}
        yield from (_Lead(shadow, words, carrier) for carrier in further)
