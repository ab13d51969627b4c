"""Files that are numbered as the parts of one split, such as `test-00000-of-00002.parquet`."""

from __future__ import annotations

import glob
import itertools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from floor_gate.core.errors import FloorGateError
from floor_gate.core.text import listing

_NUMBERED = re.compile(
    r"(?P<start>.*?)(?<!\d)(?P<number>\d{1,9})(?P<of>[-_]?of[-_]?(?P<total>\d{1,9}))(?!\d)"
    r"(?P<hash>[-_][0-9a-f]+(?![^.]))?(?P<end>[^/]*)",
    re.IGNORECASE | re.DOTALL,
)
_MOST_NAMED = 3


class MissingShardError(FloorGateError):
    """A split has only some of its shards, so a result would not be about the split."""


class Shard(NamedTuple):
    """A path, taken apart at its number."""

    path: str
    start: str
    number: str
    of_total: str  # Such as "-of-00002".
    total: int
    hash: str
    end: str

    @classmethod
    def of(cls, path: str) -> Shard | None:
        """Take a path apart, or return None if the file's name is not numbered."""
        found = _NUMBERED.fullmatch(path)
        if not found or int(found["number"]) > int(found["total"]):
            return None
        start, number, of_total, total, digest, end = found.groups("")
        return cls(path, start, number, of_total, int(total), digest, end)

    @property
    def series(self) -> tuple[str, int]:
        """What the shards of one split share. Their endings may differ, in a hash or in their compression."""
        return self.start, self.total

    @property
    def pattern(self) -> str:
        """A glob that still takes in the split after it is cut up anew."""
        return f"{self.start}*{self.end}"

    def sibling(self, number: int) -> str:
        return f"{self.start}{number:0{len(self.number)}}{self.of_total}{self.hash and f'{self.hash[0]}*'}{self.end}"


def missing_shards(paths: Iterable[str]) -> list[str]:
    """Name the first few shards that the numbers of these files promise, and that are not among them."""
    return [name for _, name in itertools.islice(_gaps(paths), _MOST_NAMED)]


def require_every_shard(paths: list[str]) -> None:
    if not (gap := next(_gaps(paths), None)):
        return
    shard, _ = gap
    pattern = f"{glob.escape(shard.start)}*{shard.of_total}*{glob.escape(shard.end)}"
    raise MissingShardError(
        f"{shard.path}: it is one of {shard.total:,} shards, and the split lacks {listing(missing_shards(paths))}. "
        f"Name them all, as {pattern} does, and fetch or `git add` any that is absent. To test a part on purpose, "
        f"copy it to a name without {shard.number}{shard.of_total}.",
        file=shard.path,
    )


def _gaps(paths: Iterable[str]) -> Iterator[tuple[Shard, str]]:
    """Yield the name of each missing shard, paired with a shard of its series that is there."""
    series: dict[tuple[str, int], list[Shard]] = {}
    for shard in filter(None, map(Shard.of, paths)):
        series.setdefault(shard.series, []).append(shard)
    for shards in series.values():
        first, numbers = shards[0], {int(shard.number) for shard in shards}
        yield from ((first, first.sibling(number)) for number in range(1, first.total) if number not in numbers)
        if numbers.isdisjoint((0, first.total)):  # Nothing shows whether they count from 0 or from 1.
            yield first, f"{first.sibling(0)} (or {first.sibling(first.total)}, if they count from 1)"
