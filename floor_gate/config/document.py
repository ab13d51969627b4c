"""The config file, `floor-gate.toml` or `[tool.floor-gate]` in `pyproject.toml`, and merge conflicts left in it."""

from __future__ import annotations

import posixpath
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from floor_gate.config.declaration import Declaration, OneOrMore
from floor_gate.config.names import CONFIG_NAME, FILE_KEYS, PYPROJECT
from floor_gate.core.errors import FloorGateError
from floor_gate.core.layouts import LAYOUTS, layouts_named
from floor_gate.core.limits import DEPTH, DOCUMENT
from floor_gate.core.records import KeysError, Record, validated
from floor_gate.core.storage import decode
from floor_gate.core.text import listing, nearest, quote
from floor_gate.stats.methods.registry import DEFAULT_METHOD, RETIRED_METHOD


class Document(Record):
    """The config of floor-gate."""

    trusted_keys: OneOrMore = Field(default_factory=list, description="Public keys whose signatures count.")
    defaults: dict[str, Any] = Field(default_factory=dict, description="Keys that every split inherits.")
    split: list[dict[str, Any]] = Field(default_factory=list)


@dataclass(frozen=True)
class Config:
    """A parsed config. Every path in it is relative to the root of the store that it was read from."""

    path: str
    trusted_keys: list[str]
    splits: list[Declaration]
    notices: tuple[str, ...] = ()  # What a user should know of how it was read.

    def find(self, name: str) -> Declaration | None:
        return next((split for split in self.splits if split.name == name), None)

    def require(self, name: str) -> Declaration:
        if found := self.find(name):
            return found
        names = [split.name for split in self.splits]
        hint = nearest(name, names) or f" Its splits are: {listing(names) or 'none'}."
        raise FloorGateError(f"{self.path} has no split {quote(name)}.{hint}")


def find_config(read: Callable[[str], bytes | None], folder: str = "") -> Config | None:
    """Read the config in one folder of a store, or return None if it has none."""
    own, shared = posixpath.join(folder, CONFIG_NAME), posixpath.join(folder, PYPROJECT)
    found = [parse_config(data, own)] if (data := read(own)) is not None else []
    if (data := read(shared)) and b"floor-gate" in data:
        found.append(parse_config(data, shared))
    configs = [config for config in found if config]
    if len(configs) > 1:
        raise FloorGateError(f"Both {own} and [tool.floor-gate] in {shared} hold a config. Keep one.")
    return configs[0] if configs else None


def parse_config(data: bytes, path: str) -> Config | None:
    """Parse a config file. A `pyproject.toml` without floor-gate's table gives None."""
    DOCUMENT.check(len(data), path)
    text = re.sub("\r+\n?", "\n", decode(data, path).text)
    try:
        table: Any = tomllib.loads(text)
    except RecursionError:
        raise DEPTH.error(path) from None
    except ValueError as error:
        refuse_markers(text, path)
        raise FloorGateError(f"{path} is not valid TOML: {error}. Mend that line.", file=path) from None
    if posixpath.basename(path) == PYPROJECT:
        tools = table.get("tool")
        if not isinstance(tools, dict) or (table := tools.get("floor-gate")) is None:
            return None
    try:
        return _config(table, path)
    except KeysError as error:
        pattern = rf"^[ \t]*\"?{re.escape(error.key or '')}\"?[ \t]*="
        lines = [text.count("\n", 0, found.start()) + 1 for found in re.finditer(pattern, text, re.MULTILINE)]
        if len(lines) != 1:
            raise FloorGateError(str(error), file=path) from None
        message = str(error).replace(path, f"{path}, line {lines[0]}", 1)
        raise FloorGateError(message, file=path, line=lines[0]) from None


def _config(table: Any, path: str) -> Config:
    if isinstance(table, dict) and isinstance(table.get("split"), dict):
        raise FloorGateError(f"{path}: write [[split]], with double brackets, above each split.", file=path)
    document = validated(Document, table, path)
    for key in document.defaults:
        if key not in Declaration.model_fields or key == "name":
            known = set(Declaration.model_fields) - {"name"}
            raise FloorGateError(f"{path}, [defaults]: unknown key {quote(key)}.{nearest(key, known, 0)}", file=path)
    folder = posixpath.dirname(path)
    splits: dict[str, Declaration] = {}
    notices: tuple[str, ...] = ()
    for number, keys in enumerate(document.split, 1):
        place = f"{path}, split {quote(keys['name']) if 'name' in keys else number}"
        keys = _inherited(document.defaults, keys) | keys
        if keys.get("method") == RETIRED_METHOD:
            del keys["method"]
            notices = (f"{path} names {RETIRED_METHOD}, which is gone, so {DEFAULT_METHOD} is used. Delete that line.",)
        split = validated(Declaration, keys, place)
        if split.name.casefold() in splits:
            raise FloorGateError(f"{place}: two splits have this name. Rename one.", file=path)
        moved = {key: _rebased(folder, getattr(split, key)) for key in FILE_KEYS}
        splits[split.name.casefold()] = split.model_copy(update=moved)
    return Config(path, _rebased(folder, document.trusted_keys), list(splits.values()), notices)


def _inherited(defaults: dict[str, Any], keys: dict[str, Any]) -> dict[str, Any]:
    """Return the defaults that a split inherits. One that names its own layout gets no keys of another."""
    own = layouts_named(keys)
    foreign = {key for layout in LAYOUTS.values() if own and layout not in own for key in layout.keys}
    return {key: value for key, value in defaults.items() if key not in foreign}


def _rebased(folder: str, paths: list[str]) -> list[str]:
    return [posixpath.normpath(posixpath.join(folder, path.replace("\\", "/"))) for path in paths]


_CONFLICT = re.compile(
    r"^<{7}[^\n]*\n(?P<ours>.*?)(?:^\|{7}[^\n]*\n.*?)?^={7,}\r?\n(?P<theirs>.*?)^>{7}[^\n]*\n?",
    re.MULTILINE | re.DOTALL,
)
_MARKER = re.compile(r"^(<{7}|\|{7}|={7}|>{7})", re.MULTILINE)


def sides(text: str) -> tuple[str, str] | None:
    """Return a text with our side of each merge conflict, and with theirs; or None if it has no conflict."""
    return (_CONFLICT.sub(r"\g<ours>", text), _CONFLICT.sub(r"\g<theirs>", text)) if _CONFLICT.search(text) else None


def refuse_markers(text: str, path: str) -> None:
    """Raise if a text that could not be parsed has conflict markers, since they are then the cause."""
    if marker := _MARKER.search(text):
        line = text.count("\n", 0, marker.start()) + 1
        way = (
            "If both branches ran `accept`, run `floor-gate accept --all`: it keeps what either one accepted."
            if sides(text)
            else "Finish the merge by hand, and delete the markers."
        )
        raise FloorGateError(f"{path}, line {line}: a merge left conflict markers here. {way}", file=path, line=line)
