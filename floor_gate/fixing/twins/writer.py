"""Having one model write twins, and having another request answer each without its key."""

from __future__ import annotations

from collections.abc import Sequence

from floor_gate.core.progress import prefixed
from floor_gate.fixing.twins.offers import Twin, WantedTwins
from floor_gate.fixing.twins.originals import Question, Questions
from floor_gate.fixing.writer import Writer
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
    tagged_columns,
    tagged_options,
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


def write_twins(writer: Writer, wanted: Sequence[WantedTwins], questions: Questions) -> list[Twin]:
    """Return the writer's new twins for the options that were asked about."""
    prompts = [_to_write(one, questions.by_row[one.row], writer.turns[one.row]) for one in wanted]
    replies = writer.chat.ask(writer.model, prompts, prefixed(writer.progress, "asking the writer: "))
    found = []
    for one, reply in zip(wanted, replies, strict=True):
        if reply is None:
            continue
        original, asked = questions.by_row[one.row], {twin.option for twin in one.twins}
        writer.turns[one.row] += 1
        for twin in reply["twins"]:
            option = questions.option_named(original, twin["option"]) or ""
            if option in asked and not holds_tag(twin["question"]):
                found.append(Twin(one.row, option, original.bare(twin["question"]), writer.source))
    return found


def check_twins(writer: Writer, twins: Sequence[Twin], questions: Questions) -> dict[Twin, bool]:
    """Say of each twin whether the checker picks its option. Those that got no usable reply are left out."""
    prompts, keys = zip(*(_to_check(twin, questions.by_row[twin.row]) for twin in twins), strict=True)
    replies = writer.chat.ask(writer.checker, prompts, prefixed(writer.progress, "asking the checker: "))
    verdicts = {}
    for twin, reply, key in zip(twins, replies, keys, strict=True):
        if reply is not None:
            verdicts[twin] = reply["option"] == key
            writer.judged[twin.row].append(twin.question)
            if verdicts[twin]:
                writer.keep({"row": twin.row}, "twins", [{"option": twin.option, "question": twin.question}])
    return verdicts


def _to_check(twin: Twin, original: Question) -> tuple[Prompt, str]:
    """Return the prompt that shows a twin without its key, and the reply that picks its option."""
    options, question = list(original.options), original.with_asked(twin.question)[0]
    if original.text is not None:
        return guess_label(original.text, options, columns=original.passage, question=question), twin.option
    key = letters(len(options))[options.index(twin.option)]
    return guess_option(options, columns=original.passage, question=question), key


def _to_write(wanted: WantedTwins, original: Question, turn: int) -> Prompt:
    message = tagged_columns(wanted.passage) + tagged("question", [original.asked])
    if original.text is None:
        message += tagged_options(list(original.options)) + tagged("right_answer", [original.right])
    else:
        message += tagged("row_text", [original.text]) + tagged("row_label", [original.right])
    for twin in wanted.twins:
        message += tagged("candidate", [twin.option]) + tagged("used", twin.too_easy)

    def fault(reply: JsonObject) -> str | None:
        twins, longest = reply["twins"], _SPARE_CHARACTERS + 4 * len(original.before + original.asked)
        is_many = len(twins) > _MOST_ALTERNATIVES * len(original.options)
        return "too_long" if is_many or any(len(twin["question"]) > longest for twin in twins) else None

    instructions = _FOR_OPTIONS if original.text is None else _FOR_LABELS
    return Prompt(instructions, message, "twin_questions", _SCHEMA, fault, turn)
