"""A split as every method sees it: texts with labels, in groups."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.core.layouts import Layout
from floor_gate.core.remarks import Place, Remark


@dataclass(frozen=True)
class Split:
    """Texts with labels, in groups. Every list and array holds one entry for each item, in source order."""

    name: str
    layout: Layout
    texts: list[str]
    labels: Array  # Indexes into `classes`. In pairs and choices, right is 0 and wrong is 1.
    groups: Array  # Numbered in order of first appearance.
    rows: Array  # The 0-based source row, counted across the shards.
    places: Sequence[Place]  # Indexed by source row.
    classes: tuple[str, ...] = ("right", "wrong")
    strata: list[str] | None = None
    questions: list[str] | None = None
    positions: Array | None = None
    remarks: list[Remark] = field(default_factory=list)
    media: list[str] | None = None  # A hash of the row's picture or sound. It tells rows apart, and no probe reads it.
    question_columns: Sequence[str] = ()  # Those from which `questions` were read, named or by default.
    origins: Mapping[int, frozenset[str]] = field(default_factory=dict)  # What `fix` did, by source row.
    column_names: Sequence[str] = ()  # All the columns of its first file, whether it reads them or not.

    @cached_property
    def contexts(self) -> list[str] | None:
        """Each item's question and media, which tell apart items that have the same text."""
        if self.media is None:
            return self.questions
        return list(map("\0".join, zip(self.questions, self.media, strict=True))) if self.questions else self.media

    @property
    def group_count(self) -> int:
        return int(self.groups.max()) + 1

    def place(self, item: int) -> Place:
        return self.places[int(self.rows[item])]

    def items_by_group(self) -> Iterator[list[int]]:
        """Yield the items of each group. A group is one row, unless `group` ties labelled rows together."""
        order = np.argsort(self.groups, kind="stable").tolist()
        edges = [0, *np.cumsum(np.bincount(self.groups)).tolist()]
        return (order[start:end] for start, end in pairwise(edges))

    def items_by_row(self) -> dict[int, range]:
        """Return the items of each source row."""
        rows, starts, counts = np.unique(self.rows, return_index=True, return_counts=True)
        return dict(zip(rows.tolist(), map(range, starts.tolist(), (starts + counts).tolist()), strict=True))

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of its items, which is the same in any file format."""
        digest = hashlib.sha256()
        columns = (self.texts, self.labels, self.groups, self.strata, self.questions, self.positions)
        for column in (*columns, self.media) if self.media else columns:
            digest.update(b"[" if column is not None else b"-")
            for start in range(0, 0 if column is None else len(column), 4096):
                assert column is not None
                part = column[start : start + 4096]
                digest.update(json.dumps(part.tolist() if isinstance(part, np.ndarray) else part).encode())
        return digest.hexdigest()

    def subset(self, items: Array) -> Split:
        """Return a split of these items alone. They must be whole groups, in source order."""
        chosen = items.tolist()

        def pick(column: list[str] | None) -> list[str] | None:
            return None if column is None else [column[item] for item in chosen]

        return replace(
            self,
            texts=[self.texts[item] for item in chosen],
            labels=self.labels[items],
            groups=np.unique(self.groups[items], return_inverse=True)[1],
            rows=self.rows[items],
            strata=pick(self.strata),
            questions=pick(self.questions),
            positions=None if self.positions is None else self.positions[items],
            remarks=[],
            media=pick(self.media),
        )
