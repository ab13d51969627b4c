"""The places in which a table may keep the options of its questions."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from floor_gate.data.items.cells import as_text
from floor_gate.data.items.chat import cell_text
from floor_gate.data.items.options import divided
from floor_gate.data.items.prompts import Prompt, parse_prompts
from floor_gate.discover.columns import vocabulary
from floor_gate.discover.columns.fit import NAME, SHAPE, WORD, Keys
from floor_gate.discover.columns.profile import NEARLY_ALL, Column, of_kind

NAMED = NAME + SHAPE  # The score of options that have a usual name.
MARKED = WORD + SHAPE  # That of options which a word of their name, or marks such as (A), show to be so.
_SEPARATORS = ("|||", "||", "|", "###", "\n", "\t", ";", "；", "、", " / ", ",", "，")
_ORDINALS = ("first second third fourth fifth".split(), "one two three four five".split())
_MOST_UNNAMED = 10  # A longer list is more often a text's tokens or sentences.
_SAMPLE = 30  # Rows.


@dataclass(frozen=True)
class OptionSet:
    """Columns that may hold a question's options, with the keys that read them and a score for the evidence."""

    columns: list[Column]  # One for each option, or one that holds them all.
    keys: Keys
    score: int
    by_row: list[list[str]]  # The options of each row of the profile's sample.
    first_number: int | None = None  # The number at which the columns' names, or a prompt's marks, start.

    @cached_property
    def size(self) -> int:
        return max(map(len, self.by_row))

    @property
    def is_regular(self) -> bool:
        """Whether most rows have the same few options."""
        return self.size <= _MOST_UNNAMED and 2 * max(Counter(map(len, self.by_row)).values()) > len(self.by_row)


def named_option_sets(columns: list[Column]) -> list[OptionSet]:
    """Return the sets of options whose columns are plainly named as options."""
    return [found for found in (*_in_columns(columns), *_in_lists(columns)) if found.score == NAMED]


def possible_option_sets(columns: list[Column]) -> list[OptionSet]:
    return [*_in_columns(columns), *_in_texts(columns), *_in_lists(columns)]


def numbered_sets(columns: list[Column]) -> Iterator[tuple[str, int | None, list[Column]]]:
    """Yield each set of columns such as `opt1` and `opt2`: the names' shared part, any first number, and the set."""
    found: defaultdict[tuple[str, str, str], dict[int, Column]] = defaultdict(dict)
    for column in of_kind(columns, "value", "chat"):
        for before, after, mark in _places_in(column):
            style, place = _place(mark)
            found[before, after, style][place] = column
    seen = []
    for (before, after, style), by_place in found.items():
        places = sorted(by_place)
        members = [by_place[place] for place in places]
        if len(places) > 1 and places[0] <= 1 and places[-1] - places[0] == len(places) - 1 and members not in seen:
            seen.append(members)
            yield (before + after).rpartition(".")[2], places[0] if style == "1" else None, members


def with_own_media(columns: list[Column]) -> list[Column]:
    """Return texts such as `caption_0` and `caption_1` if each goes with media of its own, such as `image_0`."""
    numbered: defaultdict[tuple[int | None, int], list[list[Column]]] = defaultdict(list)
    # Only the names of columns of bytes matter here, so they get a cell that lets them join a set.
    visible = [Column(c.path, "value", [""]) if c.kind == "media" else c for c in columns]
    media = {column.path for column in columns if column.kind == "media" or column.holds_media_names}
    with_media = set()
    for stem, first, members in numbered_sets(visible):
        is_media = re.fullmatch(vocabulary.MEDIA, stem) or all(member.path in media for member in members)
        if is_media and not any(member.has_sentences and member.path not in media for member in members):
            with_media.add((first, len(members)))
        elif all(member.is_prose for member in members):
            numbered[first, len(members)].append(members)
    return next((texts[0] for numbering, texts in numbered.items() if numbering in with_media), [])


def _places_in(column: Column) -> Iterator[tuple[str, str, str]]:
    """Yield each way to cut a name into what comes before a place, what comes after, and the place."""
    if (parts := re.fullmatch(vocabulary.NUMBERED, column.loose_name)) and not column.loose_name.isdigit():
        yield parts[1], "", parts[2]
    for at, word in enumerate(column.words):
        if re.fullmatch(r"[a-j]|\d{1,2}", word) or any(word in ordinals for ordinals in _ORDINALS):
            before, after = "".join(column.words[:at]), "".join(column.words[at + 1 :])
            if before or after:
                yield before, after, word


def _place(mark: str) -> tuple[str, int]:
    for ordinals in _ORDINALS:
        if mark in ordinals:
            return ordinals[0], ordinals.index(mark) + 1
    return ("1", int(mark)) if mark.isdigit() else ("a", ord(mark) - ord("a") + 1)


def _in_columns(columns: list[Column]) -> Iterator[OptionSet]:
    for stem, first_number, members in numbered_sets(columns):
        if re.fullmatch(vocabulary.OPTION_STEM, stem):
            score = NAMED
        elif all(member.has_word(vocabulary.OPTION_WORD) and member.distinct > 2 for member in members):
            score = MARKED
        elif all(member.is_prose or member.holds_file_names for member in members):
            score = 0 if re.fullmatch(vocabulary.NOT_OPTION_STEM, stem) else SHAPE
        else:
            continue
        rows = zip(*(member.by_row for member in members), strict=True)
        texts = [[text for cell in row if (text := cell_text(cell, spelt_chat=False))] for row in rows]
        yield OptionSet(members, {"choices": [member.path for member in members]}, score, texts, first_number)


def _in_lists(columns: list[Column]) -> Iterator[OptionSet]:
    for column in of_kind(columns, "list", "map"):
        rows = (cell.values() if isinstance(cell, dict) else cell or () for cell in column.by_row)
        texts = [list(filter(None, map(as_text, row))) for row in rows]
        score = _score_of_name(column)
        are_marks = all(len(text) == 1 for row in texts for text in row)  # Such as the options' own labels.
        is_other = are_marks or column.has_word(vocabulary.NOT_OPTION_WORD)
        if max(map(len, texts)) > 1 and (score == NAMED or not is_other):
            yield OptionSet([column], {"choices": column.path}, score, texts)


def _in_texts(columns: list[Column]) -> Iterator[OptionSet]:
    """Find options that are marked (A), (B) at the end of a text, or that a separator divides."""
    for column in of_kind(columns, "value", "chat"):
        if column.is_numeric:
            continue
        sample = _prompts(column.cells[:: max(1, len(column.cells) // _SAMPLE)])
        marks = [prompt.mark_of(0) for prompt in sample if prompt.spans]
        if 2 * len(marks) > len(sample):
            texts = [[text or "" for text in prompt.options] for prompt in _prompts(column.by_row)]
            first_number = 1 if 2 * sum("1" in mark for mark in marks) > len(marks) else None
            yield OptionSet([column], {"choices_in": column.path}, MARKED, texts, first_number)
        elif column.is_named(vocabulary.LEADS_IN, vocabulary.PASSAGE):
            continue  # Its commas and line ends are punctuation.
        elif column.kind == "value" and (separator := separator_of(column, NEARLY_ALL)):
            texts = [parts if isinstance(parts := divided(cell, separator), list) else [] for cell in column.by_row]
            score = _score_of_name(column)
            if len(set(map(len, filter(None, texts)))) == 1 or score > SHAPE:
                yield OptionSet([column], {"choices": column.path, "separator": separator}, score, texts)


def _prompts(cells: Sequence[Any]) -> list[Prompt]:
    return parse_prompts([cell_text(cell, spelt_chat=False) or "" for cell in cells])


def separator_of(column: Column, share: float) -> str | None:
    """Return the first of the usual separators that this share of a column's cells hold."""
    least = share * len(column.cells)
    return next((mark for mark in _SEPARATORS if sum(mark in cell.strip() for cell in column.cells) >= least), None)


def _score_of_name(column: Column) -> int:
    if column.is_named(vocabulary.OPTION_LIST):
        return NAMED
    return MARKED if column.has_word(vocabulary.OPTION_WORD) else SHAPE
