"""The shapes that a split can have. Importing this loads no numerical library."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class Layout:
    name: str
    keys: tuple[str, ...]  # The keys of a declaration that belong to this layout alone.
    needs: tuple[tuple[str, ...], ...]  # A declaration must give one key of each tuple.
    incomplete: str  # What to say if it does not.
    has_options: bool  # Each group is one question, whose texts are right (label 0) or wrong (label 1).
    noun: str  # What its size is counted in.


PAIRS = Layout(
    name="pairs",
    keys=("right", "wrong"),
    needs=(("right",), ("wrong",)),
    incomplete="pairs need both `right` and `wrong`",
    has_options=True,
    noun="pair",
)
CHOICES = Layout(
    name="choices",
    keys=("choices", "choices_in", "key", "key_file", "key_base", "key_as", "key_map", "shuffled"),
    needs=(("choices", "choices_in"),),
    incomplete="a key needs `choices` or `choices_in`",
    has_options=True,
    noun="question",
)
LABELLED = Layout(
    name="labelled",
    keys=("text", "label", "label_file", "label_1", "label_0", "ignore", "group"),
    needs=(("text",), ("label", "label_file")),
    incomplete="rows need `text`, and `label` or `label_file`",
    has_options=False,
    noun="row",
)
LAYOUTS = {layout.name: layout for layout in (PAIRS, CHOICES, LABELLED)}


def layouts_named(keys: Collection[str]) -> list[Layout]:
    return [layout for layout in LAYOUTS.values() if any(key in keys for key in layout.keys)]
