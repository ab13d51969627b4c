"""From a case to its report. A case that the cache holds needs no numerical library."""

from __future__ import annotations

import shlex
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from floor_gate.core.errors import FloorGateError
from floor_gate.core.progress import Progress, silent
from floor_gate.core.records import Record
from floor_gate.data.sources.source import Source
from floor_gate.explain.model import Explanation
from floor_gate.gate.baseline import Baseline
from floor_gate.gate.cache import Cache, fingerprint
from floor_gate.gate.case import Case, RequiredPolicy
from floor_gate.gate.decision import Change, Decision
from floor_gate.gate.lineage import tested_like
from floor_gate.gate.policy import NO_CHANGE, strictest, wants_clean_rows
from floor_gate.gate.reader import SplitReader
from floor_gate.gate.renewal import near_the_line_warning, new_rows_warning, reason_to_renew
from floor_gate.gate.report import Identity, SplitReport
from floor_gate.stats.methods.results import Result

if TYPE_CHECKING:
    from floor_gate.core.split import Split
    from floor_gate.explain.analysis import Analysis


@dataclass(frozen=True, kw_only=True)
class CheckOptions:
    override: str | None = None
    shard: tuple[int, int] = (1, 1)
    only: Collection[str] = ()  # If any are named, a change is checked for these splits alone.
    out: Path | None = None
    signing_key: Path | None = None
    use_cache: bool = True
    named_config: Path | None = None  # As the user gave it, for the commands that the advice suggests.
    progress: Progress = silent
    shows_base: bool = True  # If not, the base is tested only where the decision may turn on it.
    processes: bool = False  # Whether many small splits may be tested in other processes.


class _Entry(Record):
    """What the cache holds of a case. It has no decision, since the policy, the day or an override may alter that."""

    explanation: Explanation
    base: Result | None = None
    change: Change | None = None
    shadowed: list[str] = []  # Each column that a new one has displaced, in words.
    base_error: str | None = None  # Why the base's data, though all there, gave no result.
    candidate_flags: str = ""


def run_case(case: Case, settings: CheckOptions, cache: Cache, reader: SplitReader) -> SplitReport:
    """Read a case's files and have them judged, unless the cache has the evidence already."""
    if entry := cached(case, settings, cache):
        evidence = entry.explanation.result, entry.base, entry.change
        decision = strictest(_terms(case, entry.shadowed), *evidence, settings.override)
    else:
        entry, decision = _judged(case, settings, cache, reader)
    declaration, result, notices = case.source.declaration, entry.explanation.result, list(case.notices)
    if entry.base_error:
        notices.append(f"Its data at the base is faulty, so nothing was compared with it. {entry.base_error}")
    is_settled = not (decision.faults or case.on_behalf_of)
    renewal = reason_to_renew(declaration, result, entry.change) if is_settled else None
    config_flag = ["--config", str(settings.named_config)] if settings.named_config else []
    identity = Identity.of(case.source, shlex.join([case.on_behalf_of or declaration.name, *config_flag]))
    decision = replace(decision, reason_to_renew=renewal, base_ref=case.base_ref)
    warnings = near_the_line_warning(declaration, result, identity.arguments) if is_settled else []
    warnings += new_rows_warning(declaration, entry.change, identity.arguments) if is_settled else []
    identity = replace(identity, candidate_flags=entry.candidate_flags)
    return SplitReport(identity, entry.explanation, decision, notices).with_remarks(warnings)


def needs_filter(case: Case, settings: CheckOptions) -> bool:
    """Whether a certificate or the advice has a use for the filter."""
    waived = all(terms.policy.accept or terms.policy.enforce == "report" for terms in case.terms)
    filters = case.source.declaration.procedure.certifies_subset or settings.out is not None or not waived
    return filters and not case.on_behalf_of


def cached(case: Case, settings: CheckOptions, cache: Cache) -> _Entry | None:
    """The evidence from an earlier check; or, where there is nothing to compare, from `init` or `accept`."""
    if settings.out:  # The report page needs details that are not kept.
        return None
    if (entry := cache.get(_Entry, _key(case, settings))) or case.other_parts or case.is_changed:
        return entry
    explanation = cache.get(Explanation, fingerprint(case.source))
    if explanation is None or (needs_filter(case, settings) and not explanation.result.passes):
        return None
    change = NO_CHANGE if case.base and case.source.declaration.has_change_test else None
    return _Entry(explanation=explanation, base=explanation.result if case.base else None, change=change)


def _judged(case: Case, settings: CheckOptions, cache: Cache, reader: SplitReader) -> tuple[_Entry, Decision]:
    from floor_gate.explain.analysis import Analysis, analyse
    from floor_gate.explain.explain import explain
    from floor_gate.fixing.advice import candidate_flags
    from floor_gate.gate.judge import judge

    source, progress = case.source, settings.progress
    try:
        baseline = Baseline.parse(case.baseline.data, case.baseline.path) if case.baseline else None
    except FloorGateError:
        if not settings.override:  # That gets past a damaged baseline, as it does any other block.
            raise
        baseline = None
    after = analyse(source.declaration, reader.split(source), progress, with_filter=needs_filter(case, settings))
    cache.put(after.outcome.result, _result_key(source, after.split))
    before, shadowed, base_error = None, [], None
    if case.base:
        # Like is compared with like: the base's files, under the change's name and method.
        keys = {"name": source.declaration.name, "private": source.declaration.private}
        base = replace(
            case.base, declaration=tested_like(case.base.declaration, source.declaration).model_copy(update=keys)
        )
        try:
            before = _at_base(case, base, after, cache, reader, settings)
            shadowed = reader.shadowed(base, source) if before else []
        except FloorGateError as error:  # A change must be able to mend a file that could not be read.
            base_error = str(error)
    decision, _ = judge(before, after, _terms(case, shadowed), baseline, settings.override, progress)
    earlier = None if before is after else before.split if isinstance(before, Analysis) else before
    if earlier and decision.base:
        cache.put(decision.base, _result_key(source, earlier))
    by_stratum = settings.shows_base and decision.blocked  # The hook does not pay for it.
    explanation = explain(after, earlier, detailed=settings.out is not None, by_stratum=by_stratum)
    entry = _Entry(
        explanation=explanation.model_copy(update={"details": None}),
        base=decision.base,
        change=decision.change,
        shadowed=shadowed,
        base_error=base_error,
        candidate_flags=candidate_flags(source, after.split) if decision.blocked else "",
    )
    if baseline or not case.baseline:
        cache.put(entry, _key(case, settings))
    return entry.model_copy(update={"explanation": explanation}), decision


def _at_base(
    case: Case, base: Source, after: Analysis, cache: Cache, reader: SplitReader, settings: CheckOptions
) -> Analysis | Split | None:
    """The base's items, without those that have gone to another split; tested, unless that may be of no use."""
    from floor_gate.explain.analysis import Analysis
    from floor_gate.gate.items import share_of
    from floor_gate.gate.judge import Before
    from floor_gate.stats.methods.outcome import Outcome

    if fingerprint(base) == fingerprint(case.source):
        return after
    whole = reader.split(base)
    others = [part for other in case.other_parts if (part := reader.split_if_readable(other))]
    split = share_of(whole, after.split, others, takes_the_rest=case.takes_the_rest) if others else whole
    if split is None:
        return None
    if result := cache.get(Result, _result_key(case.source, split)):
        return Analysis(after.declaration, split, Outcome(result, [], None))
    if after.outcome.result.passes and not settings.shows_base:
        return split
    return Before.tested(after.declaration, split, settings.progress)


def _terms(case: Case, shadowed: list[str]) -> list[RequiredPolicy]:
    return [replace(terms, redeclared=[*terms.redeclared, *shadowed]) for terms in case.terms]


def _key(case: Case, settings: CheckOptions) -> object:
    sources = [fingerprint(source) for source in (case.source, case.base, *case.other_parts) if source]
    baseline = case.baseline and case.baseline.sha256
    clean = any(wants_clean_rows(terms.policy) for terms in case.terms)
    return sources, case.takes_the_rest, needs_filter(case, settings), baseline, settings.shows_base, clean


def _result_key(source: Source, split: Split) -> object:
    return split.name, source.declaration.decisive_keys(), split.layout.name, split.classes, split.digest
