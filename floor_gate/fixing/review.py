"""What a reviewed sheet says of its source: which changes stand, and which must never come back."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from floor_gate.core.remarks import Place
from floor_gate.core.split import Split
from floor_gate.fixing.candidates.screening import question_at
from floor_gate.fixing.candidates.spelling import canonical, single_spaced
from floor_gate.fixing.copy import NewText
from floor_gate.fixing.review_sheet import (
    BY_HAND,
    EVENED_OUT,
    IN_STEP,
    REJECT,
    REMOVED,
    REPLACED,
    REVIEWER,
    SAME_DATA,
    PlacedLines,
    SheetLine,
    with_own_texts,
)
from floor_gate.fixing.sheets import error_at

_MOVE = re.compile(r"(?:; )?moved from place (\d{1,9}) to (\d{1,9})")


@dataclass
class Review:
    """A sheet's lines, placed in their source. Items are numbered as in the source."""

    lines: list[SheetLine] = field(default_factory=list)
    texts: dict[int, NewText] = field(default_factory=dict)  # The new texts that were not rejected.
    orders: dict[int, list[int]] = field(default_factory=dict)  # By row, as `Copy.change` takes them.
    settled: set[int] = field(default_factory=set)  # The items that are not to be replaced or removed.
    unmended: set[int] = field(default_factory=set)  # The items that no mend is to touch.
    # Each row with a rejected line has an entry, which holds the `canonical` forms of its rejected texts.
    rejected: dict[int, set[str]] = field(default_factory=dict)

    @property
    def rows(self) -> set[int]:
        return {line.row for line in self.lines}

    @property
    def has_choices(self) -> bool:
        """Whether options were chosen among candidates."""
        return any(line.why.startswith((REPLACED, REMOVED)) for line in self.lines)

    @property
    def candidate_columns(self) -> list[str]:
        sources = {source for line in self.lines for source in line.source.split("; ")}
        return sorted(source.removeprefix("column ") for source in sources if source.startswith("column "))

    def allows(self, row: int, text: str) -> bool:
        """Say whether a text may go into a row, since it is no spelling of one that was rejected there."""
        return row not in self.rejected or canonical(text) not in self.rejected[row]


def review_of(lines: PlacedLines, split: Split) -> Review:
    """Place a sheet's lines in their source, and refuse the first that does not fit."""
    review, items = Review(), split.items_by_row()
    by_row: defaultdict[int, PlacedLines] = defaultdict(list)
    for place, line in lines:
        if line.row not in items:
            raise error_at(place, f"{split.name} has no row {line.row}. {SAME_DATA}")
        if not line.why.startswith((REPLACED, REMOVED, BY_HAND, EVENED_OUT, IN_STEP, "moved from")):
            advice = "Give the flags that the sheet was made with"
            raise error_at(place, f"its `why` is none that this command writes. {advice}")
        if line.why == IN_STEP and line.instead:
            raise error_at(place, "this cell follows the options. Put your text in `instead` on the option's line")
        asked, given = single_spaced(question_at(split, items[line.row]).text), single_spaced(line.question or "")
        if given not in asked and asked not in given:  # Another run may have read more or fewer question columns.
            raise error_at(place, f"its `question` is not that of {split.places[line.row]}. {SAME_DATA}")
        by_row[line.row].append((place, line))
    for row, own in by_row.items():
        _add_row(review, split, items[row], list(with_own_texts(own)))
    return review


def _add_row(review: Review, split: Split, items: range, lines: PlacedLines) -> None:
    """Add all the lines of one row to the review."""
    row, first_place = lines[0][1].row, lines[0][0]
    places: dict[int, int] = {}  # Of the moved items, from 0.
    removed, restored, taken, is_order_undone = set[int](), set[int](), set[int](), False
    for place, line in lines:
        if line.why == IN_STEP:
            if line.verdict == REJECT and not any(one.verdict == REJECT and one.why != IN_STEP for _, one in lines):
                raise error_at(place, "this cell follows the options. Reject the change of the option as well")
            review.lines.append(line)
            continue
        item, move = _item_of(line, place, split, items, taken), _MOVE.search(line.why)
        old, why = split.texts[item], BY_HAND if line.source == REVIEWER else _MOVE.sub("", line.why)
        if line.after is None and (why != REMOVED or not split.labels[item]):
            raise error_at(place, "its `after` is empty. To undo the change, put it back and write reject in `verdict`")
        after = line.after if why else old
        review.lines.append(line.model_copy(update={"before": old, "after": after}))
        if line.verdict != REJECT:
            if item in taken:
                raise error_at(place, "another line changes the same text. Reject one of them")
            taken.add(item)
            if after is None:
                removed.add(item)
            elif why:
                review.texts[item] = NewText(after, line.source, why, same_meaning=why.startswith(EVENED_OUT))
            if move:
                places[item] = int(move[2]) - 1
            continue
        review.rejected.setdefault(row, set())
        if after is None:
            restored.add(item)
        elif not why:
            is_order_undone = True  # An option cannot go back while another keeps its place.
        elif why.startswith(EVENED_OUT):
            review.unmended.add(item)
        else:
            review.rejected[row].add(canonical(after))
        if move and why:  # Only the text goes back, since the lines of the other options stand.
            places.setdefault(item, int(move[2]) - 1)

    kept = [item for item in items if item not in removed]
    order = _in_order(kept, {} if is_order_undone else places, restored, items.start)
    if row not in review.rejected and places and any(order.index(item) != at for item, at in places.items()):
        raise error_at(first_place, "a line of this question is missing. To undo a change, write reject in `verdict`")
    if order != list(items):
        review.orders[row] = [item - items.start for item in order]
    review.unmended |= taken
    # Where a removal is undone, another option may have to go, though it was moved.
    review.settled |= restored | (taken & review.texts.keys() if restored else taken)
    texts = [canonical(review.texts[item].text if item in review.texts else split.texts[item]) for item in kept]
    for place, line in lines:
        if line.source == REVIEWER and line.verdict != REJECT and texts.count(canonical(line.after or "")) > 1:
            raise error_at(place, "its `instead` is another option of that question. Write a different text")


def _in_order(kept: Sequence[int], places: Mapping[int, int], restored: set[int], first: int) -> list[int]:
    """Sort items by their new places, or else their old ones. A `restored` item goes last if its place is taken."""
    at = {item: places.get(item, item - first) for item in kept}
    is_crowded = len(set(at.values())) < len(at)
    return sorted(kept, key=lambda item: (is_crowded and item in restored and item not in places, at[item]))


def _item_of(line: SheetLine, place: Place, split: Split, items: range, taken: set[int]) -> int:
    """Find the item that a line is about. Of two with the same text, it is one that no other line has `taken`."""
    move = _MOVE.search(line.why)
    found = [
        item
        for item in items
        if single_spaced(split.texts[item]) == single_spaced(line.before or "")
        and line.right_answer in (None, not split.labels[item])
        and (not move or item - items.start + 1 == int(move[1]))
    ]
    if not found:
        raise error_at(place, f"{split.places[line.row]} does not have this line's `before`. {SAME_DATA}")
    return min(found, key=lambda item: (split.texts[item] != line.before, item in taken))
