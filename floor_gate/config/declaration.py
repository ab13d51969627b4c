"""All the keys of a split, shared by the config, the command line and Python."""

from __future__ import annotations

from typing import Any, Self

from pydantic import Field, model_validator

from floor_gate.base.records import Record
from floor_gate.config.fields import Column, OneOrMore, require_known
from floor_gate.config.policy import Policy
from floor_gate.config.reading import Reading
from floor_gate.config.testing import Testing
from floor_gate.probes.registry import PROBES


class _Naming(Record):
    name: Column = Field(min_length=1, pattern=r"^[^\x00-\x1f\x7f]+$")
    files: OneOrMore = Field(min_length=1, description="A path, a glob or a list: the shards of the split.")


class Declaration(Policy, _Naming, Testing, Reading):
    """One split."""

    @model_validator(mode="after")
    def _accepts_known_probes(self) -> Self:
        require_known(self.accept.cues if self.accept else (), [*PROBES, *self.probes, "*"], "probe")
        return self

    @property
    def patterns(self) -> list[str]:
        """Of its shards, and then of their side files."""
        return self.files + self.side_patterns

    def decisive_keys(self) -> dict[str, Any]:
        """The keys that decide the result, without those that name side files."""
        decisive = {*Reading.model_fields, *Testing.model_fields} - {"key_file", "label_file"}
        return self.model_dump(include=decisive, exclude_defaults=True)
