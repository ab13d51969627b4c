"""The codes of faults and of a status's reasons, in words."""

from __future__ import annotations

from collections.abc import Iterable

_WORDS = {
    "surface": "leaks",
    "filter_reached_floor_with_cues": "leaks",
    "source_below_floor": "too small",
    "repeats": "too many repeats",
    "not_scorable": "cannot be scored",
    # The published methods'.
    "filtered": "only a subset passes",
    "kept_below_floor": "too few rows are left once filtered",
    "in_family_paired": "leaks",
    "in_family_unpaired": "leaks",
    "held_out_probes": "leaks",
    "held_out_within_stratum": "leaks inside a stratum",
    "negation_cue_absent": "leaks",
    # The gate's.
    "leaky_change": "the change leaks",
    "new_marker": "a new giveaway",
    "redeclared": "redeclared, so a person should look",
    "shrunk_below_half": "lost over half its rows",
    "shrunk_while_small": "too small, and shrinking",
}


def faults_in_words(codes: Iterable[str]) -> str:
    return "; ".join(dict.fromkeys(_WORDS.get(code, code.replace("_", " ")) for code in codes))
