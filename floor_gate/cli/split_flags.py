"""A split's keys as flags. Each follows from its key's type, so a new key needs nothing here."""

from __future__ import annotations

import argparse
import re
from collections.abc import Sequence
from typing import Any, get_origin

from floor_gate.base.errors import FloorGateError
from floor_gate.config.declaration import Declaration
from floor_gate.methods.registry import METHODS

# The policy keys mean nothing outside `check`, which reads them from the config alone.
SPLIT_KEYS = [key for key in Declaration.model_fields if key not in ("accept", "enforce")]
_SOURCE = "a split's name in the config, or a file (a quoted glob makes its files one split)"
_TABLES_OF_WORDS = ("words", "intended")  # As flags, their lists are separated by commas.
_TABLES_OF_TEXTS = ("key_map", "probes")  # Each name has one value.


def add_sources(parser: argparse.ArgumentParser, count: str | int) -> None:
    every = "; default: every split of the config" if count == "*" else ""
    parser.add_argument("sources", nargs=count, metavar="SOURCE", help=_SOURCE + every)
    parser.usage = f"{parser.format_usage().removeprefix('usage: ').rstrip()} [KEYS]"  # They would fill a screen.
    group = parser.add_argument_group("KEYS, as a split has them in the config; repeat a flag to give a list")
    for key in SPLIT_KEYS:
        about = (Declaration.model_fields[key].description or f"The split's {key}.").replace("%", "%%")
        flag = group.add_mutually_exclusive_group() if key == "question" else group
        flag.add_argument(f"--{key.replace('_', '-')}", help=about, **_settings(key))
        if key == "question":
            about = "Read no question, though a column is named like one."
            flag.add_argument("--no-question", action="store_const", const=False, dest=key, help=about)


def split_keys(options: argparse.Namespace) -> dict[str, Any]:
    """The keys that were given as flags."""
    keys = {key: value for key in SPLIT_KEYS if (value := getattr(options, key, None)) is not None}
    return {key: _table(key, value) if _kind(key) is dict else value for key, value in keys.items()}


def with_plain_switches(arguments: Sequence[str]) -> list[str]:
    """Take `--header false`, which mirrors the config, as `--no-header`."""

    def switch(found: re.Match[str]) -> str:
        return f"--{found[1]}" if found[2].lower() == "true" else f"--no-{found[1]}"

    switches = "|".join(key.replace("_", "-") for key in SPLIT_KEYS if _kind(key) is bool or key == "question")
    pattern = rf"(?<![^\0])--({switches})[=\0]((?i:true|false))(?![^\0])"
    return re.sub(pattern, switch, "\0".join(arguments)).split("\0") if arguments else []


def _kind(key: str) -> object:
    annotation = Declaration.model_fields[key].annotation
    if key in ("question", "media"):
        return list
    return dict if key in _TABLES_OF_WORDS else get_origin(annotation) or annotation


def _settings(key: str) -> dict[str, Any]:
    special: dict[str, dict[str, Any]] = {
        "method": {"metavar": f"{{{','.join(METHODS)}}}"},
        "key_base": {"type": int, "choices": (0, 1)},
        "key_map": {"action": "append", "type": _respelling, "metavar": "SPELLING=KEY"},
    }
    by_kind: dict[object, dict[str, Any]] = {
        bool: {"action": argparse.BooleanOptionalAction},
        list: {"action": "append", "metavar": "VALUE"},
        dict: {"action": "append", "type": _assignment, "metavar": "NAME=VALUE"},
    }
    return special.get(key) or by_kind.get(_kind(key), {"metavar": "VALUE"})


def _table(key: str, assignments: list[tuple[str, str]]) -> dict[str, Any]:
    if key in _TABLES_OF_TEXTS:
        if len(dict(assignments)) < len(set(assignments)):
            raise FloorGateError(f"--{key.replace('_', '-')} gives one name two values. Keep one.")
        return dict(assignments)
    table: dict[str, list[str]] = {}
    for name, value in assignments:
        table.setdefault(name, []).extend(value.split(",") if key in _TABLES_OF_WORDS else [value])
    return table


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError("write it as NAME=VALUE")
    return name, value


def _respelling(text: str) -> tuple[str, str]:
    """Cut at the last sign, since a spelling such as `A=B` may hold one."""
    spelling, equals, key = text.rpartition("=")
    if not equals:
        raise argparse.ArgumentTypeError("write it as SPELLING=KEY, such as 'A>B=A'")
    return spelling, key


class StoreOnce(argparse.Action):
    """The action of a flag that takes one value. argparse's own lets the last of several win."""

    _given = False

    def __call__(
        self, parser: argparse.ArgumentParser, namespace: argparse.Namespace, values: Any, flag: str | None = None
    ) -> None:
        if self._given and values != getattr(namespace, self.dest):
            raise argparse.ArgumentError(self, "it takes one value, and was given twice. Keep one")
        self._given = True
        setattr(namespace, self.dest, values)
