"""Testing one changed split against its base. This is the part of the gate that needs NumPy."""

from __future__ import annotations

from dataclasses import dataclass, replace

from floor_gate.base.errors import FloorGateError
from floor_gate.base.progress import Progress, prefixed
from floor_gate.changes.baseline import Baseline
from floor_gate.changes.review import review_change
from floor_gate.findings.change import Change
from floor_gate.findings.explain import Analysis
from floor_gate.findings.growth import new_markers
from floor_gate.findings.pipeline import analyse, examine
from floor_gate.gating.cache import Assessment, Cache, fingerprint
from floor_gate.gating.case import Case, Earlier
from floor_gate.gating.declarations import tested_like
from floor_gate.gating.items import share_of
from floor_gate.gating.policy import has_change_test
from floor_gate.gating.reader import SplitReader
from floor_gate.gating.shadowing import shadowed_columns
from floor_gate.methods.results import Result
from floor_gate.probes.probed import Probed, build_probes
from floor_gate.splits.sample import arrange
from floor_gate.splits.split import Split


@dataclass(frozen=True)
class Assessor:
    reader: SplitReader
    cache: Cache
    progress: Progress
    detailed: bool
    baseline: Baseline | None = None

    def assess(self, case: Case, *, with_filter: bool) -> Assessment:
        source, declaration = case.source, case.source.declaration
        analysis = analyse(declaration, self.reader.split(source), self.progress, with_filter=with_filter)
        self.cache.put(analysis.outcome.result, _result_key(analysis, analysis.split))
        if case.earlier is None:
            return Assessment(examination=examine(analysis, detailed=self.detailed))
        # Like is compared with like, even if the change has another method.
        as_now = tested_like(case.earlier.source.declaration, declaration)
        names = {"name": declaration.name, "private": declaration.private}
        base = replace(case.earlier.source, declaration=as_now.model_copy(update=names))
        if fingerprint(base) == fingerprint(source):
            return Assessment.of_unchanged(examine(analysis, detailed=self.detailed), declaration)
        try:
            before = self._share(replace(case.earlier, source=base), analysis.split)
            tested = self._tested(analysis, before) if before else None
        except FloorGateError as error:  # A change must be able to mend a file that could not be read.
            return Assessment(examination=examine(analysis, detailed=self.detailed), base_error=str(error))
        if before is None or tested is None:
            return Assessment(examination=examine(analysis, detailed=self.detailed))
        shadowed = shadowed_columns(self.reader.parsed(base).spellings, self.reader.parsed(source).spellings)
        return self._compared(analysis, before, *tested).model_copy(update={"shadowed": list(shadowed)})

    def _compared(self, analysis: Analysis, before: Split, earlier: Result, sample: Probed | None) -> Assessment:
        """All that is said of a change comes from here: `analysis.split` is the split now, `before` at the base."""
        declaration, features = analysis.declaration, []
        examination = examine(analysis, before, detailed=self.detailed)
        if has_change_test(declaration):
            return Assessment(examination=examination, base=earlier, change=self._change(analysis, before, earlier))
        if any(cell.critical_g for cell in analysis.outcome.result.failing_cells()):
            sample = sample or build_probes(arrange(before), declaration.procedure.probes, declaration.words)
            features = new_markers(analysis, sample, earlier)
        return Assessment(examination=examination, base=earlier, new_markers=features)

    def _change(self, analysis: Analysis, before: Split, earlier: Result) -> Change | None:
        if before.layout.has_options != analysis.split.layout.has_options:
            return None  # Every row is then new, and the test of the whole split is the test of the change.
        self.progress(f"{analysis.declaration.name}: testing the change")
        failing = {cell.probe for cell in earlier.failing_cells()}
        return review_change(analysis.declaration, before, analysis.split, failing, self.baseline)

    def _share(self, earlier: Earlier, split: Split) -> Split | None:
        """The base's items, without those that have gone to another split."""
        whole = self.reader.split(earlier.source)
        others = [part for source in earlier.other_parts if (part := self.reader.split_if_readable(source))]
        return share_of(whole, split, others, takes_the_rest=earlier.takes_the_rest) if others else whole

    def _tested(self, analysis: Analysis, before: Split) -> tuple[Result, Probed | None]:
        """The base's result, and its probes if they had to be built."""
        key = _result_key(analysis, before)
        if result := self.cache.get(Result, key):
            return result, None
        outcome = analyse(
            analysis.declaration, before, prefixed(self.progress, "at the base, "), with_filter=False
        ).outcome
        self.cache.put(outcome.result, key)
        return outcome.result, outcome.sample


def _result_key(analysis: Analysis, split: Split) -> object:
    return split.name, analysis.declaration.decisive_keys(), split.layout.name, split.classes, split.digest
