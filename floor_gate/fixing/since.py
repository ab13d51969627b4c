"""`--base`: a split as a commit has it, and what the gate says of the change since."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from floor_gate.base.errors import FloorGateError
from floor_gate.base.progress import Progress, prefixed, silent
from floor_gate.base.text import quote
from floor_gate.changes.baseline import Baseline
from floor_gate.changes.batch import Batch
from floor_gate.changes.review import reviewed
from floor_gate.config.declaration import Declaration
from floor_gate.config.names import FILE_KEYS
from floor_gate.data.load import read_split
from floor_gate.data.sources.git import Repository
from floor_gate.data.sources.project import Project, relative
from floor_gate.data.sources.snapshots import Snapshot
from floor_gate.data.sources.source import Source, load_source
from floor_gate.engine.markers import Feature
from floor_gate.findings.explain import Analysis
from floor_gate.findings.growth import new_markers
from floor_gate.findings.pipeline import analyse, settings_of
from floor_gate.findings.report import Judgement
from floor_gate.fixing.accept import read_baseline
from floor_gate.fixing.aim import Aim
from floor_gate.gating.policy import decide, has_change_test, today
from floor_gate.splits.split import Split


@dataclass(frozen=True)
class Since:
    """Read with today's keys, and judged by today's `accept` and baseline, as a commit would be."""

    ref: str
    declaration: Declaration
    split: Split
    baseline: Baseline | None
    progress: Progress

    @cached_property
    def _analysis(self) -> Analysis:
        return analyse(self.declaration, self.split, prefixed(self.progress, "at the base, "), with_filter=False)

    def aim(self, now: Analysis) -> Aim:
        declaration, base = self.declaration, self._analysis.outcome.result
        change, rows, features, markers = None, None, frozenset[Feature](), []
        if has_change_test(declaration):
            failing = {cell.probe for cell in base.failing_cells()}
            change, rows, features = reviewed(declaration, self.split, now.split, failing, self.baseline)
        elif declaration.accept:
            markers = new_markers(now, self._analysis.sample, base)
        decision = decide(declaration, now.outcome.result, base, markers, None, today(), change=change)
        if rows is None:
            return Aim(now, Judgement(decision, base, markers, change, base_ref=self.ref))
        split = now.split
        batch = Batch(declaration.procedure, settings_of(declaration), split, rows, split, ~rows, np.zeros_like(rows))
        blamed, borrowed = rows[split.groups], batch.borrowed[split.groups]
        count = len(np.unique(split.rows[blamed | borrowed]))
        judgement = Judgement(decision, base, change=change, base_ref=self.ref, blamed_rows=count)
        return Aim(now, judgement, blamed, borrowed, features)


def aim_at(declaration: Declaration, split: Split, base: Since | None, progress: Progress = silent) -> Aim:
    analysis = analyse(declaration, split, progress, with_filter=False)
    return base.aim(analysis) if base else Aim(analysis)


def since(source: Source, ref: str | None, config_path: Path | None, progress: Progress = silent) -> Since | None:
    if ref is None:
        return None
    declaration, baseline = source.declaration, None
    if declaration.accept and has_change_test(declaration):
        project = Project.locate(config_path)
        baseline = read_baseline(project, config.path) if (config := project.config()) else None
    return Since(ref, declaration, _split_at(source, ref), baseline, progress)


def _split_at(source: Source, ref: str) -> Split:
    repository = Repository.around((source.root / source.shards[0].path).resolve().parent)
    if repository is None:
        raise FloorGateError(f"--base needs git, and {source.shards[0].path} is in no repository. Leave it out.")
    if (commit := repository.commit(ref)) is None:
        raise FloorGateError(f"--base {quote(ref)} is not a commit in this clone. Check the name, or fetch it.")
    snapshot, declaration = Snapshot.of_commit(repository, commit), source.declaration
    patterns = {}
    for key in FILE_KEYS:
        from_root = (relative(source.root.resolve() / path, repository.root) for path in getattr(declaration, key))
        patterns[key] = list(filter(snapshot.match, from_root))
    if not patterns["files"]:
        raise FloorGateError(
            f"{declaration.name} has no file at {quote(ref)}, so none of its rows is older. Leave out --base."
        )
    try:
        return read_split(load_source(declaration.model_copy(update=patterns), snapshot))
    except FloorGateError as error:
        raise FloorGateError(f"At {quote(ref)}: {error} Name another commit, or leave out --base.") from None
