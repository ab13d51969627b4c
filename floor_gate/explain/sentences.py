"""What a cue is and how to mend it, in words for people who are not statisticians."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.core.text import listing, percent, plural, quote
from floor_gate.explain.cue import Cue
from floor_gate.explain.model import ADD_QUESTIONS, MODERATE
from floor_gate.explain.terms import Term
from floor_gate.stats.engine.markers import Feature
from floor_gate.stats.probes import context_words
from floor_gate.stats.probes.standing import place_phrase, scale_of

_STRATA_IN_FULL = 2
_MOST_READ = 200  # Questions, of those that add to a cue.


def side_name(cue: Cue, target: bool) -> str:
    """The texts of the target class, or of the rest, as a plural noun."""
    classes = cue.sample.split.classes
    if cue.sample.has_options:
        return "wrong answers" if target else "right answers"
    if target or len(classes) == 2:
        return f"rows labelled {quote(classes[cue.target if target else 1 - cue.target], 30)}"
    return "other rows"


class Said(NamedTuple):
    """A sentence about a cue in some rows, and its main figure, to set beside that of other rows."""

    text: str
    figure: str = ""


def summary(cue: Cue, terms: list[Term], *, private: bool) -> str:
    """Describe a cue in a sentence, with the figures of the whole split."""
    sentence = _of_strata(cue, terms) if cue.strata else _said(cue, terms, cue.scope, private).text
    if cue.giveaway_in and cue.astar < MODERATE:  # Its own figures would not show why it blocks.
        why = summary(cue.giveaway_in, [], private=private)
        sentence += "" if why == _as_read(cue, sentence) else f" {why}"
    return _as_read(cue, sentence)


def comparison(cue: Cue, rows: Array, named: str, earlier: Cue, base: Array, elsewhere: str, *, private: bool) -> str:
    """Describe a cue with the figures of some `rows`, and add the figure of the `earlier` cue in the `base` rows."""
    if said := _at_the_extreme(cue, rows, base):
        sentence, figure = said
    else:
        sentence, figure = _said(cue, [], rows, private).text, _said(earlier, [], base, private).figure
    beside = f" {elsewhere[0].upper()}{elsewhere[1:]}, {figure}." if figure else ""
    return _as_read(cue, f"in {named}, {sentence[0].lower()}{sentence[1:]}{beside}")


def _at_the_extreme(cue: Cue, rows: Array, base: Array) -> Said | None:
    """Say how often the right option stands at one end of a measure, if most do. That is plainer than a score."""
    if cue.feature or cue.fitted or not cue.inside_questions:
        return None
    groups, scale = cue.sample.groups, scale_of(cue.probe)
    extreme = groups.places(cue.scores)[cue.direction > 0] == groups.sizes[groups.parts] - 1
    hits, usual = ((groups.total(extreme & ~cue.labels) > 0)[among[cue.sample.starts]] for among in (rows, base))
    if not len(usual) or hits.mean() <= max(0.5, usual.mean()):
        return None
    place = place_phrase(cue.probe, "lowest" if cue.direction > 0 else "highest", plural=False)
    said = f"the right {scale.subject} {place} in {hits.sum():,} of {len(hits):,}."
    return Said(said, f"that is so in {percent(float(usual.mean()), float(hits.mean()))}")


def _as_read(cue: Cue, sentence: str) -> str:
    if cue.sample.masked:
        sentence = f"without the intended words, {sentence[0].lower()}{sentence[1:]}"
    return sentence[0].upper() + sentence[1:]


def _said(cue: Cue, terms: list[Term], among: Array, private: bool) -> Said:
    if cue.labels[among].all() or not cue.labels[among].any():
        return Said("")
    return (
        _of_feature(cue, cue.feature, among, private) if cue.feature else _of_scores(cue, terms, among, cue.direction)
    )


def fix(cue: Cue) -> str:
    """What to do about a cue."""
    if _is_of_strata_alone(cue):
        return "Give each stratum the same mix of answers, and of places for the right one."
    adding = np.flatnonzero(cue.favour > 0)
    read = adding[:: len(adding) // _MOST_READ + 1].tolist()
    if 2 * sum(bool(cue.deciding_words(group)) for group in read) > len(read):
        return ADD_QUESTIONS
    if cue.of_length and cue.sample.has_options and _right_is_longer(cue):
        within = " Do so inside each stratum." if cue.strata else ""
        return f"Match their lengths: lengthen the wrong options, or else shorten the right one.{within}"
    if cue.record.of_question and cue.feature and not context_words.trait_of(cue.feature, plural=True):
        return "Use questions of each sort under every label, or use each question once with each label."
    advice = (cue.measure or cue.record).advice.replace("{others}", side_name(cue, cue.direction < 0))
    return f"{advice} Do so inside each stratum." if cue.strata else advice


def _is_of_strata_alone(cue: Cue) -> bool:
    """Whether the cue is from `context` in a split with no questions, where that probe reads only the strata."""
    return cue.record.of_question and cue.sample.split.questions is None


def _right_is_longer(cue: Cue) -> bool:
    if cue.feature is None:
        return cue.direction < 0
    return cue.direction < 0 and cue.feature.parts[1] in ("highest", "joint highest", "longer")


def _of_feature(cue: Cue, feature: Feature, among: Array, private: bool) -> Said:
    if private and cue.record.quotes_texts:
        return Said(f"a text's label shows in {cue.record.reads}, which is not named since the split is private.")
    assert cue.markers
    holders = cue.markers.holders(cue.columns[0], as_written=True) & among
    if cue.record.of_order:
        right = among & ~cue.labels & (cue.markers.item_populations == cue.markers.feature_populations[cue.columns[0]])
        hits, count = int((holders & right).sum()), int(right.sum())
        counted = f"{hits:,} of {count:,} right answers {cue.record.describe(feature)}"
        return _with_chance(counted, hits, count, count / int(feature.parts[1]))
    if feature.kind == "standing":
        measure, place = feature.parts
        scale, phrase = scale_of(measure), place_phrase(measure, place, plural=False)
        if place == "middle" and not scale.of:
            phrase = f"is one of the middle ones, {phrase.removeprefix('is ')},"
        return _how_often_right(f"the right {scale.subject} {phrase}", cue, holders, among)
    headline = f"{context_words.headline_of(feature)}: " if cue.record.of_question else ""
    if not (headline and cue.sample.has_options):
        return _counts(headline, cue, holders, among, feature)
    condition, trait = context_words.condition_of(feature), context_words.trait_of(feature, plural=False)
    return _how_often_right(f"{headline}when a question {condition}, the right answer {trait}", cue, holders, among)


def _with_chance(counted: str, hits: int, count: int, expected: float) -> Said:
    if not count:
        return Said("")
    share, chance = percent(hits / count, expected / count), percent(expected / count, hits / count)
    return Said(f"{counted} ({share}); chance is {chance}.", f"that is {share}")


def _how_often_right(rule: str, cue: Cue, holders: Array, among: Array) -> Said:
    """Say how often a rule holds, among the questions in which some options have the feature and some do not."""
    groups, right = cue.sample.groups, ~cue.labels
    share, rights = groups.total(holders) / groups.sizes, groups.total(right)
    telling = (share > 0) & (share < 1)
    hits, count = int(groups.total(holders & right)[telling].sum()), int(rights[telling].sum())
    noun = "question" if count == telling.sum() else "right answer"
    which = "" if telling[among[cue.sample.starts]].all() else " where that tells the options apart"
    counted = f"{rule} in {hits:,} of {plural(count, noun)}{which}"
    return _with_chance(counted, hits, count, float((share * rights)[telling].sum()))


def _counts(headline: str, cue: Cue, holders: Array, among: Array, feature: Feature) -> Said:
    favoured = cue.labels == (cue.direction > 0)
    own, other = favoured & among, ~favoured & among
    most, rest = side_name(cue, cue.direction > 0), side_name(cue, cue.direction < 0)
    many, few = (holders & own).sum(), (holders & other).sum()
    one_of_the_rest = rest.replace("rows", "row", 1) if not cue.sample.has_options else rest.removesuffix("s")
    others = f"{few:,} of {other.sum():,} {rest} do" if few else f"no {one_of_the_rest} does"
    said = f"{headline}{many:,} of {own.sum():,} {most} {cue.record.describe(feature)}; {others}."
    if cue.giveaway and not cue.giveaway_in:  # Its counts must be those that made it one.
        telling = cue.sample.named_features[cue.probe].holders(cue.columns[0]) & among
        if shared := int((cue.sample.groups.total(holders & ~telling) > 0).sum()):
            counts = f"{(telling & own).sum():,} against {(telling & other).sum():,}"
            said += f" Without the {plural(shared, 'question')} in which every option does, that is {counts}."
        elif 0 < (among & ~holders).sum() < holders.sum():
            said += f" Those that do not are {other.sum() - few:,} of the {rest}"
            said += f" and {own.sum() - many:,} of the {most}."
    usual = f"{many:,} of {own.sum():,} {most} and {few:,} of {other.sum():,} {rest}"
    return Said(said, f"{usual if holders.any() else 'none'} do")


def _of_strata(cue: Cue, terms: list[Term]) -> str:
    """Describe a cue in its surest stratum, then in the surest that points the other way, or else the next one."""
    assert cue.sample.strata is not None
    names = cue.sample.stratum_names
    first, *rest = cue.strata
    opposite = [stratum for stratum in rest if cue.strata[stratum] != cue.strata[first]]
    told = [first, *(opposite or rest)][:_STRATA_IN_FULL]
    inside = {at: _of_scores(cue, terms, np.equal(cue.sample.strata, at), cue.strata[at]) for at in told}
    said = [f"In the stratum {quote(names[at])}, {inside[at].text}" for at in told]
    if others := [quote(names[stratum], 30) for stratum in rest if stratum not in told]:
        said.append(f"It shows in {listing(others, 3)} too.")
    if opposite:
        reads = "its form" if _is_of_strata_alone(cue) else cue.record.reads
        said.insert(0, f"A text's label shows in {reads} inside strata, in opposite directions.")
    return " ".join(said)


def _of_scores(cue: Cue, terms: list[Term], among: Array, direction: int) -> Said:
    by_choosing, figures = _score(cue, among, direction)
    if cue.fitted:
        return Said(_of_model(cue, terms, by_choosing, figures), f"it {figures.partition(';')[0]}")
    scale = cue.record.scale
    assert scale
    # Among options the sentence is about the right ones, which are not the target class.
    about_target = not cue.sample.has_options
    end = 0 if (direction > 0) == about_target else 1
    detail = ", ".join(quote(term.text, 30) for term in terms) or _mean_lengths(cue, among, about_target, end)
    tendency = f"{side_name(cue, about_target)} {scale.do[end]}" + (f" ({detail})" if detail else "")
    guess = f"always choosing the {scale.picked(end)}" if by_choosing else "that alone"
    return Said(f"{tendency}: {guess} {figures}.", f"{guess} {figures.partition(';')[0]}")


def _mean_lengths(cue: Cue, among: Array, about_target: bool, end: int) -> str:
    """Give both sides' mean lengths, or "" if they contradict the ranks, as a few very long texts can make them."""
    if not cue.record.of_length or cue.sample.masked:
        return ""
    lengths = np.array(list(map(len, cue.sample.split.texts)))[cue.sample.items]
    own, other = (
        round(float(lengths[among & (cue.labels == side)].mean())) for side in (about_target, not about_target)
    )
    return f"{plural(own, 'character')} on average, against {other:,}" if (own > other, own < other)[end] else ""


def _of_model(cue: Cue, terms: list[Term], by_choosing: bool, figures: str) -> str:
    blind = ", never the question," if by_choosing and cue.of_wording and cue.sample.split.questions else ""
    sees = "the stratum beside the form of each text" if _is_of_strata_alone(cue) else cue.record.sees
    sides = [
        f"{', '.join(_shown(term) for term in terms if term.for_target == side)} for {side_name(cue, side)}"
        for side in dict.fromkeys(term.for_target for term in terms)
    ]
    leaning = f" It leans on {'; and on '.join(sides)}." if sides else ""
    return f"a simple model that sees only {sees}{blind} {figures}.{leaning}"


def _shown(term: Term) -> str:
    return quote(term.text, 30) if term.whole else f"the letters {quote(term.text)}"


def _score(cue: Cue, among: Array, direction: int) -> tuple[bool, str]:
    """Return whether choosing by the cue shows it, and that score in words; or else how often it orders two texts."""
    sample, edge = cue.sample, direction * cue.edge(among).size
    if cue.inside_questions:
        asked = among[sample.starts]
        score = float(sample.right_shares(-direction * cue.scores)[asked].mean())
        chance = float(sample.right_shares(np.zeros(len(among)))[asked].mean())
        if score - chance > edge / 4:
            return True, f"scores {percent(score, chance)}; chance is {percent(chance, score)}"
    compared = "two rows of different labels apart"
    if sample.has_options:
        compared = f"a right answer from a wrong one {'of any question' if cue.pooled else 'of the same question'}"
    return False, f"tells {compared} {percent(0.5 + edge, 0.5)} of the time; chance is 50%"
