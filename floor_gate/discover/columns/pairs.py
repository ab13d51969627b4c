"""Proposing readings as a right text and wrong ones, each in a column of its own."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

from floor_gate.core.text import quote
from floor_gate.data.sources.selection import listed
from floor_gate.discover.columns import vocabulary
from floor_gate.discover.columns.fit import NAME, SHAPE, SURE, WORD, Proposal, naming
from floor_gate.discover.columns.options import NAMED, numbered_sets, separator_of, with_own_media
from floor_gate.discover.columns.profile import Column, named, of_kind

_BY_NAME = 2 * NAMED + NAME  # Each name gives its column's part, and the two need no key.
_MOST_TEXTS = 12
_SAMPLE = 100  # Rows.


def pairs(columns: list[Column]) -> list[Proposal]:
    texts = [c for c in columns if (c.is_prose and c.kind == "value") or (c.kind == "list" and c.has_sentences)]
    found = [*_by_names(columns), *_by_contrast(texts[:_MOST_TEXTS]), *_alike(texts[:_MOST_TEXTS])]
    return [_with_every_right(proposal, columns) for proposal in found]


def without_unproven_pairs(proposals: list[Proposal], columns: list[Column]) -> list[Proposal]:
    """Drop guesses that one of `response1` and `response2` is always right, if the row itself may say which is.

    Such a reading mixes right and wrong texts on both sides, so it would pass whatever the data gives away.
    """
    keyed = {tuple(listed(proposal.keys.get("choices", []))) for proposal in proposals}
    pictured, undecided = with_own_media(columns), []
    for _, _, members in numbered_sets(columns):
        paths = tuple(member.path for member in members)
        has_key = paths in keyed or any(_could_be_key(c, len(members)) for c in columns if c not in members)
        if has_key or members == pictured:
            undecided.append(set(paths))

    def is_unproven(proposal: Proposal) -> bool:
        keys = proposal.keys
        is_guess = "right" in keys and not proposal.is_sure
        return is_guess and any({keys["right"], *listed(keys["wrong"])} <= paths for paths in undecided)

    return [proposal for proposal in proposals if not is_unproven(proposal)]


def _could_be_key(column: Column, options: int) -> bool:
    """Say whether a column's name or values leave it open that it chooses among so many options."""
    if column.distinct < 2 or column.has_sentences:
        return False
    verdicts = (vocabulary.KEY_WORD, vocabulary.MERIT, vocabulary.PREFERENCE)
    if column.is_named(vocabulary.KEY) or column.has_word(*verdicts) or column.is_lettered:
        return True
    # There is a value for each option, and perhaps one for a tie.
    fits = options <= column.distinct <= options + 1
    return fits and not column.is_named(vocabulary.DIVIDER, *vocabulary.STRATA)


def _with_every_right(proposal: Proposal, columns: list[Column]) -> Proposal:
    """Pair lists that run in step, member by member. Otherwise, doubt a reading that leaves most right texts unused."""
    right, lists = proposal.keys["right"].removesuffix(".0"), {c.path: c for c in of_kind(columns, "list")}
    if right in lists:
        lengths = [len(cell or ()) for cell in lists[right].by_row]
        wrongs = [lists.get(path) for path in listed(proposal.keys["wrong"])]
        if max(lengths) > 1 and all(wrong and [len(c or ()) for c in wrong.by_row] == lengths for wrong in wrongs):
            return proposal._replace(keys=proposal.keys | {"right": right})
        count = sum(lengths) / len(lengths)
    else:
        siblings = (family for _, _, family in numbered_sets(columns) if family[0].path == right)
        count = sum(column.has_word(vocabulary.GOOD_WORD) for column in next(siblings, []))
    doubt = f"a row has several right texts, and only the first, in {quote(right)}, can be tested"
    return proposal._replace(doubt=doubt) if count > 2 else proposal


def _by_names(columns: list[Column]) -> Iterator[Proposal]:
    """Propose columns that have the usual names of right and wrong texts."""
    texts = [column for column in of_kind(columns, "value", "chat") if not column.is_boolean]
    lists = of_kind(columns, "list")
    wrong = named(texts, vocabulary.WRONG) or named(lists, f"({vocabulary.WRONG})s?")
    # Numbers under `correct` and `incorrect` are counts, but under `correct_answer` they are answers.
    rights = [c.path for c in named(texts, vocabulary.RIGHT) if not c.is_numeric or c.is_named(".*answer.*")]
    rights = rights or [column.path for column in named(texts, vocabulary.RIGHT_BESIDE_WRONG)]
    rights = rights or [f"{c.path}.0" for c in named(lists, f"({vocabulary.RIGHT})s?")]
    if not wrong and not rights:
        wrong = next((m for _, _, m in numbered_sets(texts) if all(c.has_word(vocabulary.BAD_WORD) for c in m)), [])
    if not rights:  # Beside wrong answers, the one other answer is the right one.
        answers = named(texts, vocabulary.ANSWER, vocabulary.REPLY)
        rights = [column.path for column in answers if column.is_prose and not column.has_word(vocabulary.BAD_WORD)]
    names = [column.path for column in wrong]
    numbered = len(names) > 1 and all(name[-1].isdigit() for name in names)
    for right in rights:
        for chosen in [names] if numbered else names:
            yield Proposal({"right": right, "wrong": chosen}, _BY_NAME)
        for several in [] if wrong else named(of_kind(texts, "value"), f"({vocabulary.WRONG})s"):
            if several.is_prose and (separator := separator_of(several, 0.5)):
                doubt = f"a text in {quote(several.path)} may hold a comma itself" if separator in ",，" else ""
                yield Proposal({"right": right, "wrong": several.path, "separator": separator}, SURE, doubt)


def _by_contrast(texts: list[Column]) -> Iterator[Proposal]:
    """Propose texts named with a word such as "negative" as wrong, and one alike in name or content as right."""
    bad = [column for column in texts if column.has_word(vocabulary.BAD_WORD)]
    several = named(of_kind(bad, "value"), f"({vocabulary.WRONG})s")
    others = [column for column in texts if column not in bad and not column.has_word(vocabulary.ASIDE_WORD)]
    for at, right in enumerate(others):
        if right.path[-1:].isdigit() and any(_stem(right) == _stem(earlier) for earlier in others[:at]):
            continue  # A second right text, such as `caption2`, is left untested.
        # A few stock texts, such as the negative prompts of an image model, are nobody's wrong answers.
        varied = [column for column in bad if column.kind == "list" or 2 * column.distinct > right.distinct]
        varied = [column for column in varied if not (column in several and separator_of(column, 0.5))]
        wrong = [column for column in varied if _stem(column) == _stem(right) or _are_near_copies(right, column)]
        if wrong:
            keys = {"right": right.path + ".0" * (right.kind == "list")} | naming("wrong", [c.path for c in wrong])
            yield Proposal(keys, SURE + WORD * any(_stem(column) == _stem(right) for column in wrong))


def _alike(texts: list[Column]) -> Iterator[Proposal]:
    """Propose near-copies, or texts whose names differ in a word. Unless one is named as right, either may be."""
    for one, other in itertools.combinations(of_kind(texts, "value"), 2):
        if any(column.has_word(vocabulary.BAD_WORD, vocabulary.RESPONDENT_WORD) for column in (one, other)):
            continue
        if _roles(one) != _roles(other):
            continue
        are_copies = _are_near_copies(one, other)
        differing = sum(a != b for a, b in itertools.zip_longest(one.words, other.words))
        if not (are_copies or (differing == 1 < len(one.words) == len(other.words) and one.has_sentences)):
            continue
        for right, wrong in ((one, other), (other, one)):
            keys = {"right": right.path, "wrong": wrong.path}
            is_good = right.has_word(vocabulary.GOOD_WORD) and not wrong.has_word(vocabulary.GOOD_WORD)
            if (are_copies and is_good) or _negates(wrong, right):
                yield Proposal(keys, SURE)
            elif not right.has_word(*vocabulary.ASKED):  # Two wordings of a question are both right.
                doubt = f"{quote(one.path)} and {quote(other.path)} look like a pair, but nothing says which is right"
                yield Proposal(keys, WORD + SHAPE * are_copies, doubt)


def _roles(column: Column) -> set[str]:
    return {word for word in column.words if re.fullmatch(f"{vocabulary.ROLE_WORD}|{vocabulary.LANGUAGE}", word)}


def _negates(wrong: Column, right: Column) -> bool:
    """Say whether one column's name negates the other's, as `immoral_action` does `moral_action`."""
    words = zip(wrong.words, right.words, strict=False)
    return any(
        len(other) > 3 and re.fullmatch(f"({vocabulary.NEGATING}){re.escape(other)}", own) for own, other in words
    )


def _stem(column: Column) -> list[str]:
    """Return the words of a column's name, without those that say right or wrong, numbers and plural endings."""
    others = rf"{vocabulary.GOOD_WORD}|{vocabulary.BAD_WORD}|hard|\d+"
    return [word.removesuffix("s") for word in column.words if not re.fullmatch(others, word)]


def _are_near_copies(one: Column, other: Column) -> bool:
    """Say whether in most rows two columns differ, and yet share most of their words."""
    rows = list(zip(one.by_row, other.by_row, strict=True))[:_SAMPLE]
    near = 0
    for cells in rows:
        first, second = (_pieces(cell[0] if isinstance(cell, list) and cell else cell) for cell in cells)
        near += first != second and 2 * len({*first} & {*second}) > max(len({*first}), len({*second}))
    return 3 * near > 2 * len(rows)


def _pieces(text: object) -> list[str]:
    """Divide a text into words, or into characters in a script that has no spaces."""
    return re.findall(r"[\u0e00-\u0e7f\u3040-\u9fff]|\w+", str(text or "").casefold())
