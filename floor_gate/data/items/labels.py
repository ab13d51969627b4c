"""From a column of labels to classes."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any

from floor_gate.config.declaration import Reading
from floor_gate.core.errors import FloorGateError
from floor_gate.core.limits import CLASSES
from floor_gate.core.text import listing, quote
from floor_gate.data.items.cells import as_name, as_text, as_value
from floor_gate.data.items.rows import Rows

HIDDEN = frozenset({"", "-1", "-", "?", "nan", "null", "hidden"})
_YES_NO = {"yes": "1", "no": "0"}
_STRAY_SHARE = 0.02


def label_value(cell: Any) -> str:
    """Return a label as `as_value` does, with "yes" and "no" as 1 and 0."""
    value = as_value(cell)
    return _YES_NO.get(value, value)


def label_values(cells: list[Any]) -> list[str]:
    texts = list(map(as_text, cells))
    values = {text: label_value(text) for text in set(texts)}
    return [values[text] for text in texts]


def listed_values(listed: list[str], class_names: list[str]) -> set[str]:
    """Spell the values that the config lists as `label_value` does. A `ClassLabel` name stands for its number."""
    numbers = {as_name(name).casefold(): str(at) for at, name in enumerate(class_names) if not name.isdigit()}
    return {numbers.get(as_name(value).casefold(), label_value(value)) for value in listed}


def read_labels(rows: Rows, cells: list[Any], reading: Reading) -> tuple[list[int], tuple[str, ...]]:
    """Return each row's class, and the classes' names. Rows with an ignored label are taken out of `rows`."""
    values = label_values(cells)
    class_names = [] if reading.label_file else rows.class_names(reading.label)
    ignored, zeros, ones = (
        listed_values(listed, class_names) for listed in (reading.ignore, reading.label_0, reading.label_1)
    )
    if twice := (zeros & ones) | (ignored & (zeros | ones)):
        raise FloorGateError(f"{quote(min(twice))} is in two of `label_0`, `label_1` and `ignore`. Keep it in one.")
    are_listed = bool(zeros or ones)
    if not are_listed and (mistyped := mistyped_labels(Counter(values))):
        advice = "Those rows are left out by `ignore`. Correct them, to have them tested."
        if not mistyped <= ignored:
            advice = "Each such spelling counts as a class of its own. Correct them, or list them under `ignore`."
        message = f"The label looks mistyped in {{}}: it is rare, and nearly a common one. {advice}"
        rows.remark("stray_labels", message, [row for row, value in enumerate(values) if value in mistyped])
    if ignored:
        rows.keep((value not in ignored for value in values), "ignored_rows", "`ignore`")
        cells = [cell for cell, value in zip(cells, values, strict=True) if value not in ignored]
        values = [value for value in values if value not in ignored]
    counts = Counter(values)
    rows.note_unmatched("label_0", zeros, counts)
    rows.note_unmatched("label_1", ones, counts)
    unlisted = counts.keys() - zeros - ones
    unknown = unlisted if zeros and ones else unlisted & HIDDEN
    if not (unknown or are_listed):
        unknown = _strays(counts)
    rows.refuse_incomplete(
        [row for row, value in enumerate(values) if value in unknown],
        "an unknown or hidden label",
        "Correct the label, or list it under `label_0`, `label_1` or `ignore`.",
        cells.__getitem__,
    )
    if are_listed:
        classes = [sorted(counts.keys() & side if side else unlisted) for side in (zeros, ones)]
    else:
        CLASSES.check(len(counts), rows.file)
        classes = [[value] for value in sorted(counts, key=_sort_key)]
    spellings = _spellings(cells, values)
    spellings |= {str(number): name for number, name in enumerate(class_names) if str(number) in spellings}
    names = tuple("/".join(spellings[value] for value in merged) for merged in classes)
    if sum(map(bool, classes)) < 2:
        found = "private" if rows.private else listing(map(quote, sorted(spellings.values())), 5)
        fix = "Check `label_0` and `label_1` against them" if len(spellings) > 1 else "Check the `label` column"
        raise FloorGateError(
            f"{rows.file}: there is only one class, and so nothing to tell apart. The labels are {found}. {fix}."
        )
    numbers = {value: number for number, merged in enumerate(classes) for value in merged}
    return [numbers[value] for value in values], names


def _strays(counts: Counter[str]) -> set[str]:
    """Return the few odd values beside two common ones, since they are typing slips and not classes."""
    rare = {value for value, _ in counts.most_common()[2:]}
    in_rare = sum(counts[value] for value in rare)
    beside_booleans = {"0", "1"} == counts.keys() - rare and not any(value.isdigit() for value in rare)
    few = in_rare <= _STRAY_SHARE * counts.total() or (beside_booleans and in_rare == 1)
    return rare if few and all(counts[value] < 5 for value in rare) else set()


def mistyped_labels(counts: Counter[str]) -> set[str]:
    """Return the rare values that are a common one with digits or marks added, or with one slip in its letters."""
    common = [value for value, count in counts.items() if count > _STRAY_SHARE * counts.total()]
    if len(common) < 2 or len(counts) > CLASSES.most:
        return set()
    return {
        value
        for value in counts.keys() - common
        if any(10 * counts[value] < counts[usual] and _is_slip(value, usual) for usual in common)
    }


def _is_slip(value: str, usual: str) -> bool:
    if usual.isdigit():
        words = {"0": ("no", "false"), "1": ("yes", "true")}.get(usual, ())  # `label_value` spells these as numbers.
        return not value.lstrip("-").isdigit() and (
            re.sub(r"\W|_", "", value) == usual or any(_is_slip(value, word) for word in words)
        )
    if re.search(r"\d", usual):
        return False
    letters, wanted = (re.sub(r"[\W\d_]", "", text) for text in (value, usual))
    shorter = [{text, *(text[:at] + text[at + 1 :] for at in range(len(text)))} for text in (letters, wanted)]
    return bool(wanted) and (letters == wanted or (len(wanted) > 3 and not shorter[0].isdisjoint(shorter[1])))


def _sort_key(value: str) -> tuple[int, str]:
    """Sort numbers by their size, and before any words."""
    return (len(value) if value.isdigit() else 1 << 30), value


def _spellings(cells: list[Any], values: list[str]) -> dict[str, str]:
    """Return a name for each value that does not depend on the order of the rows."""
    spellings: dict[str, str] = {}
    for value, text in set(zip(values, map(as_text, cells), strict=True)):
        name = as_name(text).casefold()
        spellings[value] = min(name, spellings.get(value, name))
    return spellings
