"""Is a detector better than the surface? Its AUROC beside three controls, on the same items."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from floor_gate.base.errors import FloorGateError
from floor_gate.base.progress import Progress, silent
from floor_gate.base.records import Record
from floor_gate.base.text import listing, quote
from floor_gate.data.items.cells import as_structure, as_text
from floor_gate.data.items.rows import Rows
from floor_gate.data.load import build_split, read_tables
from floor_gate.data.sources.source import Source
from floor_gate.engine.arrays import Array
from floor_gate.findings.cues import probe_cue
from floor_gate.methods.gate_v1 import GATE_V1
from floor_gate.probes.probed import Probed, build_probes
from floor_gate.research.audit import arranged
from floor_gate.research.embeddings import Embedder, ridge_probe
from floor_gate.research.measures import PERMUTATIONS, auc, aucs, bootstrap, interval
from floor_gate.splits.split import Split


class Arm(Record):
    auc: float
    interval: tuple[float, float]
    detail: str = ""


class Comparison(Record):
    name: str
    items: int
    high_means: str  # The label that a high score was taken to stand for.
    arms: dict[str, Arm]  # detector, surface, reader (if it ran) and shuffled.
    best_control: str
    margin: float
    interval: tuple[float, float]
    surface_margin: float
    surface_interval: tuple[float, float]
    model_sha256: str | None = None


def read_scored(source: Source, columns: Sequence[str]) -> tuple[Split, Array]:
    """A split, and a score for each item from columns of its own files."""
    tables, sides = read_tables(source, *columns)
    split = build_split(source.declaration, tables, sides)
    rows = Rows(tables, private=source.declaration.private)
    numbers, counts = np.unique(split.rows, return_counts=True)
    rows.numbers = numbers.tolist()
    cells = [_flattened(row) for row in zip(*map(rows.cells, columns), strict=True)]
    named = listing(map(quote, columns))
    scores = [list(map(_number, row)) for row in cells]
    rows.refuse(
        [at for at, row in enumerate(scores) if not all(map(math.isfinite, row))],
        f"a score in {named} is missing or is not a number",
        "Give every item a finite score.",
        lambda at: ", ".join(as_text(cell) or "" for cell in cells[at]),
    )
    rows.refuse(
        [at for at, row in enumerate(scores) if len(row) != counts[at]],
        f"the scores in {named} are misaligned, with more or fewer than one for each text,",
        "Give a list in one column, or repeat --scores with a column for each answer, in the answers' order.",
    )
    return split, np.array([score for row in scores for score in row])


def compare_split(
    source: Source,
    split: Split,
    scores: Array,
    reader: Embedder | None,
    progress: Progress = silent,
    *,
    invert: bool = False,
) -> Comparison:
    if len(split.classes) > 2:
        raise FloorGateError(f"{split.name}: `compare` needs two classes. Merge them with `label_1`.")
    ordered, texts = arranged(split)
    progress("running the surface probes")
    sample = build_probes(ordered, GATE_V1.probes, source.declaration.words)
    labels = sample.labels == 1
    probe, surface = _best_probe(sample, labels)
    arms, details = {"detector": (-scores if invert else scores)[sample.items], "surface": surface}, {"surface": probe}
    if reader:
        arms["reader"] = ridge_probe(reader.embed(texts, progress), sample.folds())(labels[:, None] * 1.0)[:, 0]
        details["reader"] = reader.model
    progress("resampling")
    areas = {name: auc(values, labels) for name, values in arms.items()}
    resampled = dict(zip(arms, bootstrap(sample, [(values, labels) for values in arms.values()]).T, strict=True))
    null = sample.null()
    shuffles = (null.block(range(number, number + 1)) for number in range(1, PERMUTATIONS + 1))
    resampled["shuffled"] = np.concatenate([aucs(arms["detector"][:, None], block) for block in shuffles])
    areas["shuffled"] = float(resampled["shuffled"].mean())
    best = max((name for name in areas if name != "detector"), key=areas.__getitem__)

    def margins(control: str) -> tuple[float, float]:
        return interval(resampled["detector"] - (areas[control] if control == "shuffled" else resampled[control]))

    return Comparison(
        name=split.name,
        items=len(texts),
        high_means=split.classes[0 if invert else 1],
        arms={
            n: Arm(auc=round(areas[n], 4), interval=interval(resampled[n]), detail=details.get(n, "")) for n in areas
        },
        best_control=best,
        margin=round(areas["detector"] - areas[best], 4),
        interval=margins(best),
        surface_margin=round(areas["detector"] - areas["surface"], 4),
        surface_interval=margins("surface"),
        model_sha256=reader.sha256 if reader else None,
    )


def _best_probe(sample: Probed, labels: Array) -> tuple[str, Array]:
    """Its scores are turned to point to label 1. A fitted probe is not turned: below chance, it has learnt nothing."""
    usable = [name for name in sample.probes if name not in sample.scans or sample.scans[name].width]
    cues = [probe_cue(sample, name, 1) for name in usable]
    turned = {cue.probe: cue.scores if cue.fitted or auc(cue.scores, labels) >= 0.5 else -cue.scores for cue in cues}
    return max(turned.items(), key=lambda entry: auc(entry[1], labels))


def _flattened(cells: Sequence[Any]) -> list[Any]:
    parsed = map(as_structure, cells)
    return [value for cell in parsed for value in (cell if isinstance(cell, list) else [cell])]


def _number(cell: Any) -> float:
    try:
        return float(cell) if isinstance(cell, bool) else float(as_text(cell) or "nan")
    except ValueError:
        return math.nan
