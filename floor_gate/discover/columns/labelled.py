"""Proposing readings as a text and its label."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from floor_gate.core.limits import CLASSES
from floor_gate.data.items.labels import HIDDEN
from floor_gate.data.readers.table import loose
from floor_gate.discover.columns import vocabulary
from floor_gate.discover.columns.fit import LEAD, SHAPE, SURE, Keys, Proposal
from floor_gate.discover.columns.profile import Column, best_named, if_alone, named

_MOST_ANSWER_CLASSES = 5


def named_texts(columns: list[Column]) -> list[Column]:
    """Return the columns whose names say that they hold the text to be labelled."""
    return best_named([column for column in columns if column.is_prose], vocabulary.TEXTS)


def labelled(columns: list[Column], side_keys: Callable[[], list[Proposal]]) -> Iterator[Proposal]:
    """Propose readings as a text with a label. `side_keys` gives the ways to take the labels from another file."""
    if not _label_columns(columns):  # They may be the fields of an object, such as `item.answer`.
        columns = [
            c if c.name or c.is_named(r"meta.*") else replace(c, name=c.path.rpartition(".")[2]) for c in columns
        ]
    prose = [column for column in columns if column.is_prose]
    labels = _label_columns(columns)
    for label in labels:
        others = [column for column in prose if column is not label]
        score = SURE + LEAD * label.is_named(*vocabulary.LABELS, vocabulary.ANSWER)
        for text in _texts_for(label, others, columns):
            yield Proposal({"text": text.path, "label": label.path} | _scenario_for(text, others), score)
    if labels:
        return
    for text in _with_other_candidates(named_texts(prose) or if_alone(prose), prose):
        for keys, score, doubt in side_keys():
            side = {{"key_file": "label_file", "key": "label"}.get(key, key): value for key, value in keys.items()}
            yield Proposal({"text": text.path, **side} | _scenario_for(text, prose), SHAPE + score, doubt)


def any_text_and_label(columns: list[Column]) -> list[Proposal]:
    """Propose, as a last resort, any text with any column of a few values, those with the fewest first."""
    if named(columns, *vocabulary.ASKED):  # A question's topic is not its answer.
        columns = [c for c in columns if not c.is_named(*vocabulary.STRATA, vocabulary.DIVIDER)]
    few = sorted((c for c in columns if c.is_categorical and c.distinct > 1), key=lambda column: column.distinct)
    proposals = []
    for label in ([column for column in few if column.is_boolean] or few)[:2]:
        texts = [column for column in columns if column.is_prose and column is not label]
        proposals += [Proposal({"text": text.path, "label": label.path}, 0) for text in texts[:4]]
    return proposals


def _texts_for(label: Column, prose: list[Column], columns: list[Column]) -> list[Column]:
    """Return the columns that the label may be about. If there are several, the user is asked."""
    if label.is_named(vocabulary.ANSWER) and (asked := best_named(prose, (vocabulary.TEXTS[0], *vocabulary.ASKED))):
        return asked + _replies(prose)
    texts = named_texts(prose)
    if not texts and _could_answer_a_question(label, columns):
        texts = best_named(prose, vocabulary.ASKED) or if_alone(prose)
        if not texts and named(prose, vocabulary.LEADS_IN):
            return _replies(prose)
        texts = texts or [c for c in prose if c.is_named(f".*({vocabulary.TEXTS[0]}|text|sentence)")]
        texts = texts or if_alone([column for column in prose if column.has_sentences])
    return _with_other_candidates(texts, prose)


def _with_other_candidates(texts: list[Column], prose: list[Column]) -> list[Column]:
    """Add other texts that the label may be about. A text that follows a question takes the question's place."""
    if not texts or texts[0].is_named(vocabulary.TEXTS[0]):
        return texts
    replies = [column for column in _replies(prose) if column not in texts]
    unknown = [column for column in prose if column not in texts + replies and not _has_another_role(column, texts)]
    sentences = [column for column in unknown if column.has_sentences]
    if texts[0].is_named(vocabulary.LEADS_IN):
        # A word or two under an unknown name may be a short answer, or only a note.
        return replies or sentences or texts + unknown
    # A column that is only called `text` or `sentence` may itself be what leads in to the others.
    may_lead_in = texts[0].is_named(vocabulary.PASSAGE, *vocabulary.QUESTIONS)
    return texts + replies + sentences if may_lead_in else texts + replies


def _replies(prose: list[Column]) -> list[Column]:
    return [column for column in named(prose, vocabulary.REPLY) if not column.is_named(vocabulary.ASIDE)]


def _has_another_role(column: Column, texts: list[Column]) -> bool:
    roles = (vocabulary.LEADS_IN, vocabulary.PASSAGE, vocabulary.ASIDE, *vocabulary.QUESTIONS, *vocabulary.STRATA)
    is_a_version = any(loose(text.path) in loose(column.path) for text in texts)  # Such as `clean_text`.
    return is_a_version or column.is_named(*roles)


def _scenario_for(text: Column, prose: list[Column]) -> Keys:
    """Propose a scenario as the question, where another column is the text and none is named as a question."""
    others = [column for column in prose if column is not text]
    scenarios = named(others, vocabulary.SCENARIO)
    return {"question": scenarios[0].path} if scenarios and not best_named(others, vocabulary.QUESTIONS) else {}


def _label_columns(columns: list[Column]) -> list[Column]:
    """Return the columns that may be the label: those with the most telling kind of name that any has."""
    scalars = [column for column in columns if column.kind == "value"]
    # A column with such a name is the label even if it is unusable: no lesser one may stand in for it.
    if labels := best_named(scalars, vocabulary.LABELS):
        return [column for column in labels if _holds_classes(column)]
    answers = [column for column in named(scalars, vocabulary.ANSWER) if holds_few_answers(column)]
    worded = named(scalars, r".+label|label(gold|true|final|id)")
    worded = [column for column in worded if _holds_classes(column) and not column.has_word(vocabulary.RESPONDENT_WORD)]
    flags = [column for column in scalars if column.is_boolean]
    notes = named(flags, vocabulary.YES_OR_NO) if named_texts(columns) else []
    verdicts = named(flags, f"(is)?({vocabulary.GOOD_WORD}|{vocabulary.BAD_WORD})")
    lesser = [] if _free_answers(columns) else notes or worded or verdicts
    if labels := answers or named(flags, vocabulary.JUDGEMENT) or lesser:
        return labels
    # A text and a yes or no, with nothing else in the file, whatever their names.
    rest = [column for column in columns if not column.is_identifier and column.kind != "media"]
    return [column for column in rest if column.is_boolean and len(rest) == 2]


def _free_answers(columns: list[Column]) -> list[Column]:
    return [column for column in named(columns, vocabulary.ANSWER) if column.cells and not holds_few_answers(column)]


def _could_answer_a_question(label: Column, columns: list[Column]) -> bool:
    """Say whether a label may be a question's answer. Letters are keys to options, and many numbers are no classes."""
    if label.is_lettered:
        return False
    if named(columns, *vocabulary.ASKED) and label.is_numeric and label.distinct > 2 * _MOST_ANSWER_CLASSES:
        return False
    # Beside the real answer, a column such as `class` is a topic.
    return label.is_named(vocabulary.LABELS[0]) or not _free_answers(columns)


def _holds_classes(column: Column) -> bool:
    many_but_common = column.distinct <= min(CLASSES.most, column.rows / 10)
    return bool(column.values - HIDDEN) and (column.is_categorical or many_but_common) and not column.is_fractional


def holds_few_answers(column: Column) -> bool:
    """Say whether a column holds yes and no, or a few words, and not free answers that happen to repeat."""
    if column.is_boolean:
        return True
    if not 1 < column.distinct <= min(_MOST_ANSWER_CLASSES, column.rows / 5) or column.is_lettered:
        return False
    counted_from_zero = column.values == set(map(str, range(column.distinct)))
    return not column.is_numeric or (counted_from_zero and column.is_named("targets?"))
