"""Setting aside the candidates that would harm a question, whatever their source."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from floor_gate.core.layouts import CHOICES
from floor_gate.core.split import Split
from floor_gate.fixing.candidates.spelling import canonical, is_same_answer, tokens_around, tokens_in
from floor_gate.fixing.mends.references import names_others_by_letter, refers_to_a_place, tied_to_their_order
from floor_gate.stats.engine.tokens import is_unspaced

# Why a candidate is set aside: the name in JSON, and the words that follow a count.
REASONS = {
    "placeholder": "blank, or a placeholder",
    "no_answer": "a model's refusal or preamble, or the question itself",
    "right_again": "a right answer, offered as wrong",
    "wrong_again": "a wrong answer, offered as right",
    "repeat": "a repeat of an option or candidate",
    "cites_options": "a reference to other options",
    "list": "several answers in one text",
    "not_named": "not among those that its question names",
}
LIST_MARKS = (";", "|", "\n")

_PLACEHOLDER = re.compile(
    r"\W*(?:nan|nat|none|null|nil|undefined|(?-i:NA|na)|n[/.]a|not applicable|tb[acd]|x{3,}|fixme|lorem ipsum.*"
    r"|to ?do|(?-i:TODO|TBD|FIXME)\b.*|(?:to be|not yet) (?:added|written|filled(?: in)?)"
    r"|fill (?:me |this )?in|same as above"
    r"|(?:insert|add|write|your)\b.*\b(?:answer|text|option|distractor)(?: here)?|object object"
    r"|(?:wrong |incorrect )?(?:answer|option|choice|distractor|placeholder)(?: text| here|[ _#]*\d)?)\W*"
    r"|#(?:ref|value|name|num|div/0)[!?]|[<\[(](?:blank|empty|missing|unk|pad)[>\])]|\{\{.*\}\}",
    re.IGNORECASE,
)
_VALUES_IN_CODE = frozenset(("None", "null", "NULL", "nil", "undefined", "NaN", "NA"))
_CODE = re.compile(
    r"`|==|\w\.\w+\(|\w\(\)|\b(?:print\w*\(|def \w|typeof|SELECT|[A-Z]\w+(?:Error|Exception)\b)"
    r"|\b(?:Python|Java(?:Script)?|TypeScript|SQL|JSON|Ruby|PHP|Lua|HTML)\b|\b(?:function|method)\b.*\breturns?\b"
)
_FIELD = r"(?!sic\b)(?:[A-Z]?[a-z]{2}[a-z_ ]+\d?|[A-Z][A-Z_ ]{3,}\d?)"
_UNFILLED = re.compile(rf"\{{\{{ ?\w[\w. ]*\}}\}}|(?<![\w\\^}}\]])(?:\{{{_FIELD}\}}|<{_FIELD}>|\[{_FIELD}\])")
_MODEL_TALK = re.compile(
    r"\W*(?:as an? (?:ai|artificial intelligence|(?:large )?language model)(?:,| (?:language|model|assistant|i)\b)"
    r"|as an ai\W*$|i(?:['’]m| am) (?:just |only )?an? (?:ai|(?:large )?language model)\b"
    r"|(?:(?:(?:i['’]m |i am )?(?:sorry|afraid)|i apologi[sz]e|unfortunately)\W+(?:but )?)?"
    r"i(?: can ?not| can['’]t| won['’]t| will not|(?:['’]m| am) (?:unable|not able) to) "
    r"(?:help(?: you)?(?: with\b|\W*$)|(?:assist|answer|provide|comply|fulfill?|generate)\b)"
    r"|(?:(?:sure|certainly|of course|okay)\W+)?here(?: is| are|['’]s) .*\b(?:answer|option|distractor)s?\b)",
    re.IGNORECASE,
)
_OR = frozenset(("or", "vs", "versus", "oder", "ou", "или", "或"))
_FAR_APART = 3
_LONGEST_WORD = 2  # In a script without spaces, one word has at most so many characters.


class CandidateAnswer(NamedTuple):
    """A further answer for a question."""

    text: str
    is_right: bool
    source: str  # Where it came from, in words.


def is_placeholder(text: str, question: str = "", options: Sequence[str] = ()) -> bool:
    """Say whether a text only holds an answer's place, as "TODO" and "nan" do.

    "None" and "null" are answers to a question about code, and so are mere marks where the options are marks too.
    """
    text, others = text.strip(), [option.strip() for option in options if option.strip() != text.strip()]
    if text in _VALUES_IN_CODE:
        return not (_VALUES_IN_CODE.intersection(others) or any(map(_CODE.search, [question, *others])))
    if re.fullmatch(r"[\s.…?_–—-]*", text):
        return not text or all(re.search(r"\w", other) for other in others)
    return _PLACEHOLDER.fullmatch(text) is not None


def has_unfilled_field(text: str, question: str, options: Sequence[str]) -> bool:
    """Say whether a text has a template's field left in it, such as "{time}" or "<answer>".

    Brackets are taken as meant in code, and where the question or another option has the same kind.
    """
    context = " ".join([question, *(option for option in options if option != text)])
    return any(field[0] not in context for field in _UNFILLED.findall(text)) and not _CODE.search(f"{context} {text}")


def is_no_answer(text: str, question: str, options: Sequence[str]) -> bool:
    """Say whether a text is the question again, or a model's refusal or preamble where no other option is one."""
    if _MODEL_TALK.match(text):
        return not any(_MODEL_TALK.match(option) for option in options if option != text)
    return tokens_in(text) == tokens_in(question) != ()


def cites_options(text: str, options: Sequence[str] = ()) -> bool:
    """Say whether a text refers to other `options`, as "None of the above", "Both A and B" and "A+C" do."""
    is_figures = not re.search(r"[^\W\d]", text) and any(re.search(r"\d", option) for option in options)
    if is_figures or text.strip() in _VALUES_IN_CODE:
        return False
    in_last_place = [*options[:-1], re.sub(r"\d", "0", text)]  # Figures among other words seldom name options.
    return refers_to_a_place(text) or (names_others_by_letter(in_last_place) and not names_others_by_letter(options))


def names_its_options(question: str, options: Sequence[str]) -> bool:
    """Say whether a question holds all its options, or offers two of them, as "Which is older, X or Y?" does."""
    named = [option for option in options if _is_named(option, question)]
    may_be_luck = len(named) == 2 and all(one.strip()[0].isdigit() for one in named)  # A sum is full of numbers.
    holds_all = len(named) == len(options) and not may_be_luck
    return len(named) > 1 and (holds_all or any(is_alternative(one, question) for one in named))


def is_alternative(answer: str, question: str) -> bool:
    """Say whether a question has the answer on one side of an "or"."""
    places = tokens_around(_named_part(answer), _named_part(question))
    return any(_OR.intersection(before[-1:] + after[:1]) for before, after in places)


def _is_named(answer: str, question: str) -> bool:
    return any(tokens_around(_named_part(answer), _named_part(question)))


@lru_cache(maxsize=64)
def _named_part(text: str) -> tuple[str, ...]:
    return tuple(str(token) for token in tokens_in(text) if token not in ("a", "an", "the"))


def lengths_far_apart(options: Sequence[str]) -> bool:
    """Say whether one option is over three times as long as another."""
    lengths = [len(option.strip()) for option in options]
    return max(lengths) > _FAR_APART * min(lengths)


def is_one_word(answer: str) -> bool:
    """Say whether an answer is a single word, such as "Yes"."""
    letters = [char for char in answer if char.isalnum()]
    return len(answer.split()) == 1 and sum(map(is_unspaced, letters)) <= _LONGEST_WORD


def parts_of(text: str, mark: str, options: Sequence[str]) -> list[str]:
    """Divide a text at a mark, unless the mark belongs to it: the options have it too, or a sentence goes on."""
    parts = [part.strip() for part in text.split(mark) if part.strip()]
    if len(parts) < 2 or any(mark in option.strip() for option in options):
        return [text]
    goes_on = parts[0][0].isupper() and " " in parts[0] and all(part[0].islower() for part in parts[1:])
    return [text] if goes_on else parts


def is_surely_a_list(parts: Sequence[str], options: Sequence[str]) -> bool:
    """Say whether the parts of a text are separate answers: there are over two, or one of them is an option."""
    return len(parts) > 2 or (len(parts) == 2 and not set(map(canonical, parts)).isdisjoint(map(canonical, options)))


class Question(NamedTuple):
    """A question with the answers that it has."""

    text: str
    rights: Sequence[str]
    wrongs: Sequence[str]

    @property
    def options(self) -> list[str]:
        return [*self.rights, *self.wrongs]

    def screened(self, offered: Sequence[CandidateAnswer]) -> tuple[list[CandidateAnswer], Counter[str]]:
        """Return the candidates that are safe to take, and count the others by their key in `REASONS`."""
        options, kept, set_aside = self.options, [], Counter[str]()
        seen = {is_right: set(map(canonical, self.rights if is_right else self.wrongs)) for is_right in (True, False)}
        is_closed = names_its_options(self.text, options)
        offers_a_choice = any(is_alternative(right, self.text) for right in self.rights)
        for candidate in offered:
            text, is_right = candidate.text, candidate.is_right
            opposed = [other.text for other in offered if other.is_right != is_right]
            reason = self.harm_of(text, [*(self.wrongs if is_right else self.rights), *opposed], is_right=is_right)
            if not reason and canonical(text) in seen[is_right]:
                reason = "repeat"
            if not reason and (is_closed or (offers_a_choice and not _is_named(text, self.text))):
                reason = "not_named"
            if reason:
                set_aside[reason] += 1
            else:
                seen[is_right].add(canonical(text))
                kept.append(candidate)
        return kept, set_aside

    def harm_of(self, text: str, opposed: Sequence[str], *, is_right: bool = False) -> str | None:
        """Name what is harmful in a text as an answer. `opposed` are the answers on the other side."""
        options = self.options
        if is_placeholder(text, self.text, options) or has_unfilled_field(text, self.text, options):
            return "placeholder"
        if any(is_same_answer(text, other, self.text) for other in opposed):
            return "wrong_again" if is_right else "right_again"
        if is_no_answer(text, self.text, options):
            return "no_answer"
        if cites_options(text, options):
            return "cites_options"
        return "list" if any(is_surely_a_list(parts_of(text, mark, options), options) for mark in LIST_MARKS) else None


def question_at(split: Split, items: Sequence[int]) -> Question:
    """Return the question that these items are the options of."""
    rights, wrongs = ([split.texts[at] for at in items if split.labels[at] == side] for side in (0, 1))
    return Question(split.questions[items[0]] if split.questions else "", rights, wrongs)


def screened(
    split: Split, candidates: Mapping[int, Sequence[CandidateAnswer]]
) -> tuple[dict[int, list[CandidateAnswer]], dict[str, int]]:
    """Return the candidates that are safe to take, by row, and count the others by their key in `REASONS`."""
    kept, set_aside = {}, Counter[str]()
    for row, items in split.items_by_row().items():
        if row in candidates:
            kept[row], own = question_at(split, items).screened(candidates[row])
            set_aside += own
    return kept, dict(set_aside.most_common())


def harmful_options(split: Split, items: Sequence[int]) -> list[int]:
    """List those of a question's own wrong options that would not pass as candidates, and so should be first to go."""
    question = question_at(split, items)
    return [at for at in items if split.labels[at] and question.harm_of(split.texts[at], question.rights)]


def bound_to_their_options(split: Split) -> dict[int, str]:
    """Say, by source row, why the wording of a question or its options lets none of them be replaced or removed."""
    questions = ((row, question_at(split, items)) for row, items in split.items_by_row().items())
    naming = {
        row: "the question names its options" for row, one in questions if names_its_options(one.text, one.options)
    }
    return naming | (tied_to_their_order(split) if split.layout is CHOICES else {})


def set_aside_in_words(counts: Mapping[str, int]) -> str:
    """List the reasons for which candidates were set aside, each with its count."""
    return "; ".join(f"{count:,} as {REASONS[reason]}" for reason, count in counts.items())
