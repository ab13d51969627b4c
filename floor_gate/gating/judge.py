"""From a case to a report. A case that the cache holds needs no numerical library."""

from __future__ import annotations

import shlex
from dataclasses import dataclass

from floor_gate.base.progress import Progress
from floor_gate.findings.report import Decision, Identity, Judgement, Skipped, SplitReport
from floor_gate.gating.cache import Assessment, Cache, fingerprint
from floor_gate.gating.case import Case, Untestable
from floor_gate.gating.policy import decide, enforced, today
from floor_gate.gating.reader import SplitReader

_WAY_THROUGH = "Merge the change to the config on its own, or have a reviewer override the gate for this change."


@dataclass(frozen=True)
class Judge:
    reader: SplitReader
    cache: Cache
    progress: Progress
    override: str | None
    detailed: bool
    config_flag: str  # What a suggested command needs, to find the config.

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
                [*terms.redeclared, *found.shadowed],
            )
            for terms in case.terms
        ]
        notices = list(case.notices)
        if found.base_error:
            notices.append(f"Its data at the base is faulty, so nothing was compared with it. {found.base_error}")
        name = case.on_behalf_of or case.source.declaration.name
        identity = Identity.of(case.source, shlex.quote(name) + self.config_flag)
        judgement = Judgement(max(decisions, key=_severity), found.base, found.new_markers)
        return SplitReport(identity, found.examination, judgement, notices)

    def refusal(self, untestable: Untestable) -> SplitReport:
        terms = untestable.terms
        decision = enforced(terms.policy, ["redeclared"], [*terms.redeclared, _WAY_THROUGH], self.override)
        why = Skipped("the base's declaration cannot read the changed data")
        return SplitReport(Identity(untestable.name), why, Judgement(decision))

    def _assessment(self, case: Case, with_filter: bool) -> Assessment:
        earlier = case.earlier
        sources = [case.source, earlier.source, *earlier.other_parts] if earlier else [case.source]
        key = (list(map(fingerprint, sources)), earlier and earlier.takes_the_rest, with_filter)
        if not self.detailed and (cached := self.cache.get(Assessment, key)):
            return cached
        from floor_gate.gating.assess import Assessor

        found = Assessor(self.reader, self.cache, self.progress, self.detailed).assess(case, with_filter=with_filter)
        brief = found.examination.model_copy(update={"details": None})
        self.cache.put(found.model_copy(update={"examination": brief}), key)
        return found


def _severity(decision: Decision) -> tuple[bool, bool, bool]:
    return decision.blocked, bool(decision.faults), bool(decision.waiver)
