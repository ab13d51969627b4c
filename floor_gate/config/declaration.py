"""The keys of a split, which the config, the command line and Python share.

They say how its files are read, how its items are tested, and what the gate does with the result.
"""

from __future__ import annotations

import datetime
import re
from collections.abc import Collection, Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, WithJsonSchema, field_validator, model_validator

from floor_gate.core.layouts import LAYOUTS, Layout, layouts_named
from floor_gate.core.records import Record
from floor_gate.core.text import listing, nearest, quote
from floor_gate.stats.methods.registry import DEFAULT_METHOD, METHODS, RETIRED_METHOD, Method
from floor_gate.stats.methods.results import FLOOR_UNITS, TOLERANCE
from floor_gate.stats.probes.registry import PROBES
from floor_gate.stats.probes.word_lists import ENGLISH_WORDS


def _as_text(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


def _as_texts(value: Any) -> Any:
    return [_as_text(item) for item in (value if isinstance(value, list | tuple | set) else [value])]


def _as_columns(value: Any) -> Any:
    """Read a name or a list of names. One name stays a string, which is how certificates store it."""
    names = [] if value is None else _as_texts(value)
    if value is True or not all(isinstance(name, str) for name in names):
        raise ValueError("give a column's name, or a list of names")
    return names if len(names) > 1 else next(iter(names), None)


_SCALAR = {"type": ["string", "number", "boolean"]}
_NAME = {"type": ["string", "integer"]}
Column = Annotated[str, BeforeValidator(_as_text), WithJsonSchema(_NAME, "validation")]
Columns = Annotated[
    str | list[str] | None,
    BeforeValidator(_as_columns),
    WithJsonSchema({"anyOf": [_NAME, {"type": "array", "items": _NAME}, {"type": "null"}]}, "validation"),
]
ColumnsOrFalse = Annotated[
    str | list[str] | Literal[False] | None,
    BeforeValidator(lambda value: False if value is False else _as_columns(value)),
    WithJsonSchema(
        {"anyOf": [_NAME, {"type": "array", "items": _NAME}, {"const": False}, {"type": "null"}]}, "validation"
    ),
]
OneOrMore = Annotated[
    list[str],
    BeforeValidator(_as_texts),
    WithJsonSchema({"anyOf": [_SCALAR, {"type": "array", "items": _SCALAR}]}, "validation"),
]


def _list_field(description: str) -> Any:
    return Field(default_factory=list, description=description)


def require_known(names: Iterable[str], known: Collection[str], noun: str) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"there is no {noun} {quote(name)}.{nearest(name, known) or ' Use ' + listing(known, 40)}")


class Reading(Record):
    right: Column | None = Field(default=None, description="Pairs: the column of right answers.")
    wrong: OneOrMore = _list_field("Pairs: the column of wrong answers; or several, or one of lists.")
    choices: OneOrMore = _list_field("Choices: the option columns, or one column of lists or text-to-score maps.")
    choices_in: Column | None = Field(default=None, description="Choices: the column whose text ends with the options.")
    key: Column | None = Field(default=None, description="Choices: the column that says which option is right.")
    key_file: OneOrMore = _list_field("Choices: a file of keys, one for each row.")
    key_base: Literal[0, 1] | None = Field(default=None, description="Choices: the number of the first option.")
    key_as: Literal["position", "text"] | None = Field(default=None, description="Choices: what an ambiguous key is.")
    key_map: dict[str, Column] = Field(default_factory=dict, description="Choices: other spellings of keys.")
    shuffled: bool = Field(default=False, description="Choices: the options are shuffled before a model sees them.")
    text: Column | None = Field(default=None, description="Labelled rows: the column of texts.")
    label: Column | None = Field(default=None, description="Labelled rows: the column of labels.")
    label_file: OneOrMore = _list_field("Labelled rows: a file of labels, one for each row.")
    label_1: OneOrMore = _list_field("Labelled rows: the values that count as label 1.")
    label_0: OneOrMore = _list_field("Labelled rows: the values that count as label 0.")
    ignore: OneOrMore = _list_field("Labelled rows: leave out the rows with these labels.")
    group: Column | None = Field(default=None, description="Labelled rows: a column whose value ties related rows.")
    question: ColumnsOrFalse = Field(
        default=None, description="The columns of questions, or false. Default: one named question, prompt or premise."
    )
    media: Columns = Field(default=None, description="The column that names or holds a row's picture, sound or video.")
    separator: str | None = Field(default=None, min_length=1, description="What divides several answers in one column.")
    key_id: Column | None = Field(default=None, description="The column that joins `key_file` or `label_file` to rows.")
    stratum: Column | None = Field(default=None, description='The column of categories, or "@file" for each shard.')
    where: dict[str, OneOrMore] = Field(default_factory=dict, description="Keep rows by a column's value.")
    skip_incomplete: bool = Field(default=False, description="Leave out rows with a blank text or an unusable key.")
    rows: str | None = Field(None, description='Where the rows sit: a JSON path, "*.field" in each row, or a sheet.')
    header: bool = Field(default=True, description="False if the file has no header: columns are then 1, 2, ...")
    encoding: str | None = Field(default=None, description="The text encoding, such as cp1252, if it is not UTF-8.")

    @model_validator(mode="after")
    def _one_whole_layout(self) -> Self:
        named = layouts_named(self.model_dump(exclude_defaults=True))
        if len(named) != 1:
            mixed = " and ".join(layout.name for layout in named)
            problem = f"keys of {mixed} are mixed" if named else "no columns are named"
            raise ValueError(f"{problem}. Give `right` and `wrong`, `choices` and `key`, or `text` and `label`")
        if not self._completes(named[0]):
            raise ValueError(named[0].incomplete)
        if self.choices and self.choices_in:
            raise ValueError("`choices` and `choices_in` both name the options. Keep one")
        if (self.choices_in or self.key_map) and not (self.key or self.key_file):
            raise ValueError("`choices_in` and `key_map` need `key` or `key_file`")
        if self.key_id and not self.side_patterns:
            raise ValueError("`key_id` needs `key_file` or `label_file`")
        texts = [name for name in (self.right, *self.wrong, *self.choices) if name]
        if len(set(texts)) < len(texts):
            raise ValueError("one column is named as two answers. Name a different column for each")
        if {*texts, self.text, self.choices_in, self.key, self.label, *self.question_columns} & {*self.media_columns}:
            raise ValueError("`media` names a column that is also tested. No probe may read it, so name it once")
        return self

    def _completes(self, layout: Layout) -> bool:
        return all(any(getattr(self, key) for key in either) for either in layout.needs)

    @property
    def layout(self) -> Layout:
        return next(filter(self._completes, LAYOUTS.values()))

    @property
    def question_columns(self) -> list[str]:
        """The columns that `question` names. Those that are read by default depend on the file."""
        return _names(self.question or None)

    @property
    def media_columns(self) -> list[str]:
        return _names(self.media)

    @property
    def side_patterns(self) -> list[str]:
        return self.key_file or self.label_file


def _names(columns: str | list[str] | None) -> list[str]:
    return list(filter(None, [columns])) if not isinstance(columns, list) else columns


_EXTRA_KEYS = ("tolerance", "probes", "intended")


class IntendedKeys(Record):
    """What the benchmark is about, and so should not be held against it."""

    words: OneOrMore = _list_field("Words that no probe may see.")
    probes: OneOrMore = _list_field("Probes to leave out.")

    @field_validator("words")
    @classmethod
    def _no_blank(cls, words: list[str]) -> list[str]:
        if not all(map(str.strip, words)):
            raise ValueError("a word is blank. Remove it")
        return [word.strip() for word in words]


class MethodKeys(Record):
    method: str = Field(
        default=DEFAULT_METHOD,
        description="The method that certifies the split.",
        json_schema_extra=lambda schema: schema.update(enum=list(METHODS)),
    )
    min_units: int = Field(default=FLOOR_UNITS, ge=FLOOR_UNITS, le=10**9, description="Raise the size floor.")
    words: dict[str, OneOrMore] = Field(
        default_factory=dict, description="Word lists that replace the English negation, hedge or function."
    )

    tolerance: float = Field(
        default=TOLERANCE,
        ge=0.5,
        le=TOLERANCE,
        description="The least size of a cue that blocks. For more, use `accept`.",
    )
    probes: dict[str, str] = Field(
        default_factory=dict,
        description=r"Your own probes, each a pattern to count. \b and \w know only ASCII; \pL is any letter.",
    )
    intended: IntendedKeys = Field(
        default_factory=IntendedKeys, description="The `words` and `probes` that are the benchmark's subject."
    )

    @field_validator("probes")
    @classmethod
    def _new_names(cls, probes: dict[str, str]) -> dict[str, str]:
        for name, pattern in probes.items():
            if name in PROBES or not re.fullmatch(r"\w[\w-]{0,39}", name):
                raise ValueError(f"{quote(name)} cannot name a probe. Use a short word that no built-in probe has")
            if not pattern:
                raise ValueError(f"{quote(name)} has no pattern. Give one, or remove it")
        return probes

    @model_validator(mode="after")
    def _fit_the_method(self) -> Self:
        for key in self.model_dump(include=set(_EXTRA_KEYS) - self.procedure.extra_keys, exclude_defaults=True):
            raise ValueError(f"{self.method} does not take `{key}`. Remove it, or `method`")
        require_known(self.intended.probes, [probe.name for probe in self.procedure.probes], "probe")
        return self

    @field_validator("words")
    @classmethod
    def _known_lists(cls, words: dict[str, list[str]]) -> dict[str, list[str]]:
        require_known(words, ENGLISH_WORDS, "word list")
        return words

    @field_validator("method")
    @classmethod
    def _known_method(cls, name: str) -> str:
        if name == RETIRED_METHOD:
            raise ValueError(f"{name} is gone, since it passed splits that could be guessed. Leave `method` out")
        require_known([name], METHODS, "method")
        return name

    @property
    def procedure(self) -> Method:
        """The method that `method` names."""
        return METHODS[self.method]

    @property
    def has_change_test(self) -> bool:
        return self.procedure.has_change_test


class Accept(Record):
    """The faults that the gate lets through, for a benchmark that already has them."""

    reason: str = Field(min_length=1, pattern=r"\S")
    cues: dict[str, Annotated[float, Field(ge=0.5, le=1)]] = Field(
        default_factory=dict,
        description='The largest whole-split A* let through, by probe; "*" for the rest.',
    )
    reasons: list[Literal["repeats", "source_below_floor"]] = Field(default_factory=list)
    expires: datetime.date | None = Field(default=None, description="The last day on which this holds.")
    new_rows: Literal["clean"] | None = Field(
        default=None, description='"clean" tests rows outside the baseline against chance, not the accepted rows.'
    )

    def cap(self, probe: str) -> float:
        """Return a probe's cap. If nothing covers the probe that is 0.5, which lets no cue through."""
        return self.cues.get(probe, self.cues.get("*", 0.5))

    def joined(self, other: Accept) -> Accept:
        """Return what either lets through, with both reasons, the earlier last day and the stricter `new_rows`."""
        return Accept(
            reason=max(self.reason, other.reason, key=len)
            if self.reason in other.reason or other.reason in self.reason
            else f"{self.reason} {other.reason}",
            cues={probe: max(self.cap(probe), other.cap(probe)) for probe in self.cues | other.cues},
            reasons=sorted({*self.reasons, *other.reasons}),
            expires=min(filter(None, (self.expires, other.expires)), default=None),
            new_rows=self.new_rows or other.new_rows,
        )


class Policy(Record):
    private: bool = Field(default=False, description="No output quotes a row or points to one.")
    enforce: Literal["block", "report"] = Field("block", description='"report" shows faults but never blocks.')
    accept: Accept | None = None


class _Naming(Record):
    name: Column = Field(min_length=1, pattern=r"^[^\x00-\x1f\x7f]+$")
    files: OneOrMore = Field(min_length=1, description="A path, a glob or a list: the shards of the split.")


class Declaration(Policy, _Naming, MethodKeys, Reading):
    """One split's entry in the config."""

    @model_validator(mode="after")
    def _accepts_known_probes(self) -> Self:
        require_known(self.accept.cues if self.accept else (), [*PROBES, *self.probes, "*"], "probe")
        return self

    @property
    def patterns(self) -> list[str]:
        """The paths and globs of the split's shards, and then of its files of keys or labels."""
        return self.files + self.side_patterns

    def decisive_keys(self) -> dict[str, Any]:
        """The keys that decide the result, without those that name side files."""
        decisive = {*Reading.model_fields, *MethodKeys.model_fields} - {"key_file", "label_file"}
        return self.model_dump(include=decisive, exclude_defaults=True)
