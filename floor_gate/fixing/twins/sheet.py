"""Twins in the review sheet. A line's `row` and `before` are of the original, and its `file` and `line` of the copy."""

from __future__ import annotations

from floor_gate.core.remarks import Place
from floor_gate.fixing.review_sheet import REJECT, REVIEWER, PlacedLines, SheetLine, with_own_texts
from floor_gate.fixing.sheets import error_at
from floor_gate.fixing.twins.offers import Twin, fault_of
from floor_gate.fixing.twins.originals import Questions, wording

_WHY = "twin"
_SAME_DATA = "Name the data that the sheet was made from, not its copy, and leave the sheet's own columns as they were"


def line_for(twin: Twin, place: Place, questions: Questions, *, private: bool) -> SheetLine:
    line = SheetLine(file=place.file, line=place.line, row=twin.row, why=_WHY, source=twin.source)
    original = questions.by_row[twin.row]
    shown = {
        "question": "\n".join(filter(None, [*original.passage.values(), original.before + original.asked])),
        "column": questions.column,
        "before": original.asked,
        "after": twin.question,
        "right_now": twin.option,
        "other_options": original.text or " | ".join(one for one in original.options if one != twin.option),
    }
    return line if private else line.model_copy(update=shown)


def reviewed_twins(sheet: PlacedLines, questions: Questions) -> list[tuple[Twin, SheetLine]]:
    """List each line of a sheet with its twin, and refuse the first that does not fit the source."""
    found = []
    for place, line in with_own_texts(sheet):
        original = questions.by_row.get(line.row)
        if line.why != _WHY:
            raise error_at(place, "this line is not about a twin. Leave out --twins, or name another sheet")
        option = original and questions.option_named(original, line.right_now or "")
        if not (original and option and wording(line.before or "") == wording(original.asked)):
            raise error_at(place, f"row {line.row} does not have this line's `before` and `right_now`. {_SAME_DATA}")
        twin = Twin(line.row, option, original.bare(line.after or ""), line.source)
        if not twin.question:
            raise error_at(
                place, "its `after` is empty. To take the twin out, put it back and write reject in `verdict`"
            )
        if line.source == REVIEWER and line.verdict != REJECT and (fault := fault_of(twin, original)):
            raise error_at(place, f"your own twin cannot go in, since {fault}. Write another")
        found.append((twin, line.model_copy(update={"before": original.asked, "after": twin.question})))
    return found
