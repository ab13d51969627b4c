"""From what a user named to a source that can be read."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from typing import Any, NamedTuple

from floor_gate.base.errors import FloorGateError
from floor_gate.data.sources.selection import Selection
from floor_gate.data.sources.source import Source, expand, load_source
from floor_gate.onboarding.guess import guess_columns


class Opened(NamedTuple):
    source: Source
    guessed: dict[str, Any]  # The keys that were proposed for a file named without its columns.


def open_selection(selection: Selection) -> Opened:
    guessed: dict[str, Any] = {}
    if not selection.keys.keys() & {"right", "wrong", "choices", "key", "text", "label"}:
        paths = expand(selection.keys["files"], selection.store)
        guess = guess_columns(paths, selection.store, selection.keys)
        if guess.sure is None:
            offered = "; or ".join(map(as_flags, guess.readings[:4]))
            flags = offered or "--right and --wrong, --choices and --key, or --text and --label"
            raise FloorGateError(f"{paths[0]}: {guess.doubt}. Say how to read it, such as: {flags}", file=paths[0])
        guessed = {key: value for key, value in guess.sure.items() if key not in selection.keys}
    return Opened(load_source(selection.declaration(guessed), selection.store), guessed)


def as_flags(keys: Mapping[str, Any]) -> str:
    """The command-line form of a split's keys."""
    words = []
    for key, value in keys.items():
        flag = key.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
            continue
        values = [f"{name}={one}" for name, many in value.items() for one in many] if isinstance(value, dict) else value
        for one in values if isinstance(values, list) else [values]:
            words += [f"--{flag}", str(one)]
    return shlex.join(words)
