"""A split's cues as findings, with the rows that show each one."""

from __future__ import annotations

import math

import numpy as np

from floor_gate.core.arrays import Array
from floor_gate.core.split import Split
from floor_gate.data.quality import group_contents
from floor_gate.explain.analysis import Analysis, analyse
from floor_gate.explain.cue import SURE_Z, Cue
from floor_gate.explain.model import Example, Finding, severity
from floor_gate.explain.remedies import remedy
from floor_gate.explain.sentences import summary

_EXAMPLES, _CHANGED_EXAMPLES = 3, 10
_EXCERPT = 110
_FADED = 0.9  # A share of a cue's z.
_DROP_REPEATS = "Keep each row once. Without the repeats, the test does not find this cue."


def findings_of(analysis: Analysis, base: Split | None = None) -> list[Finding]:
    """Return a finding for each cue. With a `base`, each also says which of the changed rows add to it."""
    private = analysis.declaration.private
    changed = _changed_groups(analysis, base) if base and analysis.cues and not private else None
    return [_finding(cue, analysis.split, changed, private) for cue in analysis.cues]


def _finding(cue: Cue, split: Split, changed: Array | None, private: bool) -> Finding:
    adding = _positive_first(cue.favour)
    new = adding[:0] if changed is None else adding[changed[adding]]
    # A row can also add to a cue by lacking it under another label, but it makes no example.
    is_example = (cue.sample.groups.total(cue.showing) > 0) & ~cue.sample.repeats
    shown = [] if private else adding[is_example[adding]].tolist()
    return Finding(
        probes=cue.seen_by,
        points=cue.worth.points,
        astar=cue.astar,
        severity=severity(cue.worth.points, giveaway=cue.giveaway),
        summary=summary(cue, private=private),
        fix=remedy(cue),
        terms=[term.text for term in cue.terms],
        fitted=cue.fitted,
        examples=[_example_in(group, cue, split) for group in shown[:_EXAMPLES]],
        changed=None if changed is None else len(new),
        changed_examples=[_example_in(group, cue, split) for group in new[:_CHANGED_EXAMPLES]],
    )


def _changed_groups(analysis: Analysis, base: Split) -> Array:
    """Mark the sample's groups that the base lacks."""
    split, sample = analysis.split, analysis.sample
    before = {content for _, content in group_contents(base)}
    changed = np.array([content not in before for _, content in group_contents(split)])
    marked: Array = changed[split.groups[sample.items[sample.starts]]]
    return marked


def repeats_last(analysis: Analysis, findings: list[Finding]) -> list[Finding]:
    """Mark the findings that only repeated rows make, and put them last."""
    if not (findings and analysis.sample.repeats.any()):
        return findings
    sample = analysis.sample
    distinct = ~sample.repeats[sample.groups.parts]

    def sureness(cue: Cue, among: Array) -> float:
        return math.hypot(*(cue.edge(among & scope).z for scope, _ in cue.scopes))

    left = {cue: sureness(cue, distinct) for cue in analysis.cues}
    if not (fading := [cue for cue in left if left[cue] < _FADED * sureness(cue, cue.scope)]):
        return findings
    once = analyse(analysis.declaration, analysis.split.subset(np.sort(sample.items[distinct])), with_filter=False)
    failing = set() if once.passes else {cell.probe for cell in once.failing_cells}
    # A probe of many features may still fail for another of them.
    gone = [cue for cue in fading if failing.isdisjoint(cue.seen_by) or (cue.feature and left[cue] < SURE_Z)]
    marked = [
        finding.model_copy(update={"from_repeats": True, "fix": _DROP_REPEATS}) if cue in gone else finding
        for cue, finding in zip(analysis.cues, findings, strict=True)
    ]
    return sorted(marked, key=lambda finding: finding.from_repeats)


def leaking_groups(cues: list[Cue]) -> list[tuple[int, Cue, float]]:
    """Return the groups that add to the cues, most first, each with its main cue and how much it adds to them all."""
    weighted = np.array([cue.favour * max(cue.astar - 0.5, 0.001) for cue in cues])
    totals = weighted.sum(axis=0)
    # A cue that can be named says more about a row than a fitted model does.
    main = (weighted * np.array([[1 if cue.fitted else 1000] for cue in cues])).argmax(axis=0)
    return [(group, cues[main[group]], totals[group]) for group in _positive_first(totals).tolist()]


def most_worth_rewriting(analysis: Analysis, count: int) -> list[Example]:
    if analysis.declaration.private or not analysis.cues:
        return []
    return [_example_in(group, cue, analysis.split) for group, cue, _ in leaking_groups(analysis.cues)[:count]]


def _example_in(group: int, cue: Cue, split: Split) -> Example:
    item = int(cue.sample.items[cue.clearest_in(group)])
    return example_of(cue, split, item, [term.text for term in cue.terms], _EXCERPT)


def example_of(cue: Cue, split: Split, item: int, terms: list[str], width: int) -> Example:
    """Quote a text of the split, cut down to the part where the cue is."""
    text = excerpt(cue, split.texts[item], terms, width)
    return Example(place=split.place(item), label=split.classes[split.labels[item]], text=text)


def excerpt(cue: Cue, text: str, terms: list[str], width: int) -> str:
    """Return the part of a long text where the cue is: its end, or else around the first of the `terms` that it has."""
    if len(text) <= width:
        return text
    lowered = text.lower()
    found = next((at for term in terms if (at := lowered.find(term)) >= 0), 0)
    at_end = cue.feature is not None and cue.feature.kind.startswith("last")
    start = len(text) - width if at_end else max(0, min(found - width // 3, len(text) - width))
    before = "…" if start > 0 else ""
    after = "…" if start + width < len(text) else ""
    return before + text[start : start + width] + after


def _positive_first(values: Array) -> Array:
    return np.argsort(-values, kind="stable")[: np.count_nonzero(values > 0)]
