"""What `init` and `accept` say of what they did."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from floor_gate.core.text import listing, plural, quote
from floor_gate.data.sources.selection import listed
from floor_gate.discover.init import NEW_SPLIT, Setup, SplitEntry
from floor_gate.discover.opening import as_flags, untested_note
from floor_gate.gate.accept import Acceptance, Offer
from floor_gate.gate.report import SplitReport
from floor_gate.render.advice import next_steps
from floor_gate.render.blocks import Block, Grid, Heading, Line, Title
from floor_gate.render.narrative import faults_in_brief, size_of
from floor_gate.stats.probes.registry import probe_in_words

_CLEAN = 'Later rows may have no cue at all, not even an accepted one (`new_rows = "clean"`).'


def setup_blocks(setup: Setup) -> Iterator[Block]:
    for entry in setup.entries:
        yield from _entry_blocks(entry, setup.config_path)
    yield Heading("Done")
    yield from map(Line, setup.done)
    if not setup.declared:
        yield Line(
            f"No split could be declared, so the gate checks nothing yet. Declare one in {setup.config_path}.", "warn"
        )


def setup_json(setup: Setup) -> dict[str, object]:
    splits = [
        entry.keys
        | {
            "error": entry.problem or None,
            "accepted": bool(entry.accept),
            "untested": list(entry.untested),
            "warnings": [remark.plain().model_dump() for remark in entry.remarks],
        }
        for entry in setup.entries
    ]
    earlier = [
        {"name": name, "warnings": [remark.plain().model_dump() for remark in remarks]}
        for name, remarks in setup.earlier.items()
    ]
    return {"splits": splits, "earlier": earlier, "done": setup.done, "declared": setup.declared}


def accept_blocks(done: Acceptance) -> Iterator[Block]:
    if done.merged:
        yield Line(
            f"Resolved the conflicts in {listing(done.merged)}, keeping what either side accepted. "
            "Look that over, `git add` it, and finish the merge."
        )
    for name, offer in done.offers.items():
        yield from _offer_blocks(name, offer) if isinstance(offer, Offer) else ()
    if done.updated:
        advice = "Commit that. A pull request is judged by its base's config, so it counts once it is merged."
        yield Line(f"Updated {' and '.join(done.updated)}. {advice}", "quiet")
    for name in done.let_through:
        yield Line(f"The gate blocked the uncommitted rows of {quote(name)}. They now count as accepted.", "warn")
    for report in done.still_blocked:
        made = done.offers.get(report.name)
        yield from _still_blocked(report, is_counted=not (isinstance(made, Offer) and made.as_committed))


def _offer_blocks(name: str, offer: Offer) -> Iterator[Block]:
    if offer.accept is None:
        yield Title(name, "CERTIFIED", "good")
        yield Line(f"It passes, so {'its `accept` is removed' if offer.withdraws else 'there is nothing to accept'}.")
        return
    yield Title(name, "ACCEPTED", "warn")
    if offer.explanation.result.passes:
        yield Line("It passes today, but without an `accept`, ordinary new rows could get it blocked.")
    else:
        yield Line(faults_in_brief(offer.explanation))
    if offer.unlisted:
        yield Line(f"This takes in {plural(offer.unlisted, 'row')} added or edited since its old baseline.")
    if offer.their_cues:
        said = "Tested as one change, they have a cue of their own, which now counts as accepted."
        undo = "If that is not wanted, restore the config and the baseline from git, and mend those rows."
        yield Line(" ".join([said, *offer.their_cues, undo]), "bad")
    if offer.as_committed:
        yield Line("Its caps and its first baseline are of the committed rows. The gate judges your change by them.")
    elif offer.left_outside:
        yield Line(f"Its baseline still leaves out {plural(offer.left_outside, 'newer row')}. {_CLEAN}")
    elif offer.baseline and offer.accept.new_rows:
        if offer.taken_in:
            yield Line(f"This forgives {plural(offer.taken_in, 'row')} that had to be clean until now.", "warn")
        yield Line(f"Its baseline lists today's rows. {_CLEAN}")
    elif offer.baseline:
        yield Line("Its baseline lists today's rows. Rows that are added later may not bring in a cue of their own.")
    if offer.accept.cues:
        yield Line("The gate now blocks a cue that grows past its cap (0.50 is chance). One cue can show in many ways:")
        rest = "anything else" if len(offer.accept.cues) > 1 else "anything"
        rows = [
            [rest if probe == "*" else probe_in_words(probe), f"{cap:.2f}", probe]
            for probe, cap in offer.accept.cues.items()
        ]
        headers = ["a cue in", "cap", "under `accept.cues`"]
        if old := offer.replaces:
            headers.append("change")
            for row, (probe, cap) in zip(rows, offer.accept.cues.items(), strict=True):
                was = old.cues.get(probe, old.cues.get("*"))
                row.append("new" if was is None else "" if was == cap else f"was {was:.2f}")
        yield Grid(headers, rows)


def _still_blocked(report: SplitReport, *, is_counted: bool) -> Iterator[Block]:
    """Say that the gate still blocks the uncommitted change. `is_counted` says whether the new caps count its rows."""
    if report.fails and report.change and not report.change.passed:
        said = (
            f"The uncommitted change to {quote(report.name)} is still blocked: its own rows bring in a cue, which "
            "`accept` does not cover."
        )
        if is_counted:
            said += (
                " The caps now count those rows, so once they are mended, tighten the caps with "
                f"`floor-gate accept {report.split.arguments}`."
            )
        yield Line(said, "bad")
        yield from next_steps(report)


def _entry_blocks(entry: SplitEntry, config_path: str) -> Iterator[Block]:
    reading = as_flags({key: value for key, value in entry.keys.items() if key not in ("name", "files")})
    facts = listing(listed(entry.keys["files"]), 2)
    if entry.explanation is None:
        yield Title(entry.keys["name"], "LEFT OUT", "warn", facts)
        yield Line(f"Not declared: {entry.problem}")
        yield Line(f"It is commented out in {config_path}. Mend it there if it is a benchmark.")
        return
    result = entry.explanation.result
    tag = "CERTIFIED" if result.passes else "ACCEPTED" if entry.accept else "WILL BE BLOCKED"
    yield Title(entry.keys["name"], tag, "good" if result.passes else "warn", f"{facts}, {size_of(result)}")
    yield Line(f"Read as: {reading}{untested_note(entry.untested)}")
    yield from (Line(f"  {role}: {quote(text, 90)}", "quiet") for role, text in entry.example)
    if not result.passes:
        waiver = " An `accept` entry lets that through, and blocks new faults." if entry.accept else ""
        yield Line(faults_in_brief(entry.explanation) + waiver)
    if entry.accept and entry.accept.new_rows:
        yield Line(f"It has under {NEW_SPLIT} rows, so only these are forgiven. {_CLEAN}")
        if entry.explanation.findings:
            yield Line(
                "This is the cheapest time to mend these rows, and whatever wrote them. "
                f"`floor-gate report {shlex.quote(entry.keys['name'])} --out worklist.csv` lists what to change.",
                "warn",
            )
