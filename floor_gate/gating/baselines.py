"""Which baseline judges a change, and what a reviewer should know of how the change alters it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from floor_gate.base.errors import FloorGateError
from floor_gate.base.text import plural, quote
from floor_gate.changes.baseline import Baseline, baseline_path
from floor_gate.config.document import Config
from floor_gate.data.sources.snapshots import Snapshot
from floor_gate.data.sources.source import DataFile
from floor_gate.gating.case import Case
from floor_gate.gating.scope import Scope


@dataclass(frozen=True)
class StoredBaseline:
    snapshot: Snapshot
    path: str

    @classmethod
    def beside(cls, config: Config | None, snapshot: Snapshot | None) -> StoredBaseline | None:
        if config is None or snapshot is None or not snapshot.has(path := baseline_path(config.path)):
            return None
        return cls(snapshot, path)

    @property
    def identity(self) -> str:
        return self.snapshot.identity(self.path)

    @cached_property
    def file(self) -> DataFile:
        return DataFile(self.path, self.snapshot.read(self.path))

    @cached_property
    def parsed(self) -> Baseline | FloorGateError:
        try:
            return Baseline.parse(self.file.data, self.path)
        except FloorGateError as error:
            return error


@dataclass(frozen=True)
class Baselines:
    """The base's and the change's. Neither is read unless a changed split needs it, or the two differ."""

    before: StoredBaseline | None = None
    now: StoredBaseline | None = None
    proposed: bool = False

    @classmethod
    def of(cls, scope: Scope, config: Config | None, base_config: Config | None) -> Baselines:
        before, now = StoredBaseline.beside(base_config, scope.base), StoredBaseline.beside(config, scope.head)
        return cls(before, now, scope.proposed and scope.base is not None)

    def added_to(self, case: Case) -> Case:
        """The case with the baseline that judges it. A commit on one's own machine may renew that, as its config."""
        split = case.source.declaration
        if not (case.is_changed and split.has_change_test and any(terms.policy.accept for terms in case.terms)):
            return case
        stored = self.before if self.proposed else self.now or self.before
        loses = bool(split.accept and self._differ) and split.name in _sections(self.before).keys() - _sections(
            self.now
        )
        terms = [replace(terms, loses_baseline=loses) for terms in case.terms]
        return replace(case, terms=terms, baseline=stored.file if stored else None)

    def notices(self) -> Iterator[str]:
        if not self._differ:
            return
        if self.now and isinstance(self.now.parsed, FloorGateError):
            yield f"This change leaves a baseline that cannot be read. {self.now.parsed}"
            return
        before, now = _sections(self.before), _sections(self.now)
        for name, lines in before.items():
            if name not in now:
                yield f"This change removes the baseline of {quote(name)}."
            elif gained := set(now[name]) - set(lines):
                yield (
                    f"This change puts {plural(len(gained), 'new or edited row')} in the baseline of {quote(name)}. "
                    "Once it is merged, they count as accepted."
                )
            elif lost := set(lines) - set(now[name]):
                yield f"This change takes {plural(len(lost), 'row')} out of the baseline of {quote(name)}."

    @property
    def _differ(self) -> bool:
        return self.proposed and (self.before and self.before.identity) != (self.now and self.now.identity)


def _sections(stored: StoredBaseline | None) -> dict[str, list[str]]:
    return dict(stored.parsed.sections) if stored and isinstance(stored.parsed, Baseline) else {}
