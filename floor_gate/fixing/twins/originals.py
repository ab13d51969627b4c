"""The questions of a split as twins need them: what is asked, the passage, and the options that lack a twin."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from floor_gate.core.errors import FloorGateError
from floor_gate.core.layouts import CHOICES
from floor_gate.core.origin import TWIN
from floor_gate.data.items.cells import as_text, leaves, normalised
from floor_gate.data.items.chat import cell_text
from floor_gate.data.items.labels import label_value
from floor_gate.data.load import Parsed
from floor_gate.data.readers.side_files import VALUE
from floor_gate.data.readers.table import loose
from floor_gate.data.writing.draft import Draft
from floor_gate.fixing.candidates.screening import cites_options, names_its_options
from floor_gate.fixing.mends.references import cites_an_option
from floor_gate.stats.ceiling import sets_of

Slot = tuple[int, str]  # What one twin is needed for: a source row, and one of its wrong options or other labels.

PASSAGE = re.compile(
    r"(?<![a-z])(?:passage|context|article|paragraph|story|document|knowledge|dialog(?:ue)?)s?(?![a-z])", re.IGNORECASE
)
ABOUT_THE_ANSWER = re.compile(r"expla|rational|reason|solution|feedback|justif|evidence|hint|answer|correct", re.I)
_QUESTION = re.compile(r"question|prompt|query|stem", re.IGNORECASE)
_FEWEST_WORDINGS = 4  # A column with fewer, such as "cause" or "effect", only says what kind of question it is.
_LABEL = r"(?i:question|q|问题) ?[:：] ?"
_LAST_LINE = re.compile(rf"(?s:.*\n)?{_LABEL}(?=.*\Z)|(?s:.*\n)(?=.*[?？]\Z)")
_ANSWER_PROMPT = re.compile(r"(?:\n\s*\w+(?: \w+)?| (?:Options|Choices|Answer))[:：]\Z")


@dataclass
class Question:
    """A row of the split. The text of its question's cell is `before`, `asked` and `after`, end to end."""

    row: int
    options: Mapping[str, int]  # An item for each option's text, or for each label.
    right: str
    text: str | None  # Only a labelled row has one.
    before: str
    asked: str
    after: str
    passage: dict[str, str]  # By column.
    in_set: set[str] = field(default_factory=set)  # The `wording` of each question that has these options.
    lacking: list[str] = field(default_factory=list)  # The options that need a twin.

    def with_asked(self, asked: str) -> tuple[str, str]:
        """Return a twin's whole question, and what follows it in its cell.

        A twin of several lines is taken to bring its own passage, so it does not get the lines in `before`.
        """
        asked = self.bare(asked)
        return ("" if "\n" in asked and "\n" in self.before else self.before) + asked, self.after

    def bare(self, asked: str) -> str:
        """Return a twin's question without any passage, label or closing "Answer:" that it repeats from this row."""
        asked = normalised(asked).strip()
        if self.after.strip():
            asked = _ANSWER_PROMPT.sub("", asked).strip()
        return re.sub(rf"\A{_LABEL}", "", asked.removeprefix(self.before).removeprefix(self.before.strip()).lstrip())


class Questions:
    """A split's rows, divided into originals, the twins that it has already, and rows that can have none."""

    def __init__(self, parsed: Parsed) -> None:
        split, declaration = parsed.split, parsed.source.declaration
        if not split.questions:
            raise FloorGateError(
                f"{split.name} has no question, and a twin is a new question for the same answers. Name its column, or "
                "that of the premise, with --question COLUMN."
            )
        self._parsed, self._cells, self.items = parsed, Draft(parsed.tables), split.items_by_row()
        self.column = self._question_column()
        unread = (name for name, cells in parsed.tables[0].columns.items() if _is_passage(name, cells))
        answers = [self.column, declaration.right, *declaration.wrong, *declaration.choices, declaration.text]
        taken = {loose(path).partition(".")[0] for path in filter(None, answers)}
        self.passages = [path for path in split.question_columns if path not in (self.column, declaration.choices_in)]
        self.passages += [name for name in unread if loose(name) not in {*taken, *map(loose, self.passages)}]
        self._labels = {} if split.layout.has_options else self._label_names()
        self.by_row = {row: self._question(at, row) for at, row in enumerate(self.items)}
        self.twins: list[Question] = []
        self.originals: list[Question] = []
        self.left: dict[str, list[int]] = {}  # The rows that can have no twin, by reason.
        self.options_left_out = 0

    def option_named(self, question: Question, name: str) -> str | None:
        """Return the option or label that a text names. Only its spacing may differ, or a label's spelling."""
        if name in question.options:
            return name
        if question.text is None:
            return next((one for one in question.options if one.split() == normalised(name).split()), None)
        spellings = ((one, (one, self._label_cell(item))) for one, item in question.options.items())
        return next((one for one, spelt in spellings if label_value(name) in map(label_value, spelt)), None)

    def find_lacking(self, offered: Iterable[tuple[Slot, str]]) -> None:
        """Work out which options need a twin. A row that asks one of the `offered` questions is a twin already."""
        split = self._parsed.split
        wordings: defaultdict[Slot, set[str]] = defaultdict(set)
        for slot, asked in offered:
            wordings[slot].add(wording(asked))
        for members in sets_of(split):
            self._divide_set([self.by_row[int(split.rows[items.start])] for items in members], wordings)
        if 3 * len(self.twins) < len(self.by_row):  # Then rows that share their options do so by chance.
            self.twins = [one for one in self.twins if TWIN in split.origins.get(one.row, ())]
        open_rows, self.originals = sorted(self.originals, key=lambda one: one.row), []
        for one in open_rows:
            if reason := one.lacking and self._obstacle(one):
                self.left.setdefault(reason, []).append(one.row)
                self.options_left_out += len(one.lacking)
            else:
                self.originals.append(one)

    def _divide_set(self, rows: list[Question], offered: defaultdict[Slot, set[str]]) -> None:
        """Divide rows that have the same options into twins and originals, and note what each original lacks."""
        wordings, rights = {wording(one.asked) for one in rows}, Counter(one.right for one in rows)
        # Where right answers repeat, as in a benchmark of yes and no, unrelated questions share their options.
        is_one_set = len(rights) == len(rows)
        known = {text for one in rows for option in one.options for text in offered[one.row, option]}
        spare: Counter[str] = Counter()  # The twins that the set has, by their right answer.
        originals = []
        for at, one in enumerate(rows):
            one.in_set = wordings
            is_recorded = TWIN in self._parsed.split.origins.get(one.row, ())
            if is_recorded or (at and (is_one_set or wording(one.asked) in known)):
                self.twins.append(one)
                spare[one.right] += 1
            else:
                originals.append(one)
        self.originals += originals
        if len(set(rights.values())) == 1 and len(rights) == len(rows[0].options):  # Each option is right as often.
            return
        # The twins that it has go first to the options that they were offered for.
        wrong = [(one, option) for one in originals for option in one.options if option != one.right]
        for one, option in sorted(wrong, key=lambda pair: wordings.isdisjoint(offered[pair[0].row, pair[1]])):
            spare[option] -= 1
            if spare[option] < 0:
                one.lacking.append(option)

    def _obstacle(self, question: Question) -> str | None:
        """Say why a row can have no twin, if it cannot."""
        split, row = self._parsed.split, question.row
        media = (self._cells.get(row, path) for path in self._parsed.source.declaration.media_columns)
        if any(hasattr(leaf, "tobytes") or as_text(leaf) for leaf in leaves(list(media))):
            return "it has a picture or a sound"
        if not question.asked:
            return "its question is empty, or is not one text"
        if question.text is not None:
            return None
        if sum(not split.labels[item] for item in self.items[row]) > 1:
            return "it has several right answers"
        if len(question.options) < len(self.items[row]):
            return "two of its options are the same"
        options = list(question.options)
        is_citing = any(cites_options(one, [other for other in options if other != one]) for one in options)
        if is_citing or cites_an_option(question.asked) or names_its_options(question.asked, options):
            return "it cites or names its options"
        return None

    def _question_column(self) -> str:
        """Pick the column that asks. Any other column of the question is a passage, and stays."""

        def rank(path: str) -> tuple[bool, bool, bool]:
            wordings = {self._stem(at, row, path)[0] for at, row in enumerate(self.items)}
            return len(wordings) >= _FEWEST_WORDINGS, bool(_QUESTION.search(path)), not PASSAGE.search(path)

        columns = self._parsed.split.question_columns
        return max(reversed(columns), key=rank) if len(columns) > 1 else columns[0]

    def _stem(self, at: int, row: int, path: str) -> tuple[str, str]:
        """Divide a cell's text into what it asks, and any options and white space that follow that."""
        options = self._parsed.items.options if path == self._parsed.source.declaration.choices_in else None
        if options and (prompt := options[at].prompt):
            text, stem = prompt.text, prompt.text[: prompt.marks[0]].rstrip()
        else:
            text = normalised(cell_text(self._cells.get(row, path), spelt_chat=True) or "")
            stem = text.rstrip()
        return stem, text[len(stem) :]

    def _question(self, at: int, row: int) -> Question:
        split, items = self._parsed.split, self.items[row]
        stem, after = self._stem(at, row, self.column)
        end = prompt.start() if (prompt := _ANSWER_PROMPT.search(stem, max(len(stem) - 40, 0))) else len(stem)
        start = found.end() if (found := _LAST_LINE.match(stem[:end])) else 0
        parts = stem[:start], stem[start:end], stem[end:] + after
        cells = ((path, self._cells.get(row, path)) for path in self.passages if self._cells.has(row, path))
        passage = {path: text for path, cell in cells if (text := "\n".join(filter(None, map(as_text, leaves(cell)))))}
        if self._labels:
            right = list(self._labels)[split.labels[items.start]]
            return Question(row, self._labels, right, split.texts[items.start], *parts, passage)
        right = next(split.texts[item] for item in items if not split.labels[item])
        # In pairs the right answer comes first, which would give it away to the checker.
        shown = items if split.layout is CHOICES else sorted(items, key=split.texts.__getitem__)
        return Question(row, {split.texts[item]: item for item in shown}, right, None, *parts, passage)

    def _label_names(self) -> dict[str, int]:
        """Name each label, with the first item that has it. Merged labels go by that item's own."""
        split = self._parsed.split
        firsts = (split.labels.tolist().index(label) for label in range(len(split.classes)))
        named = zip(split.classes, firsts, strict=True)
        return {self._label_cell(item) if "/" in name else name: item for name, item in named}

    def _label_cell(self, item: int) -> str:
        parsed = self._parsed
        cells = Draft(parsed.sides) if parsed.sides else self._cells
        return as_text(cells.get(int(parsed.split.rows[item]), parsed.source.declaration.label or VALUE)) or ""


def _is_passage(name: str, cells: list[Any]) -> bool:
    """Say whether a column that the split does not read is still needed to answer, as a passage or as "cause" is."""
    if PASSAGE.search(name):
        return not loose(name).endswith("id") and not ABOUT_THE_ANSWER.search(name)
    return loose(name) in ("question", "asksfor") and len(set(map(as_text, cells))) < _FEWEST_WORDINGS


def wording(text: str) -> str:
    """Return a text's words and signs, without its case, spacing and closing marks. Each is between spaces."""
    return " ".join(
        ["", *re.findall(r"[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+|[^\w\s.,;:!?。？，'\"]", text.casefold()), ""]
    )
