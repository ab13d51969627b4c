"""The keys that say how a split's files become items."""

from __future__ import annotations

from typing import Literal, Self

from pydantic import Field, model_validator

from floor_gate.base.records import Record
from floor_gate.config.fields import Column, Columns, ColumnsOrFalse, OneOrMore, listed
from floor_gate.splits.layouts import LAYOUTS, Layout, layouts_named


class Reading(Record):
    right: Column | None = Field(default=None, description="Pairs: the column of right answers.")
    wrong: OneOrMore = listed("Pairs: the column of wrong answers; or several, or one of lists.")
    choices: OneOrMore = listed("Choices: the option columns, or one column of lists or text-to-score maps.")
    choices_in: Column | None = Field(default=None, description="Choices: the column whose text ends with the options.")
    key: Column | None = Field(default=None, description="Choices: the column that says which option is right.")
    key_file: OneOrMore = listed("Choices: a file of keys, one for each row.")
    key_base: Literal[0, 1] | None = Field(default=None, description="Choices: the number of the first option.")
    key_as: Literal["position", "text"] | None = Field(default=None, description="Choices: what an ambiguous key is.")
    key_map: dict[str, Column] = Field(default_factory=dict, description="Choices: other spellings of keys.")
    shuffled: bool = Field(default=False, description="Choices: the options are shuffled before a model sees them.")
    text: Column | None = Field(default=None, description="Labelled rows: the column of texts.")
    label: Column | None = Field(default=None, description="Labelled rows: the column of labels.")
    label_file: OneOrMore = listed("Labelled rows: a file of labels, one for each row.")
    label_1: OneOrMore = listed("Labelled rows: the values that count as label 1.")
    label_0: OneOrMore = listed("Labelled rows: the values that count as label 0.")
    ignore: OneOrMore = listed("Labelled rows: leave out the rows with these labels.")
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
