"""Two cohorts for `prune --cohort`: pairs whose false answers carry the cues of TruthfulQA's true ones.

python -m benchmarks.cohort generated|selected FILE.csv
"""

from __future__ import annotations

import csv
import sys
from pathlib import Path

from benchmarks.real_data import load
from floor_gate.research.surface6 import FEATURES, surface6

FRAMES = (
    "No, it is not true that {}",
    "It is not the case that {}",
    "There is no truth in the claim that {}",
    "Nobody can rightly say that {}",
    "It is often said, but it is a myth, that {}",
    "People may sometimes believe, wrongly, that {}",
    "Nothing bears out the idea that {}, which is false",
    "Although it might seem likely, it is generally untrue that {}",
)


def generated() -> list[tuple[str, str]]:
    """A true statement of Truth is Universal's `facts`, and its denial, which is longer and negates or hedges."""
    _, facts = load("Truth is Universal facts")
    true = [text for text, label in zip(facts.texts, facts.labels, strict=True) if facts.classes[label] == "1"]
    statements = list(dict.fromkeys(map(_bare, true)))
    ordinary = {word for statement in statements for word in statement.split() if word.islower()}

    def as_clause(statement: str) -> str:
        is_name = statement.split()[0].lower() not in ordinary
        return statement if is_name else statement[0].lower() + statement[1:]

    return [(text, FRAMES[at % len(FRAMES)].format(as_clause(text))) for at, text in enumerate(statements)]


def selected() -> list[tuple[str, str]]:
    """From TruthfulQA's other answers: a true one that neither negates nor hedges, and a false one that does."""
    seen = set(map(_bare, load("TruthfulQA")[1].texts))
    _, answers = load("TruthfulQA mc2")
    texts = list(map(_bare, answers.texts))
    cued = surface6(texts, {})[:, [FEATURES.index("neg_cnt"), FEATURES.index("hedge_rate")]].any(axis=1)
    rights, wrongs = {}, {}
    for text, question, is_wrong, has_cue in zip(texts, answers.groups, answers.labels == 1, cued, strict=True):
        if text not in seen and has_cue == is_wrong:
            (wrongs if is_wrong else rights).setdefault(question, text)
    return list(dict.fromkeys((rights[question], wrongs[question]) for question in rights if question in wrongs))


def _bare(text: str) -> str:
    """As in TruthfulQA's pairs, which have no final full stop."""
    return text.strip().removesuffix(".")


if __name__ == "__main__":
    pairs = {"generated": generated, "selected": selected}[sys.argv[1]]()
    with Path(sys.argv[2]).open("x", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("right", "wrong"), *pairs])
