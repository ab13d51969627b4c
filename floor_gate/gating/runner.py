"""From a case to its report. A case that the cache holds needs no numerical library."""

from __future__ import annotations

import shlex
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from floor_gate.base.errors import FloorGateError
from floor_gate.base.progress import Progress, silent
from floor_gate.base.records import Record
from floor_gate.changes.baseline import Baseline
from floor_gate.config.names import FILE_KEYS
from floor_gate.data.sources.source import Source
from floor_gate.findings.model import Change
from floor_gate.findings.report import Decision, Explanation, Identity, SplitReport
from floor_gate.gating.cache import Cache, fingerprint, recall
from floor_gate.gating.case import Case, Earlier, Terms
from floor_gate.gating.declarations import tested_like
from floor_gate.gating.policy import NO_CHANGE, strictest
from floor_gate.gating.reader import SplitReader
from floor_gate.gating.upkeep import near_the_line_warning, reason_to_renew
from floor_gate.methods.results import Result

if TYPE_CHECKING:
    from floor_gate.findings.analysis import Analysis
    from floor_gate.gating.judge import Before
    from floor_gate.splits.split import Split


class _Entry(Record):
    """What the cache holds of a case. It has no decision, since the policy, the day or an override may alter that."""

    explanation: Explanation
    base: Result | None = None
    new_markers: list[str] = []
    change: Change | None = None
    shadowed: list[str] = []  # Each column that a new one has displaced, in words.
    base_error: str | None = None  # Why the base's data, though all there, gave no result.


@dataclass(frozen=True)
class CaseRunner:
    """Reads a case's files and has them judged, unless the cache has the evidence already."""

    cache: Cache
    override: str | None
    detailed: bool
    config_flag: str  # What a suggested command needs, to find the config.
    base_commit: str | None = None
    progress: Progress = silent
    reader: SplitReader = field(default_factory=SplitReader)

    def report(self, case: Case) -> SplitReport:
        entry = self.cached(case)
        if entry is None:
            entry, decision = self._judged(case)
        else:
            evidence = entry.base, entry.new_markers, entry.change
            terms = _terms(case, entry.shadowed)
            decision = strictest(terms, entry.explanation.result, *evidence, self.override)
        declaration, result, notices = case.source.declaration, entry.explanation.result, list(case.notices)
        if entry.base_error:
            notices.append(f"Its data at the base is faulty, so nothing was compared with it. {entry.base_error}")
        is_settled = not (decision.faults or case.on_behalf_of)
        renewal = reason_to_renew(declaration, result, entry.change) if is_settled else None
        identity = Identity.of(case.source, shlex.quote(case.on_behalf_of or declaration.name) + self.config_flag)
        decision = replace(decision, reason_to_renew=renewal, base_ref=self._base_ref(case))
        warnings = near_the_line_warning(declaration, result, identity.arguments) if is_settled else []
        return SplitReport(identity, entry.explanation, decision, notices).with_remarks(warnings)

    def cached(self, case: Case) -> _Entry | None:
        """From an earlier check; or, where there is nothing to compare, from `init` or `accept`."""
        if self.detailed:
            return None
        if entry := self.cache.get(_Entry, _key(case)):
            return entry
        if case.earlier and (case.earlier.other_parts or case.is_changed):
            return None
        if (explanation := recall(self.cache, case.source, with_filter=case.with_filter)) is None:
            return None
        if case.earlier is None:
            return _Entry(explanation=explanation)
        change = NO_CHANGE if case.source.declaration.has_change_test else None
        return _Entry(explanation=explanation, base=explanation.result, change=change)

    def _judged(self, case: Case) -> tuple[_Entry, Decision]:
        from floor_gate.findings.analysis import analyse
        from floor_gate.findings.explain import explain
        from floor_gate.gating.judge import judge

        source, baseline = case.source, self._baseline(case)
        after = analyse(source.declaration, self.reader.split(source), self.progress, with_filter=case.with_filter)
        self.cache.put(after.outcome.result, _result_key(source, after.split))
        before, shadowed, base_error = None, [], None
        if case.earlier:
            base = _tested_alike(case.earlier.source, source)
            try:
                before = self._before(replace(case.earlier, source=base), source, after)
                shadowed = self.reader.shadowed(base, source) if before else []
            except FloorGateError as error:  # A change must be able to mend a file that could not be read.
                base_error = str(error)
        decision, _ = judge(before, after, _terms(case, shadowed), baseline, self.override, self.progress)
        changed_from = before.split if before and before.split is not after.split else None
        explanation = explain(after, changed_from, detailed=self.detailed)
        entry = _Entry(
            explanation=explanation.model_copy(update={"details": None}),
            base=decision.base,
            new_markers=decision.new_markers,
            change=decision.change,
            shadowed=shadowed,
            base_error=base_error,
        )
        if baseline or not case.baseline:
            self.cache.put(entry, _key(case))
        return entry.model_copy(update={"explanation": explanation}), decision

    def _before(self, earlier: Earlier, source: Source, after: Analysis) -> Before | None:
        """The base's items, without those that have gone to another split."""
        from floor_gate.gating.items import share_of
        from floor_gate.gating.judge import Before

        if fingerprint(earlier.source) == fingerprint(source):
            return Before(after.split, after.outcome.result, after.outcome.sample)
        whole = self.reader.split(earlier.source)
        others = [part for other in earlier.other_parts if (part := self.reader.split_if_readable(other))]
        split = share_of(whole, after.split, others, takes_the_rest=earlier.takes_the_rest) if others else whole
        if split is None:
            return None
        if result := self.cache.get(Result, _result_key(source, split)):
            return Before(split, result)
        before = Before.tested(source.declaration, split, self.progress)
        self.cache.put(before.result, _result_key(source, split))
        return before

    def _baseline(self, case: Case) -> Baseline | None:
        """An override gets past one that is damaged, as it does any other block."""
        try:
            return Baseline.parse(case.baseline.data, case.baseline.path) if case.baseline else None
        except FloorGateError:
            if self.override:
                return None
            raise

    def _base_ref(self, case: Case) -> str | None:
        """The commit for a remedy's `--base`, if today's paths and keys can read the whole split there."""
        if self.base_commit is None or case.earlier is None or case.earlier.other_parts or case.on_behalf_of:
            return None
        now, before = case.source.declaration, case.earlier.source.declaration
        is_alike = all(getattr(now, key) == getattr(before, key) for key in FILE_KEYS)
        return self.base_commit[:12] if is_alike and now.decisive_keys() == before.decisive_keys() else None


def _tested_alike(base: Source, source: Source) -> Source:
    """The base's files under the change's name and method, so that like is compared with like."""
    now = source.declaration
    declaration = tested_like(base.declaration, now).model_copy(update={"name": now.name, "private": now.private})
    return replace(base, declaration=declaration)


def _terms(case: Case, shadowed: list[str]) -> list[Terms]:
    return [replace(terms, redeclared=[*terms.redeclared, *shadowed]) for terms in case.terms]


def _key(case: Case) -> object:
    earlier = case.earlier
    sources = [case.source, earlier.source, *earlier.other_parts] if earlier else [case.source]
    baseline = case.baseline and case.baseline.sha256
    return list(map(fingerprint, sources)), earlier and earlier.takes_the_rest, case.with_filter, baseline


def _result_key(source: Source, split: Split) -> object:
    return split.name, source.declaration.decisive_keys(), split.layout.name, split.classes, split.digest
