"""A private split whose paths match nothing: its data is elsewhere, as in a fork, or a path is mistyped."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from pathlib import PurePosixPath

from floor_gate.config.declaration import Declaration
from floor_gate.core.errors import FloorGateError
from floor_gate.core.text import listing, nearest, quote
from floor_gate.data.sources.patterns import fixed_part, looks_like_data, matching
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.source import load_source
from floor_gate.gate.decision import Decision
from floor_gate.gate.reader import SplitReader
from floor_gate.gate.report import Identity, SplitReport

_ALIKE = 0.85  # The share of their letters that two names have in common, where one is a slip for the other.


def absent(project: Project, split: Declaration, declared: list[Declaration]) -> SplitReport:
    """Report a private split with no files as skipped, or as an error if its data seems to be under another path."""
    found = next(_misnamed_files(project, split, declared), None)
    if found is None:
        return SplitReport(
            Identity(split.name), decision=Decision(), skipped="it is private, and its files are not here"
        )
    message = (
        f"No file matches {listing(split.files)}, of the private split {quote(split.name)}, but {found} is here and "
        "no split covers it. Mend `files` in the config or, if that is other data, move it to another folder."
    )
    return SplitReport.of_error(split.name, FloorGateError(message))


def _misnamed_files(project: Project, split: Declaration, declared: list[Declaration]) -> Iterator[str]:
    """Yield the data files near the split's paths that no split covers, and that are named like it or that it reads."""
    disk, repository = project.disk, project.repository
    covered = {path for other in declared for pattern in other.patterns for path in disk.match(pattern)}
    tracked = repository.index() if repository else {}
    for pattern in split.files:
        folder = posixpath.dirname(fixed_part(pattern))
        existing = next(f for f in (PurePosixPath(folder), *PurePosixPath(folder).parents) if (disk.root / f).is_dir())
        nearby = (path for below in ("*", "*/*") for path in disk.match(str(existing / below)))
        strays = [path for path in nearby if path not in covered and looks_like_data(path)]
        yield from (path for path in strays if _is_named_like(path, pattern))
        inside = [
            path for path in strays if posixpath.dirname(path) == folder or (folder and path.startswith(f"{folder}/"))
        ]
        suspects = [path for path in inside if path not in tracked]
        if suspects and repository and any(posixpath.dirname(path) == folder for path in covered):
            suspects = list(repository.ignored(suspects))  # Beside public splits, the others may be drafts.
        # If git ignores the split's path, its data is meant to be missing from a fork, which has the tracked files.
        if inside and repository and not repository.ignored([pattern]):
            suspects += [path for path in inside if path in tracked]
        yield from (path for path in suspects if _can_read(project, split, path))


def _is_named_like(path: str, pattern: str) -> bool:
    """Say whether a path's folder and name each fit the pattern's, or nearly do."""
    parts = zip(posixpath.split(path.casefold()), posixpath.split(pattern.casefold()), strict=True)
    return all(own == meant or matching([own], meant) or nearest(own, [meant], _ALIKE) for own, meant in parts)


def _can_read(project: Project, split: Declaration, path: str) -> bool:
    """Say whether a file could be the split's data. Any could, if the split needs a file of labels or keys too."""
    if split.side_patterns:
        return True
    source = load_source(split.model_copy(update={"files": [path]}), project.disk, whole=False)
    return SplitReader().split_if_readable(source) is not None
