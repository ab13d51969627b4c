"""A detector, or some models, set beside the surface of one split."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from floor_gate.base.errors import FloorGateError
from floor_gate.base.progress import Progress, silent
from floor_gate.base.text import quote
from floor_gate.engine.arrays import Array
from floor_gate.research.audit import arranged
from floor_gate.research.detector import Comparison, compare_detector, read_scores
from floor_gate.research.embeddings import Embedder
from floor_gate.research.leaning import Leaning, measure_leaning
from floor_gate.research.parsed import Parsed
from floor_gate.research.probe_scores import probe_scores
from floor_gate.research.retention import read_models


@dataclass(frozen=True)
class Rivals:
    """What is set beside the surface."""

    score_columns: Sequence[str] = ()
    invert: bool = False
    model_files: Sequence[Path] = ()
    cue: str | None = None  # The probe that models are judged by, if not the best one.


@dataclass(frozen=True)
class Compared:
    name: str
    items: int
    detector: Comparison | None
    leaning: Leaning | None

    def as_json(self) -> dict[str, Any]:
        entry = self.detector.model_dump(mode="json") if self.detector else {"name": self.name, "items": self.items}
        return entry | {"leaning": self.leaning.model_dump(mode="json")} if self.leaning else entry


def compare_split(parsed: Parsed, rivals: Rivals, reader: Embedder | None, progress: Progress = silent) -> Compared:
    split = parsed.split
    scores = read_scores(parsed, rivals.score_columns) if rivals.score_columns else None
    models = _models_in(rivals.model_files, parsed)
    if len(split.classes) > 2:
        raise FloorGateError(f"{split.name}: `compare` needs two classes. Merge them with `label_1`.")
    sample = arranged(split)
    progress("running the surface probes")
    probes = probe_scores(sample, parsed.source.declaration)
    leaning = measure_leaning(sample, probes, models, rivals.cue) if models else None
    detector = None
    if scores is not None:
        detector = compare_detector(sample, probes, scores, reader, progress, invert=rivals.invert)
    return Compared(split.name, len(split.texts), detector, leaning)


def _models_in(files: Sequence[Path], parsed: Parsed) -> dict[str, Array]:
    models: dict[str, Array] = {}
    for file in files:
        for name, right in read_models(file, parsed.split, parsed.source, ranked=False).items():
            if name in models:
                raise FloorGateError(f"{file}: an earlier --models file has a model named {quote(name)}. Rename one.")
            models[name] = right
    return models
