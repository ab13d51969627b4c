"""The readings that a table's values and column names suggest, each with a score for its evidence.

A score is a sum over the columns of the reading. `rivals.py` tries the readings on the data, best first.
"""

from typing import Any, NamedTuple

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
