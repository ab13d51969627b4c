"""Finding the options at the end of a prompt: `(A) …`, `A. …` or `A:…`, on lines or in one line."""

from __future__ import annotations

import bisect
import re
from collections import Counter, defaultdict
from typing import NamedTuple

_MARK = re.compile(
    r"""(?<![A-Za-z0-9(\[])(?<![A-Za-z]\.)
    (?:
        [(\[（](?P<bracketed>[A-Za-z]|\d{1,2})[)\]）](?:[.:](?=\s))?
      | (?P<capital>[A-Z])[.:)．、：）]
      | (?P<other>[a-z]|\d{1,2})[.:)](?=\s)
    )""",
    re.VERBOSE,
)
_LISTED_MARK = re.compile(r"(?:\A\s*| , )(?P<mark>(?P<letter>[a-z]) \) )")
_ANSWER_WORD = re.compile(r"\s(?:Answer|答案) ?[:：]\Z")
_LONGEST_CALL = 80  # Characters in a call for the answer, such as "Your choice:".


class Prompt(NamedTuple):
    text: str
    marks: list[int]  # Where each option's mark starts.
    spans: list[tuple[int, int]]  # Where each option's text lies. Empty if there are no options.

    @property
    def question(self) -> str:
        return self.text[: self.marks[0]].strip()

    @property
    def options(self) -> list[str | None]:
        return [self.text[start:end] or None for start, end in self.spans]

    def mark_of(self, place: int) -> str:
        """Return an option's mark, with the white space after it."""
        return self.text[self.marks[place] : self.spans[place][0]]

    @property
    def marked_options(self) -> list[str | None]:
        return [self.text[mark:end] for mark, (_, end) in zip(self.marks, self.spans, strict=True)]


class _Mark(NamedTuple):
    start: int
    end: int
    place: int  # 0 for A, a or 1.
    line: int
    opens_line: bool


def parse_prompts(texts: list[str]) -> list[Prompt]:
    """Find each text's options. Lines that follow them in most rows, such as an instruction, belong to no option."""
    prompts = list(map(_parse, texts))
    endings = Counter(map(_later_lines, prompts))
    ending, count = endings.most_common(1)[0]
    if not ending or count < 2 or 2 * count <= len(prompts):
        return prompts
    return [_cut(prompt, len(ending)) if _later_lines(prompt).endswith(ending) else prompt for prompt in prompts]


def _later_lines(prompt: Prompt) -> str:
    """Return what the last option holds after its first line."""
    last = prompt.options[-1] if prompt.spans else None
    return (last or "").partition("\n")[2].strip()


def _cut(prompt: Prompt, length: int) -> Prompt:
    start, end = prompt.spans[-1]
    return prompt._replace(spans=[*prompt.spans[:-1], _stripped(prompt.text, start, end - length)])


def _comma_list(text: str) -> Prompt | None:
    """Parse a text that is nothing but `a ) oak , b ) elm`. In other texts, such a mark more often ends a formula."""
    if not text.lstrip().startswith("a ) "):
        return None
    marks = list(_LISTED_MARK.finditer(text))
    if len(marks) < 2 or any(ord(mark["letter"]) - ord("a") != place for place, mark in enumerate(marks)):
        return None
    ends = [*(mark.start() for mark in marks[1:]), len(text)]
    spans = [_stripped(text, mark.end(), end) for mark, end in zip(marks, ends, strict=True)]
    return Prompt(text, [mark.start("mark") for mark in marks], spans)


def _parse(text: str) -> Prompt:
    if listed := _comma_list(text):
        return listed
    end = _end_of_options(text)
    run = _best_run(text[:end])
    ends = [*(mark.start for mark in run[1:]), end]
    spans = [_stripped(text, mark.end, until) for mark, until in zip(run, ends, strict=False)]
    return Prompt(text, [mark.start for mark in run], spans)


def _end_of_options(text: str) -> int:
    """Return where the options end: before any call for the answer, such as "Answer:" or "Your choice:"."""
    text = text.rstrip()
    above, _, last_line = text.rpartition("\n")
    last_line = last_line.lstrip()
    is_option = _MARK.match(last_line) and last_line != "A:"
    if above and last_line.endswith((":", "：")) and len(last_line) <= _LONGEST_CALL and not is_option:
        return len(above)
    word = _ANSWER_WORD.search(text, max(0, len(text) - _LONGEST_CALL))
    return word.start() if word else len(text)


def _stripped(text: str, start: int, end: int) -> tuple[int, int]:
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip()) if piece.strip() else 0
    return start, start + len(piece.strip())


def _best_run(text: str) -> list[_Mark]:
    """Return the marks of the options. Earlier runs of marks belong to the question, as statements or examples."""
    lettered: list[list[_Mark]] = []
    numbered: list[list[_Mark]] = []
    styles = _marks_by_style(text)
    for style, marks in styles.items():
        runs = [_last_run_on_lines(marks), _last_run_anywhere(text, marks)]
        (numbered if "1" in style else lettered).extend(run for run in runs if len(run) > 1)

    def rank(run: list[_Mark]) -> tuple[int, bool, int]:
        return run[-1].line, all(mark.opens_line for mark in run), len(run)

    best = max(lettered or numbered, key=rank, default=[])
    # A later list that is broken or cut off shows that this one is not the options. "A:" may open an answer.
    firsts = [mark for style in ("(A)", "A.") for mark in styles.get(style, ()) if mark.place == 0 and mark.opens_line]
    broken = best and any(mark.start > best[-1].start and text[mark.start : mark.end] != "A:" for mark in firsts)
    return [] if broken else best


def _marks_by_style(text: str) -> dict[str, list[_Mark]]:
    """Group a text's marks by their style, which is named by its first mark, such as "(A)" or "1."."""
    line_starts = [0, *(found.end() for found in re.finditer(r"(?:\r\n?|\n)[ \t]*", text))]
    line_starts[0] = len(text) - len(text.lstrip(" \t"))
    styles = defaultdict(list)
    for found in _MARK.finditer(text):
        name = found["bracketed"] or found["capital"] or found["other"]
        first = "1" if name.isdigit() else "A" if name.isupper() else "a"
        place = int(name) - 1 if name.isdigit() else ord(name) - ord(first)
        line = bisect.bisect_right(line_starts, found.start()) - 1
        # People mix "A." with "B)" in one list.
        style = f"({first})" if found["bracketed"] else f"{first}."
        styles[style].append(_Mark(found.start(), found.end(), place, line, line_starts[line] == found.start()))
    return styles


def _last_run_on_lines(marks: list[_Mark]) -> list[_Mark]:
    """Return the last run of marks that open lines. It is empty if one is missing, lest two options be read as one."""
    opening = [mark for mark in marks if mark.opens_line]
    first = max((at for at, mark in enumerate(opening) if mark.place == 0), default=len(opening))
    run = opening[first:]
    return run if all(mark.place == at for at, mark in enumerate(run)) else []


def _last_run_anywhere(text: str, marks: list[_Mark]) -> list[_Mark]:
    """Return the longest run in the last lines that hold marks. A mark that an option only cites is passed over."""
    restarts = [at for at, mark in enumerate(marks) if mark.place == 0 and (not at or marks[at - 1].line < mark.line)]
    marks = marks[restarts[-1] :] if restarts else marks
    places = sorted({mark.place for mark in marks if mark.place > 0}, reverse=True)
    run = next(filter(None, (_run_ending_at(text, marks, place) for place in places)), [])
    if not run or all(mark.opens_line for mark in run):
        return []
    missed_one = any(mark.start > run[-1].start and mark.place == len(run) + 1 for mark in marks)
    return [] if missed_one else run


def _run_ending_at(text: str, marks: list[_Mark], place: int) -> list[_Mark]:
    run: list[_Mark] = []
    end = len(text)
    for mark in reversed(marks):
        if mark.place == place - len(run) and text[mark.end : end].strip():
            run.append(mark)
            end = mark.start
            if len(run) > place:
                return run[::-1]
    return []
