"""The config and the baseline on each side of a change, and what a reviewer should know of how they differ."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache

from floor_gate.config.document import Config
from floor_gate.core.errors import FloorGateError
from floor_gate.core.text import plural, quote
from floor_gate.data.sources.git import NotFetchedError
from floor_gate.data.sources.patterns import looks_like_data
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.snapshots import Snapshot
from floor_gate.data.sources.source import DataFile
from floor_gate.gate.baseline import Baseline, baseline_path
from floor_gate.gate.history import SplitHistory
from floor_gate.gate.scope import Scope


def read_base_config(
    project: Project, scope: Scope, config: Config | None, override: str | None
) -> tuple[Config | None, list[str]]:
    """Return the base's config, or None and a notice if it cannot be read and the change may mend it."""
    base = scope.base
    if base is None:
        return None, []
    if config and base.has(config.path) and base.identity(config.path) == scope.head.identity(config.path):
        return config, []
    try:
        return project.config(base) or _before_its_move(project, scope.head, base, config), []
    except NotFetchedError:
        raise
    except FloorGateError as error:
        if scope.proposed and not override and _touches_data(scope, base, config):
            raise FloorGateError(
                f"The base's config cannot be read, so changed data cannot be judged by it. {error} "
                "Merge a change that only mends the config first, or pass --override."
            ) from None
        return None, [f"The base's config cannot be read, so the new one is used. {error}"]


def config_notices(history: SplitHistory) -> Iterator[str]:
    config, base_config = history.config, history.base_config
    own = config.notices if config else ()
    yield from own
    for notice in base_config.notices if base_config else ():
        if notice not in own:
            yield f"At the base, {notice} This change has seen to that."
    carried_on = {old.name for split in history.now if (old := history.predecessor(split))}
    for old in history.before:
        if old.name not in carried_on:
            yield f"This change removes the split {quote(old.name)} from the config."
    if config and base_config and config.trusted_keys != base_config.trusted_keys:
        yield "This change alters `trusted_keys`."
    if config and not history.now:
        yield f"{config.path} declares no split, so no data is gated. Run `floor-gate scan` to see what could be."


def baseline_in_force(history: SplitHistory, *, is_new: bool = False) -> DataFile | None:
    """Return the baseline that applies: the base's for a pull request, but a commit's or a new split's own."""
    before, now = _baselines(history)
    return before if history.proposed and not is_new else now or before


def loses_baseline(history: SplitHistory, name: str) -> bool:
    before, now = map(_sections, _altered_baselines(history))
    return name in before and name not in now


def baseline_notices(history: SplitHistory) -> Iterator[str]:
    if file := _altered_baselines(history)[1]:
        try:
            Baseline.parse(file.data, file.path)
        except FloorGateError as error:
            yield f"This change leaves a baseline that cannot be read. {error}"
            return
    before, now = map(_sections, _altered_baselines(history))
    for name, lines in before.items():
        if name not in now:
            yield f"This change removes the baseline of {quote(name)}."
        elif gained := set(now[name]) - set(lines):
            yield (
                f"This change puts {plural(len(gained), 'row')} in the baseline of {quote(name)}: new, edited, or "
                "read with other columns. Once it is merged, they count as accepted."
            )
        elif lost := set(lines) - set(now[name]):
            yield f"This change takes {plural(len(lost), 'row')} out of the baseline of {quote(name)}."


def _baseline_paths(history: SplitHistory) -> Iterator[tuple[Snapshot, str | None]]:
    for side, config in ((history.base, history.base_config), (history.head, history.config)):
        yield side, baseline_path(config.path) if config and side.has(baseline_path(config.path)) else None


def _altered_baselines(history: SplitHistory) -> list[DataFile | None]:
    """Return the base's baseline and the change's if a proposed change alters it, and else neither."""
    differs = history.proposed and len({path and side.identity(path) for side, path in _baseline_paths(history)}) > 1
    return _baselines(history) if differs else [None, None]


@lru_cache(maxsize=1)
def _baselines(history: SplitHistory) -> list[DataFile | None]:
    """Read the base's baseline and the change's."""
    return [DataFile(path, side.read(path)) if path else None for side, path in _baseline_paths(history)]


def _sections(file: DataFile | None) -> Mapping[str, list[str]]:
    try:
        return Baseline.parse(file.data, file.path).sections if file else {}
    except FloorGateError:  # The damage is reported elsewhere.
        return {}


def _before_its_move(project: Project, head: Snapshot, base: Snapshot, config: Config | None) -> Config | None:
    if config is None:
        return None
    renames = head.repository.renames(*base.diff_arguments, *head.diff_arguments)
    path = next((old for old, new in renames.items() if new == config.path), None)
    return replace(project, config_path=path).config(base) if path else None


def _touches_data(scope: Scope, base: Snapshot, config: Config | None) -> bool:
    patterns = [pattern for split in (config.splits if config else []) for pattern in split.patterns]
    return any(map(looks_like_data, scope.changed_paths())) or scope.head.contents(patterns) != base.contents(patterns)
