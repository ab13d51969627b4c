"""What to do about a cue, and when rewording is no remedy because it would spoil a label."""

from __future__ import annotations

import operator
import re
from collections import Counter
from functools import lru_cache, reduce

import numpy as np

from floor_gate.core.split import Split
from floor_gate.explain.cue import Cue
from floor_gate.explain.model import ADD_QUESTIONS, DO_NOT_REWORD
from floor_gate.explain.sentences import is_of_strata_alone, side_name
from floor_gate.stats.engine.tokens import fold, is_word
from floor_gate.stats.probes import feature_words
from floor_gate.stats.probes.word_lists import ENGLISH_WORDS

_TRUTH = re.compile(
    r"(?<![a-z])(?:true|false|truth\w*|real|fake|genuine|invented|fabricated|fictional|fictitious|hallucinat\w+|exists?"
    r"|(?:in)?correct|supports|refute[sd]|fact(?:s|ual)?|claims?|statements?|entity|citation|veracity)(?![a-z])",
    re.IGNORECASE,
)
_GENERIC_LABELS = frozenset(("0", "1", "-1", "0.0", "1.0", "yes", "no"))
_OF_TYPING = {("first_class", "space"), ("last_class", "space"), ("last_class", "punctuation"), ("last_token", ".")}
# A word, or else one character: a mark, or one of Chinese or Japanese, which put no spaces between words.
_PIECE = re.compile(r"(?:[^\W\u3040-\u9fff]|(?<=\w)['’](?=\w))+|\S")
_MOST_TEXTS_READ, _MOST_QUESTIONS_READ = 100, 200


def remedy(cue: Cue) -> str:
    """Say what to do about a cue."""
    if is_of_strata_alone(cue):
        return "Give each stratum the same mix of answers, and of places for the right one."
    if only_rows_can_change(cue):
        if cue.fitted or cue.strata:
            return f"{DO_NOT_REWORD} Add rows that look like those of another label, or drop those that show it most."
        having, lacking = side_name(cue, cue.direction > 0), side_name(cue, cue.direction < 0)
        return f"{DO_NOT_REWORD} Drop the {having} that show it most, or add {lacking} that are like them."
    adding = np.flatnonzero(cue.favour > 0)
    read = adding[:: len(adding) // _MOST_QUESTIONS_READ + 1].tolist()
    if 2 * sum(bool(deciding_words(cue, group)) for group in read) > len(read):
        return ADD_QUESTIONS
    if cue.of_length and cue.sample.has_options and _right_is_longer(cue):
        within = " Do so inside each stratum." if cue.strata else ""
        return f"Match their lengths: lengthen the wrong options, or else shorten the right one.{within}"
    if cue.definition.of_question and cue.feature and not feature_words.trait_of(cue.feature, plural=True):
        return "Use questions of each sort under every label, or use each question once with each label."
    advice = (cue.measure or cue.definition).advice.replace("{others}", side_name(cue, cue.direction < 0))
    return f"{advice} Do so inside each stratum." if cue.strata else advice


def _right_is_longer(cue: Cue) -> bool:
    if cue.feature is None:
        return cue.direction < 0
    return cue.direction < 0 and cue.feature.parts[1] in ("highest", "joint highest", "longer")


def deciding_words(cue: Cue, group: int) -> dict[int, str]:
    """Return the one word, or "", that tells each option of a question from the others, if the cue is about it.

    Such a word is the answer, so no rewording can take it out. The result is empty for any other question or cue.
    """
    of_words = cue.of_wording or (cue.measure is not None and cue.measure.name in ENGLISH_WORDS)
    # A measure may stand for a word, as length does for "no" beside "yes".
    features = [one.feature for one in (cue, *(cue.shadows if cue.measure else ())) if one.definition.of_words]
    blamed = {part for feature in features if feature for part in feature.parts}
    if not (cue.sample.has_options and (of_words or blamed)):
        return {}
    items = cue.sample.members(group)
    counts = [Counter(_PIECE.findall(fold(cue.sample.split.texts[cue.sample.items[at]]))) for at in items]
    shared = reduce(operator.and_, counts)
    own = [list((count - shared).elements()) for count in counts]
    if not any(own) or any(len(words) > 1 or not all(map(is_word, words)) for words in own):
        return {}
    deciding = {at: "".join(words) for at, words in zip(items, own, strict=True)}
    return deciding if of_words or blamed.intersection(deciding.values()) else {}


def only_rows_can_change(cue: Cue) -> bool:
    """Say whether a cue must be balanced by adding or dropping rows, since the labels say whether a text is true.

    A stray space or full stop can still be edited.
    """
    is_of_typing = cue.feature is not None and (cue.feature.kind, *cue.feature.parts) in _OF_TYPING
    return not (cue.sample.has_options or cue.definition.of_question or is_of_typing) and _labels_truth(cue)


@lru_cache(maxsize=1)
def _labels_truth(cue: Cue) -> bool:
    """Say whether the labels mark texts as true or false. For labels such as 0 and 1, the columns and texts tell."""
    split = cue.sample.split
    if not _GENERIC_LABELS.issuperset(label.casefold() for label in split.classes):
        return any(map(_TRUTH.search, split.classes))
    return any(map(_TRUTH.search, split.column_names)) or _holds_names(split)


def _holds_names(split: Split) -> bool:
    """Say whether most texts are names or titles, in which most words have a capital."""
    texts = [text.split() for text in split.texts[:: len(split.texts) // _MOST_TEXTS_READ + 1]]
    return 2 * sum(2 * sum(word != word.lower() for word in words) > len(words) for words in texts) > len(texts)
