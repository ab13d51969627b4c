"""Telling when a text depends on the order of the options, or on the letters that name them."""

from __future__ import annotations

import itertools
import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from floor_gate.core.split import Split
from floor_gate.stats.engine.numbers import sole_number

CAPITALS = ("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "АБВГДЕЖЗ", "ΑΒΓΔΕΖΗΘ")
UNCASED = ("甲乙丙丁戊", "アイウエオ", "가나다라마", "ㄱㄴㄷㄹㅁ", "أبجده", "אבגדה", "कखगघङ", "กขคงจ", "①②③④⑤⑥⑦⑧")
ALPHABETS = (*CAPITALS, *map(str.lower, CAPITALS), *UNCASED)
_CASED = r"A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f\u0370-\u052f"
_UNSPACED = r"\u2460-\u2473\u3040-\u30ff\u3131-\u318e\u3400-\u9fff"
_TOKEN = re.compile(
    rf"[{_UNSPACED}]|[{_CASED}\d]+(?:['’][{_CASED}]+|[.,]\d+)*|(?:[^\W_{_CASED}{_UNSPACED}]|[\u0900-\u0963\u0e31-\u0e4e])+"
)
# An "A" that opens a sentence is the article, unless the next word shows that it is a name.
_ARTICLE = re.compile(
    r"""(?:^|(?<=[.!?:\n"“]))\s*A (?=[a-z\d]|(?<!: A )[A-Z][\w.-])"""
    r"(?!(?:and|n?or|but|is|was|are|only|alone|too|because|since|as|which|[a-z]|et|ou|und|oder)\b)"
)
_WIDE = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFF01, 0xFF5F)}


def split_words(text: str) -> list[str]:
    """Cut a text into words and numbers, so that a letter stands alone even in "A，B均可". An opening article goes."""
    text = _ARTICLE.sub(" ", text)
    return _TOKEN.findall(text if text.isascii() else text.translate(_WIDE))


_MARK = r"(?:[(\[]?[A-J][)\].]?|[(\[]?[a-j][)\]]|[(\[]?[1-9][)\]]?)"
_BARE_MARK = r"[(\[]?[A-Ja-j1-9][)\].]?"
_JOINT = r"(?:\s*[,&、和或与]\s*|,?\s+(?i:and|or|nor|but not|y|e|et|ou|o|und|oder|и|или)\s+)"
_OPTION = r"(?:options?|choices?|answers?|alternatives?|responses?)"
_ORDINAL = r"(?:first|second|third|fourth|fifth|last|previous|preceding|next|other)"
_PLACE = rf"(?:{_ORDINAL}|1st|2nd|3rd|[45]th|final|prior|earlier|remaining|middle|others)"
_STAND_IN = r"(?:ones?|two|three|four|[2-4]|pair|(?:\w+\s+)?(?:statements?|items?|possibilit\w+))"
_NAMED = (
    rf"\b(?i:{_OPTION})(?:\s+is)?:?\s+{_MARK}(?!\w|[.,]\d)",
    rf"(?i:\b{_ORDINAL}\s+(?:\w+\s+)?{_OPTION}\b)",
    r"选项\s*[A-J]|[A-J]\s*选?项|选\s*[A-J]",
)
_IN_AN_OPTION = re.compile(
    "|".join(
        (
            *_NAMED,
            # "All of the above", "None of these", "Neither".
            r"(?i:\b(?:all|none|both|neither|either|any|each|one|two|three|some)\b(?:\s+\w+){0,3}?\s+"
            r"(?:above|below|foregoing|preceding|(?:afore)?mentioned|listed)\b)",
            r"(?i:\b(?:the|as|see)\s+(?:above|below|former|latter)\b)",
            r"(?i:\b(?:all|none|both|neither|either|any)\s+(?:of\s+)?(?:the\s+)?"
            rf"(?:these|those|them|others|following|{_OPTION})(?:\s+(?:{_OPTION}|is|are)\b|\W*$))",
            r"(?i:^\W*(?:all|none|both|neither|either|other|above|all (?:three|four|five))"
            r"(?:\s+(?:is|are)\s+\w+)?\W*$)",
            # "Every option is right", "None of the other answers apply".
            r"(?i:^\W*(?:all|none|both|neither|every|each|no)(?:\s+(?:of|the|these|other|given|correct|right))*"
            rf"\s+(?:{_OPTION}|statements?)(?:\s+(?:given|provided|shown|offered|here|appl\w+|fits?|is|are)\b|\W*$))",
            # "The first two", "the last one", "the second and third": a place, with no noun to say of what.
            rf"(?i:\b(?:the|both|neither|either|only)\s+{_PLACE}(?:\s+{_STAND_IN})?"
            r"(?:\W*$|\s*,|\s+(?:and|or|nor|but|is|are|only|both|together|combined|listed|given)\b))",
            rf"(?i:^\W*{_PLACE}(?:(?:{_JOINT}{_PLACE})+|\s+{_STAND_IN})(?:\s+only)?\W*$)",
            # "Both A and B", "(a) or (c)", "B only".
            rf"(?<![\w'’-])[(\[]?[A-J][)\]]?{_JOINT}[(\[]?[A-J](?![A-Za-z0-9'’-])",
            rf"^\W*(?i:(?:both|either|neither|only)\s+)?{_BARE_MARK}(?:{_JOINT}{_BARE_MARK})+"
            r"(?i:\s+(?:only|both|(?:are|is)\s+\w+))?\W*$",
            rf"(?i:\b(?:both|either|neither)\s+{_BARE_MARK}{_JOINT}{_BARE_MARK}(?!\w))",
            r"(?i:^\W*(?:only\s+\(?[a-j]|\(?[a-j]\)?\s+only)\W*$)",
            r"(?i:\b(?:same\s+as|as\s+in|like|than|except))\s+\(?[A-J]\)?(?:[.,]|$| but\b)|(?<!\w)\([A-Ja-j]\)",
            # "The above" in other languages.
            r"(?i:\b(?:anteriores|anteriors|acima|ci-dessus|précédent(?:e?s)|precedenti|obigen|genannten"
            r"|bovenstaande|powyższ\w+|yukarıdaki\w*|di atas)\b|перечисленн|вышеуказанн)",
            r"^以上|以上(?:都|皆|均|全|各|选项|答案|说法)|上述|上記|위의|모두|ما سبق|उपरोक्त|उपर्युक्त",
        )
    )
)
_IN_PROSE = re.compile(
    "|".join(
        (
            *_NAMED,
            r"(?<!\w)\([A-Ja-j]\)",
            r"(?<!\S)[Aa][.):]\s(?s:.{1,2000}?)\s[Bb][.):]\s",
            r"\b[A-J](?:\s+is|\s+are)\s+(?:the\s+)?(?:(?:in)?correct|right|wrong|best)\b",
            r"(?i:\b(?:so|hence|thus|therefore|ans|correct|choose|pick))\W{1,3}[A-J](?:\W*$|[.,)])",
        )
    )
)
_FIGURE = re.compile(r"-?\d[\d,]*(?:\.\d+)?")
_LETTERS = frozenset("".join(ALPHABETS))
_NEARLY_ALL = 0.9
_FEWEST_RECURRING, _FEWEST_SHARING = 3, 5


def tied_to_their_order(split: Split) -> dict[int, str]:
    """Say, by source row, why a question's options keep their meaning only together and in their order."""
    questions = list(split.items_by_group())
    lists = [tuple(split.texts[item].strip().rstrip(".。").casefold() for item in items) for items in questions]
    keys = [split.labels[items].tolist().index(0) for items in questions]
    recurring, orders, sets = _in_one_place(lists, keys), Counter(lists), Counter(map(frozenset, lists))
    all_options = [[split.texts[item] for item in items] for items in questions]
    # "Vitamin D" is a name if it stands anywhere before the fifth place.
    plain = {text for options in all_options for text, is_earlier in _with_a_lone_letter(options) if not is_earlier}
    reasons = {}
    for items, listed, options in zip(questions, lists, all_options, strict=True):
        row = int(split.rows[items[0]])
        # A scale may run both ways, but two options have no other orders.
        share = _NEARLY_ALL if len(listed) == 2 else 0.4
        if any(map(refers_to_a_place, options)) or names_others_by_letter(options, plain):
            reasons[row] = "an option refers to the others"
        elif split.questions and cites_an_option(split.questions[items[0]]):
            reasons[row] = "the question refers to an option by its place"
        elif orders[listed] >= max(_FEWEST_SHARING, share * sets[frozenset(listed)]):
            reasons[row] = "many questions have these options in this order"
        elif recurring.intersection(listed):
            reasons[row] = "an option recurs across the split in one place"
    return reasons


def _in_one_place(lists: list[tuple[str, ...]], keys: list[int]) -> set[str]:
    """Find the options that keep one place more than luck explains, as "All of the above" does in any language."""
    seen: defaultdict[str, list[tuple[int, int, bool]]] = defaultdict(list)
    for listed, key in dict.fromkeys(zip(lists, keys, strict=True)):
        for at, text in enumerate(listed if len(listed) > 2 else ()):
            seen[text].append((at if at < len(listed) - 1 else -1, len(listed), at == key))
    recurring = {text: uses for text, uses in seen.items() if len(uses) >= _FEWEST_RECURRING}
    [(usual_key, usual)] = Counter(keys).most_common(1)
    found = set()
    for text, uses in recurring.items():
        [(place, hits)] = Counter(at for at, _, _ in uses).most_common(1)
        follows_the_key = place == usual_key and 2 * usual > len(keys) and all(is_right for *_, is_right in uses)
        is_luck = (hits - 1) * math.log(uses[0][1] - 1) < math.log(len(recurring))
        if hits >= _NEARLY_ALL * len(uses) and not follows_the_key and not is_luck:
            found.add(text)
    return found


def names_others_by_letter(options: Sequence[str], plain: Collection[str] = ()) -> bool:
    """Say whether an option is like "A+B", "AB", "Верно А и Б", "Nur B" or "1 и 2", whatever its other words.

    The lone letter of a `plain` text is known to name no option.
    """
    for _, own, others in _with_letters(options):
        numbers = () if any(map(str.isdigit, others)) else ("123456789",)
        for alphabet in (*ALPHABETS, *numbers):
            names = alphabet[: len(options)]
            named = [(place, word) for place, word in enumerate(own) if len(word) == 1 and word in names]
            if any(one != other and end - start <= 3 for (start, one), (end, other) in itertools.pairwise(named)):
                return True
            if alphabet in (*CAPITALS, *UNCASED) and any(
                len(word) > 1 and list(word) == sorted(set(word) & set(names), key=names.index) for word in own
            ):
                return True
    return any(is_earlier and text not in plain for text, is_earlier in _with_a_lone_letter(options))


def _with_letters(options: Sequence[str]) -> Iterator[tuple[int, list[str], set[str]]]:
    """Yield the place and words of each option that may name a letter, with the words of the other options."""
    tokens = list(map(split_words, options))
    for at, own in enumerate(tokens):
        if any(len(word) == 1 or word.isupper() for word in own):
            yield at, own, {word for other in tokens if other is not own for word in other}


def _with_a_lone_letter(options: Sequence[str]) -> Iterator[tuple[str, bool]]:
    """Yield each short option that alone has a lone letter, and whether the letter names an earlier option."""
    for at, own, others in _with_letters(options):
        if len(own) <= 4 and not _LETTERS & others - set("aаAА"):
            for word, alphabet in itertools.product(own[len(own) > 1 :], (*CAPITALS, *UNCASED)):
                if len(word) == 1 and word in alphabet:
                    yield options[at], word in alphabet[:at]


def refers_to_a_place(option: str) -> bool:
    """Say whether an option refers to others, as "None of the above" and "Both A and B" do."""
    return _IN_AN_OPTION.search(_ARTICLE.sub(" ", option)) is not None


def cites_an_option(prose: str) -> bool:
    """Say whether a question or an explanation names an option by its letter or place."""
    return _IN_PROSE.search(_ARTICLE.sub(" ", prose)) is not None


def are_sorted_numbers(options: Sequence[str]) -> bool:
    """Say whether the options are numbers in order. Two count only if they rise, since any two are in order."""
    steps = [after - before for before, after in itertools.pairwise(map(_number, options))]
    is_sorted = all(step >= 0 for step in steps) or (len(steps) > 1 and all(step <= 0 for step in steps))
    return is_sorted and any(steps)  # Texts that all cite one figure are in no order.


def _number(option: str) -> float:
    """Read the number in an option. For a range such as "6 to 10", that is where it starts."""
    if not math.isnan(number := sole_number(option)):
        return number
    first = _FIGURE.search(option)
    return float(first[0].replace(",", "")) if first else math.nan
