"""The stages of a reading, which is a set of config keys that say how to read a table.

A `Proposal` is a reading that names and values suggest, with a score that sums their evidence. A `Fit` is one that
works on all the rows. A `Guess` is the outcome for a file.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from floor_gate.config.declaration import Declaration
from floor_gate.core.origin import Origins
from floor_gate.core.records import validated
from floor_gate.core.remarks import Remark
from floor_gate.data.load import Parsed, build_split, with_origins
from floor_gate.data.readers.table import Table
from floor_gate.data.sources.source import Source

Keys = dict[str, Any]

NAME = 3  # A column has a name that benchmarks give to its part.
WORD = 1  # Only a word of its name says so.
SHAPE = 2  # Its values have the form that the part needs.
AGREEMENT = 3  # A key's values name the options: by text, by letter, by number or by a flag for each.

SURE = 5  # A reading with a lower score is only offered.
LEAD = 2  # Of two readings that work and disagree, one must lead by this, or the user is asked.


def naming(key: str, paths: list[str]) -> Keys:
    """Return the key as a config would have it: with one path, with a list of several, or left out for none."""
    return {key: paths if len(paths) > 1 else paths[0]} if paths else {}


class Proposal(NamedTuple):
    keys: Keys
    score: int
    doubt: str = ""  # Evidence against it. It is then only offered, whatever its score.

    @property
    def is_sure(self) -> bool:
        return self.score >= SURE and not self.doubt


@dataclass(frozen=True, kw_only=True)
class Fit(Parsed):
    """A reading that works, with the tables and the split that it read."""

    keys: Keys
    untested: tuple[str, ...] = ()  # The columns of texts that it does not use.
    few_valued: tuple[str, ...] = ()  # The unused columns that have a few values, and say nothing of the answer.

    @classmethod
    def of(cls, keys: Keys, source: Source, tables: list[Table], sides: list[Table]) -> Fit:
        return cls(source, tables, sides, build_split(source.declaration, tables, sides), keys=keys)

    @property
    def declaration(self) -> Declaration:
        return self.source.declaration

    def redeclared(self, keys: Keys) -> Fit:
        """Return the fit with other values in its declaration. The split is not built again."""
        return replace(self, source=replace(self.source, declaration=self.declaration.model_copy(update=keys)))

    def named(self, name: str) -> Fit:
        return replace(self.redeclared({"name": name}), split=replace(self.split, name=name))

    def with_origins(self, origins: Origins) -> Fit:
        """Return the fit with the rows marked that `floor-gate.origin` records."""
        source = replace(self.source, origins=origins)
        return replace(self, source=source, split=with_origins(self.split, source))

    def with_remarks(self, *remarks: Remark) -> Fit:
        return replace(self, split=replace(self.split, remarks=[*self.split.remarks, *remarks]))

    def without_tables(self) -> Fit:
        """Return the fit without its tables, which a test does not need and which cannot go to another process."""
        return replace(self, tables=[], sides=[])

    def is_small(self) -> bool:
        return self.source.is_small(self.split.texts)


@dataclass(frozen=True)
class Guess:
    """Either a `fit`, or a `doubt` with any readings that might settle it. Each of those has been tried."""

    fit: Fit | None = None
    doubt: str = ""
    offers: list[Keys] = field(default_factory=list)
    parts: dict[str, Guess] = field(default_factory=dict)  # By name, where the doubt is that it holds several splits.
    model_outputs: str | None = None  # Why the file, though it can be read, looks like the log of a run.
    is_error: bool = False  # The doubt is not about the columns: some or all of the data could not be read.

    @property
    def readings(self) -> list[Keys]:
        return [self.fit.keys] if self.fit else self.offers

    def with_keys(self, keys: Keys) -> Guess:
        """Return the guess with keys added that were settled before it was made."""

        def merged(own: Keys) -> Keys:
            where = own.get("where", {}) | keys.get("where", {})
            return keys | own | ({"where": where} if where else {})

        return replace(
            self,
            fit=replace(self.fit, keys=merged(self.fit.keys)) if self.fit else None,
            offers=list(map(merged, self.offers)),
            parts={name: part.with_keys(keys) for name, part in self.parts.items()},
        )


def trial_declaration(files: list[str], keys: Keys) -> Declaration:
    """Declare files with the keys of a reading, before the split has a name."""
    return validated(Declaration, {"name": "trial", "files": files, **keys}, files[0])
