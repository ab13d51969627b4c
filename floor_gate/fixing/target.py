"""What `fix`, `repair` and the worklist work on: the cues of a whole split, or with `--base` what the gate blocks."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from floor_gate.config.declaration import Declaration
from floor_gate.config.names import FILE_KEYS
from floor_gate.core.arrays import Array
from floor_gate.core.errors import FloorGateError
from floor_gate.core.progress import Progress, silent
from floor_gate.core.split import Split
from floor_gate.core.text import quote
from floor_gate.data.sources.git import Repository
from floor_gate.data.sources.project import Project, relative
from floor_gate.data.sources.snapshots import Snapshot
from floor_gate.data.sources.source import Source, load_source
from floor_gate.data.sources.stores import read_if_present
from floor_gate.explain.analysis import Analysis, analyse, method_options
from floor_gate.explain.cue import Cue
from floor_gate.explain.explain import explain
from floor_gate.explain.findings import findings_of
from floor_gate.explain.model import Explanation
from floor_gate.fixing.advice import with_advice
from floor_gate.fixing.mends.plan import KEYS, Plan
from floor_gate.fixing.mends.registry import mends_for, subjects_of
from floor_gate.gate.baseline import Baseline, baseline_path
from floor_gate.gate.change_test.batch import Batch
from floor_gate.gate.decision import Decision
from floor_gate.gate.judge import Base, judge
from floor_gate.gate.policy import RequiredPolicy
from floor_gate.gate.reader import SplitReader
from floor_gate.stats.engine.markers import Feature
from floor_gate.stats.methods.outcome import Outcome
from floor_gate.stats.methods.shuffling.probing import probe_sample
from floor_gate.stats.sample import arrange


@dataclass(frozen=True)
class BaseCommit:
    """What `--base` names: the split as that commit has it, and today's policy and baseline, as for a commit."""

    ref: str
    before: Base
    policy: RequiredPolicy
    baseline: Baseline | None


@dataclass(frozen=True)
class Target:
    """A tested split, with the rows and cues that a remedy has to change. Each array marks its items."""

    whole: Analysis
    decision: Decision | None = None  # The gate's decision on the change since a base.
    blamed: Array | None = None  # The items in which the change test found a cue. No other is to be changed.
    controls: Array | None = None  # Older items that the change test compares the blamed ones with.
    features: frozenset[Feature] = frozenset()  # The words and places that the change test found at fault.

    @property
    def is_met(self) -> bool:
        """Whether nothing is left to change."""
        return not self.decision.faults if self.decision else self.whole.outcome.result.passes

    @property
    def gap(self) -> float:
        """How far the blind score is over chance, under a method that has one."""
        blind = self.whole.outcome.result.blind_score
        return blind.score - blind.chance if blind else 0

    @cached_property
    def items(self) -> Array:
        """The number in the whole split of each item of `analysis`."""
        if self.blamed is None:
            return np.arange(len(self.whole.split.texts))
        return np.flatnonzero(self.blamed | self.controls)

    @cached_property
    def analysis(self) -> Analysis:
        """The rows to work on, with the cues that stand in the way."""
        return self.comparable_analysis(self)

    def comparable_analysis(self, later: Target) -> Analysis:
        """Analyse a `later` version of the split, so that its cues can be compared with those of this one.

        If the change test blamed some rows, only those and their controls are analysed.
        """
        if self.blamed is None:
            return later.whole
        declaration, result = later.whole.declaration, later.whole.outcome.result
        split = replace(later.whole.split.subset(self.items), strata=None)
        sample = probe_sample(declaration.procedure, arrange(split), method_options(declaration))
        change = later.decision.change if later.decision else None
        cells = [cell for cell in (change.cells if change else ()) if cell.probe in sample.probes]
        return Analysis(declaration, split, Outcome(result, [], sample), later._is_blamed, cells)

    def _is_blamed(self, cue: Cue) -> bool:
        """Say whether the change test holds this cue against the rows.

        They may also show a word or place that the base has as much of, and that the gate does not mind.
        """
        if not cue.feature or any(one.feature in self.features for one in (cue, *cue.shadows)):
            return True
        return cue.measure is not None and cue.measure.name in cue.seen_by

    def may_change(self, item: int) -> bool:
        return not self.is_met and (self.blamed is None or bool(self.blamed[item]))

    def plans(
        self,
        blocked: Callable[[], Mapping[int, str]] = dict,
        *,
        keep_rights: bool = False,
        spared: Collection[int] = (),
    ) -> Iterator[Plan]:
        """Plan the mends that the split calls for. Each plan builds on the texts of those before it.

        `blocked` gives, by source row, why it may have no new order. `keep_rights` spares the right answers, and the
        texts of the `spared` items stay as they are.
        """
        split = self.whole.split
        for mend in () if self.is_met else mends_for(self.analysis):
            plan = mend(split)
            if plan.name == KEYS:
                left = {**blocked(), **plan.left}
                if self.blamed is not None:
                    plan = mend(split.subset(np.flatnonzero(self.blamed)), left=left)  # Evenly among themselves.
                elif left != plan.left:
                    plan = mend(split, left=left)
            elif self.blamed is not None:
                plan = plan.without(split, set(split.rows[~self.blamed].tolist()))
            if keep_rights:
                plan = plan.without(split, {int(split.rows[item]) for item in plan.texts if not split.labels[item]})
            plan = replace(plan, texts={item: text for item, text in plan.texts.items() if item not in spared})
            yield plan
            split = replace(split, texts=[plan.texts.get(item, text) for item, text in enumerate(split.texts)])

    def explanation(self, source: Source | None = None) -> Explanation:
        """Explain the whole split's result, with only those findings and mends that stand in the way.

        With a `source`, the advice also names its columns that look like candidates.
        """
        explanation = with_advice(explain(self.whole), self.whole, source, blocked=not self.is_met)
        if self.blamed is None and not self.is_met:
            return explanation
        findings = [] if self.is_met else findings_of(self.analysis)
        mends = subjects_of(self.plans())
        return explanation.model_copy(update={"findings": findings, "mends": mends})


def target_of(
    declaration: Declaration,
    split: Split,
    base: BaseCommit | None,
    progress: Progress = silent,
    *,
    with_filter: bool = False,
) -> Target:
    """Test a split, and with a `base` have the gate judge the change since."""
    after = analyse(declaration, split, progress, with_filter=with_filter)
    if base is None:
        return Target(after)
    decision, review = judge(base.before, after, [base.policy], base.baseline, progress=progress)
    decision = replace(decision, base_ref=base.ref)
    if review is None or (rows := review.blamed) is None:
        return Target(after, decision)
    batch = Batch(declaration.procedure, method_options(declaration), split, rows, split, ~rows, np.zeros_like(rows))
    blamed, controls = rows[split.groups], batch.borrowed[split.groups]
    count = len(np.unique(split.rows[blamed | controls]))
    return Target(after, replace(decision, blamed_rows=count), blamed, controls, review.features)


def read_base(source: Source, ref: str | None, config: Path | None, progress: Progress = silent) -> BaseCommit | None:
    """Read and test a split at a commit, with today's keys."""
    if ref is None:
        return None
    repository = Repository.around((source.root / source.shards[0].path).resolve().parent)
    if repository is None:
        raise FloorGateError(f"--base needs git, and {source.shards[0].path} is in no repository. Leave it out.")
    if (commit := repository.commit(ref)) is None:
        raise FloorGateError(f"--base {quote(ref)} is not a commit in this clone. Check the name, or fetch it.")
    snapshot, declaration, reader = Snapshot.of_commit(repository, commit), source.declaration, SplitReader()
    patterns = {}
    for key in FILE_KEYS:
        from_root = (relative(source.root.resolve() / path, repository.root) for path in getattr(declaration, key))
        patterns[key] = list(filter(snapshot.match, from_root))
    if not patterns["files"]:
        raise FloorGateError(
            f"{declaration.name} has no file at {quote(ref)}, so none of its rows is older. Leave out --base."
        )
    try:
        earlier = load_source(declaration.model_copy(update=patterns), snapshot, whole=False)
        before = Base(declaration, reader.split(earlier), progress)
        before.test()
    except FloorGateError as error:
        raise FloorGateError(f"At {quote(ref)}: {error} Name another commit, or leave out --base.") from None
    uses_baseline = declaration.accept and declaration.has_change_test
    baseline = _baseline(Project.locate(config), snapshot) if uses_baseline else None
    return BaseCommit(ref, before, RequiredPolicy(declaration, reader.displaced_columns(earlier, source)), baseline)


def _baseline(project: Project, base: Snapshot) -> Baseline | None:
    """Read the baseline from the disk, or else from the base, as `check` does."""
    if (config := project.config()) is None:
        return None
    path = baseline_path(config.path)
    data = read_if_present(project.disk, path)
    return Baseline.parse((read_if_present(base, path) or b"") if data is None else data, path)
