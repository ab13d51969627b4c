"""The flags that several commands have. Those for a split's keys follow from the keys' types."""

from __future__ import annotations

import argparse
import inspect
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, get_origin

from floor_gate.config.declaration import Declaration
from floor_gate.core.errors import FloorGateError
from floor_gate.stats.methods.registry import METHODS


def add_format(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", choices=("text", "json", "markdown", "github"), help="default: text")


def add_config(parser: argparse.ArgumentParser) -> None:
    add_format(parser)
    parser.add_argument("--config", type=Path, metavar="FILE", help="default: the nearest floor-gate.toml")


def add_base(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--base", metavar="REF", help="do only what gets the change since this commit past the gate")


def add_signing_key(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--signing-key", type=Path, metavar="FILE", help="default: PEM text in FLOOR_GATE_SIGNING_KEY")


def add_subset(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--ids-only", action="store_true", help="write only the kept row numbers, from 0")
    parser.add_argument(
        "--ids-for", choices=("lm-eval", "inspect"), help="write the kept rows as this harness takes them"
    )
    parser.add_argument("--models", type=Path, metavar="FILE", help="models' results, to see if their order holds")


def add_data(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        type=Path,
        metavar="PATH",
        help="the data file or its folder, if it has moved; or hf://datasets/OWNER/NAME",
    )


def add_reader(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--reader",
        nargs="?",
        const="",
        metavar="MODEL",
        help="a model that reads meaning: a Hugging Face name or a folder",
    )


def add_model(parser: argparse.ArgumentParser, flag: str, title: str, use: str) -> argparse._ArgumentGroup:
    """Add the flag that names a language model, and those that every command that calls one has. Return their group."""
    # Imported here, so that the hook does not load them.
    from floor_gate.models.server import (
        KEY_VARIABLE,
        MOST_REQUESTS,
        REQUESTS_AT_ONCE,
        SECONDS_FOR_A_REPLY,
        URL_VARIABLE,
    )

    about = f"It needs the `writer` extra. The key, if the server needs one, comes from {KEY_VARIABLE}."
    group = parser.add_argument_group(title, about)
    group.add_argument(flag, metavar="MODEL", help=use)
    about = f"a server of the OpenAI chat protocol; or set {URL_VARIABLE}. There is no default"
    group.add_argument(f"{flag}-url", metavar="URL", help=about)
    about = f"how long to wait for a reply (default: {SECONDS_FOR_A_REPLY})"
    group.add_argument(f"{flag}-timeout", type=float, metavar="SECONDS", help=about)
    about = f"the most that this run may make, with retries (default: {MOST_REQUESTS})"
    group.add_argument("--max-requests", type=int, metavar="N", help=about)
    about = f"the most requests at once (default: {REQUESTS_AT_ONCE})"
    group.add_argument("--parallel", type=int, metavar="N", help=about)
    about = "the most tokens in one reply, thinking included (default: no cap)"
    group.add_argument("--max-tokens", type=int, metavar="N", help=about)
    group.add_argument("--send-private", action="store_true", help="let the server see a private split")
    return group


def add_llm(parser: argparse.ArgumentParser) -> None:
    from floor_gate.models.server import SAMPLE_ROWS

    group = add_model(parser, "--llm", "having a language model guess", "score this model on the options alone")
    group.add_argument("--show", action="append", metavar="COLUMN", help="a column that it may see too; repeatable")
    group.add_argument("--sample", type=int, metavar="N", help=f"how many rows to ask about (default: {SAMPLE_ROWS})")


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
    """Return the keys of a split that were given as flags."""
    keys = {key: value for key in SPLIT_KEYS if (value := getattr(options, key, None)) is not None}
    return {key: _table(key, value) if _kind(key) is dict else value for key, value in keys.items()}


def keywords(function: Callable[..., object], options: argparse.Namespace) -> dict[str, Any]:
    """Return, for each public keyword-only parameter of a function, the value of the flag of the same name."""
    return {name: getattr(options, name) for name in inspect.getfullargspec(function).kwonlyargs if name[0] != "_"}


def with_plain_switches(arguments: Sequence[str]) -> list[str]:
    """Rewrite `--header false` as `--no-header`, and likewise each other switch, since the config spells it so."""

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
    """Divide SPELLING=KEY at its last sign, since a spelling such as `A=B` may hold one."""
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
