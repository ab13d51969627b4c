"""Turning the arguments that several functions share into what the package works on."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from floor_gate.config.declaration import Declaration
from floor_gate.core.errors import FloorGateError
from floor_gate.core.records import validated
from floor_gate.data.sources.hub import Address
from floor_gate.data.sources.selection import select
from floor_gate.data.sources.source import Source
from floor_gate.data.writing.subsets import subset_paths
from floor_gate.discover.caller import Caller
from floor_gate.discover.hub import hub_selections, only_selection
from floor_gate.discover.opening import OpenSplit, open_selection
from floor_gate.models.reader import DEFAULT_MODEL, Embedder

PathLike = str | os.PathLike[str]


def open_split(data: Any, keys: Mapping[str, Any], config: PathLike | None = None) -> OpenSplit:
    """Open whatever a function takes as `data`. A command passes a split that it has opened already."""
    if isinstance(data, OpenSplit):
        return data
    keys = {key: _with_plain_paths(value) for key, value in keys.items() if value is not None}
    caller = Caller(as_path(config))
    if not names_files(data):
        declaration = validated(Declaration, {"name": "rows", "files": "rows", **keys}, "the rows")
        if declaration.side_patterns:
            raise FloorGateError("Rows in memory cannot take a side file. Add its values as a column.")
        if config is not None:
            raise FloorGateError("No config declares rows in memory. Leave out `config`, and pass its keys.")
        return OpenSplit(Source(declaration, Path.cwd(), [], []), rows=data)
    if isinstance(data, list | tuple):
        data, keys["files"] = data[0], list(map(os.fspath, data[1:]))
    if address := Address.of(os.fspath(data)):
        selection = only_selection(hub_selections(caller.hub.store(address), address.path, keys), address)
    else:
        selection = select(os.fspath(data), keys, caller.config)
    for notice in selection.notices:
        caller.say(notice)
    return replace(open_selection(selection), caller=caller)


def names_files(data: Any) -> bool:
    paths = data if isinstance(data, list | tuple) else [data]
    return bool(paths) and all(isinstance(path, str | os.PathLike) for path in paths)


def as_path(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)


def reader_named(reader: bool | PathLike | Embedder) -> Embedder | None:
    """Load the model-based reader. True stands for the default model."""
    if isinstance(reader, Embedder):
        return reader
    return Embedder(DEFAULT_MODEL if reader is True else os.fspath(reader)) if reader else None


def check_out(opened: OpenSplit, out: Path, *, ids_only: bool) -> None:
    """Refuse the input as the output, and warn if the name of `out` suggests another format."""
    if source := opened.file_source:
        subset_paths(source, out)
        suffix = Path(source.shards[0].path).suffix
        if not ids_only and len(source.shards) == 1 and out.suffix.lower() != suffix.lower():
            opened.caller.say(
                f"warning: {out} will be in the format of its source, whatever its name. End it in {suffix}."
            )


def _with_plain_paths(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_with_plain_paths, value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value
