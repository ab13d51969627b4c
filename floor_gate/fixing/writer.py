"""The writer: a language model that writes candidates, each of which a second request must vouch for."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from floor_gate.core.progress import Progress, prefixed, silent
from floor_gate.core.split import Split
from floor_gate.core.storage import create_files
from floor_gate.data.items.cells import normalised
from floor_gate.data.sources.patterns import CANDIDATES_ENDING
from floor_gate.data.writing.subsets import free_path_beside
from floor_gate.fixing.candidates.reading import Candidates
from floor_gate.fixing.candidates.screening import CandidateAnswer, Question
from floor_gate.fixing.candidates.spelling import single_spaced
from floor_gate.fixing.candidates.wanted import Wanted
from floor_gate.fixing.review_sheet import BY_A_MODEL
from floor_gate.fixing.sheets import json_lines
from floor_gate.models.chat import Chat, ChatUsage
from floor_gate.models.prompts import AS_DATA, JsonObject, Prompt, holds_tag, object_schema, tagged
from floor_gate.models.server import ChatOptions

CONTROL_CHARACTER = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe\uffff]")


class WriterUsage(ChatUsage):
    """What a run with a writer cost, and what came of it."""

    model: str
    checker: str
    questions: int  # Those that the writer gave a usable reply about.
    checked: int  # The new answers, or twins, that the checker gave its verdict on.
    vouched: int  # Those of them that became candidates.
    set_aside: dict[str, int]  # The answers that were not fit to be checked, counted by reason.
    candidates_file: str | None


class Writer:
    """The writing model and its checker, with a record of their work. `twins/writer.py` asks them for twins."""

    def __init__(self, chat: Chat, model: str, checker: str, progress: Progress) -> None:
        self.chat, self.model, self.checker, self.progress = chat, model, checker, progress
        self.source = f"{BY_A_MODEL} by {model}, checked by {checker}"
        # These three are by row, so that no two threads change one entry.
        self.turns: Counter[int] = Counter()  # How often the writer has replied.
        self.judged: defaultdict[int, list[str]] = defaultdict(list)  # What the checker has replied about.
        self._set_aside: defaultdict[int, Counter[str]] = defaultdict(Counter)
        self._lines: list[JsonObject] = []
        self._vouched = 0

    def keep(self, about: JsonObject, name: str, vouched: Sequence[object]) -> None:
        """Add a line to the file of vetted candidates: the fields that say what it is `about`, and a list."""
        self._lines.append(about | {name: vouched, "source": self.source})
        self._vouched += len(vouched)

    def finish(self, out: Path | None) -> WriterUsage:
        """Write the vetted candidates beside the copy, if there is one, and return what the run cost."""
        path = None
        if out and self._lines:
            data = json_lines(self._lines)
            path = free_path_beside(out, CANDIDATES_ENDING, data)
            create_files({path: data})
        return WriterUsage(
            model=self.model,
            checker=self.checker,
            **self.chat.usage().model_dump(),
            questions=len(self.turns),
            checked=sum(map(len, self.judged.values())),
            vouched=self._vouched,
            set_aside=dict(sum((self._set_aside[row] for row in sorted(self._set_aside)), Counter[str]())),
            candidates_file=str(path) if path else None,
        )

    def candidates_for(self, wanted: list[Wanted]) -> Candidates:
        """Return the new wrong answers that the checker vouches for, by row."""
        progress = prefixed(self.progress, "asking the writer: ")
        vetted = self.chat.each(wanted, self._ask_about, progress, requests_each=2)
        found = {}
        for one, texts in zip(wanted, vetted, strict=True):
            if texts:
                self.keep(one.model_dump(include={"row", "file", "question"}, exclude_none=True), "wrong", texts)
                found[one.row] = [CandidateAnswer(text, False, self.source) for text in texts]
        return dict(sorted(found.items()))

    def _ask_about(self, wanted: Wanted) -> list[str]:
        """Have answers written and checked for one question. No answer goes to the checker twice."""
        judged, turn = self.judged[wanted.row], self.turns[wanted.row]
        written = self.chat.ask_one(self.model, _to_write(wanted, judged, turn))
        if written is None:
            return []
        self.turns[wanted.row] += 1
        question = Question(wanted.question or "", wanted.right_now, [*wanted.wrong_now, *judged])
        kept, set_aside = question.screened(_as_candidates(written["wrong"]))
        self._set_aside[wanted.row] += set_aside
        texts = [candidate.text for candidate in kept]
        verdicts = self.chat.ask_one(self.checker, _to_check(wanted, texts, turn)) if texts else None
        if verdicts is None:
            return []
        judged += texts
        # Only spacing may differ in a quoted answer, since a sign or a capital matters.
        vouched = set(map(single_spaced, verdicts["surely_wrong"]))
        return [text for text in texts if single_spaced(text) in vouched]


def writer_for(
    model: str | None,
    checker: str | None,
    options: ChatOptions,
    split: Split,
    tell: Callable[[str], None],
    progress: Progress = silent,
    *,
    private: bool,
) -> Writer | None:
    """Return the writer, or None if no model is named. `tell` is told where the data is going, before any goes."""
    if not model:
        options.refuse_without_model(checker=checker)
        return None
    checker = checker or model
    what = f"the questions and answers of {split.name}" if split.questions else f"the answers of {split.name}"
    hint = "" if split.questions else " No `question` is named. If there is one, stop, and add --question COLUMN."
    chat = Chat(options, [model, checker], what, lambda notice: tell(notice + hint), private=private)
    return Writer(chat, model, checker, progress)


def _as_candidates(written: Sequence[str]) -> list[CandidateAnswer]:
    """Make candidates of the written texts, leaving out those that hold a control character or a tag."""
    texts = (normalised(text).strip() for text in written)
    return [CandidateAnswer(t, False, "") for t in texts if not (CONTROL_CHARACTER.search(t) or holds_tag(t))]


_SPARE_ANSWERS = 3  # The writer is asked for so many more than the question has, so that there is a choice.
_SPARE_TEXTS, _SPARE_CHARACTERS = 100, 300  # A reply that needs more than these is far too long.
_TEXTS = {"type": "array", "items": {"type": "string"}}

# The replies are described and not shown, since a small model copies an example.
_TO_WRITE = f"""\
You write wrong answers for a benchmark. Each must be surely wrong, yet tempting to someone who does not know.
Nothing in its form may tell it from the right answer: use the same language, style, detail, capitals and punctuation.
Do not make it by changing a word of the right answer, and make your answers unlike each other.
Give each answer alone, with no letter, number or explanation, and never one such as "none of the above".
{AS_DATA}
Reply with a JSON object whose key "wrong" holds the list of your answers."""
_TO_CHECK = f"""\
You check candidates for the wrong answers of a benchmark.
Vouch for one only if it answers the question and is surely wrong.
Leave it out if it is right, partly right, the right answer in other words, or nonsense, or if you are in doubt.
{AS_DATA}
Reply with a JSON object whose key "surely_wrong" lists those that you vouch for, quoted exactly, without tags."""


def _to_write(wanted: Wanted, tried: Sequence[str], turn: int) -> Prompt:
    """Ask for wrong answers, other than those that the question has and those already `tried`."""
    count = len(wanted.wrong_now) + _SPARE_ANSWERS
    used = tagged("used", dict.fromkeys([*wanted.wrong_now, *tried]))
    request = f"{wanted.ask} Give {count} such answers in all, some a little shorter and some a little longer."
    message = f"{_question(wanted)}\nRepeat none of these:\n{used}\n{request}"
    fault = partial(_too_long, "wrong", wanted.right_now + wanted.wrong_now)
    return Prompt(_TO_WRITE, message, "wrong_answers", object_schema(wrong=_TEXTS), fault, turn)


def _to_check(wanted: Wanted, candidates: Sequence[str], turn: int) -> Prompt:
    message = f"{_question(wanted)}\n{tagged('candidate', candidates)}\nWhich of the candidates are surely wrong?"
    fault = partial(_too_long, "surely_wrong", candidates)
    return Prompt(_TO_CHECK, message, "verdicts", object_schema(surely_wrong=_TEXTS), fault, turn)


def _question(wanted: Wanted) -> str:
    return tagged("question", [wanted.question] if wanted.question else []) + tagged("right_answer", wanted.right_now)


def _too_long(field: str, expected: Sequence[str], reply: JsonObject) -> str | None:
    """Name the fault of a reply that lists far more texts than the `expected` ones, or far longer texts."""
    texts, longest = reply[field], _SPARE_CHARACTERS + 4 * max(map(len, expected))
    is_too_long = len(texts) > _SPARE_TEXTS + len(expected) or any(len(text) > longest for text in texts)
    return "too_long" if is_too_long else None
