"""What `fix --twins` does, from a parsed split to the saved copy, in which twins follow the unchanged originals."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from floor_gate.core.errors import FloorGateError, RewriteError
from floor_gate.core.origin import MODEL_WRITTEN, TWIN
from floor_gate.core.progress import Progress
from floor_gate.core.records import Record
from floor_gate.core.split import Split
from floor_gate.data.load import Parsed
from floor_gate.data.readers.table import Table
from floor_gate.data.writing.rewriting import unwritable, written
from floor_gate.data.writing.twins import TwinRow, with_twins
from floor_gate.fixing.outputs import Outputs
from floor_gate.fixing.result import Fix, Fixed, LeftAlone, Reviewed
from floor_gate.fixing.review_sheet import BY_A_MODEL, PlacedLines, carried_over
from floor_gate.fixing.sheets import json_lines
from floor_gate.fixing.target import BaseCommit, target_of
from floor_gate.fixing.twins.columns import TwinColumns
from floor_gate.fixing.twins.difficulty import Difficulty
from floor_gate.fixing.twins.offers import Twin, line_for, read_twins, reviewed_twins
from floor_gate.fixing.twins.originals import Questions
from floor_gate.fixing.twins.selection import Selection
from floor_gate.fixing.writer import Writer
from floor_gate.models.reader import Embedder
from floor_gate.stats.ceiling import ceiling_of


class Twins(Record):
    """What was added, and what was not. Matches and ceilings are shares, from 0 to 1."""

    added: int
    missing: int  # The wrong options, or other labels, that still have no twin. Those of `left` count too.
    match_originals: float
    match_twins: float | None  # The twins that the split had before count too.
    too_easy: bool
    harder_wanted: int  # The options for which a harder twin is wanted.
    ceiling_before: float
    ceiling_after: float
    left: list[LeftAlone]  # Questions that can have no twin.
    refused: dict[str, int]  # The twins that were set aside, counted by reason.
    blank_columns: list[str]


def refuse_with_twins(**keywords: object) -> None:
    """Refuse those of these keywords that are given. They would change the originals."""
    for name, value in keywords.items():
        if value is not None and not (isinstance(value, list | tuple) and not value):
            raise FloorGateError(
                f"--twins changes no row, so it does not go with --{name.replace('_', '-')}. Run `fix` with that "
                "first, and add twins to its copy."
            )


def twin_split(
    parsed: Parsed,
    out: Path | None,
    base: BaseCommit | None,
    progress: Progress,
    *,
    files: Sequence[Path | Table],
    sheet: PlacedLines | None,
    writer: Writer | None,
    reader: Embedder,
    wanted_out: Path | None,
    config: Path | None,
) -> tuple[Fixed, Twins]:
    """Add a twin for each wrong option that has one, and test the copy. `parsed` must have every column.

    With an `out`, the copy is saved there, with the review sheet, the wanted file and the origin.
    """
    source, split = parsed.source, parsed.split
    outputs = Outputs(source, out, wanted_out, config)
    questions = Questions(parsed)
    judged = reviewed_twins(sheet or [], questions)
    offered = [twin for file in files for twin in read_twins(file, split, questions)]
    twins_given = [*offered, *(twin for twin, _ in judged)]
    questions.find_lacking((twin.slot, twin.question) for twin in twins_given)
    difficulty = Difficulty(questions, reader, progress)
    selection = Selection(questions, difficulty)
    selection.put_in_review([(twin, line.verdict) for twin, line in judged])
    selection.offer(offered)
    if writer:
        selection.ask(writer)

    progress("writing the twins")
    copy, rows, blank_columns = _copy_with(selection, parsed, questions)
    target = target_of(source.declaration, outputs.renamed(copy.split), base, progress)
    places = target.whole.split.places
    chosen, requests = selection.chosen, selection.wanted()
    twins = Twins(
        added=len(chosen),
        missing=len(selection.missing) + questions.options_left_out,
        match_originals=difficulty.of_originals,
        match_twins=difficulty.match_of(chosen),
        too_easy=difficulty.are_too_easy(chosen),
        harder_wanted=sum(bool(twin.too_easy) for line in requests for twin in line.twins),
        ceiling_before=ceiling_of(split),
        ceiling_after=ceiling_of(copy.split),
        left=[LeftAlone(reason=reason, rows=own) for reason, own in questions.left.items()],
        refused=selection.refused,
        blank_columns=blank_columns,
    )
    private, reviewed = source.declaration.private, None
    lines = [line_for(twin, places[row], questions, private=private) for twin, row in zip(chosen, rows, strict=True)]
    if sheet is not None:
        lines = sorted(carried_over(lines, [line for _, line in judged]), key=lambda line: (not line.risk, line.row))
        reviewed = Reviewed.of(lines)

    review_sheet = outputs.save_copy_and_sheet(copy.source, lines, partial(reviewed_twins, questions=questions))
    origin_file = outputs.save_origins(copy.split) if chosen else None
    wanted_file = outputs.save_wanted(json_lines(line.model_dump(exclude_none=True) for line in requests))
    fix = Fix(
        passes=target.is_met and not twins.too_easy and bool(chosen or questions.twins or not twins.missing),
        rows=len(questions.by_row),
        written=list(map(str, outputs.paths)),
        changes=lines,
        review_sheet=review_sheet,
        reviewed=reviewed,
        origin_file=origin_file,
        requests=list(requests),
        wanted_file=wanted_file,
    )
    return Fixed(fix, copy, target), twins


def _copy_with(selection: Selection, parsed: Parsed, questions: Questions) -> tuple[Parsed, list[int], list[str]]:
    """Return the copy as it is read back, the row of each chosen twin, and the columns that twins have blank.

    If the file's format spoils a question's twins, others are chosen.
    """
    while chosen := selection.chosen:
        columns = TwinColumns(parsed, questions)
        new = []
        for twin in chosen:
            original = questions.by_row[twin.row]
            text = "".join(original.with_asked(twin.question))
            new.append(TwinRow(twin.row, original.options[twin.option], questions.column, text, columns.cells_of(twin)))
        try:
            change, numbers, rows = with_twins(parsed, new)
            _require_as_meant(change.split, dict(zip(rows, chosen, strict=True)), parsed.split, questions)
        except RewriteError as error:
            if not (spoilt := [twin for twin in chosen if twin.row in set(error.rows)]):
                raise
            selection.refuse(spoilt, "it could not be written in the file's own form")
            continue
        copy = written(parsed, change)
        origins = {numbers[row]: kinds for row, kinds in parsed.split.origins.items()}
        for row, twin in zip(rows, chosen, strict=True):
            origins[row] = frozenset([TWIN, MODEL_WRITTEN] if BY_A_MODEL in twin.source else [TWIN])
        return replace(copy, split=replace(copy.split, origins=origins)), rows, columns.blanked
    return parsed, [], []


def _require_as_meant(copy: Split, twins: dict[int, Twin], source: Split, questions: Questions) -> None:
    """Raise a RewriteError for each original whose twin reads back with other texts, question or answer."""
    items, first = copy.items_by_row(), source.items_by_row()

    def is_as_meant(own: range, twin: Twin) -> bool:
        meant, asked = questions.by_row[twin.row].options[twin.option], (copy.questions or [])[own.start]
        if copy.layout.has_options:
            is_right = [copy.texts[item] for item in own if not copy.labels[item]] == [twin.option]
        else:
            is_right = copy.labels[own.start] == source.labels[meant]
        texts = sorted(source.texts[item] for item in first[twin.row])
        return is_right and twin.question in asked and sorted(copy.texts[item] for item in own) == texts

    if spoilt := {twin.row for row, twin in twins.items() if not (row in items and is_as_meant(items[row], twin))}:
        raise unwritable(source, sorted(spoilt))
