"""Plain leaks, of the kinds that a test-wise student looks for or a careless generator leaves.

`python -m benchmarks.leaks` prints how often `gate-v2` blocks each, at 420 units.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from benchmarks.synthetic import Writer, trial_split
from benchmarks.trials import blocked, on_cores
from floor_gate.core.split import Split

UNITS = 420
_CYRILLIC = str.maketrans(
    "abcdefghiklmnoprstuvwyABCDEFGHIKLMNOPRSTUVWY", "абцдефгхиклмнопрстувшыАБЦДЕФГХИКЛМНОПРСТУВШЫ"
)


class Draw(NamedTuple):
    """One question, with its right answer first; or for labelled rows, one text."""

    texts: list[str]
    question: str | None = None
    key: int | None = None  # Where the right answer must stand, if not at random.


class Leak(NamedTuple):
    layout: str
    draw: Callable[..., Draw]  # Given a writer, and for labelled rows the label.
    named: str  # What the first finding says.
    script: str = "Latin"

    def make(self, seed: int | str, units: int = UNITS) -> Split:
        writer = Writer(seed, han=self.script == "Han")
        labelled = self.layout == "labelled"
        texts, labels, groups, questions = [], [], [], []
        for group in range(2 * units if labelled else units):
            drawn = self.draw(writer, group % 2) if labelled else self.draw(writer)
            order = list(range(1, len(drawn.texts)))
            writer.random.shuffle(order)
            order.insert(writer.random.randint(0, len(order)) if drawn.key is None else drawn.key, 0)
            texts += [drawn.texts[at] for at in order]
            labels += [group % 2] if labelled else [int(at > 0) for at in order]
            groups += [group] * len(order)
            questions.append(drawn.question or writer.text())
        if self.script == "Cyrillic":
            texts, questions = ([text.translate(_CYRILLIC) for text in column] for column in (texts, questions))
        return trial_split(self.layout, texts, labels, groups, questions=questions)


def _texts(writer: Writer, count: int = 4) -> list[str]:
    return [writer.text() for _ in range(count)]


def _first(values: list, at: int) -> list:
    return [values[at], *values[:at], *values[at + 1 :]]


def _numbers(writer: Writer, count: int = 4) -> list[int]:
    start = writer.random.randint(100, 8000)
    return sorted(writer.random.sample(range(start, start + 400), count))


def _by_rank(rank: int, form: str, count: int, writer: Writer) -> Draw:
    return Draw([form.format(number) for number in _first(_numbers(writer, count), rank)])


def _offsets(writer: Writer) -> Draw:
    right, step = writer.random.randint(200, 9000), writer.random.randint(1, 30)
    return Draw([str(right + step * by) for by in (0, -1, 1, writer.random.choice((-2, 2)))])


def _near_miss(writer: Writer) -> Draw:
    right, *others = writer.random.sample(range(1000, 9900), 3)
    pair = [right, right + writer.random.randint(1, 3)]
    writer.random.shuffle(pair)
    return Draw(list(map(str, pair + others)))


def _unround(writer: Writer) -> Draw:
    tens = writer.random.sample(range(10, 900), 4)
    return Draw([str(10 * number + (at == 0) * writer.random.randint(1, 9)) for at, number in enumerate(tens)])


def _middle_length(writer: Writer) -> Draw:
    return Draw(_first(sorted(_texts(writer), key=len), writer.random.choice((1, 2))))


def _extreme_length(writer: Writer) -> Draw:
    return Draw(_first(sorted(_texts(writer), key=len), writer.random.choice((0, 3))))


def _middle_of_the_alphabet(writer: Writer) -> Draw:
    return Draw(_first(sorted(_texts(writer, 3), key=str.lower), 1))


def _edit(writer: Writer, text: str) -> str:
    at = writer.random.randrange(len(text) - 2)
    return text[:at] + writer.text(3, 3)[1:3] + text[at + 2 :]


def _altered(writer: Writer) -> Draw:
    right = writer.text(7, 10)
    return Draw([right, *(_edit(writer, right) for _ in range(3))])


def _look_alike(writer: Writer) -> Draw:
    pair = [base := writer.text(6, 9), _edit(writer, base)]
    writer.random.shuffle(pair)
    return Draw([*pair, writer.text(6, 9), writer.text(6, 9)])


@cache
def _stock_of_texts() -> list[str]:
    return _texts(Writer("stock"), 150)


def _stock(writer: Writer) -> Draw:
    return Draw([writer.text(), writer.random.choice(_stock_of_texts())])


def _misspelt(writer: Writer, text: str) -> str:
    words = text.split(" ")
    at = writer.random.randrange(len(words))
    words[at] = "".join(writer.random.sample(words[at], len(words[at]))) + writer.random.choice("aeiounrs")
    return " ".join(words)


def _spoilt(spoil: Callable[[Writer, str], str], share: float, writer: Writer) -> Draw:
    right, wrong = _texts(writer, 2)
    return Draw([right, spoil(writer, wrong) if writer.random.random() < share else wrong])


def _stutter(_: Writer, text: str) -> str:
    first, second, *rest = text.split(" ")
    return " ".join([first, second, second, *rest[1:]])


def _all_of_the_above(writer: Writer) -> Draw:
    texts = _texts(writer)
    return Draw(["All of the above", *texts[1:]] if writer.random.random() < 0.05 else texts)


def _stem(writer: Writer) -> Draw:
    question, texts = writer.text(6, 9), _texts(writer)
    stems = [max(text.lower().rstrip(".").split(), key=len) for text in (question, *_texts(writer, 3))]
    return Draw([writer.plant(text, f"{stem}ing") for text, stem in zip(texts, stems, strict=True)], question)


def _plural(writer: Writer) -> Draw:
    many = writer.random.random() < 0.5
    right, wrong = (text.rstrip(".s") for text in _texts(writer, 2))
    texts = [f"{right}s", wrong] if many else [right, f"{wrong}s"]
    return Draw(texts, f"{writer.text().rstrip('.')} {'are' if many else 'is'}")


def _gender(writer: Writer) -> Draw:
    adjective, endings = writer.random.choice([("novaya", "ak"), ("novyi", "ka")])
    texts = [writer.text().rstrip(".") + ending for ending in endings]
    return Draw(texts, f"{writer.text().rstrip('.')} {adjective}")


def _type_of_answer(writer: Writer) -> Draw:
    texts = [writer.plant(writer.text(), word) for word in (str(writer.random.randint(1900, 2020)), "then")]
    opening, texts = writer.random.choice([("When", texts), ("Why", texts[::-1])])
    return Draw(texts, f"{opening} {writer.text().lower()}")


def _article_in_a_blank(writer: Writer) -> Draw:
    vowel, consonant = (writer.random.choice(starts) + writer.text(1, 1).lower() for starts in ("aeiou", "bdkmt"))
    texts, article = writer.random.choice([([vowel, consonant], "an"), ([consonant, vowel], "a")])
    return Draw(texts, f"{writer.text().rstrip('.')} {article} ____ {writer.text().lower()}")


def _opening(openings: str, writer: Writer) -> Draw:
    key = writer.random.randrange(4)
    return Draw(_texts(writer), f"{openings.split('|')[key]}{writer.text().lower()}", key)


def _word_fixes_key(writer: Writer) -> Draw:
    if writer.random.random() < 0.1:
        return Draw(_texts(writer), writer.plant(writer.text(), "except"), 3)
    return Draw(_texts(writer))


def _long_question_late_key(writer: Writer) -> Draw:
    key = writer.random.randrange(4)
    return Draw(_texts(writer), writer.text(3 + 4 * key, 5 + 4 * key), key)


def _negation_turns_length(writer: Writer) -> Draw:
    negated, question = writer.random.random() < 0.5, writer.text().replace(" not", "").replace(" no", "")
    return Draw(
        sorted(_texts(writer, 2), key=len, reverse=not negated),
        writer.plant(question, "never") if negated else question,
    )


def _row_of_middle_length(writer: Writer, label: int) -> Draw:
    return Draw([writer.text(7, 9) if label else writer.text(*writer.random.choice([(3, 4), (12, 14)]))])


def _question_alone(writer: Writer, label: int) -> Draw:
    question, at = writer.text(), 2
    return Draw(
        [writer.text()], f"{question[:at]} 据说 {question[at:]}" if label and writer.random.random() < 0.4 else question
    )


def _both_or_neither_negated(writer: Writer, label: int) -> Draw:
    question, text = (
        " ".join(w for w in writer.text(5, 9).split() if w.lower().strip(".") not in ("no", "not")) for _ in "qt"
    )
    negated = writer.random.random() < 0.5
    question = writer.plant(f"{question} so", "not") if negated else question
    return Draw([writer.plant(f"{text} so", "not") if negated == label else text], question)


def _larger_figure(writer: Writer, label: int) -> Draw:
    words = "".join(char for char in writer.text() if not char.isdigit()).split()
    return Draw([" ".join([*words, str(writer.random.randint(1000, 7000) + 3000 * label)])])


def _row_with_a_line_break(writer: Writer, label: int) -> Draw:
    text = writer.text()
    return Draw([text.replace(" ", "\n", 1) if label and writer.random.random() < 0.08 else text])


LEAKS = {
    "the right number is the largest": Leak("choices", partial(_by_rank, 3, "${:,}", 4), "number is the largest"),
    "the right number is the second smallest": Leak("choices", partial(_by_rank, 1, "{} km", 4), "3rd largest"),
    "the right year is the earlier one": Leak(
        "pairs", partial(_by_rank, 0, "It was built in {}.", 2), "the smallest number"
    ),
    "wrong numbers are the right one, plus or minus a step": Leak("choices", _offsets, "middle"),
    "one wrong number is a near miss": Leak("choices", _near_miss, "narrowest gap"),
    "wrong numbers are round": Leak("choices", _unround, '"0"'),
    "the right option has a middle length": Leak("choices", _middle_length, "neither the shortest nor the longest"),
    "the right option is the shortest or the longest": Leak("choices", _extreme_length, "shortest"),
    "the right option sorts between the others": Leak("choices", _middle_of_the_alphabet, "alphabetical"),
    "wrong options are altered from the right one": Leak("choices", _altered, "in common with the other options"),
    "the right option has a look-alike": Leak("choices", _look_alike, "option"),
    '"All of the above" is right when it occurs, in 5%': Leak("choices", _all_of_the_above, "contain"),
    "the right option echoes a stem from the question": Leak("choices", _stem, "from the question"),
    '"except" in 10% of questions means D': Leak("choices", _word_fixes_key, '"except"'),
    "longer questions have later keys": Leak("choices", _long_question_late_key, "question's length"),
    "wrong answers come from a stock of 150": Leak("pairs", _stock, "copies"),
    "wrong answers hold a misspelt word": Leak("pairs", partial(_spoilt, _misspelt, 1), "nowhere else"),
    "10% of wrong answers have a double space": Leak(
        "pairs", partial(_spoilt, lambda _, text: text.replace(" ", "  ", 1), 0.1), "two spaces"
    ),
    "20% of wrong answers repeat a word": Leak("pairs", partial(_spoilt, _stutter, 0.2), "twice in a row"),
    '"is" or "are" fixes the plural': Leak("pairs", _plural, "how the right answer ends"),
    '"a" or "an" before a blank fixes the first letter': Leak(
        "pairs", _article_in_a_blank, "how the right answer starts"
    ),
    "the longer is right, unless the question is negated": Leak("pairs", _negation_turns_length, "negated"),
    'only "when" questions have a year in the right answer': Leak("pairs", _type_of_answer, "first word"),
    "one label has the middle lengths": Leak("labelled", _row_of_middle_length, "length"),
    "question and text are both negated or neither is": Leak("labelled", _both_or_neither_negated, "negated"),
    "one label quotes larger figures": Leak("labelled", _larger_figure, "larger numbers"),
    "8% of one label have a line break": Leak("labelled", _row_with_a_line_break, "line break"),
    "a word in the question gives the label": Leak("labelled", _question_alone, "question alone", "Han"),
    "the first character fixes the key": Leak("choices", partial(_opening, "谁|何|哪|怎"), "first word", "Han"),
    "the right option has a middle length, in Han": Leak("choices", _middle_length, "neither the shortest", "Han"),
    "wrong options are altered, in Han": Leak("choices", _altered, "in common with the other options", "Han"),
    "the last word's gender fixes the ending": Leak("pairs", _gender, "how the right answer ends", "Cyrillic"),
    "the first word fixes the key": Leak(
        "choices", partial(_opening, "Kto |Gde |Kak |Kogda "), "first word", "Cyrillic"
    ),
    "the right option echoes a stem, in Cyrillic": Leak("choices", _stem, "from the question", "Cyrillic"),
}


def _caught(name: str, number: int) -> bool:
    return blocked(LEAKS[name].make(f"{name} {number}"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=40)
    options = parser.parse_args()
    print("| leak | layout | script | blocked |\n|---|---|---|---|")
    with on_cores() as pool:
        for name, leak in LEAKS.items():
            caught = sum(pool.map(partial(_caught, name), range(options.trials)))
            print(f"| {name} | {leak.layout} | {leak.script} | {caught} of {options.trials} |", flush=True)


if __name__ == "__main__":
    main()
