"""Files that belong with the certified ones, and that a certificate does not cover. It lists files, not globs."""

from __future__ import annotations

import os
import posixpath
from pathlib import Path

from floor_gate.certificates.locate import Located
from floor_gate.data.sources.patterns import looks_like_data
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.snapshots import Snapshot
from floor_gate.data.sources.stores import Store


def added_to_split(name: str, located: Located, config_path: Path | None, snapshot: Snapshot | None) -> list[str]:
    """The other files that a config gives the split of this name, if that split holds a certified file."""
    certified = [(located.root / path).resolve() for path in located.paths]
    projects = [Project.locate(config_path)]
    if config_path is None and snapshot is None:
        projects.append(Project.locate(start=certified[0].parent))
    for project in projects:
        config = project.config(snapshot)
        if split := config.find(name) if config else None:
            patterns = split.patterns
            store: Store = project.disk
            if snapshot:
                store = snapshot.with_ignored(patterns) if split.private else snapshot
            declared = dict.fromkeys(path for pattern in patterns for path in store.match(pattern))
            added = [path for path in declared if (project.root / path).resolve() not in certified]
            if added and len(added) < len(declared):
                return added
    return []


def named_alike(located: Located, shards: int) -> list[str]:
    """Data files beside several shards whose names begin and end as all of theirs do."""
    paths = located.paths[:shards]
    folders = {posixpath.dirname(path) for path in paths}
    if shards < 2 or len(folders) > 1:
        return []
    start = os.path.commonprefix(paths).rstrip("0123456789")  # noqa: RUF071 By character is what is meant.
    end = os.path.commonprefix([path[::-1] for path in paths])[::-1]  # noqa: RUF071
    folder = folders.pop()
    beside = (posixpath.join(folder, path.name) for path in sorted((located.root / folder).glob("*")))
    alike = (path for path in beside if path.startswith(start) and path.endswith(end) and looks_like_data(path))
    return [path for path in alike if path not in located.paths]
