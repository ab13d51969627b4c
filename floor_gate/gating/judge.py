"""From a case to a report. A case that the cache holds needs no numerical library."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field

from floor_gate.base.errors import FloorGateError
from floor_gate.base.progress import Progress
from floor_gate.changes.baseline import Baseline
from floor_gate.config.names import FILE_KEYS
from floor_gate.findings.report import Decision, Identity, Judgement, Skipped, SplitReport
from floor_gate.gating.ahead import Errand, Prepared
from floor_gate.gating.baselines import Baselines, StoredBaseline
from floor_gate.gating.cache import Assessment, Cache, fingerprint
from floor_gate.gating.case import Case, Untestable
from floor_gate.gating.policy import decide, enforced, has_change_test, today
from floor_gate.gating.priming import recall
from floor_gate.gating.reader import SplitReader
from floor_gate.gating.upkeep import reason_to_renew

_WAY_THROUGH = "Merge the change to the config on its own, or have a reviewer override the gate for this change."


@dataclass(frozen=True)
class Judge:
    reader: SplitReader
    cache: Cache
    progress: Progress
    override: str | None
    detailed: bool
    config_flag: str  # What a suggested command needs, to find the config.
    baselines: Baselines = field(default_factory=Baselines)
    prepared: Sequence[Prepared] = ()  # What other processes have worked out.
    base_commit: str | None = None

    def report(self, case: Case, *, with_filter: bool) -> SplitReport:
        found = self._assessment(case, with_filter)
        decisions = [
            decide(
                terms.policy,
                found.examination.result,
                found.base,
                found.new_markers,
                self.override,
                today(),
                [*terms.redeclared, *found.shadowed, *self._lost_baseline(case, found)],
                found.change,
            )
            for terms in case.terms
        ]
        notices = list(case.notices)
        if found.base_error:
            notices.append(f"Its data at the base is faulty, so nothing was compared with it. {found.base_error}")
        name = case.on_behalf_of or case.source.declaration.name
        identity = Identity.of(case.source, shlex.quote(name) + self.config_flag)
        decision, result = max(decisions, key=_severity), found.examination.result
        is_settled = not (decision.faults or case.on_behalf_of)
        renewal = reason_to_renew(case.source.declaration, result, found.change) if is_settled else None
        judgement = Judgement(decision, found.base, found.new_markers, found.change, renewal, self._base_ref(case))
        return SplitReport(identity, found.examination, judgement, notices)

    def refusal(self, untestable: Untestable) -> SplitReport:
        terms = untestable.terms
        decision = enforced(terms.policy, ["redeclared"], [*terms.redeclared, _WAY_THROUGH], self.override)
        why = Skipped("the base's declaration cannot read the changed data")
        return SplitReport(Identity(untestable.name), why, Judgement(decision))

    def task_for(self, case: Case, *, with_filter: bool) -> Errand | None:
        """None if its assessment is known already."""
        if self._known(case, with_filter):
            return None
        baseline = self._read(self._baseline_for(case))
        return Errand(self._key(case, with_filter), case, with_filter, self.detailed, self.cache, baseline)

    def _base_ref(self, case: Case) -> str | None:
        """A remedy reads the base with today's paths and keys, and knows nothing of a split that was divided."""
        if self.base_commit is None or case.earlier is None or case.earlier.other_parts or case.on_behalf_of:
            return None
        now, before = case.source.declaration, case.earlier.source.declaration
        is_alike = all(getattr(now, key) == getattr(before, key) for key in FILE_KEYS)
        return self.base_commit[:12] if is_alike and now.decisive_keys() == before.decisive_keys() else None

    def _key(self, case: Case, with_filter: bool) -> object:
        earlier, stored = case.earlier, self._baseline_for(case)
        sources = [case.source, earlier.source, *earlier.other_parts] if earlier else [case.source]
        return (
            list(map(fingerprint, sources)),
            earlier and earlier.takes_the_rest,
            with_filter,
            stored and stored.identity,
        )

    def _known(self, case: Case, with_filter: bool) -> Assessment | None:
        if self.detailed:
            return None
        return self.cache.get(Assessment, self._key(case, with_filter)) or self._primed(case, with_filter)

    def _assessment(self, case: Case, with_filter: bool) -> Assessment:
        if known := self._known(case, with_filter):
            return known
        key, stored = self._key(case, with_filter), self._baseline_for(case)
        if prepared := next((entry for entry in self.prepared if entry.key == key), None):
            self.reader.take_over(prepared.reader)
            found = prepared.assessment
        else:
            from floor_gate.gating.assess import Assessor

            assessor = Assessor(self.reader, self.cache, self.progress, self.detailed, self._read(stored))
            found = assessor.assess(case, with_filter=with_filter)
        brief = found.examination.model_copy(update={"details": None})
        if stored is None or isinstance(stored.parsed, Baseline):
            self.cache.put(found.model_copy(update={"examination": brief}), key)
        return found

    def _primed(self, case: Case, with_filter: bool) -> Assessment | None:
        """What `init` or `accept` found serves where there is nothing to compare."""
        source, earlier = case.source, case.earlier
        if earlier and (earlier.other_parts or fingerprint(earlier.source) != fingerprint(source)):
            return None
        if (examination := recall(self.cache, source, with_filter=with_filter)) is None:
            return None
        if earlier:
            return Assessment.of_unchanged(examination, source.declaration)
        return Assessment(examination=examination)

    def _baseline_for(self, case: Case) -> StoredBaseline | None:
        source, earlier = case.source, case.earlier
        is_changed = earlier is not None and fingerprint(earlier.source) != fingerprint(source)
        is_accepted = any(terms.policy.accept for terms in case.terms)
        return self.baselines.in_force if is_changed and is_accepted and has_change_test(source.declaration) else None

    def _read(self, stored: StoredBaseline | None) -> Baseline | None:
        """An override gets past one that is damaged, as it does any other block."""
        if stored is None:
            return None
        if not isinstance(stored.parsed, FloorGateError):
            return stored.parsed
        if self.override:
            return None
        raise stored.parsed

    def _lost_baseline(self, case: Case, found: Assessment) -> list[str]:
        """Or one change could bring in the first rows of a cue, and clear the way for the rest."""
        declaration = case.source.declaration
        if not (declaration.accept and found.change and found.change.added and self.baselines.loses(declaration.name)):
            return []
        return ["This change alters the split's rows and removes its baseline. Restore the baseline from the base."]


def _severity(decision: Decision) -> tuple[bool, bool, bool]:
    return decision.blocked, bool(decision.faults), bool(decision.waiver)
