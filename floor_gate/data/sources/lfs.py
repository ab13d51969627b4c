"""Files that Git LFS holds."""

from __future__ import annotations

import hashlib
import re

from floor_gate.base.storage import read_bytes
from floor_gate.data.sources.git import Repository

LARGEST_POINTER = 1024
_POINTER = re.compile(rb"version https://git-lfs\S+\s+(?:ext-.*\s+)*oid sha256:([0-9a-f]{64})\s")


def pointed_to(data: bytes) -> str | None:
    """The digest of the content, if the data is a pointer."""
    pointer = _POINTER.match(data[:LARGEST_POINTER].removeprefix(b"\xef\xbb\xbf"))
    return pointer[1].decode() if pointer else None


def stored_content(repository: Repository, digest: str, name: str) -> bytes | None:
    """None if it was not fetched, or is damaged."""
    stored = repository.lfs_store / "objects" / digest[:2] / digest[2:4] / digest
    if not stored.is_file():
        return None
    content = read_bytes(stored, name=name)
    return content if hashlib.sha256(content).hexdigest() == digest else None


def not_pulled(name: str) -> str:
    return (
        f"{name} is a Git LFS pointer whose content is not here. Run `git lfs pull`; in a workflow, "
        "give actions/checkout `lfs: true`."
    )
