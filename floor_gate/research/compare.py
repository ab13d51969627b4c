"""A detector, or some models, set beside the surface of one split."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from floor_gate.config.declaration import Declaration
from floor_gate.core.arrays import Array
from floor_gate.core.errors import FloorGateError
from floor_gate.core.progress import Progress
from floor_gate.core.records import Record
from floor_gate.core.text import listing, quote
from floor_gate.data.items.answer_keys import members
from floor_gate.data.items.cells import as_text
from floor_gate.data.items.rows import Rows
from floor_gate.data.load import Parsed
from floor_gate.explain.analysis import method_options
from floor_gate.fixing.subset.retention import read_models
from floor_gate.models.reader import Embedder, ridge_probe
from floor_gate.research.audit import arrange_for_fitting
from floor_gate.research.leaning import Leaning, measure_leaning
from floor_gate.stats.bootstrap import PERMUTATIONS, auc, aucs, bootstrap, interval
from floor_gate.stats.engine.markers import MarkerScan
from floor_gate.stats.methods.registry import DEFAULT_METHOD, METHODS, Method
from floor_gate.stats.methods.shuffling.probing import probe_sample
from floor_gate.stats.probes.fitted import Fitted
from floor_gate.stats.sample import Sample


class Arm(Record):
    auc: float
    interval: tuple[float, float]
    detail: str = ""


class DetectorScore(Record):
    """A detector's AUC, and its margin over the controls."""

    high_means: str  # The label that a high score was taken to stand for.
    arms: dict[str, Arm]  # detector, surface, reader (if it ran) and shuffled.
    best_control: str
    margin: float
    interval: tuple[float, float]
    surface_margin: float
    surface_interval: tuple[float, float]
    model_sha256: str | None = None


class Comparison(Record):
    name: str
    items: int
    detector: DetectorScore | None
    leaning: Leaning | None

    def as_json(self) -> dict[str, Any]:
        """Return the fields that apply, with those of the detector at the top level."""
        entry = self.model_dump(mode="json", include={"name", "items"})
        entry |= self.detector.model_dump(mode="json") if self.detector else {}
        return entry | {"leaning": self.leaning.model_dump(mode="json")} if self.leaning else entry


def compare_split(
    parsed: Parsed,
    score_columns: Sequence[str],
    model_files: Sequence[Path],
    *,
    invert: bool,
    cue: str | None,
    reader: Embedder | None,
    progress: Progress,
) -> Comparison:
    """Set a detector's scores, and models' results, beside the probes. `cue` names the probe to judge models by."""
    split = parsed.split
    scores = _read_scores(parsed, score_columns) if score_columns else None
    models: dict[str, Array] = {}
    for file in model_files:
        for name, right in read_models(file, parsed, ranked=False).items():
            if name in models:
                raise FloorGateError(f"{file}: an earlier --models file has a model named {quote(name)}. Rename one.")
            models[name] = right
    if len(split.classes) > 2:
        raise FloorGateError(f"{split.name}: `compare` needs two classes. Merge them with `label_1`.")
    sample = arrange_for_fitting(split)
    progress("running the surface probes")
    probes = _probe_scores(sample, parsed.source.declaration)
    leaning = measure_leaning(sample, probes, models, cue) if models else None
    detector = None if scores is None else _compare_detector(sample, probes, scores, invert, reader, progress)
    return Comparison(name=split.name, items=len(split.texts), detector=detector, leaning=leaning)


def _read_scores(parsed: Parsed, columns: Sequence[str]) -> Array:
    """Read a score for each item from columns of the split's own files."""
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


def _compare_detector(
    sample: Sample,
    probes: Mapping[str, list[Array]],
    scores: Array,
    invert: bool,
    reader: Embedder | None,
    progress: Progress,
) -> DetectorScore:
    """Set the detector's AUROC beside three controls on the same items. `scores` are in source order."""
    split, labels = sample.split, sample.labels == 1
    candidates = [(name, way) for name, ways in probes.items() for way in ways]
    probe, surface = max(candidates, key=lambda entry: auc(entry[1], labels))
    arms, details = {"detector": (-scores if invert else scores)[sample.items], "surface": surface}, {"surface": probe}
    if reader:
        vectors = reader.embed(sample.in_order(split.texts), progress)
        arms["reader"] = ridge_probe(vectors, sample.folds())(labels[:, None] * 1.0)[:, 0]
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

    return DetectorScore(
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


def gate_method(declaration: Declaration) -> Method:
    """Return the split's method, or the default in place of a published one, which would judge only a subset."""
    return METHODS[DEFAULT_METHOD] if declaration.procedure.certifies_subset else declaration.procedure


def _probe_scores(sample: Sample, declaration: Declaration) -> dict[str, list[Array]]:
    """Return, for each probe, the ways in which its scores may point to label 1.

    A measure or a marker is given as it is, and then turned round. A fitted probe is not turned: below chance, it
    has learnt nothing.
    """
    probed, labels = probe_sample(gate_method(declaration), sample, method_options(declaration)), sample.labels == 1
    fitted = Fitted(probed, once=True).observed(labels)
    unfitted = probed.measures | {
        name: markers.holders(MarkerScan(markers).top(labels)[0])
        for name, markers in probed.scans.items()
        if markers.width
    }
    ways = {}
    for name in probed.probes:
        if name in fitted:
            ways[name] = [fitted[name].astype(np.float64)]
        elif name in unfitted:
            scores = unfitted[name].astype(float)
            ways[name] = [scores, -scores]
    return ways
