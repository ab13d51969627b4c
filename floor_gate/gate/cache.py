"""Results kept under the git directory, so that retrying a commit is instant."""

from __future__ import annotations

import contextlib
import hashlib
import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from floor_gate.core.errors import FloorGateError
from floor_gate.core.records import Record
from floor_gate.core.storage import read_bytes, replace_file
from floor_gate.data.sources.project import Project
from floor_gate.data.sources.source import Source
from floor_gate.explain.model import Explanation
from floor_gate.gate.baseline import Baseline
from floor_gate.version import __version__

Cached = TypeVar("Cached", bound=BaseModel)
_MOST_ENTRIES = 2000


class _Accepted(Record):
    """What `init` or `accept` found in a split, which it tested with no base and no filter."""

    explanation: Explanation
    rows: str  # A hash of the lines that a baseline would have if it listed every row.


def fingerprint(source: Source) -> list[object]:
    """Return all that a split's items and result depend on, starting with its name."""
    declaration = source.declaration
    return [
        declaration.name,
        declaration.private,
        declaration.decisive_keys(),
        len(source.shards),
        [(file.path, file.sha256) for file in source.files],
        sorted((*hashes, *sorted(kinds)) for hashes, kinds in source.origins.items()),
    ]


def git_folder(project: Project, name: str) -> Path | None:
    """Return one of the gate's own folders under the git directory, or None outside a repository."""
    return project.repository.git_dir / "floor-gate" / name if project.repository else None


@dataclass(frozen=True)
class Cache:
    """Records by key, in a folder. With no folder, it holds nothing. An entry that fails its checksum is a miss."""

    folder: Path | None

    def get(self, model: type[Cached], key: object) -> Cached | None:
        if self.folder:
            name = _name(model, key)
            with contextlib.suppress(FloorGateError, ValueError):
                checksum, _, body = read_bytes(self.folder / name).partition(b"\n")
                if checksum == _checksum(name, body):
                    return model.model_validate_json(body)
        return None

    def put(self, entry: BaseModel, key: object) -> None:
        if self.folder:
            name, body = _name(type(entry), key), entry.model_dump_json().encode()
            # A cache that cannot be written costs time, and nothing else.
            with contextlib.suppress(FloorGateError, OSError):
                replace_file(self.folder / name, _checksum(name, body) + b"\n" + body)
                entries = list(self.folder.iterdir())
                if len(entries) > _MOST_ENTRIES:
                    for old in sorted(entries, key=lambda path: path.stat().st_mtime)[: _MOST_ENTRIES // 2]:
                        old.unlink()


def _name(model: type[BaseModel], key: object) -> str:
    return hashlib.sha256(json.dumps([_release(), model.__name__, key], sort_keys=True).encode()).hexdigest()


def _checksum(name: str, body: bytes) -> bytes:
    return hashlib.sha256(name.encode() + body).hexdigest().encode()


@cache
def _release() -> str:
    """Return the version with a hash of the code, since installs from two commits can share a version number."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parent.parent.rglob("*.py")):
        digest.update(path.read_bytes())
    return f"{__version__} {digest.hexdigest()}"


def remember(project: Project, source: Source, explanation: Explanation, lines: list[str]) -> None:
    """Cache what `init` or `accept` found in a split, for `check` to use. `lines` are those of all its rows."""
    entry = _Accepted(explanation=explanation, rows=_hash_of(lines))
    Cache(git_folder(project, "cache")).put(entry, fingerprint(source))


def recall(cache: Cache, source: Source, baseline: Baseline | None) -> Explanation | None:
    """Return what `remember` cached, unless the baseline leaves out some of the rows, which must then be tested."""
    entry = cache.get(_Accepted, fingerprint(source))
    if entry is None or (baseline and entry.rows != _hash_of(baseline.sections.get(source.declaration.name, []))):
        return None
    return entry.explanation


def _hash_of(lines: list[str]) -> str:
    return hashlib.sha256("\n".join(sorted(lines)).encode()).hexdigest()
