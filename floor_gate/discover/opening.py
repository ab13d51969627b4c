"""Opening the split that a user named, with a guess at its columns if they were not given."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from floor_gate.config.declaration import Declaration, Reading
from floor_gate.core.errors import FloorGateError
from floor_gate.core.split import Split
from floor_gate.core.text import listing, quote
from floor_gate.data.load import Parsed, parse, parse_memory, read_split
from floor_gate.data.sources.selection import Selection
from floor_gate.data.sources.source import Source, expand, load_source, origins_around
from floor_gate.discover.caller import Caller
from floor_gate.discover.columns.fit import Fit
from floor_gate.discover.columns.guess import guess_columns
from floor_gate.explain.model import Explanation

MOST_OFFERS = 4  # How many ways to read a file a message shows.
_ABOUT_THE_FILE = {"files", "rows", "header", "encoding", "private", "method", "name"}


@dataclass
class OpenSplit:
    """A split whose files are in memory. They are parsed on first use, and the tables are kept."""

    source: Source  # It has no files if the split was given as `rows`.
    guessed: dict[str, Any] = field(default_factory=dict)  # The keys that were proposed, if no column was named.
    fit: Fit | None = None  # What the guess read, which is every column.
    rows: Any = None  # The DataFrame or the like that Python passed.
    caller: Caller = field(default_factory=Caller)
    arguments: str | None = None  # The words that name this split to another command.
    config_arguments: str | None = None  # The same without flags, if the config declares it.
    explanation: Explanation | None = None  # Set if another process has tested it already.
    _parsed: Parsed | None = None
    _extra_columns: tuple[str, ...] = ()

    @property
    def declaration(self) -> Declaration:
        return self.source.declaration

    @property
    def file_source(self) -> Source | None:
        """The source, or None for rows in memory."""
        return self.source if self.source.shards else None

    @property
    def untested(self) -> tuple[str, ...]:
        """The columns of texts that the guess does not use."""
        return self.fit.untested if self.fit else ()

    def read(self) -> Split:
        return self.parsed().split

    def parsed(self, *extra_columns: str) -> Parsed:
        """Return the tables and the split. Name any further columns in the first call, or it must parse again."""
        if self.fit:
            return self.fit
        if self._parsed is None or not set(extra_columns) <= set(self._extra_columns):
            self._extra_columns += extra_columns
            if self.file_source:
                self._parsed = parse(self.source, *self._extra_columns)
            else:
                self._parsed = parse_memory(self.declaration, self.rows, *self._extra_columns)
        return self._parsed


def open_selection(selection: Selection) -> OpenSplit:
    """Read the files of a selection. If it names no column, guess the columns, or raise with the likeliest."""
    if selection.keys.keys() & {"right", "wrong", "choices", "choices_in", "key", "text", "label"}:
        return OpenSplit(load_source(selection.declaration(), selection.store, config=selection.config_path))
    paths = expand(selection.keys["files"], selection.store)
    _check_other_keys(selection)
    guess = guess_columns(paths, selection.store, selection.keys)
    if guess.fit is None:
        _try_given_keys(selection, paths)
        offered = "; or ".join(map(as_flags, guess.offers[:MOST_OFFERS]))
        flags = offered or "--right and --wrong, --choices and --key, or --text and --label"
        raise FloorGateError(f"{paths[0]}: {guess.doubt}. Say how to read it, such as: {flags}", file=paths[0])
    fit = guess.fit.with_origins(origins_around(selection.store, paths[0]))
    guessed = {key: value for key, value in fit.keys.items() if key not in selection.keys}
    return OpenSplit(fit.source, guessed, fit)


def _check_other_keys(selection: Selection) -> None:
    """Validate the keys that say how to test a split, since a fault in those does not depend on its columns."""
    others = {key: value for key, value in selection.keys.items() if key not in Reading.model_fields}
    replace(selection, keys=others).declaration({"right": "right", "wrong": "wrong"})


def _try_given_keys(selection: Selection, paths: list[str]) -> None:
    """Raise the error that the user's keys cause, if the columns can be guessed without those keys."""
    plain = {key: value for key, value in selection.keys.items() if key in _ABOUT_THE_FILE}
    names_columns = (selection.keys.keys() - plain.keys()) & Reading.model_fields.keys()
    if names_columns and (fit := guess_columns(paths, selection.store, plain).fit):
        read_split(load_source(selection.declaration(fit.keys), selection.store))


def untested_note(columns: Sequence[str]) -> str:
    """Return the remark on untested columns that follows the flags of a guess."""
    return f" (texts that are not tested: {listing(map(quote, columns), 5)})" if columns else ""


def as_flags(keys: Mapping[str, Any]) -> str:
    """Write a split's keys as command-line flags."""
    words = []
    for key, value in keys.items():
        flag = key.replace("_", "-")
        if isinstance(value, bool):
            words.append(f"--{flag}" if value else f"--no-{flag}")
            continue
        for one in _flag_values(value):
            words += [f"--{flag}={one}"] if re.match(r"-(?!\d*$)", one) else [f"--{flag}", one]
    return shlex.join(words)


def _flag_values(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [f"{name}={one}" for name, many in value.items() for one in _flag_values(many)]
    return list(map(str, value)) if isinstance(value, list) else [str(value)]
