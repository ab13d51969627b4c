"""A folder on disk, and the patterns that name files in any store."""

from __future__ import annotations

import fnmatch
import glob
import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from floor_gate.base.errors import FloorGateError
from floor_gate.base.storage import read_bytes
from floor_gate.data.sources.git import Repository

_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\s+(?:ext-.*\s+)*oid sha256:([0-9a-f]{64})\s")
_DATA_SUFFIX = re.compile(r"\.(csv|tsv|json|jsonl|ndjson|parquet|arrow|feather|xlsx)(\.gz)?$", re.IGNORECASE)
_NOT_DATA = re.compile(
    r"^(\.|~\$)|^(package(-lock)?|tsconfig.*|renovate|dataset_(infos?|dict)|state|config|croissant)\.json$"
    r"|\.(schema\.json|dropped\.csv)$"
)


class Store(Protocol):
    @property
    def root(self) -> Path: ...

    def match(self, pattern: str) -> list[str]:
        """Sorted paths, with forward slashes. A file whose own name looks like a glob wins."""

    def read(self, path: str) -> bytes: ...


@dataclass(frozen=True)
class Folder:
    root: Path

    def match(self, pattern: str) -> list[str]:
        if os.path.exists(self.root / pattern):
            return [pattern]
        if "\0" in pattern:
            return []
        found = glob.glob(pattern, root_dir=self.root, recursive=True)
        return sorted(Path(p).as_posix() for p in found if os.path.isfile(self.root / p) and not is_certificate(p))

    def read(self, path: str) -> bytes:
        return resolve_lfs(read_bytes(self.root / path, name=path), path, (self.root / path).parent)


def read_if_present(store: Store, path: str) -> bytes | None:
    return store.read(path) if store.match(path) == [path] else None


def is_certificate(path: str) -> bool:
    """Certificates often sit beside the data, and `data/*.json` does not mean them."""
    return path.rpartition("/")[2] == "certificate.json" or path.endswith(".certificate.json")


def matches(path: str, pattern: str) -> bool:
    """As `glob` would: `*` stays inside a folder, `**` spans folders, and neither takes hidden names."""
    names = path.split("/")
    reached = {0}
    for part in pattern.split("/"):
        if part == "**":
            for at, name in enumerate(names):
                if at in reached and not name.startswith("."):
                    reached.add(at + 1)
            continue
        reached = {
            at + 1
            for at in reached
            if at < len(names) and fnmatch.fnmatchcase(names[at], part) and (names[at][0] != "." or part[0] == ".")
        }
    return len(names) in reached and not is_certificate(path)


def resolve_lfs(data: bytes, name: str, folder: Path) -> bytes:
    """The content that a Git LFS pointer stands for, or the data itself."""
    if not (pointer := _LFS_POINTER.match(data[:1024].removeprefix(b"\xef\xbb\xbf"))):
        return data
    digest = pointer[1].decode()
    repository = Repository.around(next(f for f in (folder, *folder.parents) if f.is_dir()).resolve())
    if repository and (stored := repository.git_dir / "lfs/objects" / digest[:2] / digest[2:4] / digest).is_file():
        content = read_bytes(stored, name=name)
        if hashlib.sha256(content).hexdigest() == digest:
            return content
    raise FloorGateError(
        f"{name} is a Git LFS pointer whose content is not here. Run `git lfs pull`; in a workflow, "
        "give actions/checkout `lfs: true`.",
        file=name,
    )


def looks_like_data(path: str) -> bool:
    name = path.rpartition("/")[2]
    return bool(_DATA_SUFFIX.search(name)) and not (is_certificate(path) or _NOT_DATA.search(name))
