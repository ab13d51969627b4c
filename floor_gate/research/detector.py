"""Is a detector better than the surface? Its AUROC beside three controls, on the same items."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from floor_gate.base.progress import Progress, silent
from floor_gate.base.records import Record
from floor_gate.base.text import listing, quote
from floor_gate.data.items.cells import as_text
from floor_gate.data.items.key_spellings import members
from floor_gate.data.items.rows import Rows
from floor_gate.engine.arrays import Array
from floor_gate.research.embeddings import Embedder, ridge_probe
from floor_gate.research.measures import PERMUTATIONS, auc, aucs, bootstrap, interval
from floor_gate.research.parsed import Parsed
from floor_gate.splits.sample import Sample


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


def read_scores(parsed: Parsed, columns: Sequence[str]) -> Array:
    """A score for each item, from columns of the split's own files."""
    split, rows = parsed.split, Rows(parsed.tables, private=parsed.source.declaration.private)
    numbers, counts = np.unique(split.rows, return_counts=True)
    rows.numbers = numbers.tolist()
    cells = [[score for cell in row for score in members(cell)] for row in zip(*map(rows.cells, columns), strict=True)]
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
    return np.array([score for row in scores for score in row])


def compare_detector(
    sample: Sample,
    probes: Mapping[str, list[Array]],
    scores: Array,
    reader: Embedder | None,
    progress: Progress = silent,
    *,
    invert: bool = False,
) -> Comparison:
    """`probes` are from `probe_scores`, and `scores` are the detector's, in source order."""
    split, labels = sample.split, sample.labels == 1
    texts = sample.in_order(split.texts)
    candidates = [(name, way) for name, ways in probes.items() for way in ways]
    probe, surface = max(candidates, key=lambda entry: auc(entry[1], labels))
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


def _number(cell: Any) -> float:
    try:
        return float(cell) if isinstance(cell, bool) else float(as_text(cell) or "nan")
    except ValueError:
        return math.nan
