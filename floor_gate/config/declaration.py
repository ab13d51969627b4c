"""The keys of a split, shared by the config, the command line and Python."""

from __future__ import annotations

import datetime
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BeforeValidator, Field, ValidationError, WithJsonSchema, field_validator, model_validator

from floor_gate.errors import FloorGateError, listing, nearest, quote
from floor_gate.results import DEFAULT_METHOD, FLOOR_UNITS, Layout, Method, Record
from floor_gate.vocabulary import ENGLISH_WORDS, PROBES

LAYOUT_KEYS: dict[Layout, tuple[str, ...]] = {
    "pairs": ("right", "wrong"),
    "choices": ("choices", "key", "key_file", "key_base", "key_as", "shuffled"),
    "labelled": ("text", "label", "label_file", "label_1", "label_0", "ignore", "group"),
}


def _as_text(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


def _as_texts(value: Any) -> Any:
    return [_as_text(item) for item in (value if isinstance(value, list | tuple | set) else [value])]


_SCALAR = {"type": ["string", "number", "boolean"]}
Column = Annotated[str, BeforeValidator(_as_text), WithJsonSchema({"type": ["string", "integer"]}, "validation")]
OneOrMore = Annotated[
    list[str],
    BeforeValidator(_as_texts),
    WithJsonSchema({"anyOf": [_SCALAR, {"type": "array", "items": _SCALAR}]}, "validation"),
]


def _list(description: str) -> Any:
    return Field(default_factory=list, description=description)


class Reading(Record):
    """How a split's files become items, and how those are tested."""

    right: Column | None = Field(default=None, description="Pairs: the column of right answers.")
    wrong: OneOrMore = _list("Pairs: the column of wrong answers; or several, or one of lists.")
    choices: OneOrMore = _list("Choices: the option columns, or one column of lists or text-to-score maps.")
    key: Column | None = Field(default=None, description="Choices: the column that says which option is right.")
    key_file: OneOrMore = _list("Choices: a file of keys, one for each row.")
    key_base: Literal[0, 1] | None = Field(default=None, description="Choices: the number of the first option.")
    key_as: Literal["position", "text"] | None = Field(default=None, description="Choices: what an ambiguous key is.")
    shuffled: bool = Field(default=False, description="Choices: the options are shuffled before a model sees them.")
    text: Column | None = Field(default=None, description="Labelled rows: the column of texts.")
    label: Column | None = Field(default=None, description="Labelled rows: the column of labels.")
    label_file: OneOrMore = _list("Labelled rows: a file of labels, one for each row.")
    label_1: OneOrMore = _list("Labelled rows: the values that count as label 1.")
    label_0: OneOrMore = _list("Labelled rows: the values that count as label 0.")
    ignore: OneOrMore = _list("Labelled rows: leave out the rows with these labels.")
    group: Column | None = Field(default=None, description="Labelled rows: a column whose value ties related rows.")
    question: Column | None = Field(default=None, description="The column of questions or premises.")
    stratum: Column | None = Field(default=None, description='The column of categories, or "@file" for each shard.')
    where: dict[str, OneOrMore] = Field(default_factory=dict, description="Keep rows by a column's value.")
    rows: str | None = Field(None, description="Where the rows sit in a JSON document, or a workbook's sheet.")
    header: bool = Field(default=True, description="False if the file has no header: columns are then 1, 2, ...")
    encoding: str | None = Field(default=None, description="The text encoding, if it is not detected.")
    method: Method = Field(default=DEFAULT_METHOD, description="The method that certifies the split.")
    min_units: int = Field(default=FLOOR_UNITS, ge=FLOOR_UNITS, le=10**9, description="Raise the size floor.")
    words: dict[str, OneOrMore] = Field(
        default_factory=dict, description="Word lists that replace the English negation, hedge or function."
    )

    @field_validator("words")
    @classmethod
    def _known_lists(cls, words: dict[str, list[str]]) -> dict[str, list[str]]:
        _require_known(words, tuple(ENGLISH_WORDS), "word list")
        return words

    @model_validator(mode="after")
    def _one_whole_layout(self) -> Self:
        named = layouts_named(self.model_dump(exclude_defaults=True))
        if len(named) != 1:
            problem = f"keys of {' and '.join(named)} are mixed" if named else "no columns are named"
            raise ValueError(f"{problem}. Give `right` and `wrong`, `choices` and `key`, or `text` and `label`")
        needs = {
            "pairs": (self.right and self.wrong, "pairs need both `right` and `wrong`"),
            "choices": (self.choices, "a key needs `choices`"),
            "labelled": (
                self.text and (self.label or self.label_file),
                "rows need `text`, and `label` or `label_file`",
            ),
        }
        complete, problem = needs[named[0]]
        if not complete:
            raise ValueError(problem)
        texts = [name for name in (self.right, *self.wrong, *self.choices) if name]
        if len(set(texts)) < len(texts):
            raise ValueError("one column is named as two answers. Name a different column for each")
        return self

    @property
    def layout(self) -> Layout:
        return "pairs" if self.right else "choices" if self.choices else "labelled"

    @property
    def side_patterns(self) -> list[str]:
        return self.key_file or self.label_file

    def reading_keys(self) -> dict[str, Any]:
        """The keys that decide the result, without those that name side files."""
        decisive = set(Reading.model_fields) - {"key_file", "label_file"}
        return self.model_dump(include=decisive, exclude_defaults=True)


class Accept(Record):
    """The faults that the gate lets through, for a benchmark that already has them."""

    reason: str = Field(min_length=1, pattern=r"\S")
    cues: dict[str, Annotated[float, Field(ge=0.5, le=1)]] = Field(
        default_factory=dict,
        description='The largest whole-split A* let through, by probe; "*" for the rest.',
    )
    reasons: list[Literal["repeats", "source_below_floor"]] = Field(default_factory=list)
    expires: datetime.date | None = Field(default=None, description="The last day on which this holds.")

    @field_validator("cues")
    @classmethod
    def _known_probes(cls, cues: dict[str, float]) -> dict[str, float]:
        _require_known(cues, (*PROBES, "*"), "probe")
        return cues


class Declaration(Reading):
    """One split."""

    name: Column = Field(min_length=1, pattern=r"^[^\x00-\x1f\x7f]+$")
    files: OneOrMore = Field(min_length=1, description="A path, a glob or a list: the shards of the split.")
    private: bool = Field(default=False, description="No output quotes a row or points to one.")
    enforce: Literal["block", "report"] = Field("block", description='"report" shows faults but never blocks.')
    accept: Accept | None = None


def layouts_named(keys: Mapping[str, object]) -> list[Layout]:
    return [layout for layout, own in LAYOUT_KEYS.items() if any(key in keys for key in own)]


Model = TypeVar("Model", bound=Record)


class KeysError(FloorGateError):
    """Keys that make no valid model. `key` is the one at fault, if there is one."""

    key: str | None = None


def validated(model: type[Model], keys: Mapping[str, Any], place: str) -> Model:
    try:
        return model.model_validate(keys)
    except ValidationError as error:
        # A misspelt key also makes the right one missing; the misspelling is the cause.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    path = [str(part) for part in fault["loc"] if not isinstance(part, int)]
    key = ".".join(path)
    if fault["type"] == "extra_forbidden":
        known = Accept.model_fields if len(path) > 1 and path[0] == "accept" else model.model_fields
        problem = f"unknown key {quote(key)}." + (nearest(path[-1].lower(), known) or f" Use {listing(known, 40)}.")
    elif fault["type"] == "missing":
        problem = f"the key `{key}` is missing. Add it."
    else:
        message = fault["msg"].removeprefix("Value error, ").rstrip(".")
        problem = f"`{key}`: {message}" if key else message
        problem += "" if problem.endswith("?") else "."
    failure = KeysError(f"{place}: {problem}")
    failure.key = path[-1] if path else None
    raise failure


def _require_known(names: Mapping[str, object], known: tuple[str, ...], noun: str) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"there is no {noun} {quote(name)}.{nearest(name, known) or ' Use ' + listing(known, 40)}")
