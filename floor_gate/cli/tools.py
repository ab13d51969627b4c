"""The `repair`, `audit`, `prune` and `compare` commands."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from floor_gate.auditing.audit import Audit, audit_split
from floor_gate.auditing.compare import compare_split, read_scored
from floor_gate.auditing.prune import Goal, prune_split
from floor_gate.auditing.reader import DEFAULT_MODEL, Reader
from floor_gate.certificates.signing import signing_key
from floor_gate.cli.output import emit, emit_reports
from floor_gate.cli.sources import Chosen, for_each_source
from floor_gate.cli.stderr import ProgressLine, say, warn
from floor_gate.errors import FloorGateError
from floor_gate.findings.report import SplitReport
from floor_gate.fixing.repair import repair_split
from floor_gate.pipeline import analyse, report_on, shown_remarks
from floor_gate.reports import tools
from floor_gate.reports.blocks import Block
from floor_gate.reports.charts import Figure
from floor_gate.reports.json_output import example_json, split_json
from floor_gate.reports.page import write_figures
from floor_gate.sources.source import Source
from floor_gate.splits.load import read_split
from floor_gate.splits.split import Split
from floor_gate.splits.subsets import row_numbers_file, subset_paths, subset_source
from floor_gate.storage import create_files


@dataclass(frozen=True)
class _Done:
    blocks: list[Block]
    entry: dict[str, Any]
    code: int = 0
    figures: list[Figure] = field(default_factory=list)


def repair(options: argparse.Namespace) -> int:
    key, progress = signing_key(options.signing_key), ProgressLine()

    def work(chosen: Chosen) -> _Done:
        source = chosen.source
        _check_out(source, options.out, options.ids_only)
        analysis = analyse(source.declaration, _read(chosen), progress)
        done = repair_split(
            analysis, source, options.out, ids_only=options.ids_only, models=options.models, key=key, progress=progress
        )
        if done.written and source.declaration.private:
            say("warning: the split is private, and these files give its labels away. Do not publish them.")
        report = chosen.described(report_on(analysis))
        entry = split_json(report) | done.model_dump(
            mode="json", include={"repaired", "rows", "written", "strata", "fidelity"}
        )
        entry |= {"rows_kept": len(done.kept_rows), "worth_rewriting": list(map(example_json, done.worth_rewriting))}
        return _Done(list(tools.repair_blocks(done, report)), entry, int(not done.repaired))

    return _run_one(options, work, None)


def audit(options: argparse.Namespace) -> int:
    reader, progress = _reader(options) if options.reader is not None else None, ProgressLine()
    outcomes = list(
        for_each_source(options, lambda c: audit_split(_read(c), c.source.declaration.words, reader, progress))
    )
    audits = sorted((done for done in outcomes if isinstance(done, Audit)), key=lambda done: -done.auc)
    failures = [done for done in outcomes if isinstance(done, SplitReport)]
    for failure in failures:
        say(f"error: {failure.error}")
    blocks = list(tools.audit_blocks(audits)) if audits else []
    entries = [done.model_dump(mode="json", exclude_none=True) for done in audits] + list(map(split_json, failures))
    _write_page(options.out if audits else None, "Surface6 audit", blocks, tools.audit_figures(audits))
    emit(options.format, blocks, {"splits": entries})
    return 2 if failures else 0


def prune(options: argparse.Namespace) -> int:
    if options.strategy == "aflite" and (options.keep is None or options.sweep):
        raise FloorGateError("aflite cuts to a size, not to an AUC. Pass --keep N, and leave out --sweep.")
    is_page = options.out is not None and options.out.suffix.lower() == ".html"
    out, page = (None, options.out) if is_page else (options.out, options.plot)
    goal = Goal(options.strategy, options.theta, options.keep, options.sweep)

    def work(chosen: Chosen) -> _Done:
        keys, split = chosen.source.declaration, _read(chosen)
        if out:
            _check_out(chosen.source, out, options.ids_only)
        reader = _reader(options) if options.strategy == "aflite" else None
        pruning = prune_split(keys, split, goal, reader, options.models, ProgressLine())
        files: dict[Path, bytes] = {}
        if out and pruning.kept and options.ids_only:
            files = {out: row_numbers_file(pruning.kept_rows, out)}
        elif out and pruning.kept:
            subset = subset_source(chosen.source, set(split.rows.tolist()) - set(pruning.kept_rows), out)
            files = {Path(file.path): file.data for file in subset.files}
        create_files(files)
        written = list(map(str, files))
        entry = pruning.model_dump(mode="json", exclude={"kept_rows", "removed"} if keys.private else None)
        blocks, figures = list(tools.prune_blocks(pruning, written)), list(tools.prune_figures(pruning))
        return _Done(blocks, entry | {"written": written}, int(pruning.kept is None), figures)

    return _run_one(options, work, page)


def compare(options: argparse.Namespace) -> int:
    def work(chosen: Chosen) -> _Done:
        split, scores = read_scored(chosen.source, options.scores)
        warn(shown_remarks(chosen.source.declaration, split), split.name)
        done = compare_split(
            chosen.source, split, scores, _optional_reader(options), ProgressLine(), invert=options.invert
        )
        return _Done(
            list(tools.compare_blocks(done)), done.model_dump(mode="json"), 0, list(tools.compare_figures(done))
        )

    return _run_one(options, work, options.out)


def _run_one(options: argparse.Namespace, work: Callable[[Chosen], _Done], page: Path | None) -> int:
    [done] = for_each_source(options, work)
    if isinstance(done, SplitReport):
        emit_reports(options.format, [done])
        return 2
    _write_page(page, done.entry["name"], done.blocks, done.figures)
    emit(options.format, done.blocks, {"splits": [done.entry]})
    return done.code


def _check_out(source: Source, out: Path, ids_only: bool) -> None:
    subset_paths(source, out)  # Refuses the input as the output, before the long part.
    suffix = Path(source.shards[0].path).suffix
    if not ids_only and len(source.shards) == 1 and out.suffix.lower() != suffix.lower():
        say(f"warning: {out} will be in the format of its source, whatever its name. End it in {suffix}.")


def _read(chosen: Chosen) -> Split:
    split = read_split(chosen.source)
    warn(shown_remarks(chosen.source.declaration, split), split.name)
    return split


def _write_page(path: Path | None, title: str, blocks: Sequence[Block], figures: Iterable[Figure]) -> None:
    if path:
        write_figures(title, blocks, list(figures), path)
        say(f"Wrote {path}")


def _reader(options: argparse.Namespace) -> Reader:
    return Reader(options.reader or DEFAULT_MODEL)


def _optional_reader(options: argparse.Namespace) -> Reader | None:
    """Its absence is an error only if it was asked for."""
    try:
        return None if options.no_reader else _reader(options)
    except FloorGateError as error:
        if options.reader is not None:
            raise
        say(f"warning: the reader arm was left out. {error}")
        return None
