"""The Python interface. docs/interface.md describes it; `floor_gate` exports it."""

from __future__ import annotations

import json
import logging
import os
from collections.abc import Callable, Iterable, Sequence, Sized
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from floor_gate.certificates.claim import Verification
from floor_gate.certificates.document import write_document
from floor_gate.certificates.issue import issue
from floor_gate.certificates.signing import public_key
from floor_gate.certificates.signing import signing_key as load_key
from floor_gate.certificates.verify import VerifyOptions, verify_certificate
from floor_gate.config.declaration import Declaration
from floor_gate.core.errors import FloorGateError
from floor_gate.core.records import validated
from floor_gate.core.split import Split
from floor_gate.core.text import plural
from floor_gate.data.load import build_split, read_split, table_from_memory
from floor_gate.data.readers.memory import read_memory
from floor_gate.data.readers.table import Request, Table
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.source import DataFile, Source
from floor_gate.data.writing.rewriting import TextCell, text_cells, text_cells_in
from floor_gate.discover.hub import select_anywhere
from floor_gate.discover.opening import open_selection
from floor_gate.discover.scan import Scanned, scan_places
from floor_gate.explain.analysis import analyse
from floor_gate.explain.explain import strata_of
from floor_gate.fixing.candidates.reading import candidate_options
from floor_gate.fixing.fix import Fix, fix_split
from floor_gate.fixing.subset.harness_ids import refuse_unnamed_rows
from floor_gate.fixing.subset.repair import Repair, find_subset, refuse_used_outputs, repair_split
from floor_gate.fixing.target import BaseCommit, Target, read_base
from floor_gate.fixing.worklist.file import edits_in, read_edits
from floor_gate.fixing.worklist.lines import worklist_for
from floor_gate.fixing.writer.options import WriterOptions, writer_for
from floor_gate.fixing.writer.usage import WriterUsage
from floor_gate.models.reader import DEFAULT_MODEL, Embedder
from floor_gate.render.notebook import ExplainedResult
from floor_gate.research.audit import Audit, audit_split

PathLike = str | os.PathLike[str]
Row = dict[str, Any]


class _Loaded(NamedTuple):
    declaration: Declaration
    split: Split
    source: Source | None  # None for rows in memory.
    cells: Callable[[], list[TextCell]]


class FixedSplit(Fix):
    result: ExplainedResult  # Of the mended copy.
    data: list[Row] | None  # The mended rows, if they came from memory.
    writer: WriterUsage | None = None

    def __repr__(self) -> str:
        mended = len({row for mend in self.mends for row in mend.rows})
        return f"<{mended:,} of {self.rows:,} rows mended, {plural(len(self.edits), 'edit')}; now {self.result!r}>"


def certify(
    data: Any, /, *, out: PathLike | None = None, signing_key: PathLike | None = None, **keys: Any
) -> ExplainedResult:
    """Run the method on a path, a split's name, a DataFrame, a `Dataset` or a list of dicts.

    `keys` are those of a split in the config. With `out`, a certificate is written there.
    """
    loaded = _load(data, keys)
    if out and loaded.source is None:
        raise FloorGateError("A certificate names files. Save the rows to a file and certify that, or leave out `out`.")
    key = load_key(_path(signing_key)) if out else None
    analysis = analyse(loaded.declaration, loaded.split)
    if out and loaded.source:
        write_document(
            issue(analysis.outcome.result, loaded.source, loaded.source.named_from(Path(out).parent), key), Path(out)
        )
    return _explained(Target(analysis), loaded.cells)


def verify(
    certificate: PathLike,
    /,
    *,
    data: PathLike | None = None,
    trust: PathLike | Iterable[PathLike] = (),
    replay: bool = False,
    any_status: bool = False,
    no_data: bool = False,
) -> Verification:
    """Check a certificate, as the command does. The answer is true only if it is verified."""
    named = [Path(trust)] if isinstance(trust, str | os.PathLike) else list(map(Path, trust))
    trusted = list(map(public_key, named or Project.locate().trusted_keys()))
    return verify_certificate(Path(certificate), VerifyOptions(trusted, _path(data), replay, any_status, no_data))


def scan(*paths: PathLike, out: PathLike | None = None) -> Scanned:
    """Find the benchmarks in files or folders, and test each. With `out`, certificates are written there."""
    return scan_places(list(map(Path, paths)), _path(out))


def audit(data: Any, /, *, reader: bool | PathLike = False, **keys: Any) -> Audit:
    """The Surface6 audit. `reader` is True, a Hugging Face name or a folder to add the model-based reader."""
    loaded = _load(data, keys)
    return audit_split(loaded.split, loaded.declaration.words, _reader(reader))


def fix(
    data: Any,
    /,
    *,
    out: PathLike | None = None,
    edits: Any = None,
    base: str | None = None,
    despite_columns: bool = False,
    wrong_from: str | Sequence[str] = (),
    right_from: str | Sequence[str] = (),
    candidates: Any = None,
    keep_options: int | None = None,
    reader: bool | PathLike = False,
    writer: str | None = None,
    writer_url: str | None = None,
    checker: str | None = None,
    max_requests: int | None = None,
    writer_timeout: float | None = None,
    send_private: bool = False,
    **keys: Any,
) -> FixedSplit:
    """Mend the cues that need no person, and keep every row. With `out`, write the copy as the command does.

    `edits` is a worklist with its texts edited: a path, a DataFrame or a list of dicts. With `despite_columns`,
    options are changed even where another column would be left at odds with them.

    `wrong_from`, `right_from`, `candidates` and `keep_options` give it options to choose among. `candidates` is a
    path, several paths, a DataFrame or a list of dicts; an empty list only finds which questions need some.
    `writer` names a language model at `writer_url` that writes them. Where the data goes is logged as a warning.
    """
    rows = None
    if _names_files(data):
        _, split, source, *_ = _load(data, keys)
        assert source
    elif out:
        raise FloorGateError("Rows in memory have no file format. Leave out `out` and use `data`.")
    else:
        declaration = _of_rows(_given(keys))
        rows = _rows_of(data, declaration.name)
        source = _as_source(declaration, rows)
        split = read_split(source)
    asking = WriterOptions(writer, writer_url, checker, max_requests, writer_timeout, send_private)
    model = writer_for(asking, split, logging.getLogger("floor_gate").warning, private=source.declaration.private)
    choosing = None
    if wrong_from or right_from or candidates is not None or keep_options is not None or model:
        columns = ([names] if isinstance(names, str) else names for names in (wrong_from, right_from))
        choosing = candidate_options(
            source, split, next(columns), next(columns), _candidate_files(candidates), keep_options, _reader(reader)
        )
        choosing = replace(choosing, ask=model.candidates_for if model else None)
    fixed = fix_split(
        source,
        split,
        _path(out),
        _edited_texts(edits, split),
        _base(source if rows is None else None, base),
        despite_columns=despite_columns,
        choosing=choosing,
    )
    return FixedSplit(
        **dict(fixed.fix),
        result=_explained(fixed.target, partial(text_cells, fixed.source)),
        data=None if rows is None else _changed_rows(rows, source, fixed.source),
        writer=model.finish(_path(out)) if model else None,
    )


def repair(
    data: Any,
    /,
    *,
    out: PathLike | None = None,
    base: str | None = None,
    ids_only: bool = False,
    ids_for: str | None = None,
    models: PathLike | None = None,
    signing_key: PathLike | None = None,
    **keys: Any,
) -> Repair:
    """Find the largest certifiable subset. With `out`, write it as the command does."""
    loaded = _load(data, keys)
    if out and loaded.source is None and (ids_for or not ids_only):
        raise FloorGateError("Rows in memory have no file format. Leave out `out` and use `kept_rows`.")
    key = load_key(_path(signing_key))
    if out:
        refuse_used_outputs(loaded.source, Path(out), ids_only=ids_only or bool(ids_for))
    if out and ids_for and loaded.source:
        refuse_unnamed_rows(ids_for, loaded.source)
    found = find_subset(loaded.declaration, loaded.split, _base(loaded.source, base))
    return repair_split(
        found, loaded.source, _path(out), ids_only=ids_only, harness=ids_for, models=_path(models), key=key
    )


def _explained(target: Target, cells: Callable[[], list[TextCell]]) -> ExplainedResult:
    explanation = target.explanation()
    strata = strata_of(target.whole.declaration, target.whole.split)
    explanation = explanation.model_copy(update={"by_stratum": strata})
    if target.whole.declaration.private:
        return ExplainedResult.of(explanation, None)
    return ExplainedResult.of(explanation, worklist_for(target, cells()) if target.analysis.cues else [])


def _base(source: Source | None, base: str | None) -> BaseCommit | None:
    if base is not None and source is None:
        raise FloorGateError("Rows in memory have no history. Name a file in a git repository, or leave out `base`.")
    return read_base(source, base, None) if source else None


def _reader(reader: bool | PathLike) -> Embedder | None:
    return Embedder(DEFAULT_MODEL if reader is True else os.fspath(reader)) if reader else None


def _candidate_files(candidates: Any) -> list[Path | Table]:
    if _names_files(candidates):
        return list(map(Path, candidates if isinstance(candidates, list | tuple) else [candidates]))
    is_empty = candidates is None or (isinstance(candidates, Sized) and not len(candidates))
    return [] if is_empty else [read_memory(candidates, Request("candidates"))]


def _edited_texts(edits: Any, split: Split) -> dict[int, str]:
    if isinstance(edits, str | os.PathLike):
        return read_edits(Path(edits), split)
    table = None if edits is None else read_memory(edits, Request("edits"))
    return edits_in(table, split, is_sheet=False) if table else {}


def _names_files(data: Any) -> bool:
    paths = data if isinstance(data, list | tuple) else [data]
    return bool(paths) and all(isinstance(path, str | os.PathLike) for path in paths)


def _load(data: Any, given: dict[str, Any]) -> _Loaded:
    keys = _given(given)
    if not _names_files(data):
        declaration = _of_rows(keys)
        tables = [table_from_memory(declaration, data)]
        cells = partial(text_cells_in, declaration, tables, [])
        return _Loaded(declaration, build_split(declaration, tables, []), None, cells)
    if isinstance(data, list | tuple):
        data, keys["files"] = data[0], list(map(os.fspath, data[1:]))
    selection = select_anywhere(os.fspath(data), keys)
    for notice in selection.notices:
        logging.getLogger("floor_gate").warning(notice)
    opened = open_selection(selection)
    source = opened.source
    return _Loaded(
        source.declaration,
        opened.read(),
        source,
        partial(text_cells, source),
    )


def _of_rows(keys: dict[str, Any]) -> Declaration:
    declaration = validated(Declaration, {"name": "rows", "files": "rows", **keys}, "the rows")
    if declaration.side_patterns:
        raise FloorGateError("Rows in memory cannot take a side file. Add its values as a column.")
    return declaration


def _given(keys: dict[str, Any]) -> dict[str, Any]:
    return {key: _spelt(value) for key, value in keys.items() if value is not None}


def _spelt(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_spelt, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)


def _rows_of(data: Any, name: str) -> list[Row]:
    columns = read_memory(data, Request(name)).columns
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def _as_source(declaration: Declaration, rows: list[Row]) -> Source:
    lines = "".join(json.dumps(row, default=str) + "\n" for row in rows)
    return Source(declaration, Path.cwd(), [DataFile(declaration.name, lines.encode())], [])


def _changed_rows(rows: list[Row], before: Source, after: Source) -> list[Row]:
    """The rows with their changed cells. One that did not change is kept, so a date stays a date."""
    old_rows, new_rows = (map(json.loads, source.shards[0].data.splitlines()) for source in (before, after))
    return [
        row | {name: cell for name, cell in new.items() if repr(cell) != repr(old[name])}
        for row, old, new in zip(rows, old_rows, new_rows, strict=True)
    ]
