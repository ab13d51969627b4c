"""The committed certificates that a change may have made stale."""

from __future__ import annotations

from floor_gate.config.document import Config
from floor_gate.gating.scope import Scope
from floor_gate.gating.surroundings import certified_files


def certificates_to_verify(scope: Scope, config: Config | None) -> list[str]:
    """Those that changed, or whose files or split did; all of them if the config or a trusted key did."""
    head, base = scope.head, scope.base

    def changed(patterns: list[str]) -> bool:
        # By content, so that a change behind a link or inside a submodule counts.
        return base is None or head.contents(patterns) != base.contents(patterns)

    everything = scope.everything or bool(config and changed([config.path, *config.trusted_keys]))
    affected = []
    for path, result, files in certified_files(head):
        split = config.find(result.name) if config and result else None
        declared = split.patterns if split else []
        if everything or changed([path, *files, *declared]):
            affected.append(path)
    return affected
