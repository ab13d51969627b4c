"""The research tools."""

from __future__ import annotations

from typing import Any

from floor_gate.api.arguments import PathLike, open_split, reader_named
from floor_gate.research.audit import Audit, audit_split


def audit(data: Any, /, *, reader: bool | PathLike = False, **keys: Any) -> Audit:
    """The Surface6 audit. `reader` is True, a Hugging Face name or a folder to add the model-based reader."""
    loaded = open_split(data, keys)
    return audit_split(loaded.read(), loaded.declaration.words, reader_named(reader))
