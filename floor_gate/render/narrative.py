"""What to say about a split: the verdict and the cues."""

from __future__ import annotations

import math
from collections.abc import Iterator

from floor_gate.core.layouts import LAYOUTS
from floor_gate.core.text import listing, percent, plural, quote
from floor_gate.explain.model import Explanation, Finding, severity, shown_points, shown_size
from floor_gate.gate.report import SplitReport
from floor_gate.render.blocks import Block, Item, Line, Title, Tone, section
from floor_gate.render.changes import change_blocks, changed_rows_of, is_too_small, known_cues, renewal_line
from floor_gate.stats.methods.registry import METHODS
from floor_gate.stats.methods.results import Result, StratumScore, faults_in_words
from floor_gate.stats.probes.registry import probe_in_words

SCALE = "the points, of 100, that guessing by each alone gains over chance"
MOST_FINDINGS = 3  # The terminal and the card show no more.
_MOST_STRATA_NAMED = 3
_TONES: dict[str, Tone] = {"serious": "bad", "moderate": "warn", "slight": "quiet"}
_WAIVERS = {"accept": "ACCEPTED", "override": "OVERRIDDEN", "report": "REPORTED"}


def verdict(report: SplitReport) -> tuple[str, Tone]:
    """Return the word that heads a split, and its tone: the gate's decision if there is one, or else the status."""
    result, decision = report.result, report.decision
    if decision and (result or decision.faults):
        if decision.waiver:
            return _WAIVERS[decision.waiver], "warn"
        return ("BLOCKED", "bad") if decision.blocked else ("PASSED", "good")
    if result is None:
        return ("NOT CHECKED", "warn") if report.skipped else ("ERROR", "bad")
    if result.status == "CERTIFIED" and not result.passes:
        return "SUBSET CERTIFIED", "warn"
    return result.status, "good" if result.passes else "bad"


def leaking_strata(report: SplitReport) -> str:
    """Say how many strata leak when tested alone, such as "2 of 4 strata leak", or return "" if none does."""
    tested = [stratum.leaks for stratum in report.by_stratum if stratum.leaks is not None]
    count = tested.count(True)
    return f"{count:,} of {len(tested):,} strata {'leaks' if count == 1 else 'leak'}" if count else ""


def despite_strata(report: SplitReport) -> str:
    """Return what must follow the verdict of a split that passes while some of its strata leak, or else ""."""
    leaking = leaking_strata(report)
    return f", but {leaking}" if leaking and report.result and report.result.passes else ""


def size_of(result: Result) -> str:
    return plural(result.groups if result.has_options else result.items, LAYOUTS[result.layout].noun)


def score_of(result: Result | None) -> str:
    blind = result.blind_score if result else None
    return f"{blind.score:.0%} (chance {blind.chance:.0%})" if blind else "-"


def diagnosis(report: SplitReport) -> str:
    """Give the verdict in a sentence or two."""
    if (result := report.result) is None:
        return report.failure.message if report.failure else f"Not checked: {report.skipped}."
    if result.passes:
        whole = " over the whole split" if leaking_strata(report) else ""
        if result.slight_cells():
            return f"No cue in the surface of the text is large enough to block{whole}."
        if not result.could_be_luck:
            return f"No one cue in the surface of the text is both large enough and sure enough to block{whole}."
        return f"No probe could read the labels from the surface of the text{whole}."
    said = []
    if is_small := "source_below_floor" in result.reasons:
        said.append(f"The split is too small to {'certify' if report.findings else 'tell whether it leaks'}.")
    if "not_scorable" in result.reasons:
        said += [notice.message for notice in result.warnings if notice.code == "not_scorable"]
    if repeats := repeats_line(report):
        said.append(repeats)
    if own := [finding for finding in report.findings if not finding.from_repeats]:
        slight = all(finding.severity == "slight" for finding in own)
        said.append(f"The labels can be read from the surface of the text{', though only slightly' if slight else ''}.")
    if result.kept_passes and result.kept == result.units:
        said.append("Without the repeats, it passes.")
    elif result.kept_passes and not (result.has_options or METHODS[result.method].certifies_subset):
        said.append(f"A subset of about {min(result.kept / result.units, 0.99):.0%} of its size passes.")
    elif result.kept_passes:
        said.append(f"A subset with {result.kept:,} of its {result.units:,} {unit_name(result)} passes.")
    elif result.stopped_at_floor and not is_small:
        said.append(f"No clean subset was found that keeps half the rows and the {result.floor:,} that a split needs.")
    elif result.rounds and not is_small:
        said.append("No subset that passes was found.")
    return " ".join(said)


def repeats_line(report: SplitReport) -> str | None:
    """Say how many rows are repeats, if they are too many or if they make a cue."""
    result, made = report.result, [finding.from_repeats for finding in report.findings]
    if not (result and (result.too_repetitive or any(made))):
        return None
    said = f"{result.repeats:,} of its {result.groups:,} entries are repeats"
    said += f"; at most {METHODS[result.method].most_repeats:.0%} may be." if result.too_repetitive else "."
    if any(made):
        said += f" Only they make {'every cue that was found' if all(made) else 'some of its cues'}."
    return said


def diagnosis_with_outlook(report: SplitReport) -> str:
    return " ".join(filter(None, [diagnosis(report), report.outlook]))


def blind_line(result: Result) -> str | None:
    """Say what guessing from the form alone scores, if the method has a blind score."""
    blind = result.blind_score
    if blind is None:
        return None
    measure = "" if result.has_options else " (averaged over the labels)"
    score, chance = percent(blind.score, blind.chance), percent(blind.chance, blind.score)
    said = f"Guessing from the form alone scores {score}{measure}; chance is {chance}."
    if result.failing_cells():
        return said
    if blind.score > blind.chance and result.could_be_luck:
        said += " That gap could be luck."
    elif blind.score > blind.chance:
        said += " That gain is real, but it is tolerated." if result.passes else " That gain is more than luck."
    return f"{said} With 95% confidence, no probe scores over {math.ceil(round(100 * blind.upper, 6))}%."


def passing_caveats(result: Result) -> list[str]:
    """Say what a result lets through on purpose: a cue that is too small to block, or one that is intended."""
    said = []
    if slight := [cell for cell in result.slight_cells() if result.passes]:
        cell = max(slight, key=lambda cell: cell.astar)
        shown = f"{probe_in_words(cell.probe)} (size {shown_size(cell.astar)})"
        said.append(f"A cue that is too small to block: {shown}.")
    if result.intended:
        said.append(f"Intended, and so not tested: {result.intended.in_words()}.")
    return said


def ceiling_line(result: Result) -> str | None:
    """Say how much any guesser can score without the question, where rows share their options."""
    if result.blind_score is None or (ceiling := result.blind_score.ceiling) is None:
        return None
    shared = "options" if result.has_options else "text"
    return (
        f"At least half of its rows share their {shared} with another. So without the question, no guesser "
        f"can score over {ceiling:.1%}, not even a model that has seen the benchmark."
    )


def origin_line(result: Result) -> str | None:
    """Say how many of the rows `fix` made or changed."""
    return f"It was mended by floor-gate. Of its rows, {result.origin.in_words()}." if result.origin else None


def no_question_line(result: Result) -> str | None:
    """Say that no question was read, since the probes that need one did not run."""
    if result.question or METHODS[result.method].certifies_subset:
        return None
    return "No question was read, so cues in one were not tested. If the rows have one, name its column as `question`."


def faults_in_brief(explanation: Explanation) -> str:
    repeats = "It has too many repeats." if explanation.result.too_repetitive else None
    return " ".join(filter(None, [explanation.outlook, repeats, *(f.summary for f in explanation.findings[:1])]))


def unit_name(result: Result) -> str:
    return f"{LAYOUTS[result.layout].noun}s" if result.has_options else METHODS[result.method].labelled_units


def finding_item(finding: Finding) -> Item:
    lead, examples = "", finding.examples
    if finding.changed:
        lead, examples = changed_rows_of(finding)
    elif finding.changed == 0:
        lead = "No changed row adds to it. It shows most in:"
    return Item(finding.summary, tag_of(finding), _TONES[finding.severity], lead, examples, finding.fix)


def tag_of(finding: Finding) -> str:
    """Return a finding's kind and points, such as "serious +18"."""
    # A rare giveaway is moderate whatever its points, so that word beside its figure would contradict the bands.
    band = finding.severity if finding.severity == severity(finding.points) else "giveaway"
    return f"{'repeats' if finding.from_repeats else band} +{shown_points(finding.points)}"


def bare_item(finding: Finding) -> Item:
    """Return a finding without its examples and its fix."""
    return Item(finding.summary, tag_of(finding), _TONES[finding.severity])


def title_of(report: SplitReport) -> Title:
    """Return a split's heading: its verdict, size and method, and its faults in a few words."""
    result, facts = report.result, []
    if result:
        facts = [size_of(result), result.method]
        if verdict(report)[0] != result.status:
            facts.append(result.status)
    faults = report.decision.faults if report.decision else []
    if result and not faults:  # A status names only what decided it, and a small split may leak too.
        faults = [*result.reasons, *(["surface"] if result.reasons and result.failing_cells() else [])]
    link = ", but " if result and result.passes else ": "
    if result and not result.passes and faults == ["leaky_change"]:  # The status is the split's, and has other grounds.
        link = ", and "
    said = link.join(filter(None, [", ".join(facts), faults_in_words(faults)]))
    return Title(report.name, *verdict(report), said + despite_strata(report))


def summary_lines(report: SplitReport) -> Iterator[Line]:
    """Yield what every output says of the whole split, before its cues."""
    result, decision = report.result, report.decision
    if repeats := repeats_line(report):  # Then the diagnosis comes first, since repeats also raise the blind score.
        yield Line(diagnosis(report))
    if result and (blind := blind_line(result)):
        yield Line(blind)
    if result:
        yield from map(Line, filter(None, [ceiling_line(result), origin_line(result)]))
    yield from majority_lines(report)
    yield from (Line(notice, "warn") for notice in report.config_changes)
    if not repeats:
        yield Line(diagnosis(report))
    yield from strata_lines(report)
    if result:
        yield from (Line(caveat, "warn") for caveat in passing_caveats(result))
    if result and (unread := no_question_line(result)):
        yield Line(unread, "quiet")
    if result and result.passes and not report.fails:
        yield Line("A pass covers these probes only. `floor-gate audit --llm` has a language model guess.", "quiet")
    if report.outlook:
        yield Line(report.outlook, "quiet" if result and result.passes else "plain")
    if decision:
        yield from (Line(note, "bad" if decision.blocked else "warn") for note in decision.notes)
        if decision.waiver == "accept" and report.findings:
            yield Line("That was written of the split as it was then. Today's cues may include later ones.", "quiet")


def grounds(report: SplitReport) -> str:
    """Say why a split did not simply pass, for outputs that have room for one message."""
    notes = report.decision.notes if report.decision else []
    if report.change and not report.change.passed:
        return " ".join([*(cue.summary for cue in report.change.cues), *notes])
    return " ".join([diagnosis_with_outlook(report), *notes, *(finding.summary for finding in report.findings[:1])])


def describe(report: SplitReport) -> list[Block]:
    """Return all that a terminal or a job summary says of a split."""
    blocks = [title_of(report), *change_blocks(report), *summary_lines(report)]
    if report.written.certificate:
        signed = "signed" if report.written.signed else "unsigned"
        blocks.append(Line(f"Certificate: {report.written.certificate} ({signed})", "quiet"))
    blocks += section(f"The cues that matter most, with {SCALE}", _cue_blocks(report))
    steps = list(renewal_line(report))
    if report.fails:
        from floor_gate.render.advice import next_steps  # A passing commit has no use for it.

        steps = [*next_steps(report), *steps]
    return blocks + section("What to do next", steps)


def _cue_blocks(report: SplitReport) -> Iterator[Block]:
    """Yield the cues. Their rows are left out if those are accepted, or if the change's own rows are to be mended."""
    accepted = report.decision is not None and report.decision.waiver == "accept"
    brief = accepted or (report.change is not None and not report.change.passed)
    told = known_cues(report) if is_too_small(report.change) else []  # `change_blocks` has shown these.
    findings = [finding for finding in report.findings if finding not in told]
    for finding in findings[:MOST_FINDINGS]:
        yield bare_item(finding) if brief or finding.from_repeats else finding_item(finding)
    if more := findings[MOST_FINDINGS:]:
        yield Line(f"The report page and the JSON output list {plural(len(more), 'more cue')}.", "quiet")


def majority_lines(report: SplitReport) -> Iterator[Line]:
    """Say what always giving the commonest label scores, if the rows have labels."""
    if report.explanation and (majority := report.explanation.majority):
        label = "" if majority.label is None else f", {quote(majority.label, 30)},"
        said = f"Always giving the commonest label{label} is right in {majority.share:.0%} of the rows"
        averaged = report.result and report.result.blind_score
        yield Line(said + (", though averaged over the labels it scores chance." if averaged else "."))


def strata_lines(report: SplitReport) -> Iterator[Line]:
    """Name the strata that leak most. Where none was tested alone, as in the hook, name those that failed the split."""
    strata = report.by_stratum
    tested = [stratum for stratum in strata if stratum.leaks is not None]
    untested = f" {len(strata) - len(tested):,} more could not be tested alone." if len(tested) < len(strata) else ""
    if leaking := [stratum for stratum in tested if stratum.leaks]:
        named = listing(map(_described, leaking), _MOST_STRATA_NAMED)
        yield Line(f"Tested alone, {leaking_strata(report)}: {named}.{untested}", "warn")
    elif len(tested) > 1:
        said = f"Tested alone, none of {len(tested):,} strata is shown to leak; a small one can hide a cue."
        yield Line(said + untested, "quiet")
    elif report.result and not report.result.passes and not strata:
        cells = sorted(report.result.failing_cells(), key=lambda cell: -cell.astar)
        if names := dict.fromkeys(quote(c.stratum, 40) for c in cells if c.stratum and c.view == "worst_stratum"):
            yield Line(f"The strata in which a cue is surest: {listing(names, _MOST_STRATA_NAMED)}.", "warn")


def _described(stratum: StratumScore) -> str:
    cue = f"; {probe_in_words(stratum.cue)}" if stratum.cue else ""
    return f"{quote(stratum.name, 40)} (blind score {stratum.score:.0%}, chance {stratum.chance:.0%}{cue})"
