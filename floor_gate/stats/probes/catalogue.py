"""Every probe: what it needs, how it is built, and what is said when it finds a cue.

Reading a config needs this table, so importing it loads no numerical library. The `Surface` does the computing.
"""

from __future__ import annotations

from floor_gate.stats.probes import feature_words
from floor_gate.stats.probes.registry import (
    Blend,
    Measure,
    MinorMeasure,
    Model,
    Need,
    Patterns,
    Scale,
    Scan,
    count_of,
    probes_named,
    register,
    share_of,
)
from floor_gate.stats.probes.word_lists import word_test

WORDING = "the wording"
_RUNS = r"[A-Z]{2,}|\d+|[^\w\s]"
_ONLY_SEARCHED = frozenset({"digits", "caps", "capital", "last_letter"})  # Traits that `context` does not fit.
_SAME_PHRASES = "Reword so that both sides draw on the same phrases."
_SAME_OPENINGS = "Draw both sides from the same range of names and openings."

_LATIN = Need(lambda surface: surface.has_letters(str.isascii), "the texts are not in the Latin alphabet")
_CASED = Need(
    lambda surface: surface.has_letters(lambda letter: letter.lower() != letter.upper()),
    "the texts' script has no capitals",
)
_SPACED = Need(lambda surface: surface.is_spaced, "the texts' script puts no spaces between words")
_QUESTION = Need(lambda surface: surface.questions is not None, "no `question` column was named")
_THREE_OPTIONS = Need(lambda surface: surface.has_three_options, "no question has three or more options")
_NUMBERS = Need(lambda surface: surface.has_number.any(), "the texts are not numbers")
_THREE_NUMBERS = Need(
    lambda surface: surface.has_three_options and surface.has_number.any(), "no question has three numbers"
)


def _listed(name: str, reads: str, scale: Scale, advice: str, *, subject: str = "", per_word: bool = False) -> Measure:
    """Make a measure that counts the words on the list of its own name."""
    return Measure(
        name=name,
        reads=reads,
        build=lambda surface: surface.listed_words(name, per_word=per_word),
        needs=Need(
            lambda surface: name in surface.word_lists or surface.may_be_english,
            f"the texts are not English, and `words.{name}` gives no list for their language",
        ),
        counted=lambda context: word_test(name, context.word_lists),
        scale=scale,
        advice=advice,
        subject=subject,
    )


def _alphabet(name: str, reads: str, what: str, *, last: bool) -> Measure:
    """Make a measure of the initial of the first or the last word."""

    def place(word: str) -> int:
        return ord(word[0]) - ord("a") + 1 if "a" <= word[0] <= "z" else 0

    return Measure(
        name=name,
        reads=reads,
        build=lambda surface: surface.words.at_edge(place, last=last),
        needs=_LATIN,
        placed=False,  # `sort_order` reads the same, in any script.
        scale=Scale(
            "place in the alphabet",
            (f"have a {what} later in the alphabet", f"have a {what} earlier in the alphabet"),
            ("latest", "earliest"),
            f"{what} in the alphabet",
        ),
        advice=_SAME_OPENINGS,
    )


def _in_common(things: str) -> Scale:
    shared = f"{things} in common with the other options"
    return Scale(shared, (f"have more {shared}", f"have less {shared}"), ("most", "least"), shared)


# The probes that read each text alone.
register(
    _listed(
        "negation",
        "its negation words",
        count_of("negation words"),
        "Negate both sides equally often, or state the answers positively.",
        subject="negation",
    ),
    _listed(
        "hedge", "its hedging words", count_of("hedging words"), "Hedge both sides equally often.", subject="hedging"
    ),
    _listed(
        "function",
        "its share of small words",
        share_of("small words (the, of, is)"),
        "Write both sides in the same style.",
        per_word=True,
    ),
    Measure(
        name="length",
        reads="its length",
        build=lambda surface: surface.characters.sizes + 0.001 * surface.chunks.sizes,  # Words break ties.
        of_length=True,
        scale=Scale("length", ("are longer", "are shorter"), ("longest", "shortest")),
        intricacy=0,
        advice="Match their lengths.",
    ),
    Model(
        name="shape",
        reads="its pattern of capitals, digits and punctuation",
        build=lambda surface: surface.shapes(_RUNS),
        sees="length, capitals, digits and punctuation",
        advice="Format both sides in the same way.",
        marks=_RUNS,
    ),
    _alphabet("alpha_first", "its first letter", "first letter", last=False),
    _alphabet("alpha_last", "the initial of its last word", "last word", last=True),
    Measure(
        name="punct",
        reads="its punctuation",
        build=lambda surface: surface.characters.count(lambda char: not (char.isalnum() or char.isspace())),
        scale=count_of("punctuation marks"),
        advice="Punctuate both sides in the same way.",
        marks=r"[^\w\s]+",
    ),
    Measure(
        name="digits",
        reads="its digits",
        build=lambda surface: surface.characters.count(str.isdigit),
        scale=count_of("digits"),
        advice="Use numbers on both sides equally often.",
        marks=r"\d+",
    ),
    Measure(
        name="caps",
        reads="its capitalised words",
        build=lambda surface: surface.later_capitals(),
        needs=_CASED,
        scale=count_of("capitalised words"),
        advice="Use names and capitals on both sides equally often.",
        marks=r"(?<=\s)[A-Z]\w*",
    ),
    Measure(
        name="word_len",
        reads="the length of its words",
        build=lambda surface: surface.per_word(surface.cased_words.total(len)),
        needs=_SPACED,
        scale=Scale("word length", ("use longer words", "use shorter words"), ("longest", "shortest"), "words"),
        advice="Use words that are as plain, or as long, on one side as on the other.",
    ),
    MinorMeasure(
        name="sort_order",
        goes_with=("alpha_first",),
        reads="where it comes when the texts are sorted",
        build=lambda surface: surface.sorted_places(),
        scale=Scale(
            "alphabetical order", ("sort later", "sort earlier"), ("last", "first"), "place in alphabetical order"
        ),
        intricacy=3,
        advice=_SAME_OPENINGS,
    ),
    Model(
        name="lexicality",
        reads="its spelling",
        build=lambda surface: surface.character_grams(),
        sees=WORDING,
        advice=_SAME_PHRASES,
    ),
    Model(
        name="words",
        reads="its words",
        build=lambda surface: surface.words_and_pairs(),
        sees=WORDING,
        advice=_SAME_PHRASES,
    ),
    Model(
        name="char_ngram",
        reads="the parts of its words",
        build=lambda surface: surface.word_grams(),
        sees=WORDING,
        advice=_SAME_PHRASES,
        held_out=True,
    ),
)

# The probes that set a text beside its question, the other options, or the rest of the split.
register(
    Measure(
        name="overlap",
        reads="the words it shares with the question",
        needs=_QUESTION,
        build=lambda surface: surface.words_from_question(),
        counted=lambda context: context.question.__contains__,
        scale=share_of("words taken from the question"),
        intricacy=1,
        advice="Reuse the question's words on both sides equally.",
    ),
    Measure(
        name="odd_one_out",
        reads="how like the other options it is",
        needs=_THREE_OPTIONS,
        build=lambda surface: surface.word_likeness().mean,
        counted=lambda context: context.siblings.__contains__,
        scale=_in_common("wording"),
        advice="Make the wrong options as like one another as they are like the right one.",
    ),
    Measure(
        name="centrality",
        reads="how like the other options it is spelt",
        needs=_THREE_OPTIONS,
        build=lambda surface: surface.trigram_likeness.mean,
        scale=_in_common("text"),
        advice="Make the wrong options as like one another as they are like the right one: neither all altered "
        "from it, nor copies of each other.",
    ),
    MinorMeasure(
        name="twin",
        goes_with=("odd_one_out", "centrality"),
        reads="how like its nearest option it is",
        needs=_THREE_OPTIONS,
        build=lambda surface: surface.trigram_likeness.largest,
        scale=Scale(
            "likeness to another option",
            ("have a closer look-alike", "have a more distant look-alike"),
            ("closest", "most distant"),
            "look-alike among the other options",
        ),
        intricacy=3,
        advice="Give the wrong options look-alikes as often as the right one.",
    ),
    MinorMeasure(
        name="echo",
        goes_with=("overlap",),
        reads="the runs of letters it shares with the question",
        needs=_QUESTION,
        build=lambda surface: surface.trigrams_from_question(),
        scale=share_of("letter runs taken from the question"),
        intricacy=3,
        advice="Echo the question on both sides equally.",
    ),
    MinorMeasure(
        name="reuse",
        reads="how often it occurs in the split",
        build=lambda surface: surface.copies(),
        of_whole_split=True,
        scale=count_of("copies elsewhere in the split"),
        advice="Do not draw one side from a stock of texts.",
    ),
    MinorMeasure(
        name="rarity",
        reads="its words that occur nowhere else",
        build=lambda surface: surface.unique_words(),
        of_whole_split=True,
        scale=share_of("words that occur nowhere else in the split"),
        intricacy=3,
        advice="Look for misspelt or invented words, and draw both sides from the same vocabulary.",
    ),
)

# The measures of an option that holds one number, where all the options of its question do.
register(
    Measure(
        name="value",
        reads="the size of its number",
        needs=_NUMBERS,
        build=lambda surface: surface.number_ranks(),
        of_numbers=True,
        scale=Scale(
            "the size of their number",
            ("hold larger numbers", "hold smaller numbers"),
            ("largest", "smallest"),
            subject="number",
        ),
        intricacy=0,
        advice="Choose the wrong numbers so that the right one is as often the smallest, the largest and each between.",
        marks=r"\d+",
    ),
    MinorMeasure(
        name="isolation",
        goes_with=("value",),
        reads="how far its number is from the next",
        needs=_THREE_NUMBERS,
        build=lambda surface: surface.number_gaps(),
        of_numbers=True,
        scale=Scale(
            "gap to the nearest other number",
            ("lie further from the other numbers", "lie closer to another number"),
            ("widest", "narrowest"),
            "gap to another option",
            "number",
        ),
        intricacy=3,
        advice="Space the wrong numbers from each other as they are spaced from the right one.",
    ),
    MinorMeasure(
        name="precision",
        goes_with=("value",),
        reads="how round its number is",
        needs=_NUMBERS,
        build=lambda surface: surface.significant_digits(),
        of_numbers=True,
        scale=count_of("significant digits")._replace(subject="number"),
        advice="Round the numbers on both sides alike.",
    ),
)

# The probes whose features have names, and the blend.
register(
    Scan(
        name="marker",
        reads="one word or mark",
        build=lambda surface: surface.markers(),
        of_words=True,
        phrase=feature_words.marker_phrase,
        intricacy=1,
        advice="Take it out wherever it occurs, or use it as often in the {others}.",
    ),
    Scan(
        name="position",
        reads="its place in the list",
        needs=Need(lambda surface: surface.positions is not None, "the options' order is not part of the data"),
        build=lambda surface: surface.option_places(),
        of_order=True,
        intricacy=0,
        phrase=lambda feature: f"are option {feature.parts[0]} of {feature.parts[1]}",
        advice="Shuffle the options, and any column that goes with them. "
        "If your harness shuffles them, set `shuffled = true` instead, "
        "and merge that before any change to the data.",
    ),
    Patterns(
        name="standing",
        reads="its rank in length and the like",
        needs=Need(lambda surface: bool(surface.placed), "every measure is left out"),
        build=lambda surface: surface.standings(),
        quotes_texts=False,
        phrase=feature_words.standing_phrase,
        sees="where each text stands among the others, in length and the like",
        advice="Write both sides in the same way, so that neither stands out.",
    ),
    Patterns(
        name="context",
        reads="its fit with how the question is put",
        needs=Need(lambda surface: surface.questions is not None or surface.has_option_strata, _QUESTION.otherwise),
        build=lambda surface: surface.contexts(),
        of_question=True,
        phrase=feature_words.context_phrase,
        is_fitted=lambda feature: feature.kind != "context_word" and _ONLY_SEARCHED.isdisjoint(feature.parts[1:3]),
        sees="the form of the question beside the form of each text",
        intricacy=4,
        advice="Make the questions of each form as likely to have one sort of answer as another.",
    ),
    Blend(
        name="combined",
        reads="all of its form together",
        # The two models of the wording see much the same, so they share one vote.
        build=lambda _: {"lexicality": 0.5, "words": 0.5, "standing": 1, "position": 1, "context": 1},
        sees="the wording, the order and the form of the texts together",
        advice="No one cue stands out. Write both sides in the same way, and shuffle the options.",
    ),
)

LENGTH, WORDS, MARKER = probes_named("length words marker")
# FLOOR's own fourteen. The published methods choose rows with the first six, and test those with the other eight.
PUBLISHED_FILTER_PROBES = probes_named("lexicality words length shape alpha_first alpha_last")
PUBLISHED_TEST_PROBES = probes_named("negation hedge function punct digits caps word_len char_ngram")
