"""A quiz whose topic match is known: a question points to the option that has its topic."""

import floor_gate

KEYS = {"choices": "choices", "key": "answer"}


def options(row):
    return [f"topic {at} thing{row}" for at in range(3)]


def asked(row, right, *, easy=False, wording="Which"):
    return f"{wording} is number {right} of list {row}, on topic {right if easy else (right + 1) % 3}?"


def quiz(count=6, easy=0):
    return [
        {"question": asked(row, row % 3, easy=row < easy), "choices": options(row), "answer": "ABC"[row % 3]}
        for row in range(count)
    ]


def twins(count=6, kinds=(False,), wording="Which"):
    return [
        {
            "row": row,
            "twins": [
                {"option": option, "question": asked(row, at, easy=easy, wording=wording)}
                for at, option in enumerate(options(row))
                for easy in kinds
                if at != row % 3
            ],
        }
        for row in range(count)
    ]


def twinned(data, candidates=None, keys=KEYS, **more):
    return floor_gate.fix(data, twins=True, candidates=twins() if candidates is None else candidates, **keys, **more)
