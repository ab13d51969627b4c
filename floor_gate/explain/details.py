"""The distributions, strata and rows that the report page draws."""

from __future__ import annotations

import re
import unicodedata

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.explain.analysis import Analysis
from floor_gate.explain.causes import scored_cue
from floor_gate.explain.cue import Cue, Term
from floor_gate.explain.findings import excerpt, leaking_groups
from floor_gate.explain.model import Details, Histogram, LeakingRow, StratumDetail
from floor_gate.explain.sentences import described, side_name
from floor_gate.stats.probes.catalogue import LENGTH, WORDS
from floor_gate.stats.probes.registry import probe_in_words

_MOST_ROWS, _MOST_TEXTS, _MOST_STRATA, _MOST_CHARTS = 200, 8, 500, 4
_BINS, _EXCERPT = 20, 320
_EDGES = {"first_class": r"\A.", "last_class": r".\Z"}


def details_of(analysis: Analysis) -> Details:
    """Gather the page's details. A split with no cue gets the charts of its wording and its lengths."""
    cues = analysis.cues or [
        scored_cue(analysis.sample, probe, analysis.sample.targets[0], [])
        for probe in (WORDS.name, LENGTH.name)
        if probe in analysis.sample.probes
    ]
    return Details(
        histograms=[_histogram(cue, private=analysis.declaration.private) for cue in cues[:_MOST_CHARTS]],
        strata=_strata(analysis, cues[0]) if cues else [],
        rows=[] if analysis.declaration.private or not analysis.cues else _rows(analysis),
    )


def _title(cue: Cue, *, private: bool) -> str:
    if len(cue.columns) == 1 and cue.feature and not private:
        return described(cue)
    return "wording" if cue.of_wording else probe_in_words(cue.probe)


def _histogram(cue: Cue, *, private: bool) -> Histogram:
    scores = cue.scores / (cue.scores.std() or 1) if cue.fitted else cue.scores
    low, high = np.quantile(scores, [0.01, 0.99], method="nearest")
    if (scores == np.rint(scores)).all() and high - low < _BINS:
        edges = np.arange(low, max(high, low + 1) + 2) - 0.5
    else:
        edges = np.linspace(low, high if high > low else low + 1, _BINS + 1)
    clipped = np.clip(scores, edges[0], edges[-1])
    shares = {}
    for side in (False, True):
        counts = np.histogram(clipped[cue.labels == side], edges)[0]
        shares[side_name(cue, side)] = (counts / counts.sum()).tolist()
    return Histogram(
        title=_title(cue, private=private),
        edges=edges.tolist(),
        shares=shares,
        yes_or_no=len(cue.columns) == 1 and not private,
    )


def _strata(analysis: Analysis, cue: Cue) -> list[StratumDetail]:
    sample = analysis.sample
    if sample.strata is None:
        return []
    kept = np.ones(len(sample.items), dtype=bool)
    for drop in analysis.outcome.drops:
        kept[drop.items] = False
    rows = analysis.split.rows[sample.items]

    def detail(stratum: int, inside: Array) -> StratumDetail:
        mixed = len(np.unique(cue.labels[inside])) == 2
        return StratumDetail(
            name=sample.stratum_names[stratum],
            groups=len(np.unique(rows[inside])),
            kept=len(np.unique(rows[inside & kept[sample.items]])),
            # A stratum of a few rows would give their labels away.
            auroc=0.5 + cue.direction * cue.edge(inside).size if mixed and not analysis.declaration.private else None,
        )

    largest = np.argsort(-np.bincount(sample.strata), kind="stable")[:_MOST_STRATA]
    return [detail(stratum, sample.strata == stratum) for stratum in largest]


def _rows(analysis: Analysis) -> list[LeakingRow]:
    split, sample = analysis.split, analysis.sample
    leaking = leaking_groups(analysis.cues)[:_MOST_ROWS]
    rows = []
    for group, main, total in leaking:
        added_to = [cue for cue in analysis.cues if cue.favour[group] > 0]
        items = sorted(sample.items[sample.members(group)].tolist(), key=lambda at: (split.labels[at], at))
        rows.append(
            LeakingRow(
                place=split.place(items[0]),
                stratum=split.strata[items[0]] if split.strata else "",
                cue=_title(main, private=False),
                strength=total / leaking[0][2],
                texts=[
                    (split.classes[split.labels[item]], _pieces(split.texts[item], split.labels[item], main, added_to))
                    for item in items[:_MOST_TEXTS]
                ],
            )
        )
    return rows


def _pieces(text: str, label: int, main: Cue, cues: list[Cue]) -> list[str]:
    """Cut a text into pieces, of which every second one points to the text's own label."""
    terms: list[Term] = []
    for cue in cues:
        for one in (cue, *cue.shadows):  # A word that a length cue explains is still the thing to look at.
            terms += [term for term in one.terms if term.for_target == (label == cue.target)]
    patterns = [_pattern(term) for term in sorted(terms, key=lambda term: -len(term.text))]
    general = main.definition.marks or _EDGES.get(main.feature.kind if main.feature else "")
    if general and (main.direction > 0) == (label == main.target):
        patterns.append(f"(?-i:{general})")
    shown = excerpt(main, text, [term.text for term in terms], _EXCERPT)
    return re.split(f"({'|'.join(patterns)})", shown, flags=re.IGNORECASE | re.DOTALL) if patterns else [shown]


def _pattern(term: Term) -> str:
    """Return a regular expression that finds a term as a text may write it."""
    body = r"\s*".join(map(re.escape, term.text.split())).replace("'", "['’]")
    spaced = term.whole and unicodedata.category(term.text[0]) in ("Ll", "Nd") and term.text[-1].isalnum()
    return rf"\b{body}\b" if spaced else body
