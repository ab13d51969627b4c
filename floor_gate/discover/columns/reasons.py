"""Why a table is not a benchmark that can be tested, in words for its owner."""

from __future__ import annotations

from floor_gate.core.text import listing, quote
from floor_gate.data.items.labels import HIDDEN
from floor_gate.discover.columns import vocabulary
from floor_gate.discover.columns.options import named_option_sets, with_own_media
from floor_gate.discover.columns.profile import Column, named, of_kind
from floor_gate.discover.columns.winners import score_sets


def model_outputs(columns: list[Column], text: str | None = None) -> str | None:
    """Return the reason to take the table for the log of a model's run, if there is one."""
    marks = [column for column in named(columns, vocabulary.MODEL_OUTPUT) if column.cells and column.path != text]
    grades = [column for column in named(columns, vocabulary.GRADE) if column.values and column.values <= {"0", "1"}]
    # A grade alone may be a benchmark's label. Beside a model's name, or a reference and a response, it is a result.
    answers = named(columns, vocabulary.ANSWER, r"gold|label|\w*response|completion|model(output|answer)")
    if named(columns, vocabulary.MODEL) or len(answers) > 1:
        marks += grades
    return f"it holds a model's outputs ({_names(marks)}), not a benchmark" if marks else None


def hidden_answers(columns: list[Column]) -> str | None:
    """Return the reason to leave out a table whose keys or labels are all withheld, if they are."""
    keys = [c for c in columns if c.kind == "value" and c.is_named(vocabulary.KEY, vocabulary.LABELS[0])]
    if keys and all(column.values <= HIDDEN for column in keys):
        return f"its answers are hidden: no row has one in {_names(keys)}"
    return None


def untestable(columns: list[Column]) -> str | None:
    """Return why a table that no reading fits cannot be tested, or None if it may be a benchmark with odd names."""
    answers = [column for column in named(columns, vocabulary.ANSWER, vocabulary.LABELS[0]) if column.cells]
    if not answers and (texts := with_own_media(columns)):
        return (
            f"{_names(texts)} each go with a picture or sound of their own, so none is always the wrong one. "
            "To test it, write a row for each picture or sound, with its own text as right and the others as wrong"
        )
    options = [found.columns for found in named_option_sets(columns) if found.columns[0] not in answers]
    if options and not named(columns, vocabulary.KEY):
        if compared := score_sets(columns):
            return (
                f"only comparing {_names(compared[0])} tells which option is right, and a key must be one column. "
                "To test it, add a column `answer` with the better option's letter, and remove the ties"
            )
        return (
            f"it has options ({_names(options[0])}), but no column was found that says which is right. "
            "If one does, name it with --key, and the options with --choices"
        )
    if not any(column.is_prose or column.kind not in ("value", "media") for column in columns):
        if all(column.is_numeric or column.is_boolean for column in of_kind(columns, "value")):
            return "it holds only numbers, such as scores, and no text to test"
        return "it has no column of varied texts to test"
    if keys := [column for column in named(columns, vocabulary.KEY) if column.is_lettered]:
        return f"{_names(keys)} holds the letters of options, but the options' texts were not found"
    if scores := [c for c in answers if c.is_fractional and c.is_named(vocabulary.LABELS[0])]:
        return f"{_names(scores)} holds scores, not classes"
    if several := named(of_kind(answers, "list", "flags"), vocabulary.LABELS[0]):
        return f"{_names(several)} holds a list of labels for each row, and only one can be tested"
    if named(columns, f"({vocabulary.WRONG})s?"):
        return None
    if grids := named(of_kind(columns, "grid"), vocabulary.OPTION_LIST):
        return f"{_names(grids)} holds several sets of options in each row, and no list of keys was found to match"
    if free := [column for column in answers if not column.is_boolean and column.distinct != 1]:
        return f"{_names(free[:1])} holds free answers, with no wrong options or few classes to tell them from"
    scores = [column for column in named(columns, vocabulary.SCORE) if column.is_numeric]
    if scores and not any(column.is_boolean for column in columns):
        return f"{_names(scores[:1])} holds scores, not classes"
    return None


def _names(columns: list[Column]) -> str:
    return listing((quote(column.path) for column in columns), 4)
