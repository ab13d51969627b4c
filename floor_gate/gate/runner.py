"""Testing one split and deciding on it. A split whose evidence is cached needs no numerical library."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from floor_gate.core.errors import FloorGateError
from floor_gate.core.progress import Progress, silent
from floor_gate.core.records import Record
from floor_gate.core.text import quote
from floor_gate.data.sources.source import Source
from floor_gate.explain.model import Explanation
from floor_gate.gate.baseline import Baseline
from floor_gate.gate.cache import Cache, fingerprint, recall
from floor_gate.gate.decision import Change, Decision
from floor_gate.gate.history import with_declaration, with_method_of
from floor_gate.gate.plan import CheckTask
from floor_gate.gate.policy import NO_CHANGE, needs_clean_rows, strictest
from floor_gate.gate.reader import SplitReader
from floor_gate.gate.renewal import near_the_line_warning, new_rows_warning, reason_to_renew
from floor_gate.gate.report import Identity, SplitReport
from floor_gate.stats.methods.results import Result

if TYPE_CHECKING:
    from floor_gate.explain.analysis import Analysis
    from floor_gate.gate.judge import Base


@dataclass(frozen=True, kw_only=True)
class CheckOptions:
    """How a check is run."""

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
    # Adds remedies to a blocked split's explanation. The caller gives it, since the gate knows nothing of them.
    advise: Callable[[Explanation, Analysis, Source], Explanation] | None = None


class _Evidence(Record):
    """What testing one split found, as it is cached. It has no decision, which depends on policy, date and override."""

    explanation: Explanation
    base: Result | None = None
    change: Change | None = None
    displaced: list[str] = []  # Each column that a new one has displaced, in words.
    base_error: str | None = None  # Why the base's data, though all there, could not be read.


class Runner:
    """Makes the report of one task: gathers the evidence, applies the policy, and adds advice if it is blocked."""

    def __init__(self, task: CheckTask, options: CheckOptions, cache: Cache, reader: SplitReader) -> None:
        self._task, self._options, self._cache, self._reader = task, options, cache, reader

    def report(self) -> SplitReport:
        task, evidence = self._task, self.cached() or self._test()
        declaration, result = task.source.declaration, evidence.explanation.result
        policies = [replace(one, redeclared=[*one.redeclared, *evidence.displaced]) for one in task.policies]
        decision = strictest(policies, result, evidence.base, evidence.change, self._options.override)
        notices = [*task.notices, *([self._base_notice(evidence, decision)] if evidence.base_error else [])]
        config_flag = ["--config", str(self._options.named_config)] if self._options.named_config else []
        identity = Identity.of(task.source, shlex.join([task.on_behalf_of or declaration.name, *config_flag]))
        explanation = self._with_advice(evidence.explanation) if decision.blocked else evidence.explanation
        decision = replace(decision, base_ref=None if evidence.base_error else task.base_ref)
        if decision.faults or task.on_behalf_of:
            return SplitReport(identity, explanation, decision, notices)
        decision = replace(decision, reason_to_renew=reason_to_renew(declaration, result, evidence.change))
        warnings = near_the_line_warning(declaration, result, identity.arguments)
        warnings += new_rows_warning(declaration, evidence.change, identity.arguments)
        return SplitReport(identity, explanation, decision, notices).with_remarks(warnings)

    def cached(self) -> _Evidence | None:
        """Return the evidence of an earlier check or, if there is nothing to compare, that of `init` or `accept`."""
        task = self._task
        if self._options.out:  # The report page needs details that are not kept.
            return None
        if (evidence := self._cache.get(_Evidence, self._key)) or task.other_parts or task.is_changed:
            return evidence
        explanation = recall(self._cache, task.source, self._baseline())
        if explanation is None or (needs_filter(task, self._options) and not explanation.result.passes):
            return None
        change = NO_CHANGE if task.base and task.source.declaration.has_change_test else None
        return _Evidence(explanation=explanation, base=explanation.result if task.base else None, change=change)

    @cached_property
    def _key(self) -> object:
        task, options = self._task, self._options
        sources = [fingerprint(source) for source in (task.source, task.base, *task.other_parts) if source]
        flags = task.takes_the_rest, needs_filter(task, options), options.shows_base, needs_clean_rows(task.policies)
        return sources, task.baseline and task.baseline.sha256, flags

    @cached_property
    def _analysis(self) -> Analysis:
        from floor_gate.explain.analysis import analyse

        source, with_filter = self._task.source, needs_filter(self._task, self._options)
        return analyse(source.declaration, self._reader.split(source), self._options.progress, with_filter=with_filter)

    def _test(self) -> _Evidence:
        """Test the split and its change, and cache what was found."""
        from floor_gate.explain.explain import explain
        from floor_gate.gate.judge import compare, compare_with_unreadable

        task, source, progress = self._task, self._task.source, self._options.progress
        baseline, after, clean = self._baseline(), self._analysis, needs_clean_rows(task.policies)
        # The result is cached as the next commit's base, unless the filter altered it: a base is tested without that.
        if after.outcome.result.passes or not needs_filter(task, self._options):
            self._cache.put(after.outcome.result, fingerprint(source))
        base, displaced, base_error = None, [], None
        if task.base:
            try:
                readable = self._readable(task.base)
                base = self._base(readable)
                displaced = self._reader.displaced_columns(readable, source) if base else []
            except FloorGateError as error:  # A change must be able to mend a file that could not be read.
                base_error = str(error)
        if task.base and base_error:
            found = compare_with_unreadable(task.base, source, after, baseline, progress, must_be_clean=clean)
        else:
            found = compare(base, after, baseline, progress, must_be_clean=clean)
        earlier = base.split if base and base.split is not after.split else None
        if base and base.result and earlier and not task.other_parts:
            self._cache.put(base.result, fingerprint(readable))
        evidence = _Evidence(
            explanation=explain(after, earlier, detailed=self._options.out is not None),
            base=found.base,
            change=found.change,
            displaced=displaced,
            base_error=base_error,
        )
        if (baseline or not task.baseline) and not self._options.out:
            self._cache.put(evidence, self._key)
        return evidence

    def _baseline(self) -> Baseline | None:
        file = self._task.baseline
        try:
            return Baseline.parse(file.data, file.path) if file else None
        except FloorGateError:
            if self._options.override:  # That gets past a damaged baseline, as it does any other block.
                return None
            raise

    def _readable(self, base: Source) -> Source:
        """Return the base's files under the change's name and method, and with its reading if only that works."""
        now = self._task.source.declaration
        keys = {"name": now.name, "private": now.private}
        own = replace(base, declaration=with_method_of(base.declaration, now).model_copy(update=keys))
        if self._reader.split_if_readable(own) or not self._reader.split_if_readable(with_declaration(base, now)):
            return own
        return with_declaration(base, now)

    def _base(self, source: Source) -> Base | None:
        """Return the base's rows, without any that went to another split.

        They are not tested if the split passes and the output does not show the base, which saves a commit time.
        """
        from floor_gate.gate.difference import share_of
        from floor_gate.gate.judge import Base

        task, after = self._task, self._analysis
        if fingerprint(source) == fingerprint(task.source):
            return Base(after.declaration, after.split, result=after.outcome.result)
        whole = self._reader.split(source)
        others = [part for other in task.other_parts if (part := self._reader.split_if_readable(other))]
        split = share_of(whole, after.split, others, takes_the_rest=task.takes_the_rest) if others else whole
        if split is None:
            return None
        cached = None if others else self._cache.get(Result, fingerprint(source))
        base = Base(after.declaration, split, self._options.progress, cached)
        if self._options.shows_base or not after.outcome.result.passes:
            base.test()
        return base

    def _base_notice(self, evidence: _Evidence, decision: Decision) -> str:
        """Say how a base that cannot be read was dealt with. Caps alone may not let an untested change through."""
        start = "Its data at the base is faulty"
        if evidence.change:
            return f"{start}, so the rows that are not known to be older were tested as new. {evidence.base_error}"
        rests_on_caps = decision.waiver == "accept" and evidence.explanation.result.failing_cells()
        if rests_on_caps and self._task.source.declaration.has_change_test and not self._options.override:
            raise FloorGateError(
                f"The data of {quote(self._task.source.declaration.name)} at the base is faulty, and no baseline "
                f"lists its rows, so new rows cannot be told from the accepted ones. {evidence.base_error} "
                "Mend the file in a change of its own, and let that through with an override."
            )
        return f"{start}, so nothing was compared with it. {evidence.base_error}"

    def _with_advice(self, explanation: Explanation) -> Explanation:
        """Add what only a blocked split needs. It is cached apart, since the same evidence may pass or be blocked."""
        options, source = self._options, self._task.source
        key = "advised", self._key, options.advise is not None
        if not options.out and (advised := self._cache.get(Explanation, key)):
            return advised
        from floor_gate.explain.explain import strata_of

        if options.shows_base and not explanation.by_stratum:  # The hook's brief output has no table of strata.
            by_stratum = strata_of(source.declaration, self._reader.split(source))
            explanation = explanation.model_copy(update={"by_stratum": by_stratum})
        if options.advise:
            explanation = options.advise(explanation, self._analysis, source)
        if not options.out:
            self._cache.put(explanation, key)
        return explanation


def needs_filter(task: CheckTask, options: CheckOptions) -> bool:
    """Say whether to search a failing split for a subset that passes, which a certificate or the advice may need."""
    waived = all(one.policy.accept or one.policy.enforce == "report" for one in task.policies)
    filters = task.source.declaration.procedure.certifies_subset or options.out is not None or not waived
    return filters and not task.on_behalf_of
