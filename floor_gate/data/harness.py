"""The samples log of lm-evaluation-harness (`--log_samples`): a task as the model saw it, and the model's scores."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from floor_gate.core.errors import FloorGateError
from floor_gate.data.items.answer_keys import members
from floor_gate.data.items.cells import as_structure, as_text, as_value
from floor_gate.data.items.chat import messages_of
from floor_gate.data.items.options import only_letters
from floor_gate.data.items.paths import field
from floor_gate.data.items.prompts import parse_prompts
from floor_gate.data.readers.table import Table

LOG_NAME = re.compile(r"samples_(.+)_\d{4}-\d\d-\d\dT.*")  # The group is the name of the task.
_COLUMNS = {"doc_id", "doc", "target", "arguments", "filtered_resps"}
_METRICS = ("acc", "exact_match", "acc_norm")


class ModelScores(NamedTuple):
    model: str
    right: dict[int, bool]  # By `doc_id`, which counts the task's rows from 0.


class _Paths(NamedTuple):
    """The dotted paths of a log's requests. A row has one for each option, made of a prompt and a continuation."""

    request: str
    prompt: str
    continuation: str

    def of(self, number: int | str, part: str) -> str:
        """Return the path of a part of the request with this number, or for "*" of every request."""
        return f"arguments.{'*' if number == '*' else self.request.format(number)}.{part}"


_NAMED = _Paths("gen_args_{}", "arg_0", "arg_1")
_LISTED = _Paths("{}", "0", "1")  # As older versions write it.


def is_harness_log(table: Table) -> bool:
    return table.columns.keys() >= _COLUMNS


def harness_keys(table: Table) -> dict[str, Any] | None:
    """Return the split keys that read a log, or None if the table is no log. It must have all its columns."""
    if not is_harness_log(table):
        return None
    filters = _filters(table)
    # Each filter of a task logs every row again.
    where = {"where": {"filter": filters[0]}} if len(set(filters)) > 1 else {}
    return _layout_keys(table) | where


def harness_scores(table: Table) -> ModelScores | None:
    """Return which rows the model got right, or None if the table is no log. It must have all its columns."""
    if not is_harness_log(table):
        return None
    present = (name for name in _METRICS if name in table.columns)
    metric = next((name for name in present if set(map(as_value, table.columns[name])) <= {"0", "1"}), None)
    if metric is None:
        raise _error(table, "it has no `acc`, `exact_match` or `acc_norm` that is 0 or 1 in every row")
    filters = _filters(table)
    right: dict[int, bool] = {}
    for name, number, score in zip(filters, map(as_value, table.columns["doc_id"]), table.columns[metric], strict=True):
        if name == filters[0]:
            if not re.fullmatch(r"\d{1,18}", number) or int(number) in right:
                raise _error(table, "a `doc_id` is missing or occurs twice. Give the log of one task")
            right[int(number)] = as_value(score) == "1"
    # The harness writes each model's logs into a folder of its name, with `__` for the slash.
    return ModelScores(Path(table.file).absolute().parent.name.replace("__", "/"), right)


def _error(table: Table, problem: str) -> FloorGateError:
    return FloorGateError(f"{table.file}: it is a log of lm-evaluation-harness, but {problem}.", file=table.file)


def _filters(table: Table) -> list[str]:
    return [as_text(name) or "" for name in table.columns.get("filter", [None] * len(table))]


def _layout_keys(table: Table) -> dict[str, Any]:
    """Work out from a log's requests whether it holds choices or labelled rows, and where their texts lie."""
    paths = _NAMED if isinstance(table.columns["arguments"][0], dict) else _LISTED
    paths = paths._replace(prompt=paths.prompt + _inside_chat(field(table, paths.of(0, paths.prompt), private=True)[0]))
    prompts = _texts(table, paths.of("*", paths.prompt))
    continuations = _texts(table, paths.of("*", paths.continuation))
    prompt = paths.of(0, paths.prompt)
    if all(len(row) == 1 for row in prompts):
        if not _end_with_options(prompts):
            raise _error(table, "its answers are free text, with no wrong ones to set beside them")
        if _rewards_another_letter(table):
            raise _error(table, "it scores as right a letter that is not the `target`. Name the key yourself")
        return {"choices_in": prompt, "key": "target"}
    if all(len(set(row)) == 1 for row in continuations):  # As in WinoGrande, it is the prompts that differ.
        return {"choices": paths.of("*", paths.prompt), **_key(table, prompts)}
    if "acc_mutual_info" in table.columns:  # Each option is asked again, without the prompt.
        continuations = [row[: len(row) // 2] for row in continuations]
        if len(set(map(len, continuations))) > 1:
            raise _error(table, "`acc_mutual_info` repeats its options. Run the task without that metric")
        choices: str | list[str] = [paths.of(at, paths.continuation) for at in range(len(continuations[0]))]
    else:
        choices = paths.of("*", paths.continuation)
    key = _key(table, continuations)
    if all(map(only_letters, continuations)) and _end_with_options(prompts):
        if "key_as" in key:  # The text that the key repeats is an option's letter.
            key["key_as"] = "position"
        return {"choices_in": prompt, **key}
    if len(table) > 1 and all(row == continuations[0] for row in continuations):  # Such as yes and no.
        return {"text": prompt, "label": key["key"]}
    return {"question": prompt, "choices": choices, **key}


def _inside_chat(prompt: Any) -> str:
    """Return the path to the question in a chat API's prompt, which is a list of one JSON text of messages."""
    messages = messages_of(as_structure(prompt[0])) if isinstance(prompt, list) and prompt else []
    if not messages:
        return ""
    # A task may start the model's reply for it, in a message after the question.
    return f".0.{-2 if messages[-1].get('role') == 'assistant' else -1}.content"


def _texts(table: Table, path: str) -> list[list[str | None]]:
    cells = field(table, path, private=True)
    if not all(isinstance(cell, list) for cell in cells):
        raise _error(table, "a row has no `arguments`. Run the task again")
    return [list(map(as_text, cell)) for cell in cells]


def _end_with_options(prompts: list[list[str | None]]) -> bool:
    parted = parse_prompts([row[0] or "" for row in prompts])
    return 2 * sum(bool(prompt.spans) for prompt in parted) > len(parted)


def _rewards_another_letter(table: Table) -> bool:
    """Say whether a letter other than `target` scored 1. A 0 shows nothing, since a stray space can earn one."""

    def letter(cell: Any) -> str | None:
        found = re.fullmatch(r"\W*([A-Za-z])\W*", as_text(cell) or "") if isinstance(cell, str) else None
        return found[1].upper() if found else None

    answers = map(letter, field(table, "filtered_resps.0", private=True))
    pairs = zip(answers, map(letter, table.columns["target"]), strict=True)
    differing = [row for row, (answer, key) in enumerate(pairs) if answer and key and answer != key]
    return any(
        as_value(table.columns[name][row]) == "1" for name in _METRICS if name in table.columns for row in differing
    )


def _key(table: Table, options: list[list[str | None]]) -> dict[str, Any]:
    """Find the key that explains the score which the harness gave each row, since `target` is not always the key."""
    named = [
        [_places_of(text, row) for text in members(key)]
        for key, row in zip(table.columns["target"], options, strict=True)
    ]
    if table.columns.keys().isdisjoint(("acc", "acc_norm")):
        raise _error(table, "it has no `acc` or `acc_norm` by which to check its keys. Name the columns yourself")
    if _explains_scores(table, _numbers(table.columns["target"], 0), options):
        return {"key": "target", "key_base": 0}
    if _explains_scores(table, [set().union(*places) for places in named], options):
        return {"key": "target", "key_as": "text"}
    first = table.columns["doc"][0]
    found = [
        {"key": f"doc.{name}", "key_base": base}
        for name in (first if isinstance(first, dict) else ())
        for base in (0, 1)
        if _explains_scores(table, _numbers(field(table, f"doc.{name}", private=True), base), options)
    ]
    if not found:
        raise _error(table, "neither `target` nor a field of `doc` explains its `acc`. Name the key yourself")
    return found[0]


def _places_of(key: Any, options: list[str | None]) -> set[int]:
    return {at for at, text in enumerate(options) if text and text.strip() == (as_text(key) or "").strip()}


def _numbers(keys: list[Any], base: int) -> list[set[int]]:
    return [
        {int(number) - base for number in map(as_value, members(key)) if number.isdecimal() and len(number) < 4}
        for key in keys
    ]


def _explains_scores(table: Table, keys: list[set[int]], options: list[list[str | None]]) -> bool:
    """Say whether the score is 1 in just those rows where the likeliest option is among the row's `keys`."""
    if not all(right and right <= set(range(len(texts))) for right, texts in zip(keys, options, strict=True)):
        return False
    scores = list(map(as_value, table.columns.get("acc") or table.columns["acc_norm"]))
    delimiters = [""] if "acc" in table.columns else [" ", ""]  # The space before an option may count, or not.
    for delimiter in delimiters:
        chosen = zip(_chosen(table, options, delimiter), keys, strict=True)
        if scores == [str(int(option in right)) for option, right in chosen]:
            return True
    return False


def _chosen(table: Table, options: list[list[str | None]], delimiter: str) -> Iterator[int]:
    """Yield each row's likeliest option. `acc_norm` divides a likelihood by the length that follows the delimiter."""
    for texts, row in zip(options, field(table, "filtered_resps.*.0", private=True), strict=True):
        lengths = [1 if "acc" in table.columns else len((text or "").removeprefix(delimiter)) for text in texts]
        try:
            numbers = [float(number) / max(1, length) for number, length in zip(row, lengths, strict=False)]
            yield numbers.index(max(numbers))
        except (TypeError, ValueError):
            raise _error(table, "a row's `filtered_resps` are not likelihoods. Name the columns yourself") from None
