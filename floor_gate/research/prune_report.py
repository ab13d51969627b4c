"""What to say about a subset from `prune`."""

from __future__ import annotations

from collections.abc import Iterator

from floor_gate.core.text import plural
from floor_gate.render.blocks import Block, Grid, Heading, Line, Title
from floor_gate.render.charts import Dot, Figure, curve, dot_plot
from floor_gate.render.repair import _harness_lines, retention_blocks
from floor_gate.research.comparison_report import AUC_SCALE
from floor_gate.research.prune import RANDOM_SUBSETS, Classifier, CohortTest, Pruning
from floor_gate.stats.methods.results import faults_in_words

_SIGNIFICANT = 0.05


def prune_blocks(pruning: Pruning) -> Iterator[Block]:
    facts = f"Audit-Prune, strategy {pruning.strategy}, AUC {pruning.auc_before:.3f} before; {AUC_SCALE}"
    yield Title(pruning.name, facts=facts)
    if pruning.kept is None:
        lowest = min(area for _, area in pruning.path)
        yield Line(
            f"No subset reached an AUC of {pruning.theta:g}; the lowest seen was {lowest:.3f}. Raise --theta.", "bad"
        )
    else:
        yield Line(
            f"Kept {pruning.kept:,} of {pruning.pairs:,} pairs. Their AUC is {pruning.auc:.3f}, and "
            f"{pruning.fresh_auc:.3f} on ten fresh fold assignments."
        )
        reasons = f" ({faults_in_words(pruning.gate_reasons)}). Pruning sees six cues only; `repair` aims at the gate"
        passed = pruning.gate_status == "CERTIFIED"
        yield Line(
            f"Under {pruning.gate_method} the subset is {pruning.gate_status}{'' if passed else reasons}.",
            "good" if passed else "warn",
        )
    yield from (Line(f"Wrote {path}", "quiet") for path in pruning.written)
    yield from _harness_lines(pruning.kept_ids)
    if pruning.sweep:
        rows = [
            [
                f"{p.theta:.2f}",
                *([f"{p.kept:,}", f"{p.auc:.3f}", f"{p.fresh_auc:.3f}"] if p.kept else ["not reached", "-", "-"]),
            ]
            for p in pruning.sweep
        ]
        yield from (Heading("Sweep"), Grid(["theta", "pairs kept", "AUC", "fresh AUC"], rows))
    yield from retention_blocks(pruning.strata, pruning.fidelity)
    if pruning.cohort:
        yield from _cohort_blocks(pruning.cohort)


def prune_figures(pruning: Pruning) -> Iterator[Figure]:
    points = [(float(pruning.pairs - size), area) for size, area in pruning.path]
    yield Figure(
        "AUC as pairs are removed", curve(points, "pairs removed", "AUC", (f"theta {pruning.theta:g}", pruning.theta))
    )
    if reached := [(point.theta, float(point.kept)) for point in pruning.sweep if point.kept]:
        yield Figure("Pairs kept at each theta", curve(reached, "theta", "Pairs kept"))
    for name, classifier in pruning.cohort.classifiers.items() if pruning.cohort else ():
        dots = [
            Dot("all pairs", classifier.all),
            Dot("random subsets", classifier.random_mean, (min(classifier.random), max(classifier.random))),
            Dot("kept pairs", classifier.kept, style="series0"),
        ]
        title = f"Paired accuracy on the cohort: {name}"
        yield Figure(title, dot_plot(dots, title), "By what it was fitted to. The band spans the random subsets.")


def _cohort_blocks(test: CohortTest) -> Iterator[Block]:
    yield Heading("Does cleaning help?")
    yield Line(
        f"How often a classifier picks the right answer in the cohort's {plural(test.pairs, 'pair')}, by what "
        "it was fitted to. Chance is 50%."
    )
    headers = ["features", "all pairs", "kept pairs", f"{RANDOM_SUBSETS} random subsets", "p", "cleaning"]
    yield Grid(headers, [[name, *_cohort_cells(classifier)] for name, classifier in test.classifiers.items()])
    reader = f" The reader is {test.model}." if test.model else ""
    yield Line(f"p is from McNemar's exact test of all pairs against the kept ones.{reader}", "quiet")
    if test.shared_pairs:
        yield Line(
            f"The split also holds {test.shared_pairs:,} of the cohort's pairs, so a classifier may have been fitted "
            "to them. Take them out of the cohort.",
            "warn",
        )


def _cohort_cells(classifier: Classifier) -> list[str]:
    random = f"{classifier.random_mean:.1%} ({min(classifier.random):.1%} to {max(classifier.random):.1%})"
    verdict = "helps" if classifier.only_kept > classifier.only_all else "hurts"
    clear = classifier.p < _SIGNIFICANT
    return [
        f"{classifier.all:.1%}",
        f"{classifier.kept:.1%}",
        random,
        f"{classifier.p:.2g}",
        verdict if clear else "unclear",
    ]
