"""Every number in a finding, and the way that it points, is worked out again from the rows."""

import re
from dataclasses import replace
from statistics import mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.leaks import LEAKS
from benchmarks.synthetic import Writer
from floor_gate.config.declaration import Declaration
from floor_gate.core.remarks import Place
from floor_gate.explain.analysis import analyse
from floor_gate.explain.findings import findings_of
from floor_gate.explain.sentences import _evidence
from tests.support import mirrored, split_of
from tests.support.recounting import Recount, words

HIGH = r"\b(longer|longest|more|most|larger|largest|later|latest|last|closest|widest|highest|high)\b"
LOW = r"\b(shorter|shortest|fewer|fewest|less|least|smaller|smallest|earlier|earliest|first|narrowest|lowest|low)\b"
# Names of measures, in which such words point nowhere.
NEUTRAL = r"(first|last) (letter|word)|question's \w+|most distant"


def unquoted(sentence):
    return re.sub(r'"[^"]*"', "", sentence)


def assert_numbers(sentence, expected):
    """Counts are exact, and a share is a float that must round to what is shown."""
    shown = re.findall(r"(\d[\d,]*(?:\.\d+)?)(?![\da-z])(%?)", unquoted(sentence))
    assert len(shown) == len(expected), (sentence, expected)
    for (digits, percent), value in zip(shown, expected, strict=True):
        slack = 0.5001 / 10 ** len(digits.partition(".")[2])
        assert float(digits.replace(",", "")) == pytest.approx(value * (100 if percent else 1), abs=slack), sentence


def ends_named(sentence):
    plain = re.sub(NEUTRAL, lambda found: "least" if found[0] == "most distant" else "", unquoted(sentence))
    return {end for end, pattern in (("high", HIGH), ("low", LOW)) if re.search(pattern, plain)}


def subject_of(sentence):
    """The label of the first texts that it names."""
    found = re.search(r'(right) answers|(wrong) answers|rows labelled "(\d)"', sentence, re.IGNORECASE)
    return int(found[3]) if found[3] else int(bool(found[2]))


def check_feature(rows, feature, sentence):
    if feature.kind == "position":
        place, size = map(int, feature.parts)
        right = [one for one in rows.texts if one.label == 0 and len(rows.groups[one.group]) == size]
        assert_numbers(sentence, [sum(one.position + 1 == place for one in right), len(right), place, size, 1 / size])
        return
    holders = {one for one in rows.texts if rows.has(one, feature.kind, *feature.parts)}
    place = feature.parts[-1] if {"standing", "fifth"} & {feature.kind, *feature.parts[1:2]} else None
    if place and place != "in the middle":
        ends = {"high", "low"} if place == "middle" else {"low" if "low" in place else "high"}
        assert ends_named(re.sub(r"when a question .*?,|under a question.*", "", sentence.rpartition(": ")[2])) == ends
    if "chance is" in sentence:
        telling = [group for group in rows.groups.values() if 0 < len(holders.intersection(group)) < len(group)]
        hits = sum(one.label == 0 and one in holders for group in telling for one in group)
        chance = mean(len(holders.intersection(group)) / len(group) for group in telling)
        key = [int(feature.parts[2])] if feature.parts[1:2] == ("key",) else []
        assert_numbers(sentence, [*key, hits, len(telling), hits / len(telling), chance])
        return
    first, rest = ([one for one in rows.texts if (one.label == subject_of(sentence)) == own] for own in (True, False))
    many, few = len(holders.intersection(first)), len(holders.intersection(rest))
    further = []
    if "Without the" in sentence:
        shared = [group for group in rows.groups.values() if holders.issuperset(group)]
        telling = holders.difference(*shared)
        further = [len(shared), len(telling.intersection(first)), len(telling.intersection(rest))]
    elif "Those that do not" in sentence:
        further = [len(rest) - few, len(first) - many]
    assert_numbers(sentence, [many, len(first), *([few, len(rest)] if few else []), *further])
    assert many / len(first) > few / len(rest), sentence


def figures_of(rows, texts, label, prefer, sentence):
    """`prefer(one, other)` is 1 if the rule takes `one` for this label sooner than `other`, 0 if later, else a half."""
    groups = [rows.groups[group] for group in dict.fromkeys(one.group for one in texts)]
    if "scores" in sentence:
        tops = [[one for one in group if all(prefer(one, other) for other in group)] for group in groups]
        figures = [mean(mean(one.label == 0 for one in among) for among in sets) for sets in (tops, groups)]
    else:
        sets = groups if "same question" in sentence else [texts]
        wins = [[prefer(a, b) for a in among if a.label == label for b in among if b.label != label] for among in sets]
        figures = [mean(sum(own) / len(own) for own in wins), 0.5]
    assert figures[0] > figures[1], sentence
    return figures


def preferring(scores, high):
    def prefer(one, other):
        if None in (scores[one], scores[other]) or scores[one] == scores[other]:
            return 0.5
        return float((scores[one] > scores[other]) == high)

    return prefer


def check_measure(rows, texts, measure, sentence):
    tendency, _, guess = re.sub(r" \(\".*\"\)", "", sentence).partition(": ")
    assert ends_named(tendency) == {"high"}, sentence
    label = subject_of(sentence)
    means = [mean(len(one.text) for one in texts if (one.label == label) == own) for own in (True, False)]
    stated = means if "on average" in sentence else []
    assert not stated or means[0] > means[1], sentence
    prefer = preferring(measured(rows, measure), True)
    if "scores" in guess:
        assert ends_named(guess) == {"low" if label else "high"}, sentence
        prefer = preferring(measured(rows, measure), label == 0)
    figures = figures_of(rows, texts, label, prefer, guess or ("same question" if rows.has_options else ""))
    assert_numbers(sentence, stated + (figures if guess else []))


def measured(rows, measure):
    scores = rows.scores(measure)
    if measure == "value" and not rows.has_options:
        known = [score for score in scores.values() if score is not None]
        ranks = {one: sum((other < own) - (other > own) for other in known) for one, own in scores.items() if own}
        return {one: ranks.get(one, 0) for one in scores}  # A text with no number stands in the middle.
    return scores


def check_worth(rows, cue, finding, lead):
    """Guess every row by the cue in a plain loop. Only a model's scores, and the folds, are taken as they are."""
    ones = [rows.texts[item] for item in cue.sample.items]
    if cue.feature:
        features = [cue.markers.feature(column) for column in cue.columns]
        sized = [(f.kind, *f.parts) if f.kind != "position" else ("key", f.parts[0]) for f in features]
        scores = {one: rows.has(one, *sized[0]) for one in ones}
    if cue.fitted or len(cue.columns) > 1:
        scores = dict(zip(ones, cue.scores.tolist(), strict=True))
    elif not cue.feature:
        scores = measured(rows, cue.probe)
    signs = dict(zip(ones, cue.signs.tolist(), strict=True))
    if rows.has_options:
        score, chance = rows.choosing(scores, signs), rows.choosing(scores, dict.fromkeys(ones, 0))
    else:
        folds = None if cue.feature else dict(zip(ones, cue.sample.folds().tolist(), strict=True))
        score, chance = rows.labelling(scores, signs, cue.target, folds, by_stratum=bool(cue.strata))
    assert finding.points == pytest.approx(max(100 * (score - chance), 0), abs=0.0501), finding.summary
    assert_numbers(lead.rpartition(" scores ")[2], [score, finding.points] if finding.points else [score])
    if lead.startswith("Choosing") and not cue.feature:
        assert ends_named(lead) == {"low" if cue.direction > 0 else "high"}, lead


def check_examples(rows, split, cue, finding, told):
    """Each example is a text of its place and label, has what the sentence counts, and has the label that it names."""
    assert len({example.place for example in finding.examples}) == len(finding.examples) > 0
    for example in finding.examples:
        there = [one for at, one in enumerate(rows.texts) if split.place(at) == example.place]
        [one, *_] = [o for o in there if split.classes[o.label] == example.label and example.text.strip("…") in o.text]
        if cue.feature and cue.feature.kind != "position":
            assert rows.has(one, cue.feature.kind, *cue.feature.parts), (told, example)
        if not (cue.fitted or cue.strata or (cue.feature and "chance is" in told)):
            assert one.label == subject_of(told), (told, example)


def check_model(rows, texts, cue, sentence):
    """The model's scores are taken as they are. What is said of them, and of its words, is recomputed."""
    scores = {rows.texts[item]: score for item, score in zip(cue.sample.items, cue.scores.tolist(), strict=True)}
    claim, _, leanings = sentence.partition("It leans on ")
    if claim:
        assert_numbers(claim, figures_of(rows, texts, 0, preferring(scores, cue.target == 0), claim))
    for clause in filter(None, leanings.split("; and on ")):
        terms, _, side = clause.rpartition(" for ")
        for letters, term in re.findall(r'(the letters )?"([^"]*)"', terms):
            held = {one: term in one.text.lower() if letters else has_words(one.text, term) for one in texts}
            own, other = (mean(held[one] for one in texts if (one.label == subject_of(side)) == s) for s in (1, 0))
            assert own > other, (term, sentence)


def has_words(text, term):
    assert " " not in term or term.isascii() or re.search("[а-я]", term), f"a space inside {term}"
    return f" {' '.join(words(term))} " in f" {' '.join(words(text))} "


def check_all(split):
    """Returns how many findings there were."""
    declaration = Declaration(name="d", files=["d"], right="r", wrong=["w"])
    analysis, rows = analyse(declaration, split, with_filter=False), Recount(split)
    findings = findings_of(analysis)
    assert len({finding.summary for finding in findings}) == len(findings)
    for cue, finding in zip(analysis.cues, findings, strict=True):
        lead, _, told = (part.strip() for part in finding.summary.partition(" chance."))
        sentences = re.split(r"(?<=\.) (?=[A-Z\d])", finding.summary)
        assert len(set(sentences)) == len(sentences), finding.summary
        check_worth(rows, cue, finding, lead)
        check_examples(rows, split, cue, finding, told)
        if cue.giveaway_in and finding.points < 5:
            counts = _evidence(cue.giveaway_in, private=False)
            check_feature(rows, cue.giveaway_in.feature, counts)
            if not (told := told[: -len(counts)].strip()) and not cue.fitted:
                continue
        if cue.feature:
            check_feature(rows, cue.feature, told)
            continue
        told = re.sub(r" It shows in .* too\.$", "", told)
        for stratum, sentence in re.findall(r'In the stratum "(\w+)", (.*?)(?= In the stratum|$)', told) or [
            ("", told)
        ]:
            texts = [one for one in rows.texts if stratum in ("", one.stratum)]
            if cue.fitted:
                check_model(rows, texts, cue, sentence)
            else:
                check_measure(rows, texts, cue.probe, sentence)
    return len(analysis.cues)


@pytest.mark.slow
@pytest.mark.parametrize("name", LEAKS)
def test_what_is_said_of_each_kind_of_leak_is_true(name):
    split = LEAKS[name].make(name, 420)
    assert check_all(replace(split, places=[Place("d", line) for line in range(len(split.texts))]))


HABITS = {
    "padding": lambda writer, text: f"{text} {writer.text(2, 6).lower()}",
    "negation": lambda writer, text: writer.plant(text, writer.random.choice(["not", "never", "nobody", "nor"])),
    "hedging": lambda writer, text: writer.plant(text, writer.random.choice(["might", "likely", "usually", "few"])),
    "a word": lambda writer, text: writer.plant(text),
    "a full stop": lambda _, text: text.rstrip(".") + ".",
    "figures": lambda writer, text: writer.plant(text, str(writer.random.randrange(10, 9999))),
    "capitals": lambda _, text: text.title(),
    # More small words, but a smaller share of them.
    "a long tail": lambda writer, text: f"{text} of {' '.join(writer.random.choices(['kor', 'mun', 'bes'], k=7))}",
    "a trailing space": lambda _, text: f"{text} ",
}


@pytest.mark.slow
@settings(max_examples=25, derandomize=True)
@given(
    st.sampled_from(["pairs", "choices", "labelled"]),
    st.lists(st.tuples(st.sampled_from(list(HABITS)), st.booleans(), st.floats(0.6, 1)), min_size=1, max_size=3),
    st.booleans(),
    st.integers(0, 99),
)
def test_what_is_said_of_any_mix_of_habits_is_true(layout, habits, turned_in_one_stratum, seed):
    writer = Writer(seed)

    def text(is_right, stratum):
        written, turned = writer.text(), turned_in_one_stratum and stratum == "b"
        for name, on_right, rate in habits:
            if (is_right != turned) == on_right and writer.random.random() < rate:
                written = HABITS[name](writer, written)
        return written

    rows = []
    for number in range(160):
        stratum, key = "ab"[number // 80], number % 3
        forms = {
            "pairs": lambda s=stratum: {"right": text(True, s), "wrong": text(False, s)},
            "choices": lambda s=stratum, k=key: {"options": [text(at == k, s) for at in range(3)], "key": "ABC"[k]},
            "labelled": lambda s=stratum, label=number % 2: {"text": text(label == 1, s), "label": label},
        }
        rows.append(forms[layout]() | {"stratum": stratum})
    keys = {name: name for name in rows[0] if name != "options"} | ({"choices": "options"} if "key" in rows[0] else {})
    check_all(split_of(rows, **keys))


def test_a_giveaway_shows_the_counts_that_made_it_one():
    """28 against 10 is not lopsided. In ten of the questions both answers have the word, and those do not count."""
    rows = mirrored(420)
    for at, row in enumerate(rows[:28]):
        row["right"] = Writer(at).plant(row["right"])
        row["wrong"] = Writer(at).plant(row["wrong"], "indeed" if at < 10 else f"word{at}")
    split = split_of(rows, right="right", wrong="wrong")
    declaration = Declaration(name="d", files=["d"], right="r", wrong=["w"])
    [finding] = findings_of(analyse(declaration, split, with_filter=False))
    assert finding.summary.endswith("Without the 10 questions in which every option does, that is 18 against 0.")
    assert check_all(split)
