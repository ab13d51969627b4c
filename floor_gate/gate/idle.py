"""A quick proof that a commit touches no split. On any doubt it says no, and the full check runs."""

from __future__ import annotations

import posixpath
import tomllib
from pathlib import Path
from typing import Any

from floor_gate.config.names import CONFIG_NAME, FILE_KEYS, PYPROJECT
from floor_gate.core.errors import FloorGateError
from floor_gate.data.sources.git import Repository
from floor_gate.data.sources.patterns import is_certificate, looks_like_data
from floor_gate.data.sources.snapshots import Snapshot
from floor_gate.gate.scope import uncommitted


def nothing_to_check(*, certificates_too: bool) -> bool:
    """Say whether the staged change surely touches no split or, with `certificates_too`, needs no verifying."""
    repository = Repository.around(Path.cwd())
    if repository is None or repository.root != Path.cwd().resolve():
        return False
    scope = uncommitted(repository, staged=True)
    head, base, changed = scope.head, scope.base, scope.changed_paths()
    if base is None or not changed or any(map(looks_like_data, changed)):
        return False
    if head.contents([CONFIG_NAME, PYPROJECT]) != base.contents([CONFIG_NAME, PYPROJECT]):  # Either may be a link.
        return False
    if certificates_too:
        return not any(map(is_certificate, head.entries))
    try:
        tables = _tables(head)
        values = [table[key] for table in tables for key in FILE_KEYS if key in table]
        patterns = [path for value in values for path in ([value] if isinstance(value, str) else value)]
        patterns = [posixpath.normpath(pattern.replace("\\", "/")) for pattern in patterns]
    except (FloorGateError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return False
    if not patterns or any("private" in table for table in tables):
        return False
    return head.contents(patterns) == base.contents(patterns)


def _tables(head: Snapshot) -> list[dict[str, Any]]:
    """Return the config's tables of defaults and splits, without validating them."""
    if CONFIG_NAME in head.entries:
        document = tomllib.loads(head.read(CONFIG_NAME).decode())
    else:
        document = tomllib.loads(head.read(PYPROJECT).decode())["tool"]["floor-gate"]
    return [document.get("defaults", {}), *document["split"]]
