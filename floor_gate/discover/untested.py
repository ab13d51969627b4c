"""Warnings about what the test of a split does not see: its other columns, and the order of its rows."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.core.errors import FloorGateError
from floor_gate.core.remarks import Remark
from floor_gate.core.split import Split
from floor_gate.core.text import plural, quote
from floor_gate.data.harness import is_harness_log
from floor_gate.data.items.cells import as_name
from floor_gate.data.items.paths import field
from floor_gate.data.load import build_split, read_tables, request_for
from floor_gate.data.readers.nested import read_rows
from floor_gate.data.readers.table import Table, overlap
from floor_gate.data.sources.source import Source
from floor_gate.discover.columns.fit import Fit, Keys
from floor_gate.discover.columns.profile import Column, of_kind, profile
from floor_gate.discover.columns.vocabulary import ABOUT_THE_LABEL, KEY_WORD, MODEL_OUTPUT, RESPONDENT_WORD

_LONGEST = 80  # Characters on average. A longer text is an explanation, and is meant to tell.
_MOST_ROWS = 5000
_MOST_SLICES = 30
_MOST_DISAGREEING = 0.1  # Of the rows.
FEWEST_ROWS = 40
_FEWEST_OTHERS = 15  # Rows without the commonest value. With fewer, a pattern could be luck.
_LONGEST_CYCLE = 12
_NEARLY_ALWAYS = 0.85  # Of the way from the agreement that chance gives to full agreement.


def with_warnings(fit: Fit, columns: list[Column]) -> Fit:
    """Add warnings about the order of the rows, and about those of `columns` that the fit does not use."""
    used = [*request_for(fit.declaration, "").wanted, *fit.split.question_columns]
    others = [column for column in columns if not any(overlap(column.path, path) for path in used)]
    fit = fit.with_remarks(*_giveaway_remarks(fit, others), *_second_key_remarks(fit, others))
    fit = fit.with_remarks(*order_remarks(fit.split))
    texts = [column for column in others if column.is_prose or (column.kind == "list" and column.has_sentences)]
    few = [c.path for c in others if 1 < c.distinct <= _MOST_SLICES and not c.is_named(ABOUT_THE_LABEL, MODEL_OUTPUT)]
    return replace(fit, untested=tuple(column.path for column in texts), few_valued=tuple(few))


def read_declared(source: Source) -> Fit:
    """Read a declared split, and give it the warnings that a guessed one gets.

    Only the first shard is read with its other columns, since those may hold large pictures.
    """
    fit = Fit.of(source.declaration.decisive_keys(), source, *read_tables(source))
    if source.declaration.private:  # Its other columns are not to be named.
        return with_warnings(fit, [])
    whole = _with_every_column(source, fit.tables[0])
    if whole is None:
        message = "Its other columns could not be read, so none was checked for giving the answers away."
        return with_warnings(fit.with_remarks(Remark(code="unread_columns", message=message)), [])
    # A harness's log repeats each row and its answer in many columns, none of which a model is shown.
    columns = [] if is_harness_log(whole) else profile(whole)
    return replace(with_warnings(replace(fit, tables=[whole]), columns), tables=fit.tables)


def _with_every_column(source: Source, first: Table) -> Table | None:
    """Read the first shard with all its columns. Return None if that does not give the same rows."""
    if len(first.columns) == len(first.names):
        return first
    request = request_for(source.declaration, first.file)
    try:
        whole = read_rows(source.shards[0].data, replace(request, wanted=(), rows=request.rows or first.rows_key))
    except FloorGateError:
        return None
    return whole if list(whole.lines) == list(first.lines) else None


def _second_key_remarks(fit: Fit, columns: list[Column]) -> Iterator[Remark]:
    """Warn of the rows in which an unused column, which is a second key in nearly all, names another option."""
    declaration = fit.declaration
    plain: Keys = {"key_map": {}, "key_base": None, "key_as": None, "key_file": [], "key_id": None}
    for column in of_kind(columns, "value", "list", "flags") if declaration.key else ():
        if not column.has_word(KEY_WORD) or column.has_word(RESPONDENT_WORD) or column.mean_length > _LONGEST:
            continue
        second = declaration.model_copy(update=plain | {"key": column.path, "skip_incomplete": True})
        try:
            other = build_split(second, fit.tables, [])
        except FloorGateError:
            continue  # It is no key.
        if rows := disagreeing_rows(fit.split, other):
            message = (
                f"The keys {quote(declaration.key)} and {quote(column.path)} disagree in {plural(len(rows), 'row')}. "
                "The first was tested. Correct whichever is wrong."
            )
            yield Remark(code="conflicting_keys", message=message, places=tuple(fit.split.places[row] for row in rows))


def disagreeing_rows(one: Split, other: Split) -> list[int] | None:
    """Return the rows in which two keys choose different texts, or None if too many do for both to be keys."""
    first, second = (defaultdict[int, set[str]](set) for _ in range(2))
    for rights, split in ((first, one), (second, other)):
        for at in np.flatnonzero(split.labels == 0).tolist():
            rights[int(split.rows[at])].add(split.texts[at])
    rows = [row for row in first if row in second and first[row] != second[row]]
    shared = len(first.keys() & second.keys())
    return rows if 2 * shared > len(second) and len(rows) <= _MOST_DISAGREEING * shared else None


def _giveaway_remarks(fit: Fit, columns: list[Column]) -> Iterator[Remark]:
    """Warn of each unused column that gives the answers away."""
    what = "key" if fit.split.layout.has_options else "label"
    for column in of_kind(columns, "value"):
        could_tell = column.distinct > 1 and column.mean_length <= _LONGEST and not column.is_named(ABOUT_THE_LABEL)
        if could_tell and gives_away(fit, column.path):
            advice = "If it only restates the answer, that is fine; never show it to a model."
            if column.is_prose and column.has_sentences:
                advice = "If a model is shown it, the split leaks: name it as the text or as an option."
            message = f"The column {quote(column.path)} gives the {what} away. It is not tested. {advice}"
            yield Remark(code="giveaway_column", message=message)


def gives_away(fit: Fit, path: str) -> bool:
    """Say whether the first shard's rows nearly always share a label if they have like values in a column.

    Values are alike if they share a range, a start or an end.
    """
    table = fit.tables[0]
    rows, outcomes = outcomes_of(fit.split)
    # Shuffled, so that rows with equal values do not keep the order of a sorted file.
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(rows < len(table)))[:_MOST_ROWS]
    if len(chosen) < FEWEST_ROWS:
        return False
    cells = field(table, path)
    values = [as_name(cells[row]) for row in rows[chosen].tolist()]
    by_start = [re.sub(r"\d+", lambda digits: digits[0].zfill(12), value) for value in values]
    by_end = [value[::-1] for value in values]
    orders = (sorted(range(len(values)), key=spelt.__getitem__) for spelt in (by_start, by_end))
    return any(repeats_at(outcomes[chosen][order], 1) for order in orders)


def outcomes_of(split: Split) -> tuple[Array, Array]:
    """Return the source rows, and in each the label or the place of the first right option. Pairs have neither."""
    if not split.layout.has_options:
        return split.rows, split.labels
    if split.positions is None:
        return split.rows[:0], split.labels[:0]
    right = np.flatnonzero(split.labels == 0)
    firsts = right[np.unique(split.groups[right], return_index=True)[1]]
    return split.rows[firsts], split.positions[firsts]


def repeats_at(outcomes: Array, step: int) -> bool:
    """Say whether a value nearly always equals the one `step` before it."""
    counts = np.bincount(outcomes)
    if len(outcomes) < FEWEST_ROWS or len(outcomes) - counts.max() < _FEWEST_OTHERS:
        return False
    chance = float(np.square(counts / len(outcomes)).sum())
    agreement = float(np.mean(outcomes[step:] == outcomes[:-step]))
    return agreement - chance >= _NEARLY_ALWAYS * (1 - chance)


def order_remarks(split: Split) -> list[Remark]:
    """Warn if the labels or keys are sorted or cycle."""
    outcomes = outcomes_of(split)[1]
    what = "key" if split.layout.has_options else "label"
    if repeats_at(outcomes, 1):
        message = (
            f"The rows are sorted by {what}, or come in long runs of one, so a row's place gives its {what} away. "
            "Shuffle the rows if anyone may use only the first few, or show several at once."
        )
        return [Remark(code="sorted_by_label", message=message)]
    for step in range(2, _LONGEST_CYCLE + 1):
        if repeats_at(outcomes, step):
            message = (
                f"The {what}s cycle, repeating every {step} rows, so a row's place gives its {what} away. "
                "Shuffle the rows if a model may see their numbers, or several at once."
            )
            return [Remark(code="cycling_labels", message=message)]
    return []
