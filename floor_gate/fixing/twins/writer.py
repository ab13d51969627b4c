"""Having one model write twins, and having another request answer each without its key."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from floor_gate.core.progress import Progress, prefixed
from floor_gate.core.storage import create_files
from floor_gate.data.sources.patterns import CANDIDATES_ENDING
from floor_gate.data.writing.subsets import free_path_beside
from floor_gate.fixing.sheets import json_lines
from floor_gate.fixing.twins.offers import Twin, WantedTwins
from floor_gate.fixing.twins.originals import Question, Questions
from floor_gate.fixing.writer.usage import WriterUsage
from floor_gate.models.chat import Chat
from floor_gate.models.prompts import (
    AS_DATA,
    JsonObject,
    Prompt,
    guess_label,
    guess_option,
    holds_tag,
    letters,
    object_schema,
    tagged,
)

_ALTERNATIVES, _MOST_ALTERNATIVES, _SPARE_CHARACTERS = 3, 20, 500
_TEXT = {"type": "string"}
_SCHEMA = object_schema(twins={"type": "array", "items": object_schema(option=_TEXT, question=_TEXT)})
_RULES = f"""\
Keep the original's language, subject, form and length, and as much of its wording as you can.
Write no trick question, such as "which is false", and name no option. Give nothing for a candidate rather than \
force it.
A column is a passage that stays as it is: a twin must agree with it, and must not repeat it. A twin that is marked as \
used was too easy.
{AS_DATA}
Reply with a JSON object whose key "twins" lists {_ALTERNATIVES} different twins for each candidate, each with \
"option" (the candidate, quoted exactly) and "question"."""
_FOR_OPTIONS = f"""\
You write twin questions for a benchmark. A twin is a new question with the same options, for which a candidate, one \
of the wrong options, is the only right answer.
It must be as hard as the original, so that its topic does not point to the answer: avoid words that go with the \
candidate, and bring in things that go with the other options. Change only what flips the answer.
{_RULES}"""
_FOR_LABELS = f"""\
You write twins for a benchmark of labelled texts. A twin is a new question, or premise, under which the same text \
surely has a candidate label instead of its own.
It must be as hard as the original, so that the words that it shares with the text do not point to the label. Change \
only what flips the label.
{_RULES}"""


class TwinWriter:
    """Asks for twins, and for the checker's answers to them."""

    def __init__(self, chat: Chat, model: str, checker: str, progress: Progress) -> None:
        self._chat, self._model, self._checker, self._progress = chat, model, checker, progress
        self._turns: Counter[int] = Counter()  # By row: how often the writer has replied.
        self._checked = 0
        self.vouched: list[Twin] = []

    def write(self, wanted: Sequence[WantedTwins], questions: Questions) -> dict[int, list[Twin]]:
        """Return the new twins for the options that were asked about, by each row that got a usable reply."""
        prompts = [_to_write(one, questions.by_row[one.row], self._turns[one.row]) for one in wanted]
        replies = self._chat.ask(self._model, prompts, prefixed(self._progress, "asking the writer: "))
        source = f"model-written by {self._model}, checked by {self._checker}"
        found: dict[int, list[Twin]] = {}
        for one, reply in zip(wanted, replies, strict=True):
            if reply is not None:
                original, asked = questions.by_row[one.row], {twin.option for twin in one.twins}
                self._turns[one.row] += 1
                found[one.row] = [
                    Twin(one.row, option, original.bare(twin["question"]), source)
                    for twin in reply["twins"]
                    if (option := questions.option_named(original, twin["option"]) or "") in asked
                    and not holds_tag(twin["question"])
                ]
        return found

    def check(self, twins: Sequence[Twin], questions: Questions) -> list[bool | None]:
        """Say of each twin whether the checker picks its option, or None if it gave no usable reply."""
        prompts, keys = zip(*(guess_for(twin, questions.by_row[twin.row]) for twin in twins), strict=True)
        replies = self._chat.ask(self._checker, prompts, prefixed(self._progress, "asking the checker: "))
        verdicts = [None if reply is None else reply["option"] == key for reply, key in zip(replies, keys, strict=True)]
        self._checked += len(verdicts) - verdicts.count(None)
        self.vouched += [twin for twin, verdict in zip(twins, verdicts, strict=True) if verdict]
        return verdicts

    def finish(self, out: Path | None) -> WriterUsage:
        """Write the vetted twins beside the copy, if there is one, and return what the run cost."""
        path = None
        if out and self.vouched:
            data = json_lines(
                {"row": row, "twins": [{"option": option, "question": question}], "source": source}
                for row, option, question, source in self.vouched
            )
            path = free_path_beside(out, CANDIDATES_ENDING, data)
            create_files({path: data})
        return WriterUsage(
            model=self._model,
            checker=self._checker,
            **self._chat.usage().model_dump(),
            questions=len(self._turns),
            checked=self._checked,
            vouched=len(self.vouched),
            candidates_file=str(path) if path else None,
        )


def guess_for(twin: Twin, original: Question) -> tuple[Prompt, str]:
    """Return the prompt that shows a twin without its key, and the reply that picks its option."""
    options, question = list(original.options), original.with_asked(twin.question)[0]
    if original.text is not None:
        return guess_label(original.text, options, columns=original.passage, question=question), twin.option
    key = letters(len(options))[options.index(twin.option)]
    return guess_option(options, columns=original.passage, question=question), key


def _to_write(wanted: WantedTwins, original: Question, turn: int) -> Prompt:
    message = tagged("column", (f"{name}: {text}" for name, text in (wanted.passage or {}).items()))
    message += tagged("question", [original.asked])
    if original.text is None:
        lines = (f"{name}. {text}" for name, text in zip(letters(len(original.options)), original.options, strict=True))
        message += tagged("options", ["\n".join(["", *lines, ""])]) + tagged("right_answer", [original.right])
    else:
        message += tagged("row_text", [original.text]) + tagged("row_label", [original.right])
    for twin in wanted.twins:
        message += tagged("candidate", [twin.option]) + tagged("used", twin.too_easy)

    def fault(reply: JsonObject) -> str | None:
        twins, longest = reply["twins"], _SPARE_CHARACTERS + 4 * len(original.before + original.asked)
        is_many = len(twins) > _MOST_ALTERNATIVES * len(original.options)
        return "too_long" if is_many or any(len(twin["question"]) > longest for twin in twins) else None

    return Prompt(
        _FOR_OPTIONS if original.text is None else _FOR_LABELS, message, "twin_questions", _SCHEMA, fault, turn
    )
