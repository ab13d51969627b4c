"""What makes a question worse for a reader, though no probe minds it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.fixing.candidates.pool import Choice, OptionPool
from floor_gate.stats.engine.tokens import is_unspaced

_FAR_APART = 3
_LONGEST_BARE_WORD = 2  # In characters, in a script without spaces.


def lengths_far_apart(options: Sequence[str]) -> bool:
    """Say whether one option is over three times as long as another."""
    lengths = [len(option.strip()) for option in options]
    return max(lengths) > _FAR_APART * min(lengths)


def is_bare(answer: str) -> bool:
    """Say whether an answer is a single word, such as "Yes"."""
    letters = [char for char in answer if char.isalnum()]
    return len(answer.split()) == 1 and sum(map(is_unspaced, letters)) <= _LONGEST_BARE_WORD


def new_flaws(pool: OptionPool, choices: Mapping[int, Sequence[Choice]]) -> Array:
    """Count the flaws of each choice of some questions, leaving out the kinds that its question came with."""
    counts = []
    for question, own in choices.items():
        texts = range(*pool.offsets[question : question + 2])
        given = [pool.texts[text] for text in texts if pool.items[text] >= 0]
        was_far_apart = lengths_far_apart(given)
        bare = set() if any(map(is_bare, given)) else {text for text in texts if is_bare(pool.texts[text])}
        for choice in own:
            is_far_apart = not was_far_apart and lengths_far_apart([pool.texts[text] for text in choice])
            counts.append(is_far_apart + len(bare.intersection(choice)))
    return np.array(counts)
