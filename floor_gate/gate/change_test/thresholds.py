"""Every number that decides the change test. docs/rules.md gives the rule, and docs/evidence.md the figures."""

from __future__ import annotations

from typing import NamedTuple

# Which rows are tested.
FEWEST_LABELLINGS = 2000  # With fewer, not even a perfect cue would stand out among the shuffles.
MOST_GROUPS, MOST_CLASSES, MOST_FEATURES = 2000, 20, 20  # These bound the work, for a split of any size.
FEWEST_OF_A_CLASS = 3
ONE_SIDED = 3  # Rows of one label for each of any other. Past it, older rows are borrowed.
MOST_HINT_HOLDERS = 50  # A hint that more rows share, such as the option "yes", does not show an edit.

# What is not luck. Each round has a number of shuffles and a p. A cue within that p goes on to the next round or,
# if the p is `UNLIKELY`, fails the batch.
UNLIKELY = 0.003
ROUNDS = ((39, 0.05), (199, 0.02), (999, UNLIKELY), (1999, UNLIKELY))
FITTED_SPREAD = 2**0.5  # Scores from other folds vary about twice as much under shuffling as fixed ones do.


class Threshold(NamedTuple):
    """How far beyond the base a cue must be."""

    scores: float  # In standard errors.
    feature: float  # Higher, since there are so many features.
    rise: float  # The G for a feature's being commoner on its label, which a rare one passes first.


FOR_A_CHANGE = Threshold(3, 3.9, 15)  # `feature` and `rise` both stand for p = 0.0001.
SINCE_BASELINE = Threshold(4, 4.5, 24)  # Higher, since the same rows are tested again with every commit.

# What excuses a cue.
SURE_Z, VISIBLE_Z = 3, 2  # In standard errors: an older cue that is beyond doubt, and one that may be there.
NEARLY_AS_SURE = 0.8  # A counterweight opposes an older cue at least this share as surely as it shows its own.
COMMON = 0.1  # A word that more of the base's texts have is not new.
