"""The kinds of probe, and the table that `catalogue.py` fills. Importing this loads no numerical library."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from floor_gate.core.arrays import Array
    from floor_gate.stats.engine.bayes import Fittable
    from floor_gate.stats.engine.markers import Feature, Markers
    from floor_gate.stats.probes.surface import Surface


class Scale(NamedTuple):
    """The words that describe a measure. Each pair gives the high end, and then the low end."""

    quantity: str  # "length"
    do: tuple[str, str]  # Right answers "are longer".
    extremes: tuple[str, str]  # One of them is the "longest".
    of: str = ""  # For a count, it has the most "digits".
    subject: str = "option"

    def picked(self, end: int) -> str:
        """Name the option that a guesser would choose: "longest option", or "option with the most digits"."""
        extreme = self.extremes[end]
        return f"{self.subject} with the {extreme} {self.of}" if self.of else f"{extreme} {self.subject}"


class Need(NamedTuple):
    """Something that a split must have for a probe to run."""

    met: Callable[[Surface], object]
    otherwise: str  # What `not_tested` says.


class TextContext(NamedTuple):
    """What lies around a text: the folded words of its question and of its other options, and the user's lists."""

    question: Collection[str]
    siblings: Collection[str]
    word_lists: Mapping[str, Sequence[str]]


# Nothing compares or prints a probe, and making those methods would slow every commit.
@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Probe:
    """A simple guesser: what it needs, and what is said when it finds a cue."""

    name: str
    reads: str  # What it reads in a text, such as "its length".
    advice: str
    build: Callable[[Surface], Any]  # Each kind of probe builds its own type.
    needs: Need | None = None
    scale: Scale | None = None  # For a measure.
    sees: str | None = None  # For a model: it sees only "the wording". Models that see the same make one finding.
    intricacy: int = 2  # Of cues that go together, the one with the least is named first.
    marks: str | None = None  # A pattern for what it reads, which the report page highlights.
    # The words of a text that raise its measure, given the text's context.
    counted: Callable[[TextContext], Callable[[str], bool]] | None = None
    subject: str = ""  # What it reads, if a benchmark may well be meant to test that: "negation".
    held_out: bool = False  # It has no part in choosing rows or options, so it can show that the others were fooled.
    of_length: bool = False  # It counts characters.
    of_words: bool = False  # Its features are the words and marks of a text.
    of_order: bool = False  # Its features are places in the list of options.
    of_question: bool = False  # Its features pair a form of question with a trait of the text.
    of_whole_split: bool = False  # It counts over all the rows, so it means one thing in 30 and another in 1,000.
    quotes_texts: bool = True  # Naming one of its features would quote the data.

    def describe(self, feature: Feature) -> str:
        """Say what the texts with one of the probe's features do, such as "end with a full stop"."""
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Measure(Probe):
    """A number for each text, whatever the labels are."""

    build: Callable[[Surface], Array]
    of_numbers: bool = False  # Only the texts that hold a number have it.
    placed: bool = True  # Whether a text's rank on it is a feature of the `standing` probe.


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MinorMeasure(Measure):
    """A measure that is tested only through `standing`, since every probe with its own cells costs some power."""

    goes_with: tuple[str, ...] = ()  # Probes that read much the same, and whose being intended covers it.


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Model(Probe):
    """Features for naive Bayes, which scores each fold from the others."""

    build: Callable[[Surface], Fittable]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Scan(Probe):
    """Features that are each tested alone, so that a rare one is not drowned by the rest."""

    build: Callable[[Surface], Markers]
    phrase: Callable[[Feature], str]

    def describe(self, feature: Feature) -> str:
        return self.phrase(feature)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Patterns(Scan):
    """Features with names, fitted together by naive Bayes and searched one by one for giveaways."""

    # Whether features of this one's sort are fitted. The others are only searched, since so many would drown the rest.
    is_fitted: Callable[[Feature], bool] = lambda _: True


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Blend(Probe):
    """The sum of other probes' fitted scores, each scaled to the same spread and then by its weight."""

    build: Callable[[Surface], dict[str, float]]  # The weight of each part.


PROBES: dict[str, Probe] = {}


def register(*probes: Probe) -> None:
    for probe in probes:
        if PROBES.setdefault(probe.name, probe) is not probe:
            raise ValueError(f"two probes are named {probe.name}")


def probes_named(names: str) -> tuple[Probe, ...]:
    """Look up the probes whose names are given with spaces between them."""
    return tuple(PROBES[name] for name in names.split())


def is_of_order(name: str) -> bool:
    return name in PROBES and PROBES[name].of_order


def probe_in_words(name: str) -> str:
    """Say what a probe reads, such as "negation words". A name that is not registered is a user's own pattern."""
    return PROBES[name].reads.removeprefix("its ") if name in PROBES else f"matches of {name}"


def probe_with_name(name: str) -> str:
    """Say what a probe reads and give its name, for where a user may have to type that."""
    return f"{probe_in_words(name)} (`{name}`)"


def count_of(things: str) -> Scale:
    return Scale(things, (f"have more {things}", f"have fewer {things}"), ("most", "fewest"), things)


def share_of(things: str) -> Scale:
    share = f"share of {things}"
    return Scale(share, (f"have a larger {share}", f"have a smaller {share}"), ("largest", "smallest"), share)
