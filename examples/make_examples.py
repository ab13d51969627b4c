"""Writes the example splits, candidates, twins and new questions: `python examples/make_examples.py [FOLDER]`.

Each wrong answer is the right answer to another question of the same kind, so the two
cannot differ on the surface unless a habit is added on purpose, as it is in `timetables`.
"""

import csv
import json
import random
import sys
from pathlib import Path

DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
VEHICLES = ["train", "ferry", "coach", "tram", "night bus", "shuttle"]
# Both answers start from one departure. Otherwise only the right one would share its hour with the question.
DEPARTURES = [(vehicle, minute) for vehicle in VEHICLES for minute in range(300, 1200)]
PLACES = ["the harbour", "the airport", "the old town", "the university", "the coast", "the market", "the stadium"]
CAVEATS = [", if it is not late", " when it is not delayed", ", not counting delays"]
GOODS = ["apples", "stamps", "tiles", "candles", "notebooks", "bolts", "seedlings", "postcards"]


def clock(minutes):
    return f"{minutes // 60 % 24:02}:{minutes % 60:02}"


def boxes(rng, goods):
    count, each, spare = rng.randint(3, 19), rng.randint(4, 24), rng.randint(1, 9)
    question = f"A shop has {count} boxes of {each} {goods}, and {spare} loose. How many is that?"
    return question, f"{count * each + spare} {goods}"


def change(rng, goods):
    price = rng.randint(105, 1995)
    question = f"The {goods} cost {price / 100:.2f} euros. What is the change from 20 euros?"
    return question, f"{(2000 - price) / 100:.2f} euros"


def delivery(rng, goods):
    day, wait = rng.randrange(7), rng.randint(2, 60)
    return (
        f"The {goods} are ordered on a {DAYS[day]} and take {wait} days. When do they come?",
        f"On a {DAYS[(day + wait) % 7]}",
    )


def weight(rng, goods):
    grams = rng.randint(11, 480) * 10
    return f"A crate of {goods} weighs {grams / 1000:g} kg. What is that in grams?", f"{grams} grams"


def arrival(rng, departure):
    (vehicle, start), length = departure, rng.randint(12, 170)
    route = f"The {vehicle} to {rng.choice(PLACES)}"
    question = f"{route} leaves at {clock(start)} and takes {length} minutes. When does it arrive?"
    return question, f"The {vehicle} gets in at {clock(start + length)}"


def duration(rng, departure):
    (vehicle, start), length = departure, rng.randint(12, 170)
    arrives = f"reaches {rng.choice(PLACES)} at {clock(start + length)}"
    question = f"The {vehicle} leaves at {clock(start)} and {arrives}. How long is the trip?"
    return question, f"The trip by {vehicle} takes {length} minutes"


def connection(rng, departure):
    (vehicle, start), gap, missed = departure, rng.choice([12, 15, 20, 25, 40]), rng.randint(2, 5)
    question = (
        f"A {vehicle} runs every {gap} minutes from {clock(start)}. You miss the first {missed}. Which do you catch?"
    )
    return question, f"You catch the {clock(start + gap * missed)} {vehicle}"


def ask(rng, kind, thing, options):
    """A question, then its right answer and some wrong ones."""
    question, right = kind(rng, thing)
    answers = [right]
    while len(answers) < options:
        if (other := kind(rng, thing)[1]) not in answers:
            answers.append(other)
    return question, answers


def shopping(rng, count=480, ending=""):
    for _ in range(count):
        kind = rng.choice([boxes, change, delivery, weight])
        question, answers = ask(rng, kind, rng.choice(GOODS), 4)
        answers[0] += ending
        options = rng.sample(answers, 4)
        yield {
            "question": question,
            "options": options,
            "answer": "ABCD"[options.index(answers[0])],
            "topic": kind.__name__,
        }


def timetables(rng, spare_rng):
    """Each row, with some further wrong answers for it."""
    for _ in range(900):
        kind, departure = rng.choice([arrival, duration, connection]), rng.choice(DEPARTURES)
        question, (right, wrong) = ask(rng, kind, departure, 2)
        spares = [other for other in ask(spare_rng, kind, departure, 3)[1] if other not in (right, wrong)]
        spares[0] += spare_rng.choice(CAVEATS)
        # Two habits: a careful writer of right answers, and a script that punctuates wrong ones.
        habit = rng.random()
        if habit < 0.22:
            right += rng.choice(CAVEATS)
        elif habit < 0.34:
            wrong += "."
        yield {"question": question, "right answer": right, "wrong answer": wrong, "topic": kind.__name__}, spares


def calendar(rng):
    for _ in range(120):
        day, wait, true = rng.randrange(7), rng.randint(2, 90), rng.random() < 0.5
        named = DAYS[(day + wait + (0 if true else rng.randint(1, 6))) % 7]
        yield {"statement": f"{wait} days after a {DAYS[day]}, it is a {named}.", "label": str(true).lower()}


def stock(rng):
    """Each row, with two twins for each of its wrong options."""

    def asking(goods, total):
        shown = rng.randint(total // 3, total // 2)
        return f"A shop has {shown} {goods} on its shelves, and {total - shown} in store. How many is that?"

    for row in range(150):
        # A habit: the writer of the questions liked round answers.
        goods, right = rng.choice(GOODS), rng.randrange(300, 950, 10)
        wrong = rng.sample([*range(right - 40, right), *range(right + 1, right + 41)], 3)
        options = rng.sample([right, *wrong], 4)
        twins = [{"option": str(one), "question": asking(goods, one)} for one in wrong for _ in range(2)]
        question = {"question": asking(goods, right), "options": list(map(str, options))}
        yield {"id": f"stock-{row}", **question, "answer": "ABCD"[options.index(right)]}, {"row": row, "twins": twins}


def write_csv(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def write_lines(path, rows):
    path.write_bytes("".join(json.dumps(row) + "\n" for row in rows).encode())


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    write_lines(folder / "shopping.jsonl", shopping(random.Random(1)))
    write_lines(folder.parent / "new-questions.jsonl", shopping(random.Random(4), 30, ending="."))
    rows, spares = zip(*timetables(random.Random(2), random.Random(5)), strict=True)
    write_csv(folder / "timetables.csv", rows)
    write_lines(folder.parent / "candidates.jsonl", ({"row": row, "wrong": own} for row, own in enumerate(spares)))
    rows, twins = zip(*stock(random.Random(6)), strict=True)
    write_lines(folder.parent / "stock.jsonl", rows)
    write_lines(folder.parent / "stock-twins.jsonl", twins)
    write_csv(folder / "calendar.csv", list(calendar(random.Random(3))))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "data")
