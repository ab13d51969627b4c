"""The words and charts for the results of `audit`, `prune` and `compare`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from floor_gate.core.text import plural, quote
from floor_gate.render.blocks import Block, Grid, Heading, Line, Title, span
from floor_gate.render.charts import GAP, SHARE, Dot, Figure, curve, dot_plot
from floor_gate.render.repair import harness_lines, retention_blocks
from floor_gate.research.audit import Audit
from floor_gate.research.compare import Comparison, DetectorScore
from floor_gate.research.leaning import Leaning, ModelGap
from floor_gate.research.llm_report import llm_blocks, percent_span
from floor_gate.research.prune import RANDOM_SUBSETS, Classifier, CohortTest, Point, Pruning
from floor_gate.stats.methods.results import faults_in_words
from floor_gate.stats.probes.registry import probe_with_name

_AUC_SCALE = "an AUC of 0.5 is chance, and 1 gets every label"
_MOST_SWAPS = 5
_SIGNIFICANT = 0.05


def audit_blocks(audits: Sequence[Audit], *, every_row: bool = False) -> Iterator[Block]:
    """Describe the audits, and then what any language model scored."""
    yield Title("Surface6 audit", facts=f"six readable features; {_AUC_SCALE}")
    yield Grid(
        ["split", "texts", "AUC", "95% interval", "p", "accuracy", "majority rate"], list(map(_audit_row, audits))
    )
    for audit in audits:
        if reader := audit.reader:
            said = (
                f"{audit.name}: the reader {reader.model} (sha256 {reader.sha256[:12]}) has an AUC of {reader.auc:.3f}"
            )
            yield Line(f"{said}, p = {reader.p:g}. It reads meaning too, so this changes no status.")
    yield Heading("A plain scikit-learn guesser, on characters and standing")
    yield Grid(["split", "score", "95% interval", "chance", "texts read"], list(map(_guesser_row, audits)))
    yield Heading("The AUC without each family or feature")
    if len(audits) == 1:
        changes = [[name, f"{area:.3f}", f"{area - audits[0].auc:+.3f}"] for name, area in audits[0].ablations.items()]
        yield Grid(["left out", "AUC", "change"], changes)
    else:
        rows = [[audit.name, *(f"{area:.3f}" for area in audit.ablations.values())] for audit in audits]
        yield Grid(["split", *audits[0].ablations], rows)
    for audit in audits:
        if audit.llm:
            yield from llm_blocks(audit.name, audit.llm, every_row=every_row)


def _audit_row(audit: Audit) -> list[str]:
    rates = [f"{audit.accuracy:.3f}", f"{audit.majority_rate:.3f}"]
    return [audit.name, f"{audit.items:,}", f"{audit.auc:.3f}", span(audit.interval), f"{audit.p:g}", *rates]


def _guesser_row(audit: Audit) -> list[str]:
    guess = audit.guesser
    read = "all" if guess.texts == audit.items else f"a sample of {guess.texts:,}"
    return [audit.name, f"{guess.score:.1%}", percent_span(guess.interval), f"{guess.chance:.1%}", read]


def audit_figures(audits: Sequence[Audit]) -> Iterator[Figure]:
    dots = [Dot(audit.name, audit.auc, audit.interval, "hot" if audit.p < _SIGNIFICANT else "cool") for audit in audits]
    yield Figure("AUC by split", dot_plot(dots, "AUC by split"), "Bands are 95% intervals; red is p < 0.05.")
    for audit in audits:
        dots = [Dot(name, area) for name, area in sorted(audit.ablations.items(), key=lambda entry: entry[1])]
        chart = dot_plot([Dot("nothing", audit.auc, audit.interval, "hot"), *dots], "Ablations")
        yield Figure(f"{audit.name}: AUC with each left out", chart)


def prune_blocks(pruning: Pruning) -> Iterator[Block]:
    facts = f"Audit-Prune, strategy {pruning.strategy}, AUC {pruning.auc_before:.3f} before; {_AUC_SCALE}"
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
    yield from harness_lines(pruning.kept_ids)
    if pruning.sweep:
        yield Heading("Sweep")
        yield Grid(["theta", "pairs kept", "AUC", "fresh AUC"], list(map(_sweep_row, pruning.sweep)))
    yield from retention_blocks(pruning.strata, pruning.fidelity)
    if pruning.cohort:
        yield from _cohort_blocks(pruning.cohort)


def _sweep_row(point: Point) -> list[str]:
    if point.kept is None:
        return [f"{point.theta:.2f}", "not reached", "-", "-"]
    return [f"{point.theta:.2f}", f"{point.kept:,}", f"{point.auc:.3f}", f"{point.fresh_auc:.3f}"]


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
    verdict = verdict if classifier.p < _SIGNIFICANT else "unclear"
    return [f"{classifier.all:.1%}", f"{classifier.kept:.1%}", random, f"{classifier.p:.2g}", verdict]


def compare_blocks(comparison: Comparison) -> Iterator[Block]:
    if comparison.detector:
        yield from _detector_blocks(comparison.name, comparison.items, comparison.detector)
    else:
        yield Title(comparison.name, facts=f"{comparison.items:,} texts")
    if comparison.leaning:
        yield from _leaning_blocks(comparison.leaning)
        yield from _adjusted_blocks(comparison.leaning)


def compare_figures(comparison: Comparison) -> Iterator[Figure]:
    if comparison.detector:
        arms = comparison.detector.arms.items()
        dots = [Dot(name, arm.auc, arm.interval, "hot" if name == "detector" else "cool") for name, arm in arms]
        yield Figure("The detector and its controls", dot_plot(dots, "AUC by arm"), "Bands are 95% intervals.")
    if comparison.leaning:
        yield from _leaning_figures(comparison.leaning)


def _detector_blocks(split: str, texts: int, detector: DetectorScore) -> Iterator[Block]:
    low, high = detector.interval
    tag, said = "NO CLEAR MARGIN", "cannot be told apart from"
    if low > 0 or high < 0:
        tag, said = ("BETTER", "beats") if low > 0 else ("WORSE", "does worse than")
    yield Title(split, tag, "good" if low > 0 else "warn", f"{texts:,} texts; {_AUC_SCALE}")
    margin = f"{detector.margin:+.3f} (95% interval {span(detector.interval, '+')})"
    yield Line(f"The detector {said} the best control ({detector.best_control}): its margin is {margin}.")
    if detector.best_control != "surface":
        spread = span(detector.surface_interval, "+")
        yield Line(f"Over the best surface probe it is {detector.surface_margin:+.3f} ({spread}).")
    below_chance = detector.arms["detector"].interval[1] < 0.5
    meaning = f"High scores were taken to mean {quote(detector.high_means)}; --invert turns that round."
    yield Line(f"It is below chance. {meaning}", "warn") if below_chance else Line(meaning, "quiet")
    rows = [
        [name, f"{arm.auc:.3f}", span(arm.interval), probe_with_name(arm.detail) if name == "surface" else arm.detail]
        for name, arm in detector.arms.items()
    ]
    yield Grid(["arm", "AUC", "95% interval", "detail"], rows)


def _leaning_blocks(leaning: Leaning) -> Iterator[Block]:
    yield Heading("Did a model lean on the cue?")
    undecided = f" It is undecided in {leaning.undecided_rows:,}, which are left out." if leaning.undecided_rows else ""
    picks = f", which picks the {leaning.picks}," if leaning.picks else ""
    yield Line(
        f"The probe of {probe_with_name(leaning.probe)}{picks} points to the right answer in "
        f"{plural(leaning.toward_rows, 'row')}, and away from it in {leaning.away_rows:,}.{undecided}"
    )
    rows = [
        [name, f"{m.toward:.1%}", f"{m.away:.1%}", _points(m.gap), " to ".join(map(_points, m.interval)), _verdict(m)]
        for name, m in leaning.models.items()
    ]
    yield Grid(["model", "toward", "away", "gap", "95% interval", "does better"], rows)
    like_for_like = " Each gap is taken between rows with the same label, or the same numbers of options."
    yield Line(
        "Toward and away are the model's accuracy on those rows, and the gap is in percentage points."
        f"{like_for_like if leaning.kinds > 1 else ''} A model that leans on the cue does better with it. So does "
        "one that finds the other rows harder for another reason.",
        "quiet",
    )


def _adjusted_blocks(leaning: Leaning) -> Iterator[Block]:
    yield Heading("What is each score worth without the cue?")
    models = leaning.models.values()

    def rank(model: ModelGap) -> str:
        before = 1 + sum(other.accuracy > model.accuracy for other in models)
        after = 1 + sum(other.adjusted > model.adjusted for other in models)
        return str(before) if before == after else f"{before} to {after}"

    rows = [
        [name, f"{m.accuracy:.1%}", f"{m.adjusted:.1%}", percent_span(m.adjusted_interval), rank(m)]
        for name, m in sorted(leaning.models.items(), key=lambda entry: -entry[1].accuracy)
    ]
    yield Grid(["model", "accuracy", "adjusted", "95% interval", "rank"], rows)
    for swap in leaning.swaps[:_MOST_SWAPS]:
        spread = " to ".join(map(_points, swap.interval))
        doubt = "" if swap.interval[0] > 0 else " That could be luck."
        yield Line(
            f"The ranking changes: {swap.model} passes {swap.passes}, by {100 * swap.lead:.1f} points "
            f"(95% interval {spread}).{doubt}",
            "warn",
        )
    if more := len(leaning.swaps[_MOST_SWAPS:]):
        yield Line(f"The JSON output lists {plural(more, 'more such change')}.", "quiet")
    if len(models) > 1 and not leaning.swaps:
        yield Line("No model passes another in the ranking.")
    left_out = (
        f" It leaves out {plural(leaning.unweighted_rows, 'row')} of a label, or a number of options, for which the "
        "cue is always on one side of chance."
    )
    yield Line(
        f"Adjusted is the accuracy with the rows weighted so that the cue scores chance, {leaning.chance:.0%}."
        f"{left_out if leaning.unweighted_rows else ''} Harder rows can look like a cue: if those where it points away "
        "are harder anyway, a model that ignores it falls too. No other cue is allowed for.",
        "quiet",
    )


def _leaning_figures(leaning: Leaning) -> Iterator[Figure]:
    ranked = dict(sorted(leaning.models.items(), key=lambda entry: -entry[1].accuracy))
    title = "Accuracy with and without the cue"
    dots = [Dot(name, m.accuracy, m.adjusted_interval, "series0", m.adjusted) for name, m in ranked.items()]
    caption = "In order of plain accuracy. Bands are 95% intervals."
    yield Figure(title, dot_plot(dots, title, SHARE, names_above=True), caption, ["plain", "adjusted"])
    dots = [Dot(name, m.toward, None, "series0", m.away) for name, m in leaning.models.items()]
    title = "Accuracy where the surface points"
    yield Figure(title, dot_plot(dots, title, SHARE, names_above=True), legend=["to the right answer", "away from it"])
    dots = [Dot(name, m.gap, m.interval, "hot" if m.interval[0] > 0 else "cool") for name, m in leaning.models.items()]
    title = "The gap, in percentage points"
    caption = "Bands are 95% intervals; red is clearly above zero."
    yield Figure(title, dot_plot(dots, title, GAP, names_above=True), caption)


def _verdict(model: ModelGap) -> str:
    if model.interval[0] > 0:
        return "with the cue"
    return "against it" if model.interval[1] < 0 else "unclear"


def _points(share: float) -> str:
    return f"{100 * share:+.1f}"
