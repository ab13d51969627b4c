"""What a cue is and how to mend it, in words for people who are not statisticians."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from floor_gate.engine.arrays import offsets_of
from floor_gate.errors import quote
from floor_gate.findings.cues import WORDING, Cue
from floor_gate.findings.terms import Term
from floor_gate.phrases import describe_feature, describe_probe


class Scale(NamedTuple):
    """A fixed probe, as what texts "{do}", and as the option "{picked}", at its high and low ends."""

    do: tuple[str, str]
    picked: tuple[str, str]
    fix: str


def _count_of(things: str, fix: str) -> Scale:
    return Scale(
        (f"have more {things}", f"have fewer {things}"),
        (f"option with more {things}", f"option with fewer {things}"),
        fix,
    )


def _alphabet(what: str) -> Scale:
    return Scale(
        (f"have {what} later in the alphabet", f"have {what} earlier in the alphabet"),
        (f"option with {what} latest in the alphabet", f"option with {what} earliest in the alphabet"),
        "Draw both sides from the same range of names and openings.",
    )


_SCALES = {
    "length": Scale(("are longer", "are shorter"), ("longer option", "shorter option"), "Match their lengths."),
    "negation": _count_of("negation words", "Negate both sides equally often, or state the answers positively."),
    "hedge": _count_of("hedging words", "Hedge both sides equally often."),
    "function": _count_of('small words such as "the" and "of"', "Write both sides in the same style."),
    "punct": _count_of("punctuation marks", "Punctuate both sides in the same way."),
    "digits": _count_of("digits", "Use numbers on both sides equally often."),
    "caps": _count_of("capitalised words", "Use names and capitals on both sides equally often."),
    "word_len": Scale(
        ("use longer words", "use shorter words"),
        ("option with longer words", "option with shorter words"),
        "Write both sides in the same register.",
    ),
    "overlap": Scale(
        ("repeat more of the question's words", "repeat fewer of the question's words"),
        ("option closest to the question", "option furthest from the question"),
        "Reuse the question's words on both sides equally.",
    ),
    "odd_one_out": Scale(
        ("look more like the other options", "look less like the other options"),
        ("option most like the rest", "odd one out"),
        "Make the wrong options as like one another as they are like the right one.",
    ),
    "alpha_first": _alphabet("a first letter"),
    "alpha_last": _alphabet("a last word"),
}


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
        sentence = f"inside each stratum, a text's label shows in {describe_probe(cue.probe)}."
    else:
        sentence = _fitted(cue, terms) if cue.fitted else _fixed(cue, terms)
    if cue.stratum is not None:
        sentence = f"in the stratum {quote(cue.stratum)}, {sentence}"
    return sentence[0].upper() + sentence[1:]


def fix(cue: Cue) -> str:
    if cue.probe == "position":
        return "Shuffle the options in the file, or set `shuffled = true` if your harness shuffles them."
    if cue.feature:
        return f"Take it out of those rows, or use it as often in the {side_name(cue, cue.direction < 0)}."
    if cue.probe == "shape":
        return "Format both sides in the same way."
    return _SCALES[cue.probe].fix if cue.probe in _SCALES else "Reword so that both sides draw on the same phrases."


def _marker(cue: Cue, private: bool) -> str:
    assert cue.markers and cue.feature and cue.column is not None
    if private:
        return f"a text's label shows in {describe_probe(cue.probe)}, which is not named since the split is private."
    holders = cue.markers.holders(cue.column, as_written=True)
    compared = cue.markers.item_populations == cue.markers.feature_populations[cue.column]
    phrase = describe_feature(*cue.feature)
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
    scale = _SCALES[cue.probe]
    named = f" ({', '.join(quote(term.text, 30) for term in terms)})" if terms else ""
    if cue.sample.has_options:
        end = int(cue.direction > 0)
        return f"right answers {scale.do[end]}{named}: always choosing the {scale.picked[end]} {_score(cue)}."
    return f"{side_name(cue, True)} {scale.do[int(cue.direction < 0)]}{named}: that alone {_score(cue)}."


def _fitted(cue: Cue, terms: list[Term]) -> str:
    seen = "the wording" if cue.probe in WORDING else "length, capitals, digits and punctuation"
    blind = ", never the question," if cue.sample.has_options else ""
    sides = [
        f"{', '.join(_shown(term) for term in terms if term.for_target == side)} for {side_name(cue, side)}"
        for side in dict.fromkeys(term.for_target for term in terms)
    ]
    leaning = f" It leans on {'; and on '.join(sides)}." if sides else ""
    return f"a simple model that sees only {seen}{blind} {_score(cue)}.{leaning}"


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
