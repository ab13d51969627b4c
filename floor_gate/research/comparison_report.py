"""What to say about an audit of the surface, and about a detector or some models set beside it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from floor_gate.core.text import plural, quote
from floor_gate.render.blocks import Block, Grid, Heading, Line, Title, span
from floor_gate.render.charts import Dot, Figure, accuracy_plot, dot_plot, gap_plot
from floor_gate.research.audit import Audit
from floor_gate.research.compare import Compared, Comparison
from floor_gate.research.leaning import Leaning, ModelGap
from floor_gate.stats.probes.registry import probe_with_name

AUC_SCALE = "an AUC of 0.5 is chance, and 1 gets every label"
_MOST_SWAPS = 5


def audit_blocks(audits: Sequence[Audit]) -> Iterator[Block]:
    yield Title("Surface6 audit", facts=f"six readable features; {AUC_SCALE}")
    rows = [
        [
            a.name,
            f"{a.items:,}",
            f"{a.auc:.3f}",
            span(a.interval),
            f"{a.p:g}",
            f"{a.accuracy:.3f}",
            f"{a.majority_rate:.3f}",
        ]
        for a in audits
    ]
    yield Grid(["split", "texts", "AUC", "95% interval", "p", "accuracy", "majority rate"], rows)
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


def _guesser_row(audit: Audit) -> list[str]:
    guess = audit.guesser
    spread = f"{guess.interval[0]:.1%} to {guess.interval[1]:.1%}"
    read = "all" if guess.texts == audit.items else f"a sample of {guess.texts:,}"
    return [audit.name, f"{guess.score:.1%}", spread, f"{guess.chance:.1%}", read]


def audit_figures(audits: Sequence[Audit]) -> Iterator[Figure]:
    dots = [Dot(audit.name, audit.auc, audit.interval, "hot" if audit.p < 0.05 else "cool") for audit in audits]
    yield Figure("AUC by split", dot_plot(dots, "AUC by split"), "Bands are 95% intervals; red is p < 0.05.")
    for audit in audits:
        dots = [Dot(name, area) for name, area in sorted(audit.ablations.items(), key=lambda entry: entry[1])]
        chart = dot_plot([Dot("nothing", audit.auc, audit.interval, "hot"), *dots], "Ablations")
        yield Figure(f"{audit.name}: AUC with each left out", chart)


def compare_blocks(compared: Compared) -> Iterator[Block]:
    if compared.detector:
        yield from _detector_blocks(compared.detector)
    else:
        yield Title(compared.name, facts=f"{compared.items:,} texts")
    if compared.leaning:
        yield from _leaning_blocks(compared.leaning)
        yield from _worth_blocks(compared.leaning)


def compare_figures(compared: Compared) -> Iterator[Figure]:
    if compared.detector:
        arms = compared.detector.arms.items()
        dots = [Dot(name, arm.auc, arm.interval, "hot" if name == "detector" else "cool") for name, arm in arms]
        yield Figure("The detector and its controls", dot_plot(dots, "AUC by arm"), "Bands are 95% intervals.")
    if compared.leaning:
        yield from _leaning_figures(compared.leaning)


def _detector_blocks(comparison: Comparison) -> Iterator[Block]:
    low, high = comparison.interval
    tag, said = "NO CLEAR MARGIN", "cannot be told apart from"
    if low > 0 or high < 0:
        tag, said = ("BETTER", "beats") if low > 0 else ("WORSE", "does worse than")
    yield Title(comparison.name, tag, "good" if low > 0 else "warn", f"{comparison.items:,} texts; {AUC_SCALE}")
    margin = f"{comparison.margin:+.3f} (95% interval {span(comparison.interval, '+')})"
    yield Line(f"The detector {said} the best control ({comparison.best_control}): its margin is {margin}.")
    if comparison.best_control != "surface":
        spread = span(comparison.surface_interval, "+")
        yield Line(f"Over the best surface probe it is {comparison.surface_margin:+.3f} ({spread}).")
    below_chance = comparison.arms["detector"].interval[1] < 0.5
    meaning = f"High scores were taken to mean {quote(comparison.high_means)}; --invert turns that round."
    yield Line(f"It is below chance. {meaning}", "warn") if below_chance else Line(meaning, "quiet")
    rows = [
        [name, f"{arm.auc:.3f}", span(arm.interval), probe_with_name(arm.detail) if name == "surface" else arm.detail]
        for name, arm in comparison.arms.items()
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


def _worth_blocks(leaning: Leaning) -> Iterator[Block]:
    yield Heading("What is each score worth without the cue?")
    models = leaning.models.values()

    def rank(model: ModelGap) -> str:
        before = 1 + sum(other.accuracy > model.accuracy for other in models)
        after = 1 + sum(other.adjusted > model.adjusted for other in models)
        return str(before) if before == after else f"{before} to {after}"

    rows = [
        [name, f"{m.accuracy:.1%}", f"{m.adjusted:.1%}", "{:.1%} to {:.1%}".format(*m.adjusted_interval), rank(m)]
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
    chart = accuracy_plot(
        {name: (model.accuracy, model.adjusted) for name, model in ranked.items()},
        title,
        [model.adjusted_interval for model in ranked.values()],
    )
    yield Figure(title, chart, "In order of plain accuracy. Bands are 95% intervals.", ["plain", "adjusted"])
    accuracies = {name: (model.toward, model.away) for name, model in leaning.models.items()}
    title = "Accuracy where the surface points"
    yield Figure(title, accuracy_plot(accuracies, title), legend=["to the right answer", "away from it"])
    dots = [Dot(name, m.gap, m.interval, "hot" if m.interval[0] > 0 else "cool") for name, m in leaning.models.items()]
    title = "The gap, in percentage points"
    yield Figure(title, gap_plot(dots, title), "Bands are 95% intervals; red is clearly above zero.")


def _verdict(model: ModelGap) -> str:
    if model.interval[0] > 0:
        return "with the cue"
    return "against it" if model.interval[1] < 0 else "unclear"


def _points(share: float) -> str:
    return f"{100 * share:+.1f}"
