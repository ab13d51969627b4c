"""What to say about a detector, or some models, set beside the surface."""

from __future__ import annotations

from collections.abc import Iterator

from floor_gate.base.text import plural, quote
from floor_gate.probes.registry import probe_with_name
from floor_gate.reports.blocks import Block, Grid, Heading, Line, Title
from floor_gate.reports.charts import Dot, Figure, accuracy_plot, dot_plot, gap_plot
from floor_gate.reports.tools import AUC_SCALE, span
from floor_gate.research.compare import Compared
from floor_gate.research.detector import Comparison
from floor_gate.research.leaning import Leaning, ModelGap


def compare_blocks(compared: Compared) -> Iterator[Block]:
    if compared.detector:
        yield from _detector_blocks(compared.detector)
    else:
        yield Title(compared.name, facts=f"{compared.items:,} texts")
    if compared.leaning:
        yield from _leaning_blocks(compared.leaning)


def compare_figures(compared: Compared) -> Iterator[Figure]:
    if compared.detector:
        yield from _detector_figures(compared.detector)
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


def _detector_figures(comparison: Comparison) -> Iterator[Figure]:
    dots = [
        Dot(name, arm.auc, arm.interval, "hot" if name == "detector" else "cool")
        for name, arm in comparison.arms.items()
    ]
    yield Figure("The detector and its controls", dot_plot(dots, "AUC by arm"), "Bands are 95% intervals.")


def _leaning_blocks(leaning: Leaning) -> Iterator[Block]:
    yield Heading("Did a model lean on the cue?")
    undecided = f" It is undecided in {leaning.undecided_rows:,}, which are left out." if leaning.undecided_rows else ""
    yield Line(
        f"{_surface(leaning)} points to the right answer in {plural(leaning.toward_rows, 'row')}, "
        f"and away from it in {leaning.away_rows:,}.{undecided}"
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


def _surface(leaning: Leaning) -> str:
    picks = f", which picks the {leaning.picks}," if leaning.picks else ""
    return f"The probe of {probe_with_name(leaning.probe)}{picks}"


def _leaning_figures(leaning: Leaning) -> Iterator[Figure]:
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
