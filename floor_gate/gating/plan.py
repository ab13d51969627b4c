"""Which splits to test, and by whose declaration."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from floor_gate.base.text import listing, quote
from floor_gate.config.declaration import Declaration
from floor_gate.config.document import Config
from floor_gate.config.names import FILE_KEYS
from floor_gate.data.sources.snapshots import Snapshot
from floor_gate.data.sources.stores import Store
from floor_gate.gating.scope import Scope


@dataclass(frozen=True)
class Job:
    declaration: Declaration
    store: Store
    base: Declaration | None = None  # How to read the same split at the base.
    successor: Declaration | None = None  # Where to look for column names that no longer fit.
    notices: list[str] = field(default_factory=list)
    shown_only_if_blocked: bool = False
    config_name: str | None = None  # What the new config calls the split, if not its name here.


@dataclass
class Plan:
    jobs: list[Job] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def patterns_of(split: Declaration) -> list[str]:
    return split.files + split.side_patterns


def store_for(split: Declaration, snapshot: Snapshot) -> Snapshot:
    return snapshot.with_ignored(patterns_of(split)) if split.private else snapshot


def contents(split: Declaration, head: Snapshot) -> dict[str, str]:
    return store_for(split, head).contents(patterns_of(split))


def make_plan(scope: Scope, config: Config | None, base_config: Config | None) -> Plan:
    plan = Plan()
    now, before = (config.splits if config else []), (base_config.splits if base_config else [])
    planner = _Planner(scope, now, before)
    for split in now:
        plan.jobs += planner.jobs_for(split)
    for old in before:
        if old.name not in planner.succeeded:
            guarded = planner.guarded_job(old, None)
            plan.jobs += [guarded] if guarded else []
            plan.notices.append(f"This change removes the split {quote(old.name)} from the config.")
    if config and base_config and config.trusted_keys != base_config.trusted_keys:
        plan.notices.append("This change alters `trusted_keys`.")
    return plan


class _Planner:
    def __init__(self, scope: Scope, now: list[Declaration], before: list[Declaration]) -> None:
        self._scope = scope
        self._renames: dict[str, str] | None = None
        by_name = {old.name: old for old in before}
        self._predecessors = {split.name: by_name.pop(split.name) for split in now if split.name in by_name}
        for old in by_name.values():
            files = self._present_files(old)
            heirs = (s for s in now if s.name not in self._predecessors and files & contents(s, scope.head).keys())
            if heir := next(heirs, None):
                self._predecessors[heir.name] = old
        self.succeeded = {old.name for old in self._predecessors.values()}

    def jobs_for(self, split: Declaration) -> list[Job]:
        scope, old = self._scope, self._predecessors.get(split.name)
        own = Job(split, store_for(split, scope.head), base=old or split)
        if old is None or scope.base is None:
            new = f"The split {quote(split.name)} is new to the config, and is judged by its own declaration."
            return [replace(own, notices=[new] if scope.proposed and scope.base else [])]
        if old == split:
            files = contents(split, scope.head)
            unchanged = files == scope.base.contents(patterns_of(old)) and not (split.private and not files)
            return [] if unchanged and not scope.everything else [own]
        keys = listing(f"`{key}`" for key in Declaration.model_fields if getattr(old, key) != getattr(split, key))
        altered = f"This change alters the declaration of {quote(old.name)}: {keys}."
        # Rows that were private at the base stay so until the change is merged.
        hidden = split.model_copy(update={"private": split.private or (old.private and scope.proposed)})
        guarded = [job for job in (self.guarded_job(old, split), self._added_files_job(old, split)) if job]
        if not guarded:
            return [replace(own, declaration=hidden, notices=[f"{altered} It is judged by the new declaration."])]
        second = hidden.model_copy(update={"name": f"{split.name} (as newly declared)"})
        return [
            *(replace(job, notices=[altered, *job.notices], config_name=split.name) for job in guarded),
            replace(own, declaration=second, shown_only_if_blocked=True, config_name=split.name),
        ]

    def guarded_job(self, old: Declaration, new: Declaration | None) -> Job | None:
        """The base's declaration, if the data that it names has changed."""
        scope = self._scope
        if not scope.proposed or scope.base is None:
            return None
        if contents(old, scope.head) == scope.base.contents(patterns_of(old)):
            return None
        judged = old if self._fits(old) else self._with_files_of(old, new)
        return self._base_job(judged, old, new) if judged else None

    def _added_files_job(self, old: Declaration, new: Declaration) -> Job | None:
        """Pointing a split at other data is a change of its data too."""
        scope = self._scope
        if not scope.proposed or scope.base is None or not self._fits(old):
            return None
        files, judged_already = contents(new, scope.head), contents(old, scope.head)
        if files.keys() == judged_already.keys():
            return None
        judged = old.model_copy(update={key: getattr(new, key) for key in FILE_KEYS})
        if judged_already != scope.base.contents(patterns_of(old)):
            judged = judged.model_copy(update={"name": f"{old.name} (new files)"})
        return self._base_job(judged, old, new)

    def _base_job(self, judged: Declaration, old: Declaration, new: Declaration | None) -> Job:
        judged = judged.model_copy(update={"private": old.private or bool(new and new.private)})
        notice = (
            "Its data changed too, so it is judged as the base declares it. Merge a config change on its own first."
        )
        return Job(judged, store_for(judged, self._scope.head), old, new, [notice])

    def _fits(self, old: Declaration) -> bool:
        store = store_for(old, self._scope.head)
        return all(store.match(pattern) for pattern in patterns_of(old))

    def _with_files_of(self, old: Declaration, new: Declaration | None) -> Declaration | None:
        """File names that no longer fit come from the change. None if the data is gone."""
        if new:
            return old.model_copy(update={key: getattr(new, key) for key in FILE_KEYS})
        moved = {key: sorted(self._present(getattr(old, key))) for key in FILE_KEYS}
        return old.model_copy(update=moved) if moved["files"] else None

    def _present_files(self, old: Declaration) -> set[str]:
        return self._present(patterns_of(old))

    def _present(self, patterns: list[str]) -> set[str]:
        """Where the files that these patterns named at the base are now."""
        head, base = self._scope.head, self._scope.base
        present = {path for pattern in patterns for path in head.match(pattern)}
        gone = {path for pattern in patterns for path in base.match(pattern)} - present if base else set()
        if gone and base and self._renames is None:
            self._renames = head.repository.renames(*base.diff_arguments, *head.diff_arguments)
        return present | {new for path, new in (self._renames or {}).items() if path in gone}
