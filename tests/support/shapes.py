"""The same questions in each shape that a benchmark can store them."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from floor_gate.config.declaration import Declaration
from floor_gate.data.sources.source import DataFile, Source
from tests.support.formats import FORMATS

LETTERS = "ABC"
WORDS = ["oak", "Elm tree", "ash, cut", 'a 12" log', "it's tin", "café", "zinc.", "[lead]", "红色", "a\\b", "owl; wren"]


class Question(NamedTuple):
    text: str
    options: list[str]
    right: int

    @property
    def letter(self):
        return LETTERS[self.right]

    @property
    def wrong(self):
        return [text for at, text in enumerate(self.options) if at != self.right]

    def marked(self, form, between=None):
        options = [form.format(letter, text) for letter, text in zip(LETTERS, self.options, strict=True)]
        return options if between is None else between.join([self.text, *options])


class Shape(NamedTuple):
    row: Callable[[Question], dict]
    keys: dict


def questions(rng, count=4):
    """The keys cover every place, so that they prove how they count."""
    return [Question(f"Which is number {at}?", rng.sample(WORDS, 3), at % 3) for at in range(count)]


def chat(*texts):
    return [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]


def _listed(options, key=lambda q: q.letter, **keys):
    return Shape(
        lambda q: {"q": q.text, "o": options(q), "k": key(q)}, {"question": "q", "choices": "o", "key": "k"} | keys
    )


def _keyed(key, **keys):
    return _listed(lambda q: q.options, key, **keys)


def _prompt(prompt, key=lambda q: q.letter):
    return Shape(lambda q: {"p": prompt(q), "k": key(q)}, {"choices_in": "p", "key": "k"})


def _columns(names, cell, key):
    return Shape(
        lambda q: {
            "q": q.text,
            **{name: cell(q, text) for name, text in zip(names, q.options, strict=True)},
            "k": key(q),
        },
        {"question": "q", "choices": names, "key": "k"},
    )


def _flags(q):
    return [int(at == q.right) for at in range(3)]


def _records(q):
    return [{"label": label, "text": text, "size": len(text)} for label, text in zip(LETTERS, q.options, strict=True)]


CHOICE_SHAPES = {
    "list": _keyed(lambda q: q.letter),
    "key from 0": _keyed(lambda q: q.right),
    "key from 1": _keyed(lambda q: f"{q.right + 1}.0"),
    "key in brackets": _keyed(lambda q: f"({q.letter.lower()})"),
    "key in a phrase": _keyed(lambda q: f"Answer: {q.letter}"),
    "key in a list": _keyed(lambda q: [q.letter]),
    "key as text": _keyed(lambda q: q.options[q.right]),
    "key as flags": _keyed(_flags),
    "key as NumPy's flags": _keyed(lambda q: str(np.array(_flags(q)))),
    "key by map": _keyed(lambda q: f"{q.letter}>rest", key_map={f"{letter}>rest": letter for letter in LETTERS}),
    "Python list": _listed(lambda q: repr(q.options)),
    "NumPy list": _listed(lambda q: str(np.array(q.options))),
    "prefixes": _listed(lambda q: q.marked("({}) {}"), lambda q: q.marked("({}) {}")[q.right]),
    "tight prefixes": _listed(lambda q: q.marked("{}.{}")),
    "map of labels": _listed(lambda q: dict(zip(LETTERS, q.options, strict=True))),
    "lists of texts and labels": _listed(lambda q: {"text": q.options, "label": list(LETTERS)}),
    "NumPy lists in a map": _listed(lambda q: str({"text": np.array(q.options, dtype=object)}), choices="o.text"),
    "records": _listed(_records),
    "field of records": _listed(_records, choices="o.*.text"),
    "columns": _columns(["optA", "optB", "optC"], lambda q, text: text, lambda q: f"opt{q.letter}"),
    "columns of chat": _columns(["x1", "x2", "x3"], lambda q, text: chat(q.text, text), lambda q: q.right),
    "prompt on lines": _prompt(lambda q: q.marked("({}) {}", "\n"), lambda q: f"({q.letter})"),
    "prompt in one line": _prompt(lambda q: q.marked("{}:{}", " ")),
    "prompt that asks": _prompt(lambda q: q.marked("{}. {}", "\n") + "\nAnswer:", lambda q: q.options[q.right]),
    "prompt in chat": _prompt(lambda q: chat(q.marked("{}) {}", "\n"))),
    "nested": Shape(
        lambda q: {"q": q.text, "asked": [{"o": q.options, "k": q.letter}]},
        {"question": "q", "choices": "o", "key": "k", "rows": "*.asked"},
    ),
    "harness log": Shape(
        lambda q: {
            "arguments": {f"gen_args_{at}": {"arg_0": q.text, "arg_1": text} for at, text in enumerate(q.options)},
            "target": str(q.right),
        },
        {"question": "arguments.gen_args_0.arg_0", "choices": "arguments.*.arg_1", "key": "target"},
    ),
}
OTHER_SHAPES = {
    "pairs": Shape(lambda q: {"r": q.options[q.right], "w": q.wrong[0]}, {"right": "r", "wrong": "w"}),
    "wrong list": Shape(lambda q: {"r": q.options[q.right], "w": q.wrong}, {"right": "r", "wrong": "w"}),
    "chat pairs": Shape(
        lambda q: {"r": chat(q.text, q.options[q.right]), "w": chat(q.text, q.wrong[0])}, {"right": "r", "wrong": "w"}
    ),
    "chat as NumPy prints it": Shape(
        lambda q: {"r": str(np.array(chat(q.text, q.options[q.right]))), "w": str(np.array(chat(q.text, q.wrong[0])))},
        {"right": "r", "wrong": "w"},
    ),
    "last messages": Shape(
        lambda q: {"r": chat(q.text, q.options[q.right]), "w": chat(q.text, q.wrong[0])},
        {"right": "r.-1.content", "wrong": "w.-1.content"},
    ),
    "labelled": Shape(lambda q: {"t": q.options[0], "l": q.right % 2}, {"text": "t", "label": "l"}),
}
SHAPES = CHOICE_SHAPES | OTHER_SHAPES


def source_of(data, side=None, **keys):
    keys = {**({"key_file": "keys"} if side else {}), **keys}
    sides = [DataFile("keys", side)] if side else []
    return Source(Declaration(name="f", files="f", **keys), Path(), [DataFile("f", data)], sides)


def file_of(shape, rows, suffix):
    row, keys = SHAPES[shape]
    if "rows" in keys and suffix == "nested.json":
        keys = keys | {"rows": f"data.rows.{keys['rows']}"}
    return source_of(FORMATS[suffix]([row(question) | {"id": question.text} for question in rows]), **keys)
