"""Adding to a config without disturbing its comments, order or line ends."""

from __future__ import annotations

import posixpath
import re
import tomllib
from collections.abc import Mapping
from typing import Any

import tomlkit

from floor_gate.config.declaration import Accept
from floor_gate.config.document import parse_config
from floor_gate.config.names import PYPROJECT
from floor_gate.core.errors import FloorGateError

_COMMENT = re.compile(r'^(?:[^"#\n]|"(?:[^"\\\n]|\\.)*")*(#[^\r\n]*)', re.MULTILINE)


def table_prefix(config_path: str) -> str:
    return "tool.floor-gate." if posixpath.basename(config_path) == PYPROJECT else ""


def split_block(keys: Mapping[str, Any], accept: Accept | None, config_path: str) -> str:
    """Return the TOML of one `[[split]]` table, with its `accept` table if it has one."""
    prefix = table_prefix(config_path)
    block = f"[[{prefix}split]]\n{tomlkit.dumps(_inline(keys))}"
    return block + (f"\n[{prefix}split.accept]\n{tomlkit.dumps(_accept_keys(accept))}" if accept else "")


def commented(text: str) -> str:
    """Turn each line into a TOML comment, with a space for each character that a comment may not hold."""
    return "".join(f"# {re.sub(r'[^ -~¡-￿]', ' ', line)}".rstrip() + "\n" for line in text.splitlines())


def appended(text: str, addition: str) -> str:
    """Add to the end of a config's text, with the line ends that it already has."""
    gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
    return text + (gap + addition).replace("\n", "\r\n" if "\r\n" in text else "\n")


def with_accepts(text: str, config_path: str, accepts: Mapping[str, Accept | None]) -> str:
    """Return a config's text with these splits' `accept` tables replaced. None removes one."""
    document: Any = tomlkit.parse(text.replace("\r\n", "\n"))
    splits = (document["tool"]["floor-gate"] if table_prefix(config_path) else document)["split"]
    if not isinstance(splits, tomlkit.items.AoT):
        raise FloorGateError(f"{config_path}: write each split as a [[split]] table, so that `accept` can be added.")
    for split in splits:
        if accept := accepts.get(str(split["name"])):
            keys = _accept_keys(accept)
            if "accept" not in split:
                _add_before_trailing_comments(split, keys)
                continue
            for key in split["accept"].keys() - keys.keys():
                del split["accept"][key]
            split["accept"].update(keys)
        elif str(split["name"]) in accepts and "accept" in split:
            _remove_but_for_trailing_comments(split)
    return tomlkit.dumps(document).replace("\n", "\r\n" if "\r\n" in text else "\n")


def with_both_accepts(ours: str, theirs: str, config_path: str) -> str:
    """Merge the two sides of a config's conflicts, which may differ only in their `accept` tables."""
    accepts: dict[str, Accept | None] = {}
    rests = []
    for text in (ours, theirs):
        config = parse_config(text.encode(), config_path)
        splits = config.splits if config else []
        for split in splits:
            if split.accept:
                accepts[split.name] = split.accept.joined(accepts.get(split.name) or split.accept)
        rest = with_accepts(text, config_path, dict.fromkeys(split.name for split in splits)) if splits else text
        rests.append((tomllib.loads(rest), set(_COMMENT.findall(text))))
    if rests[0] != rests[1]:
        raise FloorGateError(
            f"{config_path}: the two sides of the merge differ in more than the values under `accept`. Merge those "
            "other lines by hand, and then run this again.",
            file=config_path,
        )
    return with_accepts(ours, config_path, accepts)


def _add_before_trailing_comments(split: Any, keys: dict[str, Any]) -> None:
    """Add a nested table above any comments at the end of its parent, since those introduce the next table."""
    trailing = _take_trailing_comments(split)
    table = tomlkit.table()
    table.update(keys)
    for item in trailing:
        table.add(item)
    split["accept"] = table


def _remove_but_for_trailing_comments(split: Any) -> None:
    accept = split["accept"]
    trailing = _take_trailing_comments(accept) if isinstance(accept, tomlkit.items.Table) else []
    del split["accept"]
    for item in trailing:
        split.add(item)


def _take_trailing_comments(table: Any) -> list[Any]:
    body = table.value.body
    trailing: list[Any] = []
    while body and body[-1][0] is None:
        trailing.insert(0, body.pop()[1])
    return trailing


def _accept_keys(accept: Accept) -> dict[str, Any]:
    return _inline(accept.model_dump(exclude_defaults=True))


def _inline(keys: Mapping[str, Any]) -> dict[str, Any]:
    def value_of(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        table = tomlkit.inline_table()
        table.update(value)
        return table

    return {key: value_of(value) for key, value in keys.items()}
