"""Reading a pre-commit config and adding to it, with its comments and layout kept."""

from __future__ import annotations

import io
import textwrap
from collections.abc import Mapping
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError


class HookListError(Exception):
    """The message completes "It was left alone, since ..."."""


def hook_ids(text: str) -> list[object]:
    repos = [repo for repo in _load(text).get("repos") or [] if isinstance(repo, dict)]
    lists = [repo["hooks"] for repo in repos if isinstance(repo.get("hooks"), list)]
    return [hook.get("id") for hooks in lists for hook in hooks if isinstance(hook, dict)]


def with_repo(text: str, entry: Mapping[str, object]) -> str:
    """The config with one more entry at the end of `repos`."""
    document = _load(text)
    repos = document.get("repos")
    newline = "\r\n" if "\r\n" in text else "\n"
    if repos and not repos.fa.flow_style():
        edited = _inserted(text, document, _dump([entry]), newline)
    elif "repos" in document:
        document["repos"] = [*(repos or []), entry]
        edited = _dump(document).replace("\n", newline)
    else:
        edited = _ended(text, newline) + _dump({"repos": [entry]}).replace("\n", newline)
    if _load(edited) != {**document, "repos": [*(repos or []), entry]}:
        raise HookListError("it could not be added to safely")
    return edited


def _inserted(text: str, document: Any, entry: str, newline: str) -> str:
    """Writing the whole document out again would give every list the same indentation."""
    lines = _ended(text, newline).splitlines(keepends=True)
    starts = [document.lc.key(key)[0] for key, _ in document.non_merged_items()]
    end = min((start for start in starts if start > document["repos"].lc.line), default=len(lines))
    # Above the comments and blank lines that lead up to whatever follows the list.
    while not lines[end - 1].strip() or lines[end - 1].startswith(("#", "...")):
        end -= 1
    added = textwrap.indent(textwrap.dedent(entry), " " * document["repos"].lc.col)
    return "".join([*lines[:end], added.replace("\n", newline), *lines[end:]])


def _ended(text: str, newline: str) -> str:
    return text if not text or text.endswith("\n") else text + newline


def _load(text: str) -> Any:
    try:
        document = _yaml().load(text) or {}
    except (YAMLError, ValueError, RecursionError):
        raise HookListError("it could not be added to safely as YAML") from None
    if not isinstance(document, dict) or not isinstance(document.get("repos") or [], list):
        raise HookListError("it has no list of `repos`")
    return document


def _dump(value: object) -> str:
    stream = io.StringIO()
    _yaml().dump(value, stream)
    return stream.getvalue()


def _yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml
