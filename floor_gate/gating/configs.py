"""The base's config, and what a reviewer should know of how the change alters it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from floor_gate.base.errors import FloorGateError
from floor_gate.base.text import quote
from floor_gate.config.document import Config
from floor_gate.data.sources.git import NotFetchedError
from floor_gate.data.sources.patterns import looks_like_data
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.snapshots import Snapshot
from floor_gate.gating.lineage import Lineage
from floor_gate.gating.scope import Scope


@dataclass(frozen=True)
class BaseConfig:
    config: Config | None
    notices: list[str] = field(default_factory=list)


def read_base_config(project: Project, scope: Scope, config: Config | None, override: str | None) -> BaseConfig:
    base = scope.base
    if base is None:
        return BaseConfig(None)
    if config and base.has(config.path) and base.identity(config.path) == scope.head.identity(config.path):
        return BaseConfig(config)
    try:
        return BaseConfig(project.config(base) or _before_its_move(project, scope.head, base, config))
    except NotFetchedError:
        raise
    except FloorGateError as error:
        if scope.proposed and not override and _touches_data(scope, base, config):
            raise FloorGateError(
                f"The base's config cannot be read, so changed data cannot be judged by it. {error} "
                "Merge a change that only mends the config first, or pass --override."
            ) from None
        return BaseConfig(None, [f"The base's config cannot be read, so the new one is used. {error}"])


def config_notices(config: Config | None, base_config: Config | None, lineage: Lineage) -> Iterator[str]:
    splits = config.splits if config else []
    carried_on = {old.name for split in splits if (old := lineage.predecessor(split))}
    for old in base_config.splits if base_config else ():
        if old.name not in carried_on:
            yield f"This change removes the split {quote(old.name)} from the config."
    if config and base_config and config.trusted_keys != base_config.trusted_keys:
        yield "This change alters `trusted_keys`."
    if config and not splits:
        yield f"{config.path} declares no split, so no data is gated. Run `floor-gate scan` to see what could be."


def _before_its_move(project: Project, head: Snapshot, base: Snapshot, config: Config | None) -> Config | None:
    if config is None:
        return None
    renames = head.repository.renames(*base.diff_arguments, *head.diff_arguments)
    path = next((old for old, new in renames.items() if new == config.path), None)
    return replace(project, config_path=path).config(base) if path else None


def _touches_data(scope: Scope, base: Snapshot, config: Config | None) -> bool:
    patterns = [pattern for split in (config.splits if config else []) for pattern in split.patterns]
    return any(map(looks_like_data, scope.changed_paths())) or scope.head.contents(patterns) != base.contents(patterns)
