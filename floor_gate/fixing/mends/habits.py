"""Habits of typing at the edges of a text, and how to switch each on or off without harm."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from floor_gate.core.layouts import CHOICES
from floor_gate.core.split import Split
from floor_gate.fixing.mends.plan import Plan
from floor_gate.fixing.mends.references import names_others_by_letter, refers_to_a_place
from floor_gate.stats.engine.tokens import is_unspaced

_CODE = re.compile(r"[=_{}\\<>`^|@]|\w\(|\s--?[a-z]|://|\w\.[a-z]{2,4}\b")
_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*")
_INSIDE_A_SENTENCE = re.compile(rf"(?<=[\w,] ){_WORD.pattern}")
_OPENING = re.compile(rf"\s*({_WORD.pattern})(?:[,;:.!?]*\s+(\S+)|[.!?]*\s*$)")
_ABBREVIATION = re.compile(
    r"(?:\b[^\W\d_]|\.[^\W\d_]+|\b(?i:etc|inc|ltd|co|corp|bros|jr|sr|st|mr|mrs|ms|dr|prof|vs|al|approx|ave|dept))\.$"
)
# The case of these words is part of their meaning. They are units, functions, and the particles of names.
_CASE_MATTERS = re.compile(r"[kmcdnpµμ]?(?:[gmlsVWAJN]|mol|Hz|Pa|cal)|sin|cos|tan|log|ln|exp|lim|[ivx]+")
_PARTICLE = re.compile("van|von|de|del|della|der|den|di|da|du|dos|la|le|al|el|bin|ibn|ter")
_ABOUT_FORM = re.compile(
    r"punctuat|capitali[sz](?:ed|ation)|capital letter|(?:upper|lower)[- ]?case|full stop|white ?space|indentation"
    r"|correctly written|written correctly",
    re.IGNORECASE,
)
_NOT_IN_PROSE = re.compile(r"[*/#~+\[\]\t]|\s\.|;$|\n\s|[a-z][A-Z]")
_FEWEST_WORDS = 3
_ORDINAL = re.compile(r"\b(?:\d{1,2}|[IVX]+)\.\s*$")
_NOT_A_LETTER = re.compile(r"[\W_]+")
_CHANGES_WORTH_ONE_LEFT = 20
_NOT_PROSE = "a text is not plainly prose, or its form may be part of its meaning"


class Vocabulary:
    """How a split writes its words inside sentences, which is what tells a name from a common word."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts

    def is_common(self, word: str) -> bool:
        return word.lower() in self._words and word.capitalize() not in self._words

    def is_prose(self, text: str) -> bool:
        """Say whether a text is plainly a phrase of ordinary words, and no command, formula or name of a symbol."""
        words = _WORD.findall(text)
        if _CODE.search(text) or _NOT_IN_PROSE.search(text.strip()) or not words:
            return False
        if any(map(is_unspaced, words)):
            return sum(map(len, words)) >= 2 * _FEWEST_WORDS
        first = words[0]
        if first.islower():
            return len(words) >= _FEWEST_WORDS and (first in self._words or first.capitalize() in self._openings)
        return len(words) > 1 and first == first.capitalize()

    @cached_property
    def _openings(self) -> set[str]:
        return {found[0] for text in self._texts if (found := _WORD.search(text))}

    @cached_property
    def _words(self) -> set[str]:
        return {word for text in self._texts for word in _INSIDE_A_SENTENCE.findall(text)}


@dataclass(frozen=True)
class Habit:
    name: str
    subject: str  # How a report names it.
    shown_by: Callable[[str], bool | None]  # None for a text that could neither have it nor lack it.
    switched: Callable[[str, Vocabulary], str | None]  # The text with the habit the other way, if that is safe.
    unsafe: str  # Why a text may have to stay as it is.


def _without_leading_space(text: str, _: Vocabulary) -> str | None:
    indented = "\n" in text.strip() and text.lstrip("\r\n")[0].isspace()
    return text.lstrip() if text[0].isspace() and not indented else None


def _without_trailing_space(text: str, _: Vocabulary) -> str | None:
    return text.rstrip() if text[-1].isspace() else None


def _has_full_stop(text: str) -> bool | None:
    last = text.rstrip()[-1]
    return None if last in "?!？！" else last in ".。"


def _with_other_ending(text: str, _: Vocabulary) -> str | None:
    body = text.rstrip()
    space = text[len(body) :]
    if _has_full_stop(body):
        rest = body[:-1]
        ends_a_phrase = rest[-1:].isalnum() or rest.endswith((")", "]", '"', "'", "”", "’", "%", "）", "》"))
        abbreviated = body[-1] == "." and _ABBREVIATION.search(body[-12:])
        return rest + space if ends_a_phrase and not abbreviated else None
    if not ((body[-1].isalnum() or body[-1] in ")%") and _WORD.search(body)) or _CODE.search(body):
        return None
    return body + ("。" if is_unspaced(body[-1]) else ".") + space


def _has_capital(text: str) -> bool | None:
    first = text.lstrip()[0]
    return first.isupper() if first.isupper() or first.islower() else None


def _with_other_case(text: str, vocabulary: Vocabulary) -> str | None:
    opening = _OPENING.match(text)
    if opening is None or _CODE.search(text):
        return None
    word, following = opening[1], opening[2] or ""
    other = word[0].swapcase()
    is_article = word in ("a", "A") and len(following) > 2 and following.isalpha() and following not in ("and", "nor")
    if other.swapcase() != word[0] or word[1:] != word[1:].lower() or (len(word) == 1 and not is_article):
        return None
    starts_a_name = following[:1].isupper()
    if word[0].isupper():
        # A lone word may be a name that is also a word, as "Turkey" is.
        safe = bool(following) and vocabulary.is_common(word) and not starts_a_name
    else:
        safe = not (starts_a_name and _PARTICLE.fullmatch(word))
    if not safe or (not is_article and any(map(_CASE_MATTERS.fullmatch, (word, other + word[1:])))):
        return None
    return text[: opening.start(1)] + other + text[opening.start(1) + 1 :]


LEADING_SPACE = Habit(
    name="leading_space",
    subject="white space at the start",
    shown_by=lambda text: text[0].isspace(),
    switched=_without_leading_space,
    unsafe="the white space may be indentation",
)
TRAILING_SPACE = Habit(
    name="trailing_space",
    subject="white space at the end",
    shown_by=lambda text: text[-1].isspace(),
    switched=_without_trailing_space,
    unsafe="the white space may be part of the answer",
)
FULL_STOP = Habit(
    name="full_stop",
    subject="the final full stop",
    shown_by=_has_full_stop,
    switched=_with_other_ending,
    unsafe="a text ends in an abbreviation, in code or in another mark",
)
FIRST_CASE = Habit(
    name="first_letter",
    subject="the case of the first letter",
    shown_by=_has_capital,
    switched=_with_other_case,
    unsafe="a text may start with a name or a symbol",
)
HABITS = (LEADING_SPACE, TRAILING_SPACE, FULL_STOP, FIRST_CASE)


class _Restyling(NamedTuple):
    """What it takes to give some texts one style."""

    texts: dict[int, str]  # The new texts, by item.
    stuck: list[int]  # The items that cannot safely take the style.


def evened(split: Split, habit: Habit) -> Plan:
    """Plan to give texts one style of a habit: within each question, or over all labelled rows."""
    plan, vocabulary = Plan(habit.name), Vocabulary([*split.texts, *set(split.questions or ())])
    shown = list(map(habit.shown_by, split.texts))
    usual = shown.count(True) > shown.count(False)

    def restyled(items: list[int], style: bool) -> _Restyling:
        changed = {item: _switched(split, habit, vocabulary, item) for item in items if shown[item] == (not style)}
        texts = {item: text for item, text in changed.items() if text and habit.shown_by(text) == style}
        return _Restyling(texts, [item for item in changed if item not in texts])

    def cost(one: _Restyling) -> int:
        return len(one.stuck) if split.layout.has_options else len(one.texts) + _CHANGES_WORTH_ONE_LEFT * len(one.stuck)

    for items in split.items_by_group() if split.layout.has_options else [list(range(len(shown)))]:
        if not {True, False} <= {shown[item] for item in items}:
            continue
        if habit in (FULL_STOP, FIRST_CASE) and split.layout is CHOICES and _stands_for_others(split, items):
            plan.left.update(_by_row(split, items, "an option refers to the others"))
            continue
        styles = [usual, not usual]
        rights = {shown[item] for item in items if not split.labels[item]} - {None}
        if split.layout.has_options and len(rights) == 1 and (habit is FIRST_CASE or rights == {False}):
            styles = [True in rights]  # The wrong options move toward a right one that cannot move.
        best = min((restyled(items, style) for style in styles), key=cost)
        about_form = _items_about_form(split, items)
        plan.texts.update({item: text for item, text in best.texts.items() if item not in about_form})
        plan.left.update(_by_row(split, best.stuck, habit.unsafe if split.layout.has_options else _NOT_PROSE))
        plan.left.update(_by_row(split, about_form.intersection(best.texts), "the form may be what is being tested"))
    return plan


def _stands_for_others(split: Split, items: list[int]) -> bool:
    """Say whether an option names others, or the right one is like "All of the above". Then others may be right."""
    rights = (split.texts[item] for item in items if not split.labels[item])
    return any(map(refers_to_a_place, rights)) or names_others_by_letter([split.texts[item] for item in items])


def _switched(split: Split, habit: Habit, vocabulary: Vocabulary, item: int) -> str | None:
    text = split.texts[item]
    changed = habit.switched(text, vocabulary)
    if not split.layout.has_options:
        return changed if vocabulary.is_prose(text) else None
    if not changed or changed.strip() == text.strip():
        return changed
    if refers_to_a_place(text):
        return None
    if split.labels[item]:
        return changed
    # All that a right answer may lose, white space apart, is the full stop after a sentence.
    return changed if len(changed) < len(text) and vocabulary.is_prose(text) and not _ORDINAL.search(text) else None


def _items_about_form(split: Split, items: list[int]) -> set[int]:
    """Find the texts whose form may be the task.

    Their question is about form, or they differ in form alone from another option or a text of another label.
    """
    alike: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    for item in items:
        question = split.questions[item] if split.questions else ""
        alike[question, _NOT_A_LETTER.sub("", split.texts[item]).casefold()].append(item)
    about_form = {
        item
        for (question, _), same in alike.items()
        if len({split.labels[one] for one in same}) > 1
        or (split.layout.has_options and len({split.texts[one] for one in same}) > 1)
        or _ABOUT_FORM.search(question)
        for item in same
    }
    return set(items) if about_form and split.layout.has_options else about_form


def _by_row(split: Split, items: Iterable[int], reason: str) -> dict[int, str]:
    return {int(split.rows[item]): reason for item in sorted(items)}
