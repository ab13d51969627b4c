"""The probes that set an option beside its question, or beside the other options."""

from __future__ import annotations

from typing import TYPE_CHECKING

from floor_gate.probes.registry import Measure, Need, Scale, register

if TYPE_CHECKING:
    from floor_gate.engine.arrays import Array
    from floor_gate.probes.surface import Surface


QUESTION = Need(lambda surface: surface.questions is not None, "no `question` column was named")
THREE_OPTIONS = Need(
    lambda surface: surface.option_counts is not None and surface.option_counts.max() >= 3,
    "no question has three or more options",
)


def _overlap(surface: Surface) -> Array:
    from floor_gate.engine.similarity import share_in_question

    return share_in_question(surface.words, surface.question_words, surface.distinct_questions.ids)


def _shared_words(surface: Surface) -> Array:
    from floor_gate.engine.arrays import owners_of
    from floor_gate.engine.similarity import mean_similarity

    assert surface.option_counts is not None
    return mean_similarity(owners_of(surface.words.sizes), surface.words.ids, surface.option_counts)


OVERLAP = register(
    Measure(
        name="overlap",
        reads="the words it shares with the question",
        needs=QUESTION,
        build=_overlap,
        scale=Scale(
            ("repeat more of the question's words", "repeat fewer of the question's words"),
            ("option closest to the question", "option furthest from the question"),
        ),
        advice="Reuse the question's words on both sides equally.",
    )
)
ODD_ONE_OUT = register(
    Measure(
        name="odd_one_out",
        reads="how like the other options it is",
        needs=THREE_OPTIONS,
        build=_shared_words,
        scale=Scale(
            ("look more like the other options", "look less like the other options"),
            ("option most like the rest", "odd one out"),
        ),
        advice="Make the wrong options as like one another as they are like the right one.",
    )
)
