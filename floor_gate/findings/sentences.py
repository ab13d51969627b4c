"""What a cue is and how to mend it, in words for people who are not statisticians."""

from __future__ import annotations

import numpy as np

from floor_gate.base.text import quote
from floor_gate.engine.arrays import offsets_of
from floor_gate.findings.cues import Cue
from floor_gate.findings.terms import Term


def side_name(cue: Cue, target: bool) -> str:
    """The texts of the target class, or of the rest, as a plural noun."""
    classes = cue.sample.split.classes
    if cue.sample.has_options:
        return "wrong answers" if target else "right answers"
    if target or len(classes) == 2:
        return f"rows labelled {quote(classes[cue.target if target else 1 - cue.target], 30)}"
    return "other rows"


def summary(cue: Cue, terms: list[Term], *, private: bool) -> str:
    if cue.feature:
        sentence = _marker(cue, private)
    elif cue.by_stratum:
        sentence = f"inside each stratum, a text's label shows in {cue.record.reads}."
    else:
        sentence = _fitted(cue, terms) if cue.fitted else _fixed(cue, terms)
    if cue.stratum is not None:
        sentence = f"in the stratum {quote(cue.stratum)}, {sentence}"
    return sentence[0].upper() + sentence[1:]


def fix(cue: Cue) -> str:
    return cue.record.advice.replace("{others}", side_name(cue, cue.direction < 0))


def _marker(cue: Cue, private: bool) -> str:
    assert cue.markers and cue.feature and cue.column is not None
    if private:
        return f"a text's label shows in {cue.record.reads}, which is not named since the split is private."
    holders = cue.markers.holders(cue.column, as_written=True)
    compared = cue.markers.item_populations == cue.markers.feature_populations[cue.column]
    phrase = cue.record.describe(cue.feature)
    if cue.probe == "position":
        right = ~cue.labels & compared
        chance = 1 / int(cue.feature.parts[1])
        return f"{(holders & right).sum():,} of {right.sum():,} right answers {phrase}; chance is {chance:.0%}."
    favoured = cue.labels == (cue.direction > 0)
    most, rest = (side_name(cue, side) for side in (cue.direction > 0, cue.direction < 0))
    few = (holders & ~favoured).sum()
    one_of_the_rest = rest.replace("rows", "row", 1).replace("answers", "answer", 1)
    others = f"{few:,} of {(~favoured).sum():,} {rest} do" if few else f"no {one_of_the_rest} does"
    return f"{(holders & favoured).sum():,} of {favoured.sum():,} {most} {phrase}; {others}."


def _fixed(cue: Cue, terms: list[Term]) -> str:
    scale = cue.record.scale
    assert scale
    named = f" ({', '.join(quote(term.text, 30) for term in terms)})" if terms else ""
    if cue.sample.has_options:
        end = int(cue.direction > 0)
        return f"right answers {scale.do[end]}{named}: always choosing the {scale.picked[end]} {_score(cue)}."
    return f"{side_name(cue, True)} {scale.do[int(cue.direction < 0)]}{named}: that alone {_score(cue)}."


def _fitted(cue: Cue, terms: list[Term]) -> str:
    blind = ", never the question," if cue.sample.has_options else ""
    sides = [
        f"{', '.join(_shown(term) for term in terms if term.for_target == side)} for {side_name(cue, side)}"
        for side in dict.fromkeys(term.for_target for term in terms)
    ]
    leaning = f" It leans on {'; and on '.join(sides)}." if sides else ""
    return f"a simple model that sees only {cue.record.sees}{blind} {_score(cue)}.{leaning}"


def _shown(term: Term) -> str:
    return quote(term.text, 30) if term.whole else f"the letters {quote(term.text)}"


def _score(cue: Cue) -> str:
    if not cue.sample.has_options:
        ordered = 0.5 + abs(cue.edge(cue.scope)[0])
        return f"tells two rows of different labels apart {_percent(ordered, 0.5)} of the time; chance is 50%"
    groups, starts = cue.sample.groups, offsets_of(cue.sample.group_sizes)[:-1]
    for_right = -cue.direction * cue.scores
    top = for_right == np.maximum.reduceat(for_right, starts)[groups.parts]
    asked = cue.scope[starts]
    score = (groups.total(top & ~cue.labels) / groups.total(top))[asked].mean()
    chance = (groups.total(~cue.labels) / groups.sizes)[asked].mean()
    return f"scores {_percent(score, chance)}; chance is {_percent(chance, score)}"


def _percent(value: float, beside: float) -> str:
    """With a decimal where the two would otherwise look nearly the same."""
    return f"{value:.1%}" if abs(value - beside) < 0.03 else f"{value:.0%}"
