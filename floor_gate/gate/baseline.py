"""The file that lists the rows which `accept` let through. Reading it needs no numerical library.

Each split has a section with one sorted line for each row, so that git merges it well.
"""

from __future__ import annotations

import json
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from floor_gate.config.document import refuse_markers
from floor_gate.core.errors import FloorGateError
from floor_gate.core.storage import decode

BASELINE_NAME = "floor-gate.baseline"
_HEADER = "# The rows that `floor-gate accept` let through, as fingerprints without labels. Do not edit it.\n"
_SECTION = re.compile(r'split ("(?:[^"\\\x00-\x1f]|\\["\\/bfnrt]|\\u[0-9a-f]{4})*")')
_ROW = re.compile(r"[0-9a-f]{10}(?: [0-9a-f]{6})*")


def baseline_path(config_path: str) -> str:
    return posixpath.join(posixpath.dirname(config_path), BASELINE_NAME)


@dataclass(frozen=True)
class Baseline:
    """The accepted rows of every split."""

    sections: Mapping[str, list[str]] = field(default_factory=dict)  # Each split's lines, by its name.

    @classmethod
    @lru_cache(maxsize=2)  # Every split of a check reads the same one or two files.
    def parse(cls, data: bytes, path: str) -> Baseline:
        sections: dict[str, list[str]] = {}
        rows: list[str] | None = None
        text = decode(data, path).text
        for number, line in enumerate(map(str.strip, text.split("\n")), 1):
            if rows is not None and _ROW.fullmatch(line):
                rows.append(line)
            elif section := _SECTION.fullmatch(line):
                rows = sections.setdefault(json.loads(section[1]), [])
            elif line and not line.startswith("#"):
                refuse_markers(text, path)
                raise FloorGateError(
                    f"{path}, line {number}: this is not a line of a baseline. Restore the file from git, "
                    'or delete it and run `floor-gate accept --all --reason "WHY"`.',
                    file=path,
                    line=number,
                )
        return cls({name: lines for name, lines in sections.items() if lines})

    def joined(self, other: Baseline) -> Baseline:
        """Return a baseline with the rows of both."""
        lines = {name: Counter(rows) for name, rows in self.sections.items()}
        lines |= {name: Counter(rows) | lines.get(name, Counter()) for name, rows in other.sections.items()}
        return Baseline({name: sorted(rows.elements()) for name, rows in lines.items()})

    def serialised(self) -> bytes:
        parts = [
            f"\nsplit {json.dumps(name)}\n" + "".join(f"{line}\n" for line in sorted(lines))
            for name, lines in sorted(self.sections.items())
        ]
        return "".join([_HEADER, *parts]).encode()

    def lines_of(self, name: str, *readings: Collection[str]) -> list[str]:
        """Return a split's lines. One that was renamed or divided is known by its digests, if most are in one section.

        Each of the `readings` has the split's digests under one choice of columns.
        """
        digests = set[str]().union(*readings)

        def shared(lines: list[str]) -> int:
            return sum(line.partition(" ")[0] in digests for line in lines)

        own = self.sections.get(name, [])
        if shared(own):
            return own
        closest = max(self.sections.values(), key=shared, default=[])
        return closest if 2 * shared(closest) >= min(len(readings[0]), len(closest)) else own
