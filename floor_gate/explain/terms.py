"""The words, or parts of words, behind a cue."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.explain.cue import Cue, Term
from floor_gate.stats.engine.bayes import GramCounts
from floor_gate.stats.engine.markers import Feature, Markers, MarkerScan, Occurrences
from floor_gate.stats.engine.tokens import as_written, is_word
from floor_gate.stats.probes.catalogue import WORDS
from floor_gate.stats.probes.marker import LEAST_HOLDERS
from floor_gate.stats.probes.word_lists import ENGLISH_WORDS, word_test

_EACH_SIDE = 4
_LEAST_G = 6.6  # p = 0.01 for a feature taken alone.
_ITEMS_FOR_GRAMS = 2000


def terms_of(cue: Cue, lists: Mapping[str, Sequence[str]]) -> list[Term]:
    """Return the words behind a cue, strongest first. `lists` are the split's own word lists."""
    if feature := cue.feature:
        named = feature.kind in ("token", "pair", "first_token", "last_token")
        return [Term(as_written(feature.parts), cue.direction > 0, 0)] if named else []
    markers = next((found for name, found in cue.sample.scans.items() if cue.sample.probes[name].of_words), None)
    if markers is None or len(set(cue.strata.values())) > 1:
        return []
    if cue.probe in ENGLISH_WORDS:
        listed = word_test(cue.probe, lists)
        terms = _top(markers, cue.labels, cue.scope, lambda parts: len(parts) == 1 and listed(parts[0]))
        return [term for term in terms if term.for_target == (cue.direction > 0)]
    if not cue.of_wording:
        return []
    words = _top(markers, cue.labels, cue.scope, lambda parts: all(map(is_word, parts)))
    if WORDS.name in cue.seen_by and len(words) >= _EACH_SIDE:
        return words
    grams = [gram for gram in _grams(cue) if not any(gram.text in word.text for word in words)]
    return sorted(words + grams[:_EACH_SIDE], key=lambda term: -term.g)


def _grams(cue: Cue) -> list[Term]:
    """Return the runs of letters that go most with a label, leaving out any that overlaps a stronger one."""
    counts = next((model for model in cue.sample.models.values() if isinstance(model, GramCounts)), None)
    if counts is None:
        return []
    rows = np.flatnonzero(cue.scope)[:_ITEMS_FOR_GRAMS]
    held = (counts.tokens[rows] @ counts.grams).tocoo()
    grams = Occurrences(held.row, held.col, lambda number: Feature("token", (counts.name(number),)))
    markers = Markers.gather([grams], len(rows), LEAST_HOLDERS)
    terms = _top(markers, cue.labels[rows], np.ones(len(rows), dtype=bool), lambda _: True)
    parts: list[Term] = []
    for term in terms:
        text = term.text.strip("<>")
        if not any(text in part.text or part.text in text for part in parts):
            parts.append(term._replace(text=text, whole=False))
    return parts


def _top(markers: Markers, labels: Array, among: Array, wanted: Callable[[tuple[str, ...]], bool]) -> list[Term]:
    """Return the few `wanted` words and pairs that go most surely with each side, using no word twice."""
    scan = MarkerScan(markers)
    tables = scan.tables(labels, among)
    statistics, excess = scan.g(tables), tables.excess()
    terms: list[Term] = []
    used: set[tuple[bool, str]] = set()
    for column in np.argsort(-statistics, kind="stable")[:400]:
        kind, parts = markers.feature(column)
        if statistics[column] < _LEAST_G or kind not in ("token", "pair") or not wanted(parts):
            continue
        side = bool(excess[column] > 0)
        words = {(side, part) for part in parts}
        if sum(term.for_target == side for term in terms) < _EACH_SIDE and not words & used:
            used |= words
            terms.append(Term(as_written(parts), side, float(statistics[column])))
    return terms
