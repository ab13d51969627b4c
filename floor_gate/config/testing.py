"""The keys that say how a split's items are tested."""

from __future__ import annotations

import re
from typing import Self

from pydantic import Field, field_validator, model_validator

from floor_gate.base.records import Record
from floor_gate.base.text import quote
from floor_gate.config.fields import OneOrMore, listed, require_known
from floor_gate.methods.registry import DEFAULT_METHOD, METHODS, RETIRED_METHOD, Method
from floor_gate.methods.results import FLOOR_UNITS, TOLERANCE
from floor_gate.probes.registry import PROBES
from floor_gate.probes.word_lists import ENGLISH_WORDS

_EXTRA_KEYS = ("tolerance", "probes", "intended")


class IntendedKeys(Record):
    """What the benchmark is about, and so should not be held against it."""

    words: OneOrMore = listed("Words that no probe may see.")
    probes: OneOrMore = listed("Probes to leave out.")

    @field_validator("words")
    @classmethod
    def _no_blank(cls, words: list[str]) -> list[str]:
        if not all(map(str.strip, words)):
            raise ValueError("a word is blank. Remove it")
        return [word.strip() for word in words]


class Testing(Record):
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
        return self.procedure.change_test is not None
