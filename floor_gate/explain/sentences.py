"""What a cue is and how to mend it, in words for people who are not statisticians."""

from __future__ import annotations

import re
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.core.text import listing, percent, plural, quote
from floor_gate.explain.cue import Cue, Term
from floor_gate.explain.model import severity, shown_points
from floor_gate.stats.engine.markers import Feature
from floor_gate.stats.engine.tokens import fold, is_word, unicode_pattern
from floor_gate.stats.probes import feature_words
from floor_gate.stats.probes.feature_words import place_phrase, scale_of

_STRATA_IN_FULL = 2
_WORDS_AROUND = 6


def side_name(cue: Cue, target: bool, *, first: bool = False) -> str:
    """Name the texts of the target class, or the rest, as a plural noun. `first` says that none was named before."""
    classes = cue.sample.split.classes
    if cue.sample.has_options:
        return "wrong answers" if target else "right answers"
    if target or len(classes) == 2:
        return f"rows labelled {quote(classes[cue.target if target else 1 - cue.target], 30)}"
    return f"rows not labelled {quote(classes[cue.target], 30)}" if first else "other rows"


class Said(NamedTuple):
    """A sentence about a cue in some rows, and its main figure, to set beside that of other rows."""

    text: str
    figure: str = ""


def summary(cue: Cue, *, private: bool) -> str:
    """Say what a cue is worth, and then what shows it, with the figures of the whole split."""
    worth = cue.worth
    unit = "point" if worth.points == 1 else "points"
    gain = f"{shown_points(worth.points)} {unit} over chance" if worth.points else "no more than chance"
    averaged = "" if cue.sample.has_options else ", averaged over the labels"
    said = [f"{_guesser(cue, private)} scores {percent(worth.score, worth.chance)}{averaged}: {gain}."]
    if (giveaway := cue.giveaway_in) and severity(worth.points) == "slight":  # Only its counts show why it blocks.
        said += [] if giveaway.feature == cue.feature else [_evidence(cue, private)]
        said.append(_evidence(giveaway, private))
    else:
        said.append(_evidence(cue, private))
    return _as_read(cue, " ".join(text[0].upper() + text[1:] for text in dict.fromkeys(said) if text))


def _guesser(cue: Cue, private: bool) -> str:
    """Name the way of guessing that a cue's points are for, as the subject of a sentence."""
    if cue.strata:
        return "over the whole split, guessing by this cue alone"
    if cue.fitted:
        return _model(cue)
    if not cue.sample.has_options or cue.definition.of_question or (private and cue.feature):
        return "guessing by this cue alone"
    if cue.feature:
        which = described(cue).removeprefix("are ") if cue.definition.of_order else f"the answers that {described(cue)}"
        return f"{'avoiding' if cue.direction > 0 else 'choosing'} {which}"
    assert cue.definition.scale
    return f"choosing the {cue.definition.scale.picked(int(cue.direction > 0))}"


def _evidence(cue: Cue, private: bool) -> str:
    """Say what shows a cue, leaving out any figure that its points have made needless."""
    if cue.strata:
        return _of_strata(cue)
    if cue.feature:
        return _of_feature(cue, cue.feature, cue.scope, private).text
    by_choosing, figures = _score(cue, cue.scope, cue.direction)
    is_plain = by_choosing or not cue.sample.has_options
    if cue.fitted:
        return f"{'' if is_plain else f'It {figures}.'}{_leaning(cue)}".strip()
    return _tendency(cue, cue.scope, cue.direction) + ("." if is_plain else f": that alone {figures}.")


def described(cue: Cue) -> str:
    """Say what the texts that have a cue's feature do, such as 'contain "not"'."""
    assert cue.feature
    return _with_shared_words(cue, cue.definition.describe(cue.feature))


def _with_shared_words(cue: Cue, said: str) -> str:
    """Correct what is `said` of a question's first or last word, if all the questions share words at that end.

    The probe skips those, so its word lies further in. The words around it are quoted from a question.
    """
    feature, questions = cue.feature, cue.sample.split.questions
    if not (feature and cue.markers and questions and feature.kind in ("context_first_word", "context_last_word")):
        return said
    step = 1 if feature.kind == "context_first_word" else -1
    held = [questions[item] for item in cue.sample.items[cue.markers.holders(cue.columns[0])].tolist()]
    pattern = re.compile(unicode_pattern(questions))

    def words(question: str) -> list[re.Match[str]]:
        return [word for word in pattern.finditer(question) if is_word(word[0])][::step]

    def shared(among: list[str]) -> int:
        places = zip(*([fold(word[0]) for word in words(question)] for question in set(among)), strict=False)
        return len(list(takewhile(lambda place: len(set(place)) == 1, places)))

    if not (skipped := shared(questions)):
        return said
    quoted = words(held[0])[max(skipped - _WORDS_AROUND, 0) : min(shared(held), skipped + _WORDS_AROUND + 1)][::step]
    text, cut = held[0][quoted[0].start() : quoted[-1].end()], "…" if skipped > _WORDS_AROUND else ""
    condition = f"starts with {quote(cut + text, 200)}" if step > 0 else f"ends with {quote(text + cut, 200)}"
    said = re.sub("^The question's (first|last) word", "The question's wording", said)
    return said.replace(feature_words.condition_of(feature), condition)


def comparison(cue: Cue, rows: Array, named: str, earlier: Cue, base: Array, elsewhere: str, *, private: bool) -> str:
    """Describe a cue with the figures of some `rows`, and add the figure of the `earlier` cue in the `base` rows."""
    if said := _at_the_extreme(cue, rows, base):
        sentence, figure = said
    else:
        sentence, figure = _said(cue, rows, private).text, _said(earlier, base, private).figure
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


def _said(cue: Cue, among: Array, private: bool) -> Said:
    if cue.labels[among].all() or not cue.labels[among].any():
        return Said("")
    return _of_feature(cue, cue.feature, among, private) if cue.feature else _of_scores(cue, among, cue.direction)


def is_of_strata_alone(cue: Cue) -> bool:
    """Whether the cue is from `context` in a split with no questions, where that probe reads only the strata."""
    return cue.definition.of_question and cue.sample.split.questions is None


def _of_feature(cue: Cue, feature: Feature, among: Array, private: bool) -> Said:
    if private and cue.definition.quotes_texts:
        return Said(f"a text's label shows in {cue.definition.reads}, which is not named since the split is private.")
    assert cue.markers
    holders = cue.markers.holders(cue.columns[0], as_written=True) & among
    if cue.definition.of_order:
        right = among & ~cue.labels & (cue.markers.item_populations == cue.markers.feature_populations[cue.columns[0]])
        hits, count = int((holders & right).sum()), int(right.sum())
        counted = f"{hits:,} of {count:,} right answers {cue.definition.describe(feature)}"
        return _with_chance(counted, hits, count, count / int(feature.parts[1]))
    if feature.kind == "standing":
        measure, place = feature.parts
        scale, phrase = scale_of(measure), place_phrase(measure, place, plural=False)
        if place == "middle" and not scale.of:
            phrase = f"is one of the middle ones, {phrase.removeprefix('is ')},"
        return _how_often_right(f"the right {scale.subject} {phrase}", cue, holders, among)
    headline = f"{feature_words.headline_of(feature)}: " if cue.definition.of_question else ""
    if not (headline and cue.sample.has_options):
        return _counts(headline, cue, holders, among, feature)
    condition, trait = feature_words.condition_of(feature), feature_words.trait_of(feature, plural=False)
    rule = _with_shared_words(cue, f"{headline}when a question {condition}, the right answer {trait}")
    return _how_often_right(rule, cue, holders, among)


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
    """Say how many texts of each side have a feature."""
    favoured = cue.labels == (cue.direction > 0)
    own, other = favoured & among, ~favoured & among
    most, rest = side_name(cue, cue.direction > 0, first=True), side_name(cue, cue.direction < 0)
    many, few = (holders & own).sum(), (holders & other).sum()
    one_of_the_rest = rest.replace("rows", "row", 1) if not cue.sample.has_options else rest.removesuffix("s")
    others = f"{few:,} of {other.sum():,} {rest} do" if few else f"no {one_of_the_rest} does"
    said = _with_shared_words(cue, f"{headline}{many:,} of {own.sum():,} {most} {cue.definition.describe(feature)}")
    said += f"; {others}."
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


def _of_strata(cue: Cue) -> str:
    """Describe a cue in its surest stratum, then in the surest that points the other way, or else the next one."""
    assert cue.sample.strata is not None
    names = cue.sample.stratum_names
    first, *rest = cue.strata
    opposite = [stratum for stratum in rest if cue.strata[stratum] != cue.strata[first]]
    told = [first, *(opposite or rest)][:_STRATA_IN_FULL]
    inside = {at: _of_scores(cue, np.equal(cue.sample.strata, at), cue.strata[at]) for at in told}
    said = [f"In the stratum {quote(names[at])}, {inside[at].text}" for at in told]
    if others := [quote(names[stratum], 30) for stratum in rest if stratum not in told]:
        said.append(f"It shows in {listing(others, 3)} too.")
    if opposite:
        reads = "its form" if is_of_strata_alone(cue) else cue.definition.reads
        said.insert(0, f"A text's label shows in {reads} inside strata, in opposite directions.")
    return " ".join(said)


def _of_scores(cue: Cue, among: Array, direction: int) -> Said:
    by_choosing, figures = _score(cue, among, direction)
    if cue.fitted:
        return Said(f"{_model(cue)} {figures}.{_leaning(cue)}", f"it {figures.partition(';')[0]}")
    assert cue.definition.scale
    guess = f"always choosing the {cue.definition.scale.picked(int(direction > 0))}" if by_choosing else "that alone"
    tendency = _tendency(cue, among, direction)
    return Said(f"{tendency}: {guess} {figures}.", f"{guess} {figures.partition(';')[0]}")


def _tendency(cue: Cue, among: Array, direction: int) -> str:
    """Say which side has more of a measure. That side is also the one whose rows are quoted."""
    assert cue.definition.scale
    detail = ", ".join(quote(term.text, 30) for term in cue.terms) or _mean_lengths(cue, among, direction > 0)
    sentence = f"{side_name(cue, direction > 0, first=True)} {cue.definition.scale.do[0]}"
    return f"{sentence} ({detail})" if detail else sentence


def _mean_lengths(cue: Cue, among: Array, about_target: bool) -> str:
    """Give both sides' mean lengths, or "" if they contradict the ranks, as a few very long texts can make them."""
    if not cue.definition.of_length or cue.sample.masked:
        return ""
    lengths = np.array(list(map(len, cue.sample.split.texts)))[cue.sample.items]
    own, other = (
        round(float(lengths[among & (cue.labels == side)].mean())) for side in (about_target, not about_target)
    )
    return f"{plural(own, 'character')} on average, against {other:,}" if own > other else ""


def _model(cue: Cue) -> str:
    blind = ", never the question," if cue.inside_questions and cue.of_wording and cue.sample.split.questions else ""
    sees = "the stratum beside the form of each text" if is_of_strata_alone(cue) else cue.definition.sees
    return f"a simple model that sees only {sees}{blind}"


def _leaning(cue: Cue) -> str:
    """Name the words that a model goes by for each side, or return "" if none stands out."""
    sides = [
        f"{', '.join(_shown(term) for term in cue.terms if term.for_target == side)} for {side_name(cue, side)}"
        for side in dict.fromkeys(term.for_target for term in cue.terms)
    ]
    return f" It leans on {'; and on '.join(sides)}." if sides else ""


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
