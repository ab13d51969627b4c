"""What the probes read, worked out again in plain Python, from the rows alone."""

import re
from collections import Counter
from functools import cache, cached_property
from itertools import accumulate, pairwise
from statistics import mean
from typing import NamedTuple

from floor_gate.stats.probes.word_lists import ENGLISH_WORDS

HAN = "\u4e00-\u9fff"
QUIRKS = {
    "a line break": r"\n",
    "a digit": r"\d",
    "two spaces in a row": "  ",
    "two capitals in a row": "[A-Z]{2}",
    "a capital inside a word": "[a-z][A-Z]",
    "a space before a mark": " [.,;:!?]",
}
CLASSES = {
    "upper": str.isupper,
    "lower": str.islower,
    "digit": str.isdigit,
    "space": str.isspace,
    "letter": lambda char: char.isalpha() and char.lower() == char.upper(),
    "punctuation": ".。,".__contains__,
}


class Text(NamedTuple):
    text: str
    label: int
    group: int
    question: str
    stratum: str
    position: int


def tokens(text):
    return re.findall(rf"[^\W_{HAN}]+|\S", text)


def words(text):
    return [token.lower() for token in tokens(text) if token[0].isalnum()]


def runs(text):
    padded = f" {text.lower()} "
    return {padded[at : at + 3] for at in range(len(padded) - 2)}


def likeness(one, other):
    return round(len(one & other) / max(len(one | other), 1), 9)


def share(flags):
    return sum(flags) / max(len(flags), 1)


def listed(name, text):
    return [word in ENGLISH_WORDS[name].split() for word in words(text)]


def number(text):
    found = re.findall(r"\d+(?:,\d{3})*", text)
    return int(found[0].replace(",", "")) if len(found) == 1 else None


def initial(word):
    return ord(word[0]) if "a" <= word[0] <= "z" else 0


class Recount:
    def __init__(self, split):
        count = len(split.texts)
        columns = (split.questions or [""] * count, split.strata or [""] * count)
        positions = [0] * count if split.positions is None else split.positions.tolist()
        self.texts = list(map(Text, split.texts, split.labels.tolist(), split.groups.tolist(), *columns, positions))
        self.has_options = split.layout.has_options
        self.groups = {}
        for text in self.texts:
            self.groups.setdefault(text.group, []).append(text)
        self._scores = {}

    def others(self, one):
        return [text for text in self.groups[one.group] if text is not one]

    def scores(self, measure):
        """By text. None where the measure does not apply."""
        if measure not in self._scores:
            self._scores[measure] = {text: self._score(measure, text) for text in self.texts}
        return self._scores[measure]

    def has(self, one, kind, *parts):
        folded = [token.lower() for token in tokens(one.text)]
        if kind.startswith("context_"):
            return self._form(one, kind.removeprefix("context_"), parts[0]) and (
                len(parts) == 1 or self.has(one, *parts[1:])
            )
        rules = {
            "token": lambda: parts[0] in folded,
            "pair": lambda: parts in pairwise(folded),
            "first_token": lambda: folded[0] == parts[0],
            "last_token": lambda: folded[-1] == parts[0],
            "first_character": lambda: one.text[0] == parts[0],
            "last_character": lambda: one.text[-1] == parts[0],
            "first_class": lambda: CLASSES[parts[0]](one.text[0]),
            "last_class": lambda: CLASSES[parts[0]](one.text[-1]),
            "quirk": lambda: self._quirk(one.text, parts[0]),
            "question_word": lambda: parts[0] in words(one.question),
            "key": lambda: one.position + 1 == int(parts[0]),
            "standing": lambda: self._stands(one, *parts),
            "fifth": lambda: self._fifth(one, parts[0]) == parts[1],
            "outlier": lambda: self._outlying(one.text) == parts[1],
            "vowel": lambda: (words(one.text)[0][0] in "aeiouаеёиоуэюя") == int(parts[0]),
            "capital": lambda: one.text[0].isupper() == int(parts[0]),
            "plural": lambda: words(one.text)[-1].endswith("s") == int(parts[0]),
            "last_letter": lambda: len(last := words(one.text)[-1]) > 1 and last[-1] == parts[0],
        }
        return rules[kind]()

    def choosing(self, scores, signs):
        """The share of questions that are got right by taking the lowest score, or where the sign is -1 the highest."""
        shares = []
        for group in self.groups.values():
            best = (min if signs[group[0]] > 0 else max)(scores[one] or 0 for one in group)
            chosen = [one for one in group if not signs[one] or (scores[one] or 0) == best]
            shares.append(mean(one.label == 0 for one in chosen))
        return mean(shares)

    def labelling(self, scores, signs, target, folds, *, by_stratum):
        """Balanced accuracy, and chance, when rows past a cut-off get the `target` and the others any other label."""
        counts = Counter(one.label for one in self.texts)

        def earned(one, given):
            right = given if one.label == target else (not given) / (len(counts) - 1)
            return right / counts[one.label] / len(counts)

        @cache
        def cut_off(stratum, fold, sign):
            among = [one for one in self.texts if stratum in (None, one.stratum)]
            gains = dict.fromkeys(sorted({scores[one] for one in among}, reverse=sign < 0), 0)
            for one in among:
                gains[scores[one]] += (earned(one, False) - earned(one, True)) * (folds[one] != fold)
            totals = [round(total, 12) for total in accumulate(gains.values())]
            return list(gains)[totals.index(max(totals))]

        def guess(one):
            if not signs[one]:
                return 1 / len(counts) ** 2 / counts[one.label]
            if folds is None:
                return earned(one, (scores[one] > 0) == (signs[one] > 0))
            line = cut_off(one.stratum if by_stratum else None, folds[one], signs[one])
            return earned(one, scores[one] > line if signs[one] > 0 else scores[one] < line)

        return sum(map(guess, self.texts)), 1 / len(counts)

    def _score(self, measure, one):
        text, own, others = one.text, words(one.text), [other.text for other in self.others(one)]
        numbers = list(map(number, [text, *others]))
        if measure in ("value", "isolation", "precision") and None in numbers:
            return None
        rules = {
            "length": lambda: (len(text), len(text.split())),
            "punct": lambda: sum(not (char.isalnum() or char.isspace()) for char in text),
            "digits": lambda: sum(map(str.isdigit, text)),
            "caps": lambda: sum(word[0].isupper() for word in [t for t in tokens(text) if t[0].isalnum()][1:]),
            "word_len": lambda: mean(map(len, own)),
            "alpha_first": lambda: initial(own[0]),
            "alpha_last": lambda: initial(own[-1]),
            "sort_order": text.lower,
            "negation": lambda: sum(listed("negation", text)),
            "hedge": lambda: sum(listed("hedge", text)),
            "function": lambda: share(listed("function", text)),
            "overlap": lambda: share([word in words(one.question) for word in own]),
            "echo": lambda: share([run in runs(one.question) for run in runs(text)]),
            "odd_one_out": lambda: round(mean(likeness(set(own), set(words(other))) for other in others), 7),
            "centrality": lambda: round(mean(likeness(runs(text), runs(other)) for other in others), 7),
            "twin": lambda: max(likeness(runs(text), runs(other)) for other in others),
            "reuse": lambda: self._copies[text],
            "rarity": lambda: share([self._uses[word] == 1 for word in own]),
            "value": lambda: numbers[0],
            "isolation": lambda: min(abs(numbers[0] - other) for other in numbers[1:]),
            "precision": lambda: len(str(numbers[0]).rstrip("0")),
        }
        return rules[measure]()

    @cached_property
    def _copies(self):
        return Counter(one.text for one in self.texts)

    @cached_property
    def _uses(self):
        return Counter(word for one in self.texts for word in words(one.text))

    def _quirk(self, text, name):
        if name == "a word twice in a row":
            return any(first == second for first, second in pairwise(words(text)))
        return re.search(QUIRKS[name], text) is not None

    def _stands(self, one, measure, place):
        scores = self.scores(measure)
        if scores[one] is None:
            return False
        others = [scores[other] for other in self.others(one)]
        below, above = sum(other < scores[one] for other in others), sum(other > scores[one] for other in others)
        places = {
            "lowest": above == len(others),
            "joint lowest": not below and 0 < above < len(others),
            "middle": bool(below and above),
            "joint highest": not above and 0 < below < len(others),
            "highest": below == len(others),
        }
        return places[place] if place in places else places["middle"] and above + 1 == int(place)

    def _outlying(self, text):
        low, high = (self._lengths[quarter * len(self._lengths) // 4] for quarter in (1, 3))
        if len(text) > max(high + 3 * (high - low), 2 * high):
            return "longer"
        return "shorter" if 4 * len(text) < low else None

    @cached_property
    def _lengths(self):
        return sorted(len(one.text) for one in self.texts)

    def _fifth(self, one, measure):
        scores = self.scores(measure)
        if scores[one] is None:
            return None
        known = [score for score in scores.values() if score is not None]

        def fifth(own):
            return (2 * sum(score < own for score in known) + known.count(own)) * 5 // (2 * len(known))

        names = dict(enumerate(["lowest", "low", "in the middle", "high", "highest"]))
        return (names | {fifth(max(known)): "highest", fifth(min(known)): "lowest"})[fifth(scores[one])]

    def _form(self, one, form, value):
        asked = words(one.question)
        rules = {
            "first_word": lambda: asked[0] == value,
            "last_word": lambda: asked[-1] == value,
            "word": lambda: value in asked,
            "last_mark": lambda: one.question.endswith(value),
            "blank": lambda: f" {value} __" in one.question,
            "negated": lambda: any(listed("negation", one.question)) == (value == "negated"),
            "stratum": lambda: one.stratum == value,
            "size": lambda: ["short", "of middling length", "long"][self._third(one.question)] == value,
        }
        return rules[form]()

    def _third(self, question):
        return sum(len(other) < len(question) for other in self._questions) * 3 // len(self._questions)

    @cached_property
    def _questions(self):
        return {one.question for one in self.texts}
