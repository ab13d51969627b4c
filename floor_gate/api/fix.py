"""The remedies: a mended copy, a subset that passes, and a worklist of the texts to edit."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence, Sized
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import PrivateAttr

from floor_gate.api.arguments import PathLike, as_path, check_out, names_files, open_split, reader_named
from floor_gate.api.results import explained_result, report_on
from floor_gate.certificates.signing import signing_key as load_key
from floor_gate.core.errors import FloorGateError
from floor_gate.core.split import Split
from floor_gate.core.text import plural
from floor_gate.data.load import EVERY_COLUMN
from floor_gate.data.readers.memory import read_memory, rows_of
from floor_gate.data.readers.table import Request, Table
from floor_gate.data.writing.rewriting import text_cells
from floor_gate.discover.opening import OpenSplit
from floor_gate.explain.model import Explanation
from floor_gate.fixing.candidates.reading import candidate_options
from floor_gate.fixing.fix import fix_split
from floor_gate.fixing.result import Fix, Fixed
from floor_gate.fixing.review_sheet import PlacedLines, read_sheet
from floor_gate.fixing.subset.harness_ids import HARNESS_COLUMNS, HARNESSES, refuse_unnamed_rows
from floor_gate.fixing.subset.repair import Repair, find_subset, refuse_used_outputs, repair_split
from floor_gate.fixing.target import BaseCommit, Target, read_base, target_of
from floor_gate.fixing.twins.twinning import Twins, refuse_with_twins, twin_split
from floor_gate.fixing.worklist.file import edits_in, read_edits
from floor_gate.fixing.worklist.lines import WorkLine, no_worklist, worklist_for
from floor_gate.fixing.writer import WriterUsage, writer_for
from floor_gate.gate.report import SplitReport
from floor_gate.models.server import ChatOptions
from floor_gate.render.notebook import ExplainedResult

Row = dict[str, Any]


class FixedSplit(Fix):
    result: ExplainedResult  # Of the mended copy.
    data: list[Row] | None  # The mended rows, if they came from memory.
    writer: WriterUsage | None = None
    twins: Twins | None = None
    _to_render: tuple[Fixed, SplitReport] = PrivateAttr()  # Set only for a command.

    def __repr__(self) -> str:
        if self.twins:
            return f"<{plural(self.twins.added, 'twin')} added to {plural(self.rows, 'row')}; now {self.result!r}>"
        mended = len({row for mend in self.mends for row in mend.rows})
        return f"<{mended:,} of {self.rows:,} rows mended, {plural(len(self.edits), 'edit')}; now {self.result!r}>"

    __str__ = __repr__


class RepairedSplit(Repair):
    _to_render: SplitReport = PrivateAttr()  # Set only for a command.

    def __repr__(self) -> str:
        return f"<{len(self.kept_rows):,} of {self.rows:,} rows kept>" if self.repaired else "<no subset passes>"

    __str__ = __repr__


def fix(
    data: Any,
    /,
    *,
    config: PathLike | None = None,
    out: PathLike | None = None,
    edits: Any = None,
    review: Any = None,
    base: str | None = None,
    despite_columns: bool = False,
    twins: bool = False,
    wrong_from: str | Sequence[str] = (),
    right_from: str | Sequence[str] = (),
    candidates: Any = None,
    keep_options: int | None = None,
    reader: bool | PathLike = False,
    reader_model: PathLike | None = None,
    wanted: PathLike | None = None,
    writer: str | None = None,
    writer_url: str | None = None,
    checker: str | None = None,
    max_requests: int | None = None,
    writer_timeout: float | None = None,
    send_private: bool = False,
    parallel: int | None = None,
    max_tokens: int | None = None,
    **keys: Any,
) -> FixedSplit:
    """Mend the cues that need no person, and keep every row. With `out`, write the copy as the command does.

    `edits` is a worklist with its texts edited: a path, a DataFrame or a list of dicts. With `despite_columns`,
    options are changed even where another column would be left at odds with them.
    `review` is the review sheet of an earlier run on the same data, with its verdicts, in any of those forms.

    `wrong_from`, `right_from`, `candidates` and `keep_options` give it options to choose among. `candidates` is a
    path, several paths, a DataFrame or a list of dicts; an empty list only finds which questions need some,
    and `wanted` is a file to list those in.
    `writer` names a language model at `writer_url` that writes them. Where the data goes is logged as a warning.

    With `twins`, no row is changed. Each wrong option gets a new question, from `candidates` or the `writer`.
    """
    opened, out, wanted = open_split(data, keys, config), as_path(out), as_path(wanted)
    say, progress, private = opened.caller.say, opened.caller.progress, opened.declaration.private
    if out:
        if not opened.file_source:
            raise FloorGateError("Rows in memory have no file format. Leave out `out` and use `data`.")
        check_out(opened, out, ids_only=False)
    parsed = opened.parsed(EVERY_COLUMN)
    asking = ChatOptions("--writer", writer_url, parallel, max_tokens, max_requests, writer_timeout, send_private)
    model = writer_for(writer, checker, asking, parsed.split, say, progress, private=private)
    files, sheet, commit = _candidate_files(candidates), _sheet(opened, review), _base(opened, base)
    if twins:
        refuse_with_twins(edits=edits, wrong_from=wrong_from, right_from=right_from, keep_options=keep_options)
        embedder = reader_named(reader_model or reader or True)
        assert embedder
        fixed, added = twin_split(
            parsed,
            out,
            commit,
            progress,
            files=files,
            sheet=sheet,
            writer=model,
            reader=embedder,
            wanted_out=wanted,
            config=opened.caller.config,
        )
    else:
        added, offer = None, None
        if wrong_from or right_from or candidates is not None or keep_options is not None or wanted or model:
            sources = _listed(wrong_from), _listed(right_from), files
            offer = candidate_options(parsed, *sources, keep_options, reader_named(reader_model or reader))
            offer = replace(offer, ask=model.candidates_for if model else None)
        elif reader or reader_model:
            raise FloorGateError(
                "--reader needs options to choose among. Add --wrong-from, --candidates, --keep-options or --writer."
            )
        fixed = fix_split(
            parsed,
            out,
            _edited_texts(edits, parsed.split, say),
            commit,
            progress,
            despite_columns=despite_columns,
            candidates=offer,
            wanted_out=wanted,
            sheet=sheet,
            config=opened.caller.config,
        )
    usage = model.finish(out) if model else None
    explanation = _explanation(opened, fixed.target)
    done = FixedSplit(
        **dict(fixed.fix),
        result=explained_result(opened, fixed.target, explanation, fixed.copy),
        data=None if fixed.copy.memory is None else rows_of(fixed.copy.memory),
        writer=usage,
        twins=added,
    )
    if private and (out or done.wanted_file):
        say("warning: the split is private, and so is this copy, with the files beside it. Do not publish it.")
    if opened.caller.is_command:
        done._to_render = fixed, report_on(opened, explanation, fixed.target.decision).with_remarks(done.warnings)
    return done


def repair(
    data: Any,
    /,
    *,
    config: PathLike | None = None,
    out: PathLike | None = None,
    base: str | None = None,
    ids_only: bool = False,
    ids_for: str | None = None,
    models: PathLike | None = None,
    signing_key: PathLike | None = None,
    **keys: Any,
) -> RepairedSplit:
    """Find the largest certifiable subset. With `out`, write it."""
    if ids_for not in (None, *HARNESSES):
        raise FloorGateError("`ids_for` names a harness. Give lm-eval or inspect.")
    key, opened, out = load_key(as_path(signing_key)), open_split(data, keys, config), as_path(out)
    source, progress, only_ids = opened.file_source, opened.caller.progress, ids_only or bool(ids_for)
    if out:
        if source is None and (ids_for or not ids_only):
            raise FloorGateError("Rows in memory have no file format. Leave out `out` and use `kept_rows`.")
        check_out(opened, out, ids_only=only_ids)
    parsed = opened.parsed(*(HARNESS_COLUMNS if ids_for or models else ()))
    if out:
        refuse_used_outputs(parsed, out, ids_only=only_ids)
        if ids_for:
            refuse_unnamed_rows(ids_for, parsed)
    found = find_subset(opened.declaration, parsed.split, _base(opened, base), progress)
    repaired = repair_split(
        found, parsed, out, ids_only=only_ids, harness=ids_for, models=as_path(models), key=key, progress=progress
    )
    done = RepairedSplit(**dict(repaired))
    if done.written and opened.declaration.private:
        opened.caller.say("warning: the split is private, and these files give its labels away. Do not publish them.")
    if opened.caller.is_command:
        done._to_render = report_on(opened, _explanation(opened, found.target), found.target.decision)
    return done


def worklist(opened: OpenSplit, *, base: str | None) -> tuple[list[WorkLine], SplitReport]:
    """List the texts of a split that carry a failing cue, for `report`."""
    declaration = opened.declaration
    if declaration.private:
        raise no_worklist(declaration.name)
    parsed, commit = opened.parsed(), _base(opened, base)
    # The filter can alter the status, so it runs just where `certify`, or with a base `check`, would run it.
    is_waived = commit is not None and (declaration.accept is not None or declaration.enforce == "report")
    with_filter = declaration.procedure.certifies_subset or not is_waived
    target = target_of(declaration, parsed.split, commit, opened.caller.progress, with_filter=with_filter)
    lines = worklist_for(target, text_cells(parsed))
    return lines, report_on(opened, _explanation(opened, target), target.decision)


def _explanation(opened: OpenSplit, target: Target) -> Explanation:
    """Explain a test. Only a command prints advice, so only a command looks for columns of candidates."""
    return target.explanation(opened.file_source if opened.caller.is_command else None)


def _base(opened: OpenSplit, base: str | None) -> BaseCommit | None:
    if base is not None and opened.file_source is None:
        raise FloorGateError("Rows in memory have no history. Name a file in a git repository, or leave out `base`.")
    return read_base(opened.source, base, opened.caller.config, opened.caller.progress)


def _listed(columns: str | Sequence[str]) -> Sequence[str]:
    return [columns] if isinstance(columns, str) else columns


def _candidate_files(candidates: Any) -> list[Path | Table]:
    if names_files(candidates):
        return list(map(Path, candidates if isinstance(candidates, list | tuple) else [candidates]))
    is_empty = candidates is None or (isinstance(candidates, Sized) and not len(candidates))
    return [] if is_empty else [read_memory(candidates, Request("candidates"))]


def _sheet(opened: OpenSplit, review: Any) -> PlacedLines | None:
    if review is None:
        return None
    if opened.declaration.private:
        name = opened.declaration.name
        raise FloorGateError(f"{name} is private, so its review sheet holds no text. Leave out --review.")
    if isinstance(review, str | os.PathLike):
        return read_sheet(Path(review))
    rows = list(map(dict, review)) if isinstance(review, list) else review
    return read_sheet(read_memory(rows, Request("review"))) if len(rows) else []


def _edited_texts(edits: Any, split: Split, say: Callable[[str], None]) -> dict[int, str]:
    if not isinstance(edits, str | os.PathLike):
        table = None if edits is None else read_memory(edits, Request("edits"))
        return edits_in(table, split, is_sheet=False) if table else {}
    edited = read_edits(Path(edits), split)
    if not (edited or edited.remarks):
        say(f"warning: no `text` in {edits} differs from the data. Was it saved?")
    return edited
