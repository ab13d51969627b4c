"""The keys that say how a split's items are tested."""

from __future__ import annotations

from pydantic import Field, field_validator

from floor_gate.base.records import Record
from floor_gate.config.fields import OneOrMore, require_known
from floor_gate.methods.gate_v1 import GATE_V1
from floor_gate.methods.registry import METHODS, Method
from floor_gate.methods.results import FLOOR_UNITS
from floor_gate.probes.word_lists import ENGLISH_WORDS


class Testing(Record):
    # This default never changes, so that an upgrade changes no verdict.
    method: str = Field(
        default=GATE_V1.name,
        description="The method that certifies the split.",
        json_schema_extra=lambda schema: schema.update(enum=list(METHODS)),
    )
    min_units: int = Field(default=FLOOR_UNITS, ge=FLOOR_UNITS, le=10**9, description="Raise the size floor.")
    words: dict[str, OneOrMore] = Field(
        default_factory=dict, description="Word lists that replace the English negation, hedge or function."
    )

    @field_validator("words")
    @classmethod
    def _known_lists(cls, words: dict[str, list[str]]) -> dict[str, list[str]]:
        require_known(words, ENGLISH_WORDS, "word list")
        return words

    @field_validator("method")
    @classmethod
    def _known_method(cls, name: str) -> str:
        require_known([name], METHODS, "method")
        return name

    @property
    def procedure(self) -> Method:
        """The method that `method` names."""
        return METHODS[self.method]
