"""The probes that set an option beside its question, the other options, or the rest of the split."""

from __future__ import annotations

from collections import Counter
from itertools import compress
from typing import TYPE_CHECKING

from floor_gate.stats.probes.registry import Measure, MinorMeasure, Need, Scale, count_of, register, share_of

if TYPE_CHECKING:
    from floor_gate.core.arrays import Array
    from floor_gate.stats.probes.surface import Surface


QUESTION = Need(lambda surface: surface.questions is not None, "no `question` column was named")
THREE_OPTIONS = Need(
    lambda surface: surface.option_counts is not None and surface.option_counts.max() >= 3,
    "no question has three or more options",
)


def _overlap(surface: Surface) -> Array:
    from floor_gate.stats.engine.similarity import share_in_question

    return share_in_question(surface.words, surface.question_words, surface.distinct_questions.ids)


def _shared_words(surface: Surface) -> Array:
    from floor_gate.stats.engine.similarity import sibling_similarities

    return sibling_similarities(surface.words.counts().astype(bool), surface.siblings.sizes)[0]


def _in_common(things: str) -> Scale:
    return Scale(
        f"{things} in common with the other options",
        (
            f"have more {things} in common with the other options",
            f"have less {things} in common with the other options",
        ),
        ("most", "least"),
        f"{things} in common with the other options",
    )


def _echo(surface: Surface) -> Array:
    from floor_gate.stats.engine.similarity import share_held_by

    return share_held_by(*surface.trigrams, surface.distinct_questions.ids)


def _reuse(surface: Surface) -> Array:
    import numpy as np

    counted = np.ones(len(surface.texts), dtype=bool) if surface.in_split is None else surface.in_split
    counts = Counter(compress(surface.texts, counted.tolist()))
    reuse: Array = np.array([counts[text] for text in surface.texts]) + ~counted
    return reuse


def _rarity(surface: Surface) -> Array:
    import numpy as np

    from floor_gate.core.arrays import run_sums

    words = surface.words
    counted = np.ones(len(words.ids), dtype=bool) if surface.in_split is None else surface.in_split.repeat(words.sizes)
    counts = np.bincount(words.ids[counted], minlength=len(words.vocabulary))
    return surface.per_word(run_sums(counts[words.ids] + ~counted == 1, words.offsets))


OVERLAP = register(
    Measure(
        name="overlap",
        reads="the words it shares with the question",
        needs=QUESTION,
        build=_overlap,
        counted=lambda context: context.question.__contains__,
        scale=share_of("words taken from the question"),
        intricacy=1,
        advice="Reuse the question's words on both sides equally.",
    )
)
ODD_ONE_OUT = register(
    Measure(
        name="odd_one_out",
        reads="how like the other options it is",
        needs=THREE_OPTIONS,
        build=_shared_words,
        counted=lambda context: context.siblings.__contains__,
        scale=_in_common("wording"),
        advice="Make the wrong options as like one another as they are like the right one.",
    )
)
CENTRALITY = register(
    Measure(
        name="centrality",
        reads="how like the other options it is spelt",
        needs=THREE_OPTIONS,
        build=lambda surface: surface.sibling_similarities[0],
        scale=_in_common("text"),
        advice="Make the wrong options as like one another as they are like the right one: neither all altered "
        "from it, nor copies of each other.",
    )
)
TWIN = register(
    MinorMeasure(
        name="twin",
        goes_with=("odd_one_out", "centrality"),
        reads="how like its nearest option it is",
        needs=THREE_OPTIONS,
        build=lambda surface: surface.sibling_similarities[1],
        scale=Scale(
            "likeness to another option",
            ("have a closer look-alike", "have a more distant look-alike"),
            ("closest", "most distant"),
            "look-alike among the other options",
        ),
        intricacy=3,
        advice="Give the wrong options look-alikes as often as the right one.",
    )
)
ECHO = register(
    MinorMeasure(
        name="echo",
        goes_with=("overlap",),
        reads="the runs of letters it shares with the question",
        needs=QUESTION,
        build=_echo,
        scale=share_of("letter runs taken from the question"),
        intricacy=3,
        advice="Echo the question on both sides equally.",
    )
)
REUSE = register(
    MinorMeasure(
        name="reuse",
        reads="how often it occurs in the split",
        build=_reuse,
        of_whole_split=True,
        scale=count_of("copies elsewhere in the split"),
        advice="Do not draw one side from a stock of texts.",
    )
)
RARITY = register(
    MinorMeasure(
        name="rarity",
        reads="its words that occur nowhere else",
        build=_rarity,
        of_whole_split=True,
        scale=share_of("words that occur nowhere else in the split"),
        intricacy=3,
        advice="Look for misspelt or invented words, and draw both sides from the same vocabulary.",
    )
)
