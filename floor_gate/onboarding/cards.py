"""The splits that a Hugging Face dataset card names."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from floor_gate.base.decoding import decode
from floor_gate.base.errors import FloorGateError
from floor_gate.data.sources.patterns import looks_like_data
from floor_gate.data.sources.stores import Store, read_if_present
from floor_gate.onboarding.split_words import by_split

_SHARDED = re.compile(r"data/(\w+(?:\.\w+)*)-\d{5}-of-\d{5}[^/]*")
# `datasets` leaves these out of what a glob matches, and hidden files too.
_NEVER_GLOBBED = {"README.md", "config.json", "dataset_info.json", "dataset_infos.json", "dataset_dict.json"}


class CardSplit(NamedTuple):
    name: str
    patterns: list[str]
    paths: list[str]


def card_splits(store: Store, folder: str, data_files: list[str]) -> Iterator[CardSplit]:
    """From the card in `folder`, if there is one. A config that lists no files takes them from `data_files`."""
    configs = _configs(store, posixpath.join(folder, "README.md"))
    for config in configs:
        home = posixpath.normpath(posixpath.join(folder, str(config.get("data_dir") or "")))
        prefix = "" if len(configs) == 1 else f"{config.get('config_name', 'default')}-"
        if config.get("data_files") is None:
            for split, paths in _default_splits(data_files, "" if home == "." else f"{home}/").items():
                yield CardSplit(prefix + split, paths, paths)
        for split, declared in _data_files_of(config.get("data_files")):
            patterns = [posixpath.normpath(posixpath.join(home, path)) for path in declared]
            matched = list(dict.fromkeys(path for pattern in patterns for path in store.match(pattern)))
            paths = [path for path in matched if path in patterns or posixpath.basename(path) not in _NEVER_GLOBBED]
            yield CardSplit(prefix + split, patterns if paths == matched else paths, paths)


def _configs(store: Store, path: str) -> list[dict[str, Any]]:
    try:
        text = decode(read_if_present(store, path) or b"", path).text
        front = re.match(r"\s*---[ \t]*\r?\n(.*?)\n---", text, re.DOTALL)
        card = yaml.safe_load(front[1]) if front else None
    except (FloorGateError, yaml.YAMLError, ValueError, RecursionError):
        return []  # The files are still found by their names.
    listed = _listed(card.get("configs") if isinstance(card, dict) else None)
    return [config for config in listed if isinstance(config, dict)]


def _default_splits(data_files: list[str], home: str) -> dict[str, list[str]]:
    paths = [path for path in data_files if path.startswith(home) and looks_like_data(path)]
    sharded: dict[str, list[str]] = {}
    for path in paths:
        if found := _SHARDED.fullmatch(path.removeprefix(home)):
            sharded.setdefault(found[1], []).append(path)
    return sharded or by_split(paths, home)


def _data_files_of(declared: Any) -> Iterator[tuple[str, list[str]]]:
    entries = (
        [{"split": k, "path": v} for k, v in declared.items()] if isinstance(declared, dict) else _listed(declared)
    )
    if plain := [entry for entry in entries if isinstance(entry, str)]:
        yield "train", plain
    for entry in entries:
        if isinstance(entry, dict):
            yield str(entry.get("split")), [path for path in _listed(entry.get("path")) if isinstance(path, str)]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
