"""Writing the subset that the filter found, with the reason for each row that it dropped."""

from __future__ import annotations

import csv
import io
from pathlib import Path

import numpy as np

from floor_gate.base.progress import Progress, silent
from floor_gate.base.records import Record
from floor_gate.base.storage import create_files
from floor_gate.certificates.document import serialised
from floor_gate.certificates.issue import issue, origin_of
from floor_gate.certificates.signing import PrivateKey
from floor_gate.data.load import read_split
from floor_gate.data.sources.source import Source
from floor_gate.data.subsets import beside, row_numbers_file, subset_source
from floor_gate.findings.explain import Analysis
from floor_gate.findings.model import Example
from floor_gate.findings.pipeline import analyse
from floor_gate.methods.results import Result
from floor_gate.research.retention import Fidelity, StratumKept, rank_fidelity, read_models, strata_kept
from floor_gate.splits.split import Split

_WORTH_REWRITING = 15
_ORIGIN_NOTE = (
    "The in-family probes chose these rows from the source, so their pass here is expected. "
    "The eight held-out probes had no part in the choice."
)


class Repair(Record):
    """Row numbers count from 0, across the shards."""

    result: Result  # Of the source.
    repaired: bool
    rows: int
    kept_rows: list[int] = []
    dropped: dict[int, str] = {}
    written: list[str] = []
    strata: list[StratumKept] = []
    fidelity: Fidelity | None = None
    worth_rewriting: list[Example] = []


def repair_split(
    analysis: Analysis,
    source: Source | None,
    out: Path | None,
    *,
    ids_only: bool = False,
    models: Path | None = None,
    key: PrivateKey | None = None,
    progress: Progress = silent,
) -> Repair:
    """With no `out`, nothing is written."""
    split, result = analysis.split, analysis.outcome.result
    correctness = read_models(models, split, source) if models else None
    rows = np.unique(split.rows)
    failed = Repair(
        result=result, repaired=False, rows=len(rows), worth_rewriting=analysis.most_worth_rewriting(_WORTH_REWRITING)
    )
    if not result.kept_passes:
        return failed
    dropped = {int(row): drop.reason for drop in analysis.outcome.drops for row in split.rows[drop.items]}
    kept = np.setdiff1d(rows, list(dropped))
    files: dict[Path, bytes] = {}
    if out and (ids_only or source is None):
        files[out] = row_numbers_file(kept.tolist(), out)
    elif out and source:
        subset = subset_source(source, dropped, out)
        # The new bytes are read and tested afresh, so the certificate is about what was written.
        retest = analyse(subset.declaration, read_split(subset), progress).outcome.result
        if not retest.passes:
            return failed
        origin = origin_of(result, source, out.parent, _ORIGIN_NOTE)
        certificate = beside(out, ".certificate.json")
        files = {Path(file.path): file.data for file in subset.files}
        files[beside(out, ".dropped.csv")] = _dropped_rows(split, dropped)
        document = issue(retest, subset, out.parent, key, origin if dropped else None)
        files[certificate] = serialised(document, str(certificate))
    create_files(files)
    return Repair(
        result=result,
        repaired=True,
        rows=len(rows),
        kept_rows=kept.tolist(),
        dropped=dropped,
        written=list(map(str, files)),
        strata=strata_kept(split, kept),
        fidelity=rank_fidelity(correctness, split, kept) if correctness else None,
    )


def _dropped_rows(split: Split, dropped: dict[int, str]) -> bytes:
    texts: dict[int, list[str]] = {row: [] for row in sorted(dropped)}
    for item in np.flatnonzero(np.isin(split.rows, list(dropped))).tolist():
        texts[int(split.rows[item])] += [split.classes[split.labels[item]], split.texts[item]]
    most = max(map(len, texts.values()), default=2)
    sheet = io.StringIO()
    writer = csv.writer(sheet)
    writer.writerow(
        [
            "row",
            "file",
            "line",
            "reason",
            *(f"{name} {at + 1}" for at in range(most // 2) for name in ("label", "text")),
        ]
    )
    for row, cells in texts.items():
        place = split.places[row]
        padded = [*map(_not_a_formula, cells), *[""] * (most - len(cells))]
        writer.writerow([row, _not_a_formula(place.file), place.line, dropped[row], *padded])
    return sheet.getvalue().encode("utf-8-sig")


def _not_a_formula(text: str) -> str:
    return f"'{text}" if text.startswith(("\t", "\r")) or text.lstrip().startswith(("=", "+", "-", "@")) else text
