"""Proposing readings as options and their key."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from floor_gate.core.text import listing, quote
from floor_gate.data.items.answer_keys import bare_name, listed_phrase_members
from floor_gate.data.items.cells import as_text, as_value
from floor_gate.discover.columns import vocabulary, winners
from floor_gate.discover.columns.fit import AGREEMENT, LEAD, NAME, SHAPE, WORD, Proposal, naming
from floor_gate.discover.columns.labelled import named_texts
from floor_gate.discover.columns.options import MARKED, NAMED, OptionSet, possible_option_sets
from floor_gate.discover.columns.profile import NEARLY_ALL, Column, best_named, if_alone, named, of_kind
from floor_gate.discover.untested import repeats_at

_FEWEST_TO_SHOW_FIXED = 10  # Rows. Fewer may have the same options by chance.
_LONGEST_KEY = 40  # Characters.
_LUCK = 0.001
_MOSTLY = 0.9  # Of the rows. The trial says what to do with the rest.
_NOT_KEYS = (vocabulary.SCORE, vocabulary.YES_OR_NO, vocabulary.DIVIDER, *vocabulary.STRATA)


def choices(columns: list[Column], side_keys: Callable[[], list[Proposal]]) -> Iterator[Proposal]:
    """Propose readings as options with a key. `side_keys` gives the ways to take the keys from another file."""
    for column in of_kind(columns, "scores"):
        yield from _scored(column, columns)
    for options in possible_option_sets(columns):
        found = [proposal for key in _possible_keys(options, columns) for proposal in _keyed(options, key, columns)]
        if options.score >= MARKED and not any(proposal.is_sure for proposal in found):
            found += [Proposal(options.keys | keys, options.score + n, doubt) for keys, n, doubt in side_keys()]
            found += _first_is_right(options) if not found and not named(columns, vocabulary.KEY) else []
        for proposal in found:
            yield from _as_labels(proposal, options, columns)
            yield proposal


def _possible_keys(options: OptionSet, columns: list[Column]) -> list[Column]:
    parent, _, own_name = options.columns[0].path.rpartition(".")
    keys = [
        column
        for column in of_kind(columns, "value", "flags", "list")
        if column not in options.columns and not column.is_named(vocabulary.MODEL_OUTPUT)
        # Beside `choices.text`, a field named `label` holds the options' own labels.
        if not (own_name == "text" and column.path == f"{parent}.label" and column.kind != "flags")
    ]
    # Where a letter and a text name the same option, the letter is the one that a harness reads.
    return sorted(keys, key=lambda column: column.mean_length)


def _keyed(options: OptionSet, key: Column, columns: list[Column]) -> Iterator[Proposal]:
    """Propose a column as the key to some options, scored by its name and by its values."""
    is_beside = key.path.rpartition(".")[0] in ("", options.columns[0].path.rpartition(".")[0])
    is_named = key.is_named(vocabulary.KEY) and is_beside
    by_name = NAME if is_named else WORD * key.has_word(vocabulary.KEY_WORD)
    names_places = not (_is_among(options, key) or (key.kind == "flags" and _flags_the_options(options, key)))
    by_values = _agreement_of_places(options, key) if names_places else AGREEMENT
    if by_values is None and not (is_named and options.score >= MARKED):
        return
    sequences = _sequences(key) if names_places else []
    if sum(len(set(names)) < len(names) for names in sequences) > (1 - NEARLY_ALL) * key.rows:
        return  # A key names no option twice. These answer several questions in a row.
    if by_values is None and key.is_prose and options.columns[0].kind == "list":
        doubt = f"{quote(key.path)} is not among {quote(options.columns[0].path)}, which may be the wrong answers alone"
        if not any(cell in texts for cell, texts in zip(key.by_row, options.by_row, strict=True)):
            yield Proposal({"right": key.path, "wrong": options.columns[0].path}, options.score, doubt)
    has_other_part = key.is_identifier or key.is_named(*_NOT_KEYS)
    if not is_named and (key.has_word(vocabulary.RESPONDENT_WORD) or (has_other_part and not by_name)):
        return
    own_words = set.intersection(*(set(column.words) for column in options.columns))
    shared = {word for word in own_words if word in key.words or (len(word) > 3 and word in key.loose_name)}
    shares_a_word = any(not re.fullmatch(vocabulary.GENERIC_WORD, word) for word in shared)
    by_name += LEAD * (shares_a_word and by_values is not None)
    proposal = Proposal(options.keys | winners.by_verdict(key), options.score + by_name + (by_values or 0))
    if doubt := (names_places and _doubt_about_places(options, key, sequences)) or _doubt_about_commas(options):
        yield proposal._replace(doubt=doubt)
    elif proposal.is_sure and not _may_be_no_key(options, key, columns, is_hinted=by_name > 0):
        yield proposal
        if key.kind == "list" and sequences and all(len(cell) == 1 for cell in key.cells):  # Such as ["AC"].
            yield proposal._replace(keys=proposal.keys | {"key": f"{key.path}.0"})
    else:
        yield from _offered(proposal, options, key)


def _sequences(key: Column) -> list[list[str]]:
    """Return the names in each key that has several letters or digits, such as "AC" or [0, 2]."""
    keys = ([bare_name(name) for name in listed_phrase_members(cell)] for cell in key.cells if len(cell) < _LONGEST_KEY)
    return [names for names in keys if len(names) > 1 and all(len(name) == 1 for name in names)]


def _agreement_of_places(options: OptionSet, key: Column) -> int | None:
    """Score how well a column's letters, numbers or verdicts name the options' places, or return None."""
    if key.kind == "list" and all(len(cell) < options.size for cell in key.cells):
        key = Column(key.path, "value", [as_text(member) for cell in key.cells for member in cell])
    if key.kind != "value" or key.distinct > options.size + (1 - _MOSTLY) * key.rows:
        return None
    if "key_map" in winners.by_verdict(key) and options.score < MARKED:
        return -WORD  # A verdict such as `model_a` may be about any part of its columns, as of a long chat.
    if key.is_lettered:
        return AGREEMENT if key.distinct == options.size or options.score >= MARKED else None
    if _covers(key, "abcdefghij"[: options.size]) or _covers(key, range(1, options.size + 1)):
        return AGREEMENT
    if not _covers(key, range(options.size)):
        return None
    if options.size > 2:
        return AGREEMENT
    # 0 and 1 may be a yes or no about the first option, unless the options are numbered so.
    return SHAPE if options.first_number == 0 and any(cell[0].isdigit() for cell in key.cells) else -WORD


def _covers(key: Column, places: Iterable[object]) -> bool:
    """Say whether a column has each of these values, and few others."""
    counts = [key.counts[str(place)] for place in places]
    return all(counts) and sum(counts) >= _MOSTLY * len(key.cells)


def _flags_the_options(options: OptionSet, key: Column) -> bool:
    most = options.size - 1 if key.has_word(vocabulary.KEY_WORD) else 1
    fits = sum(
        len(flags or ()) == len(texts) and 1 <= list(map(as_value, flags or ())).count("1") <= most
        for flags, texts in zip(key.by_row, options.by_row, strict=True)
    )
    return fits >= _MOSTLY * key.rows


def _is_among(options: OptionSet, key: Column) -> bool:
    """Say whether nearly every row's key is one of its options. Annotators' votes, which repeat, are no options."""
    misses = 0
    for cell, texts in zip(key.by_row, options.by_row, strict=True):
        held = {text.strip().casefold() for text in texts}
        own = {(as_text(one) or "").strip().casefold() for one in (cell if isinstance(cell, list) else [cell])}
        misses += not (own and own < held and len(held) > len(texts) / 2 + 0.5)
        if misses > (1 - _MOSTLY) * key.rows:
            return False
    return True


def _doubt_about_places(options: OptionSet, key: Column, sequences: list[list[str]]) -> str:
    """Return why letters or numbers may be something other than the places of these options, or ""."""
    if "choices_in" in options.keys:
        if 2 * sum(names != sorted(names) for names in sequences) > len(sequences):
            return f"{quote(key.path)} is out of order, so it may answer several questions in a row"
        if options.first_number and (key.is_lettered or not options.is_regular):
            return f"the numbered lines of {quote(options.columns[0].path)} may be statements, and not options"
    if _never_picks_the_last(options, key):
        return f"{quote(key.path)} never names the last option, so it may be no key"
    return ""


def _never_picks_the_last(options: OptionSet, key: Column) -> bool:
    """Say whether a key of numbers never reaches the last option, in more rows than luck explains.

    A letter or a text can be nothing but a key, and so can the one number of a benchmark that never shuffles.
    """
    if key.distinct == 1 and options.score == NAMED:
        return False
    names = (map(bare_name, listed_phrase_members(cell)) for cell in key.by_row)
    places = ([int(name) for name in row if re.fullmatch(r"[0-9]{1,3}", name)] for row in names)
    numbered = [(row, len(texts)) for row, texts in zip(places, options.by_row, strict=True) if row and texts]
    # The options count from 0 if a key does, and may do so if nothing else numbers them.
    from_zero = "choices_in" not in options.keys or any(0 in numbers for numbers, _ in numbered)
    if 2 * len(numbered) < key.rows or any(max(numbers) >= size - from_zero for numbers, size in numbered):
        return False
    return math.prod(1 - 1 / size for _, size in numbered) < _LUCK


def _doubt_about_commas(options: OptionSet) -> str:
    is_uneven = options.keys.get("separator") in (",", "，") and len(set(map(len, filter(None, options.by_row)))) > 1
    return f"some options in {quote(options.columns[0].path)} may hold a comma themselves" if is_uneven else ""


def _may_be_no_key(options: OptionSet, key: Column, columns: list[Column], *, is_hinted: bool) -> bool:
    """Say whether there is a sign that the column, though it fits, is not the key to these options."""
    if key.has_word(vocabulary.BAD_WORD):
        return True
    has_named_key = any(column.kind == "value" and not column.is_prose for column in named(columns, vocabulary.KEY))
    if not is_hinted and (has_named_key or _counts_rows(key)):
        return True
    if options.score >= MARKED or key.is_lettered:
        return False
    if key.kind == "value" and (key.is_numeric or key.is_categorical) and not _is_among(options, key):
        # Beside a `claim`, two columns of evidence and a label of 0 or 1 are no options.
        return not options.score or (bool(named_texts(columns)) and key.is_named(vocabulary.LABELS[0]))
    # A list of other spellings of an answer starts with that answer, and has no fixed length.
    is_first = all(texts[:1] == [cell] for cell, texts in zip(key.by_row, options.by_row, strict=True))
    return is_first or not options.is_regular


def _counts_rows(column: Column) -> bool:
    """Say whether a column comes in runs or cycles, as the number of a question in its passage does."""
    if not column.is_numeric:
        return False
    values = np.unique(column.cells, return_inverse=True)[1]
    return repeats_at(values, 1) or repeats_at(values, column.distinct)


def _offered(proposal: Proposal, options: OptionSet, key: Column) -> Iterator[Proposal]:
    """Mark a proposal as doubtful. Of two options the key may name the wrong one, so both ways round are offered."""
    texts = listing(quote(column.path) for column in options.columns)
    doubt = f"{quote(key.path)} may name the right one of {texts}, or a wrong one, or be a label of another kind"
    ways = [proposal.keys]
    if options.size == key.distinct == 2 and (key.is_numeric or key.is_lettered):
        first, second = sorted(key.values)
        ways.append(proposal.keys | {"key_map": {second: "A", first: "B"}})
        if key.has_word(vocabulary.BAD_WORD):
            ways.reverse()
        elif key.is_boolean and options.score and options.first_number != 0:
            doubt = f"{quote(key.path)} may be the place of the right option, or a yes or no about the first"
            ways.reverse()
    return (Proposal(keys, proposal.score, doubt) for keys in ways)


def _first_is_right(options: OptionSet) -> list[Proposal]:
    """Offer options that have no key as a right text and wrong ones."""
    column = options.columns[0]
    if len(options.columns) > 1:
        right, *wrong = (member.path for member in options.columns)
    elif column.kind == "map":
        right, *wrong = (f"{column.path}.{name}" for name in column.cells[0])
    elif column.kind == "list" and not column.is_named(vocabulary.ANSWER):
        right, wrong = f"{column.path}.0", [f"{column.path}.1:"]
    else:
        return []
    doubt = (
        f"it has options ({listing((quote(member.path) for member in options.columns), 4)}), but no column was found "
        "that says which is right. The command below holds if the first option is right in every row"
    )
    return [Proposal({"right": right} | naming("wrong", wrong), options.score, doubt)]


def _scored(column: Column, columns: list[Column]) -> Iterator[Proposal]:
    """Propose a map from each option to its marks, if an option has full marks in each row, unlike a model's scores."""
    marks = [list(map(as_value, cell.values())) for cell in column.cells[:20]]
    names = {frozenset(cell) for cell in column.cells}
    score = NAMED + AGREEMENT
    if not column.is_named(vocabulary.SCORED_OPTIONS):
        score = SHAPE + AGREEMENT
        if 2 * len(names) <= column.rows or not all({"0", "1"} >= set(row) >= {"0"} for row in marks):
            return
    if all("1" in row for row in marks):
        if len(names) == 1 and len(column.cells[0]) == 2 and column.rows >= _FEWEST_TO_SHOW_FIXED:
            label = f"{column.path}.{next(iter(column.cells[0]))}"
            yield from (Proposal({"text": text.path, "label": label}, score + LEAD) for text in _asked(columns))
        yield Proposal({"choices": column.path}, score)


def _as_labels(proposal: Proposal, options: OptionSet, columns: list[Column]) -> Iterator[Proposal]:
    """Propose options that all rows share, such as yes and no, as labels, since only the question can then leak."""
    keys = proposal.keys
    rows = list(filter(None, options.by_row)) if "choices_in" in keys else options.by_row
    if len(rows) < _FEWEST_TO_SHOW_FIXED or any(row != rows[0] for row in rows) or "right" in keys:
        return
    if all(len(text) == 1 and text.isalpha() for text in rows[0]):
        return  # Letters stand for options that are somewhere else.
    renamed = {"key": "label", "key_file": "label_file", "key_id": "key_id"}
    label = {new: keys[old] for old, new in renamed.items() if old in keys}
    for text in options.columns if "choices_in" in keys else _asked(columns):
        yield Proposal({"text": text.path, **label}, proposal.score + LEAD, proposal.doubt)


def _asked(columns: list[Column]) -> list[Column]:
    """Return the columns that may hold what a row asks or claims."""
    prose = [column for column in columns if column.is_prose]
    found = best_named(prose, (vocabulary.TEXTS[0], *vocabulary.ASKED, *vocabulary.TEXTS[1:]))
    return found or if_alone(prose)
