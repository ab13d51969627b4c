"""From what a user named to a source that can be read."""

from __future__ import annotations

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from floor_gate.config.declaration import Reading
from floor_gate.core.errors import FloorGateError
from floor_gate.core.split import Split
from floor_gate.core.text import listing, quote
from floor_gate.data.load import Parsed, build_split, read_side_tables, read_split, read_tables
from floor_gate.data.sources.selection import Selection
from floor_gate.data.sources.source import Source, expand, load_source
from floor_gate.discover.columns.fit import Fit
from floor_gate.discover.columns.guess import guess_columns

MOST_OFFERS = 4  # That are printed.
_ABOUT_THE_FILE = {"files", "rows", "header", "encoding", "private", "method", "name"}


@dataclass(frozen=True)
class Opened:
    source: Source
    guessed: dict[str, Any]  # The keys that were proposed for a file named without its columns.
    fit: Fit | None = None  # What the guess read, with every column, so that the files are not parsed again.

    @property
    def untested(self) -> tuple[str, ...]:
        """The columns of texts that the guess does not use."""
        return self.fit.untested if self.fit else ()

    def read(self) -> Split:
        return self.fit.split if self.fit else read_split(self.source)

    def parsed(self, *extra_columns: str) -> Parsed:
        if self.fit:
            return Parsed(self.source, self.fit.tables, read_side_tables(self.source, self.fit.tables), self.fit.split)
        tables, sides = read_tables(self.source, *extra_columns)
        return Parsed(self.source, tables, sides, build_split(self.source.declaration, tables, sides))


def open_selection(selection: Selection) -> Opened:
    if selection.keys.keys() & {"right", "wrong", "choices", "choices_in", "key", "text", "label"}:
        return Opened(load_source(selection.declaration(), selection.store), {})
    paths = expand(selection.keys["files"], selection.store)
    _check_other_keys(selection)
    guess = guess_columns(paths, selection.store, selection.keys)
    if guess.fit is None:
        _try_given_keys(selection, paths)
        offered = "; or ".join(map(as_flags, guess.offers[:MOST_OFFERS]))
        flags = offered or "--right and --wrong, --choices and --key, or --text and --label"
        raise FloorGateError(f"{paths[0]}: {guess.doubt}. Say how to read it, such as: {flags}", file=paths[0])
    guessed = {key: value for key, value in guess.fit.keys.items() if key not in selection.keys}
    return Opened(guess.fit.source, guessed, guess.fit)


def _check_other_keys(selection: Selection) -> None:
    """A fault in the keys that say how to test a split is one whatever its columns are."""
    others = {key: value for key, value in selection.keys.items() if key not in Reading.model_fields}
    replace(selection, keys=others).declaration({"right": "right", "wrong": "wrong"})


def _try_given_keys(selection: Selection, paths: list[str]) -> None:
    """If the columns can be told without the user's keys, those are at fault, and this raises their error."""
    plain = {key: value for key, value in selection.keys.items() if key in _ABOUT_THE_FILE}
    names_columns = (selection.keys.keys() - plain.keys()) & Reading.model_fields.keys()
    if names_columns and (fit := guess_columns(paths, selection.store, plain).fit):
        read_split(load_source(selection.declaration(fit.keys), selection.store))


def untested_note(columns: Sequence[str]) -> str:
    """To follow the flags of a reading."""
    return f" (texts that are not tested: {listing(map(quote, columns), 5)})" if columns else ""


def as_flags(keys: Mapping[str, Any]) -> str:
    """The command-line form of a split's keys."""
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
